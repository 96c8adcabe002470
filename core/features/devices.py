"""Where tensors are computed, and in what precision."""

import gc
import os
import textwrap
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from core.errors import AuditError
from core.features.hardware import TORCH_PAGE, asked_device, has_nvidia_driver
from core.support.distributed import local_rank

Result = TypeVar("Result")

CPU = torch.device("cpu")
MAX_DEVICE_ERROR = 0.15
"""As a share of a result's length. Half precision stays well below it."""
DISAGREES = "its results differ from the processor's"

_faults: dict[torch.device, str] = {}
"""The devices that have failed in this process, and how."""


def pick_device() -> torch.device:
    """The device that was asked for, or else the best one that gives the processor's results."""
    device = _offered()
    if device != CPU and device not in _faults and (fault := _first_trial(device)):
        _faults[device] = fault
    if device not in _faults:
        return device
    if asked_device() != "auto":
        raise AuditError(_failure(device), "device", ["cpu"])
    return CPU


def distrust(device: torch.device, fault: str) -> None:
    """Have `pick_device` pass it over from now on."""
    _faults[device] = fault


def device_notes() -> tuple[str, ...]:
    """Why the processor does the work, if the machine has a GPU and nobody asked for that."""
    if asked_device() != "auto" or pick_device() != CPU:
        return ()
    if (device := _offered()) != CPU:
        why = _failure(device)
    elif has_nvidia_driver() and not torch.backends.cuda.is_built():
        why = f"This PyTorch was built without CUDA. To use the NVIDIA card, install one from {TORCH_PAGE}."
    elif has_nvidia_driver() and "CUDA_VISIBLE_DEVICES" not in os.environ:
        why = f"PyTorch finds no NVIDIA card. Update the driver, or install a build for it from {TORCH_PAGE}."
    else:
        return ()
    return (f"The processor is used in place of the GPU. {why}",)


def fault_in(work: Callable[[], Tensor], expected: Tensor) -> str:
    """What goes wrong when a device does work that gave `expected` on the processor; empty if nothing."""
    try:
        errors = (work().cpu().float() - expected).norm(dim=-1)
    except Exception as error:  # Drivers and missing kernels fail in many ways.
        return textwrap.shorten(str(error).partition("\n")[0] or repr(error), 120).rstrip(".")
    return "" if (errors <= MAX_DEVICE_ERROR * expected.norm(dim=-1)).all() else DISAGREES


def _offered() -> torch.device:
    """CUDA (this process's own card under torchrun), else Apple's MPS, else the CPU."""
    asked = asked_device()
    if asked in ("auto", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", local_rank() % torch.cuda.device_count())
    if asked in ("auto", "mps") and torch.backends.mps.is_available():
        return torch.device("mps")
    if asked not in ("auto", "cpu"):
        raise AuditError(
            f"PyTorch finds no {asked} device. See {TORCH_PAGE} for its builds.", "device", ["cpu"]
        )
    return CPU


@cache
def _first_trial(device: torch.device) -> str:
    """A card that is too old for this build of torch counts as available, and fails at its first kernel."""
    images = torch.randn(4, 3, 16, 16, generator=torch.Generator().manual_seed(0))

    def work(images: Tensor) -> Tensor:
        features = functional.conv2d(images, images[..., :4, :4]).flatten(1)
        return features @ features.T

    return fault_in(lambda: work(images.to(device)), work(images))


def _failure(device: torch.device) -> str:
    advice = f" Another build from {TORCH_PAGE} may suit the card." if device.type == "cuda" else ""
    return f"The GPU ({device}) failed a trial: {_faults[device]}.{advice}"


def can_compile(device: torch.device) -> bool:
    """`torch.compile` needs Triton, which Windows lacks, and a C compiler and a card that Triton supports."""
    ones = torch.ones(8)
    return not fault_in(lambda: torch.compile(lambda values: values + values)(ones.to(device)), 2 * ones)


def fast_dtype(device: torch.device) -> torch.dtype:
    """The quickest float type that the hardware has. Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and _cpu_has("avx512_bf16") and _onednn_may_use("BF16", "FP16", "AMX"):
        return torch.bfloat16
    return torch.float32


def cpu_has_vnni() -> bool:
    """Whether the processor multiplies bytes and sums them in 32 bits in one instruction."""
    return _cpu_has("vnni") and _onednn_may_use("VNNI", "BF16", "FP16", "AMX")


def _cpu_has(feature: str) -> bool:
    """Torch tells only privately. Should it stop, the kernels for older processors are right on any."""
    return getattr(torch.cpu, f"_is_{feature}_supported", lambda: False)()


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
