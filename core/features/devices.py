"""Where tensors are computed, and in what precision."""

import gc
import os
from collections.abc import Callable
from typing import TypeVar

import torch

from core.errors import AuditError
from core.support.distributed import local_rank

Result = TypeVar("Result")


def pick_device() -> torch.device:
    """CUDA (this process's own card under torchrun), else Apple's MPS, else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", local_rank() % torch.cuda.device_count())
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """The quickest float type that the hardware has. Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if (
        device.type == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and _onednn_may_use("BF16", "FP16", "AMX")
    ):
        return torch.bfloat16
    return torch.float32


def cpu_has_vnni() -> bool:
    """Whether the processor multiplies bytes and sums them in 32 bits in one instruction."""
    return torch.cpu._is_vnni_supported() and _onednn_may_use("VNNI", "BF16", "FP16", "AMX")


def _onednn_may_use(*instruction_sets: str) -> bool:
    """ONEDNN_MAX_CPU_ISA makes oneDNN, which runs torch's kernels, behave as on an older processor."""
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "DEFAULT").upper()
    return any(name in limit for name in ("DEFAULT", "ALL", "AVX10", *instruction_sets))


def with_smaller_batches(work: Callable[[int], Result], size: int, least: int, refusal: AuditError) -> Result:
    """`work(size)`, with the size halved for as long as the device runs out of memory."""
    while size >= least:
        try:
            return work(size)
        except RuntimeError as error:
            if "out of memory" not in str(error):  # MPS has no exception type for it.
                raise
        size //= 2
        gc.collect()
        torch.cuda.empty_cache()
    raise refusal
