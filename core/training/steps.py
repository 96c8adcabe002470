"""One optimiser step, which on a CUDA card is recorded once as a graph and then replayed."""

import math
from typing import Any

import torch
from torch import Tensor

from core.training.network import Network
from core.training.objectives import Batch

RISING_SHARE = 0.1
"""The part of a run over which the learning rate climbs to its peak."""


class Stepper:
    """Adam on a network."""

    def __init__(self, network: Network) -> None:
        self.network, self.settings = network, network.objective.settings
        heads = [*network.heads.parameters(), *network.objective.parameters()]
        groups: list[dict[str, Any]] = [
            {"params": heads, "lr": self.settings.learning_rate},
            *network.encoder.parameter_groups(),
        ]
        self.parameters = [parameter for group in groups for parameter in group["params"]]
        self.graphed = network.device.type == "cuda"
        if self.graphed:
            torch.cuda.set_device(network.device)  # Streams and graphs belong to the current card.
        # A graph reads its learning rates from the card.
        self.peaks = torch.tensor(
            [group["lr"] for group in groups], device=network.device if self.graphed else "cpu"
        )
        self.rates = self.peaks.clone()
        self.optimiser = torch.optim.Adam(
            [group | {"lr": rate} for group, rate in zip(groups, self.rates, strict=True)],
            weight_decay=self.settings.weight_decay,
            decoupled_weight_decay=self.settings.optimiser == "adamw-cosine",
            fused=True,
            capturable=self.graphed,
        )
        self.scaler = torch.GradScaler(enabled=network.encoder.precision == torch.float16)
        self.graph: torch.cuda.CUDAGraph | None = None
        self.slots: list[Tensor] = []

    def step(self, inputs: Tensor, draws: Tensor, batch: Batch, done: float) -> None:
        """Learn from one batch; `done` is the part of the run that is over."""
        if self.settings.optimiser == "adamw-cosine":
            factor = min(done / RISING_SHARE, 1) * (1 + math.cos(math.pi * done)) / 2
            torch.mul(self.peaks, factor, out=self.rates)
        tensors = [inputs, draws, *batch]
        if not self.graphed:
            self._learn(tensors)
        elif self.graph is None:
            self._learn_and_record(tensors)
        else:
            for slot, tensor in zip(self.slots, tensors, strict=True):
                slot.copy_(tensor)
            self.graph.replay()

    def _learn(self, tensors: list[Tensor]) -> None:
        inputs, draws, *labels = tensors
        network = self.network
        features, batch = network.encoder(inputs, draws), Batch(*labels)
        self.scaler.scale(network.objective.loss(network.heads(features, draws), batch).sum()).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()

    def _learn_and_record(self, tensors: list[Tensor]) -> None:
        """A real step on a side stream lets the libraries set up. Recording the next one runs nothing."""
        self.slots = [tensor.clone() for tensor in tensors]
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            self._learn(self.slots)
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        try:
            with (
                torch.cuda.stream(side),
                torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"),
            ):
                self._learn(self.slots)
            self.graph = graph
        except RuntimeError:
            # Some backbones read values back from the card, and so can't be recorded; or the graph's own
            # memory didn't fit. The step itself has just worked.
            self.graphed = False
            self.optimiser.zero_grad()

    def state(self) -> dict[str, Tensor]:
        moments = self.optimiser.state_dict()["state"]
        return {f"adam.{at}.{name}": value for at, own in moments.items() for name, value in own.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        for key, value in state.items():
            if key.startswith("adam."):
                _, at, name = key.split(".")
                self.optimiser.state[self.parameters[int(at)]][name] = value.to(
                    self.network.device, copy=True
                )
        self.graph = None
