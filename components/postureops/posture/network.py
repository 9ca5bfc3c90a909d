"""Five branches, each with a variational head, fused by inverse variance."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from postureops.bayes.layers import Linear, VariationalLinear, draw_weights, freeze_draws
from postureops.evaluation.abstention import Familiarity
from postureops.posture.features import SHAPE_FEATURES, Features, lay_out
from postureops.posture.settings import PostureSettings


class Fusion(NamedTuple):
    """Rows come last, where small axes such as classes would defeat vectorisation."""

    logits: Tensor  # (members, draws, classes, rows)
    branch_logits: Tensor  # (streams, members, draws, classes, rows)
    weights: Tensor  # (streams, members, draws, rows), summing to 1 over the streams


class Dense(nn.Module):
    """(rows, FEATURES) to (members, rows, channels), reading a stream all at once."""

    columns: Tensor

    def __init__(self, layout: Tensor, members: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("columns", layout.flatten().unique(), persistent=False)
        self.linear = Linear(members, len(self.columns), channels)

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.linear(features.T[self.columns].T), inplace=True)


class Residual(Dense):
    def __init__(self, layout: Tensor, members: int, channels: int) -> None:
        super().__init__(layout, members, channels)
        self.blocks = nn.ModuleList(Linear(members, channels, channels) for _ in range(2))

    def forward(self, features: Tensor) -> Tensor:
        out = super().forward(features)
        for block in self.blocks:
            out = out + functional.relu(block(out))
        return out


class Convolution(nn.Module):
    """The same by Conv1d along the joints, BatchNorm, ReLU and the maximum over joints."""

    layout: Tensor

    def __init__(self, layout: Tensor, members: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("layout", layout.T, persistent=False)
        self.linear = Linear(members, 3 * layout.shape[1], channels)
        self.gain = nn.Parameter(torch.ones(members, 1, channels))
        self.shift = nn.Parameter(torch.zeros(members, 1, channels))
        self.norm = nn.BatchNorm1d(members * channels, affine=False)

    def forward(self, features: Tensor) -> Tensor:
        windows = functional.pad(features[:, self.layout], (1, 1)).unfold(2, 3, 1).transpose(1, 2)
        out = self.linear(windows.flatten(2).flatten(0, 1)).transpose(0, 1)
        out = self.norm(out.flatten(1)).view_as(out).transpose(0, 1) * self.gain + self.shift
        return torch.unflatten(functional.relu(out), 1, windows.shape[:2]).amax(2)


class Branch(nn.Module):
    def __init__(self, stream: str, classes: int, settings: PostureSettings) -> None:
        super().__init__()
        members, channels = settings.members, settings.channels
        width = settings.body_embedding if stream == "whole body" else settings.region_embedding
        encoder = {"dense": Dense, "residual": Residual, "convolution": Convolution}[
            settings.encoder
        ]
        self.encoder = encoder(lay_out(stream, settings.directions), members, channels)
        self.embed = Linear(members, channels, width)
        self.dropout = settings.dropout
        self.head = VariationalLinear(draw_weights(members, width, classes + 1, 0.5), settings.rho)

    def forward(self, features: Tensor) -> Tensor:
        """(members, draws, classes + 1, rows): logits, then the log variance."""
        embedding = functional.relu(self.embed(self.encoder(features)), inplace=True)
        if self.training and self.dropout:
            kept = torch.rand_like(embedding[0]) >= self.dropout
            embedding = embedding * (kept / (1 - self.dropout))
        out: Tensor = self.head(embedding[:, None])
        return out.transpose(2, 3)

    def freeze_dropout(self) -> None:
        """MC dropout: give each frozen draw its own mask, folded into the head's weights."""
        if (drawn := self.head.weight.drawn) is not None:
            drawn *= functional.dropout(torch.ones_like(drawn[..., :1]), self.dropout)


class PostureNetwork(nn.Module):
    def __init__(self, classes: int, settings: PostureSettings) -> None:
        super().__init__()
        self.features = Features(settings.streams)
        self.familiarity = Familiarity(SHAPE_FEATURES)
        self.settings = settings
        self.branches = nn.ModuleList(Branch(name, classes, settings) for name in settings.streams)

    def forward(self, features: Tensor, in_view: Tensor) -> Fusion:
        """A stream with no joint in view gets no weight."""
        out = torch.stack([branch(features) for branch in self.branches])
        logits, log_variance = out[..., :-1, :], out[..., -1, :]
        log_variance = log_variance * (self.settings.fusion == "inverse_variance")
        weights = (-log_variance).masked_fill(~in_view.T[:, None, None], -1e4).softmax(0)
        return Fusion((logits * weights[..., None, :]).sum(0), logits, weights)

    def freeze(self, draws: int) -> None:
        freeze_draws(self, draws)
        for branch in self.modules():
            if isinstance(branch, Branch) and self.settings.mc_dropout:
                branch.freeze_dropout()
