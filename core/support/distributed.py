"""The processes that `torchrun` started together."""

import atexit
import os
from datetime import timedelta


def join_world() -> tuple[int, int]:
    """This process's rank and the number of processes; (0, 1) outside torchrun."""
    size = int(os.environ.get("WORLD_SIZE", 1))
    if size == 1:
        return 0, 1
    import torch
    from torch import distributed

    if not distributed.is_initialized():
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(days=1))  # One share may take hours.
        # Its threads must end before the interpreter does, or they abort the process.
        atexit.register(distributed.destroy_process_group)
    return distributed.get_rank(), size


def wait_for_all() -> None:
    """Return once every process has come this far."""
    if join_world()[1] > 1:
        import torch

        torch.distributed.all_reduce(torch.zeros(1))  # A barrier that needs no GPU.
