"""How fast the GPU path is, beside the PyTorch that a user would write."""

import copy
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from core.features.backbone import Backbone
from core.features.encode import encode_images
from core.features.network import load_model
from core.support.progress import silent
from core.training.finetune.image_encoder import ImageEncoder
from core.training.finetune.pace import blank_step, seconds_per_call
from core.training.finetune.pixels import decode_pixels
from core.training.finetune.tuned import Recipe, image_encoder
from core.training.labels import Labels
from core.training.loop import Training
from core.training.network import Encoder, Network
from core.training.tuning_settings import TuneSettings

RANKS = 100
LOADER_WORKERS = 8


class Pictures(Dataset):
    def __init__(self, paths: list[Path], side: int) -> None:
        self.paths = paths
        crop = transforms.RandomResizedCrop(side, (0.6, 1.0))
        self.prepare = transforms.Compose([crop, transforms.RandomHorizontalFlip(), transforms.ToTensor()])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, row: int) -> tuple[Tensor, float]:
        return self.prepare(Image.open(self.paths[row]).convert("RGB")), row % RANKS / RANKS


def plain_rates(
    paths: list[Path], pretrained: nn.Module, settings: TuneSettings, device: torch.device
) -> tuple[float, float]:
    """Images a second of a float32 loop over a DataLoader: training with least squares, and encoding."""
    backbone = copy.deepcopy(pretrained)
    model = nn.Sequential(backbone, nn.LazyLinear(1)).to(device)
    loader = DataLoader(
        Pictures(paths, settings.pixels),
        settings.train.batch_size,
        shuffle=True,
        num_workers=LOADER_WORKERS,
        pin_memory=True,
        persistent_workers=True,
    )
    model(next(iter(loader))[0].to(device))
    optimiser = torch.optim.AdamW(model.parameters(), 1e-5)

    def train() -> None:
        for images, targets in loader:
            optimiser.zero_grad()
            nn.functional.mse_loss(model(images.to(device))[:, 0], targets.float().to(device)).backward()
            optimiser.step()

    @torch.no_grad()
    def encode() -> None:
        for images, _ in loader:
            backbone(images.to(device)).cpu()

    return len(paths) / seconds_per_call(train, device, 1), len(paths) / seconds_per_call(encode, device, 1)


def epoch_rate(network: Network, pixels: np.ndarray) -> float:
    """Images a second over whole epochs, each with its pass for the centroids and the selection."""
    labels = Labels.of_ranks(np.arange(len(pixels)) % RANKS, RANKS)
    training = Training(network, pixels, labels, np.ones((1, len(pixels)), bool))
    epochs = training.epochs()
    return training.schedule.epoch_rows / seconds_per_call(lambda: next(epochs), network.device, 3)


def speed_rows(
    paths: list[Path], backbone: Backbone, settings: TuneSettings, device: torch.device, compiled: bool
) -> Iterator[tuple[str, str]]:
    pretrained, size = load_model(backbone), settings.train.batch_size
    recipe = Recipe(backbone, replace(settings, train=replace(settings.train, warmup_share=0.0)), RANKS)
    plain_training, plain_encoding = plain_rates(paths, pretrained, settings, device)
    yield "Plain float32 training loop", f"{plain_training:,.0f} images/s"
    with TemporaryDirectory() as folder:
        pixels = decode_pixels(paths, settings.decoded_pixels, Path(folder), silent)

    def against_plain(rate: float) -> str:
        return f"{rate:,.0f} images/s ({rate / plain_training:.1f}x)"

    step = seconds_per_call(blank_step(recipe.build(pretrained, device), pixels[:size]), device, 20)
    yield "Fine-tuning steps", against_plain(size / step)
    yield "Fine-tuning, whole epochs", against_plain(epoch_rate(recipe.build(pretrained, device), pixels))

    # A step without the backbone bounds the losses' cost from above: it includes the head and its Adam.
    width = ImageEncoder(copy.deepcopy(pretrained), backbone, settings, device).width
    heads = Network.build(Encoder(), width, replace(settings.train, method="sol"), 1, RANKS).to(device)
    losses = seconds_per_call(blank_step(heads, np.ones((size, width), np.float32)), device, 20)
    yield f"SOL's head and losses at {RANKS} ranks", f"{losses / step:.1%} of a {1000 * step:.1f} ms step"

    if compiled:
        network, started = recipe.build(pretrained, device), time.perf_counter()
        image_encoder(network).use_compiler()
        step = seconds_per_call(blank_step(network, pixels[:size]), device, 20)
        yield (
            "Steps with torch.compile",
            f"{against_plain(size / step)}, after {time.perf_counter() - started:.0f} s",
        )

    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        encode_images(paths, replace(backbone, pixels=settings.pixels), Path(folder))
        rate = len(paths) / (time.perf_counter() - started)
    yield "Plain float32 encoding, model loaded", f"{plain_encoding:,.0f} images/s"
    yield "Encoding, with loading the model, hashing and caching", f"{rate:,.0f} images/s"
