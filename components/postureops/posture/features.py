"""The five streams of features, from normalised joints."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd
import torch
from torch import Tensor, nn

from postureops.errors import InputError
from postureops.skeleton.joints import INDEX, JOINTS, PARENT, REGIONS
from postureops.skeleton.points import to_skeletons

STREAMS = {"whole body": JOINTS, **REGIONS, "geometry": JOINTS}

_N = len(JOINTS)
_PAIRS = list(combinations(range(_N), 2))
_BLOCKS = ("x", "y", "bone x", "bone y", "bend cos", "bend sin", "seen")
_LIMIT = 6.0
FEATURES = len(_BLOCKS) * _N + len(_PAIRS)
SHAPE_FEATURES = 6 * _N  # positions, bone directions and joint angles


def read_joints(rows: pd.DataFrame, min_confidence: float) -> Tensor:
    """(rows, 18, 2) in the table's own units, NaN where unseen."""
    if not any(f"{joint}_x" in rows.columns for joint in JOINTS):
        raise InputError("the table has no joint columns, such as nose_x and nose_y")
    return torch.from_numpy(to_skeletons(rows, min_confidence)).float()


def get_shape(features: Tensor) -> Tensor:
    """What familiarity is judged on. One wild joint counts little, and hidden ones not at all."""
    shape = features[:, :SHAPE_FEATURES].clamp(-3, 3)
    return shape * (shape != 0).float().mean(1, keepdim=True).clamp_min(0.1).rsqrt()


def lay_out(stream: str, directions: bool) -> Tensor:
    """(joints, channels): the features that describe each joint of a stream."""
    if stream == "geometry":
        blocks = ["bend cos", *["bend sin"] * directions]
    else:
        blocks = ["x", "y", "seen", *["bone x", "bone y"] * directions]
    joints = [INDEX[joint] for joint in STREAMS[stream]]
    columns = [[_BLOCKS.index(block) * _N + joint for block in blocks] for joint in joints]
    if stream == "geometry":
        for number, pair in enumerate(_PAIRS, len(_BLOCKS) * _N):
            for joint in pair:
                columns[joint].append(number)
    return torch.tensor(columns)


class Features(nn.Module):
    """Positions, bone directions, joint angles and all 153 distances, standardised.

    What cannot be computed is 0, the training mean, and the `seen` features say so.
    """

    parents: Tensor
    pairs: Tensor
    regions: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, streams: Sequence[str]) -> None:
        super().__init__()
        regions = [[joint in STREAMS[stream] for stream in streams] for joint in JOINTS]
        parents = [INDEX[PARENT[joint]] for joint in JOINTS]
        self.register_buffer("parents", torch.tensor(parents), persistent=False)
        self.register_buffer("pairs", torch.tensor(_PAIRS).T.contiguous(), persistent=False)
        self.register_buffer("regions", torch.tensor(regions).float(), persistent=False)
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("spread", torch.ones(FEATURES))

    def fit(self, joints: Tensor) -> None:
        raw, _ = self.compute_raw(joints)
        self.mean = raw.nanmean(0).nan_to_num()
        # A feature that training never saw gets an endless spread, and so stays silent.
        spread = (raw - self.mean).square().nanmean(0).sqrt().nan_to_num(torch.inf, torch.inf)
        self.spread = spread.clamp_min(0.05)
        seen = slice(_BLOCKS.index("seen") * _N, len(_BLOCKS) * _N)
        self.spread[seen] = torch.where(self.mean[seen] > 0, 1.0, torch.inf)

    def forward(self, joints: Tensor) -> tuple[Tensor, Tensor]:
        """Features (rows, FEATURES), and which streams have a joint in view (rows, streams)."""
        raw, seen = self.compute_raw(joints)
        features = ((raw - self.mean) / self.spread).nan_to_num_().clamp_(-_LIMIT, _LIMIT)
        return features, (seen * self.spread[:_N].isfinite()) @ self.regions > 0

    def compute_raw(self, joints: Tensor) -> tuple[Tensor, Tensor]:
        x, y = joints.permute(2, 1, 0).contiguous()  # joint-major, so that gathers copy whole rows
        seen = x.isfinite().to(x.dtype)
        dx, dy = x - x[self.parents], y - y[self.parents]
        length = (dx * dx + dy * dy + 1e-4).sqrt()
        dx, dy = dx / length, dy / length
        px, py = dx[self.parents], dy[self.parents]
        across, down = x[self.pairs[0]] - x[self.pairs[1]], y[self.pairs[0]] - y[self.pairs[1]]
        distances = (across * across + down * down).sqrt()
        blocks = [x, y, dx, dy, dx * px + dy * py, dx * py - dy * px, seen, distances]
        return torch.cat(blocks).T, seen.T
