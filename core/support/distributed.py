"""The processes that `torchrun` started together."""

import atexit
import os
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")


def is_first_process() -> bool:
    """Whether this is the process that writes and speaks. It imports no torch and waits for nobody."""
    return _world_size() == 1 or int(os.environ.get("RANK", 0)) == 0


def local_rank() -> int:
    """This process's number on its own machine, which picks its GPU."""
    return int(os.environ.get("LOCAL_RANK", 0))


def join_world() -> tuple[int, int]:
    """This process's rank and the number of processes; (0, 1) outside torchrun."""
    size = _world_size()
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
    in_any_process(False)  # A barrier that needs no GPU.


def in_any_process(fact: bool) -> bool:
    """Whether some process says so, once every one has come this far."""
    if join_world()[1] == 1:
        return fact
    import torch

    count = torch.tensor([float(fact)])
    torch.distributed.all_reduce(count)
    return bool(count)


def from_first_process(number: int) -> int:
    """The number that the first process gives here, whatever the others give."""
    if join_world()[1] == 1:
        return number
    import torch

    shared = torch.tensor([number])
    torch.distributed.broadcast(shared, src=0)
    return int(shared)


def own_share(items: Iterable[Item], number: Callable[[Item], int]) -> list[Item]:
    """The items that fall to this process, by a number that every process gives them alike."""
    rank, size = join_world()
    return [item for item in items if number(item) % size == rank]


def _world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))
