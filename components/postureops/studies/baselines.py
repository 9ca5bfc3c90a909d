"""Other quality networks. They take LNNBI's inputs, training loop and calibration."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from postureops.quality.network import BaseNetwork
from postureops.quality.sequences import Window
from postureops.quality.settings import QualitySettings

_DROPOUT = 0.2
_DRAWS = 100


class Recurrent(nn.Module):
    def __init__(self, layer: type[nn.LSTM | nn.GRU], inputs: int, steps: int, units: int) -> None:
        super().__init__()
        self.layer = layer(inputs, units, batch_first=True)

    def forward(self, days: Tensor) -> Tensor:
        out: Tensor = self.layer(days)[0][:, -1]
        return out


class Convolution(nn.Sequential):
    def __init__(self, inputs: int, steps: int, units: int) -> None:
        super().__init__(
            nn.Conv1d(inputs, units, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(units * steps, units),
            nn.ReLU(),
        )

    def forward(self, days: Tensor) -> Tensor:
        out: Tensor = super().forward(days.transpose(1, 2))  # type: ignore[no-untyped-call]
        return out


class Graph(nn.Module):
    """Each input is a node that holds its recent days, and the edges are learnt."""

    def __init__(self, inputs: int, steps: int, units: int) -> None:
        super().__init__()
        self.edges = nn.Parameter(3 * torch.eye(inputs))
        self.layers = nn.ModuleList([nn.Linear(steps, 8), nn.Linear(8, 8)])
        self.gather = nn.Linear(8 * inputs, units)

    def forward(self, days: Tensor) -> Tensor:
        nodes = days.transpose(1, 2)
        for layer in self.layers:
            nodes = functional.relu(self.edges.softmax(1) @ layer(nodes))
        return functional.relu(self.gather(nodes.flatten(1)))


BODIES: dict[str, Callable[[int, int, int], nn.Module]] = {
    "lstm": partial(Recurrent, nn.LSTM),
    "mc-gru": partial(Recurrent, nn.GRU),
    "cnn": Convolution,
    "graph": Graph,
}


class Baseline(BaseNetwork):
    """One member with one constant noise. Only the MC-GRU keeps its dropout when it predicts."""

    masks: Tensor

    def __init__(
        self, name: str, indicators: int, exercises: int, history: int, settings: QualitySettings
    ) -> None:
        super().__init__(indicators, exercises, history, settings)
        self.body = BODIES[name](self.day, self.steps + 1, settings.units)
        self.head = nn.Linear(settings.units, 1)
        self.direct = nn.Linear(self.inputs, 1)
        nn.init.zeros_(self.direct.weight)
        self.log_noise = nn.Parameter(torch.zeros(1))
        self.samples = name == "mc-gru"
        self.register_buffer("masks", torch.ones(1, 1, settings.units))

    def forward(self, window: Window) -> tuple[Tensor, Tensor]:
        earlier, today, _ = self.encode(window)
        relevance = self.relevance.flatten()
        state = self.body(torch.stack([*earlier, today[:, : self.day]], 1) * relevance[: self.day])
        state = functional.dropout(state, _DROPOUT, self.training) * self.masks
        score = (self.head(state) + self.direct(today * relevance))[None, ..., 0]
        return score, self.log_noise.exp().expand_as(score)

    def freeze(self, draws: int) -> None:
        self.eval()
        if self.samples:
            self.masks = functional.dropout(self.masks.expand(_DRAWS, -1, -1), _DROPOUT)
