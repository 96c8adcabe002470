"""A frozen backbone, made ready for this machine."""

import threading
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from core.errors import AuditError
from core.features.backbone import Backbone
from core.features.devices import fast_dtype, pick_device
from core.features.network import load_model, normalised, pooled

CPU_BATCH = 8
GPU_BATCH = 128


class Encoder:
    """Pixels to features. Several threads may call it at once."""

    def __init__(self, backbone: Backbone, device: torch.device | None = None) -> None:
        self._backbone = backbone
        self._device = device or pick_device()
        self._dtype = fast_dtype(self._device)
        self._model = load_model(backbone).to(self._device, self._dtype)
        on_cpu = self._device.type == "cpu"
        self._turn = nullcontext() if on_cpu else threading.Lock()
        self.batch_size = CPU_BATCH if on_cpu else GPU_BATCH

    def __call__(self, pixels: Tensor) -> np.ndarray:
        """Shapes: uint8 (images, 3, height, width) -> float16 (images, dim)."""
        with self._turn, torch.inference_mode():
            while True:
                try:
                    return torch.cat([self._encode(part) for part in pixels.split(self.batch_size)]).numpy()
                except RuntimeError as error:
                    if "out of memory" not in str(error):  # MPS has no exception type for it.
                        raise
                    if self.batch_size == 1:
                        raise AuditError(
                            "The GPU has no memory left for even one image. "
                            "Close what else is using it, or choose a smaller backbone."
                        ) from error
                    self.batch_size //= 2

    def _encode(self, pixels: Tensor) -> Tensor:
        # Kernels round differently for each batch size, so every batch is padded to the same one.
        padded = pixels.new_zeros(self.batch_size, *pixels.shape[1:], device=self._device)
        padded[: len(pixels)] = pixels
        inputs = normalised(self._model, padded).to(self._dtype)
        return pooled(self._model, inputs, self._backbone)[: len(pixels)].half().cpu()
