"""A frozen backbone, made ready for this machine."""

import threading
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from core.errors import AuditError
from core.features.backbone import Backbone
from core.features.devices import fast_dtype, pick_device, with_smaller_batches
from core.features.int8_vit import int8_version
from core.features.network import load_model, normalised, pooled_blocks

CPU_PIXELS_PER_BATCH = 6 * 224**2
"""Small enough that a batch stays in the processor's cache."""
GPU_BATCH = 128


class FrozenEncoder:
    """Pixels to features. Several threads may call it at once."""

    def __init__(self, backbone: Backbone, device: torch.device | None = None) -> None:
        self._backbone = backbone
        self._device = device or pick_device()
        self._dtype = fast_dtype(self._device)
        self._model = load_model(backbone).requires_grad_(False)
        on_cpu = self._device.type == "cpu"
        self._int8 = int8_version(self._model, backbone, self._dtype) if on_cpu else None
        if self._int8 is None:
            self._model.to(self._device, self._dtype)
        self._turn = nullcontext() if on_cpu else threading.Lock()
        self.batch_size = max(CPU_PIXELS_PER_BATCH // backbone.pixels**2, 1) if on_cpu else GPU_BATCH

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
        padded = pixels.new_zeros(self.batch_size, *pixels.shape[1:], device=self._device)
        padded[: len(pixels)] = pixels
        inputs = normalised(self._model, padded)
        if self._int8 is not None:
            blocks = self._int8(inputs)
        else:
            blocks = pooled_blocks(self._model, inputs.to(self._dtype), self._backbone)
        largest = torch.finfo(torch.float16).max
        return [block[: len(pixels)].clamp(-largest, largest).half().cpu().numpy() for block in blocks]
