"""A frozen backbone, made ready for this machine."""

import copy
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from core.errors import AuditError
from core.features.backbone import Backbone
from core.features.devices import CPU, distrust, fast_dtype, fault_in, pick_device, with_smaller_batches
from core.features.int8_vit import Int8Vit, int8_version
from core.features.network import load_model, normalised, pooled, pooled_blocks, trial_pixels

CPU_PIXELS_PER_BATCH = 6 * 224**2
"""Small enough that a batch stays in the processor's cache."""
GPU_BATCH = 128
TRIAL_IMAGES = 3


def proven_device(backbone: Backbone) -> torch.device:
    """`pick_device`, once a GPU has also given the processor's features with this backbone."""
    return CPU if pick_device() == CPU else FrozenEncoder(backbone).device


class FrozenEncoder:
    """Pixels to features. Several threads may call it at once."""

    def __init__(self, backbone: Backbone, device: torch.device | None = None) -> None:
        self._backbone = backbone
        self._int8: Int8Vit | None = None
        self.device = device or pick_device()
        model = load_model(backbone).requires_grad_(False)
        if self.device != CPU and (fault := self._try_gpu(model)):
            distrust(self.device, fault)
            self.device = pick_device()
        if self.device == CPU:
            self._use_cpu(model)

    def _use_cpu(self, model: nn.Module) -> None:
        self._dtype = fast_dtype(CPU)
        self._int8 = int8_version(model, self._backbone, self._dtype)
        self._model = model if self._int8 else model.to(self._dtype)
        self._turn: AbstractContextManager[object] = nullcontext()
        self.batch_size = max(CPU_PIXELS_PER_BATCH // self._backbone.pixels**2, 1)

    def _try_gpu(self, model: nn.Module) -> str:
        """Features are cached for good, so a GPU must first give the processor's. Empty if it does."""
        pixels = trial_pixels(TRIAL_IMAGES, self._backbone.pixels).to(torch.uint8)
        expected = pooled(model, normalised(model, pixels), self._backbone)
        self._turn = threading.Lock()

        def encode_in(dtype: torch.dtype) -> Tensor:
            self._model, self._dtype = copy.deepcopy(model).to(self.device, dtype), dtype
            self.batch_size = GPU_BATCH
            return torch.from_numpy(np.hstack(self(pixels)))

        # Half precision overflows in some models.
        quickly, exactly = (partial(encode_in, dtype) for dtype in (fast_dtype(self.device), torch.float32))
        return fault_in(quickly, expected) and fault_in(exactly, expected)

    def __call__(self, pixels: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """uint8 (images, 3, side, side) -> float16 (images, dim) of the earlier blocks and of the last."""

        def in_batches(size: int) -> list[list[np.ndarray]]:
            self.batch_size = size
            return [self._encode(part) for part in pixels.split(size)]

        refusal = AuditError(
            "The GPU has no memory left for even one image. "
            "Close what else is using it, or choose a smaller backbone."
        )
        with self._turn, torch.inference_mode():
            batches = with_smaller_batches(in_batches, self.batch_size, 1, refusal)
        features, last_width = np.block(batches), batches[0][-1].shape[1]
        return features[:, :-last_width], features[:, -last_width:]

    def _encode(self, pixels: Tensor) -> list[np.ndarray]:
        # Kernels round differently for each batch size, so every batch is padded to the same one.
        padded = pixels.new_zeros(self.batch_size, *pixels.shape[1:], device=self.device)
        padded[: len(pixels)] = pixels
        inputs = normalised(self._model, padded)
        if self._int8 is not None:
            blocks = self._int8(inputs)
        else:
            blocks = pooled_blocks(self._model, inputs.to(self._dtype), self._backbone)
        largest = torch.finfo(torch.float16).max
        return [block[: len(pixels)].clamp(-largest, largest).half().cpu().numpy() for block in blocks]
