"""MSBN-SPose's settings and its two presets."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from postureops.bayes.schedule import Schedule
from postureops.evaluation.policy import Abstention
from postureops.settings_parser import Amount, Between, Share, Size

Stream = Literal["whole body", "upper body", "lower body", "face", "geometry"]
Measure = Literal[
    "head_drop", "hand_to_face", "knee_drop", "hand_height", "trunk_lean", "shoulder_tilt"
]


@dataclass(frozen=True)
class Rule:
    """Name `label` when `measure` is above or below `threshold`; with no measure, always.

    With `search`, the grid search may move the threshold, and tries `grid` among other values.
    """

    label: str
    measure: Measure | None = None
    comparison: Literal[">", "<"] = ">"
    threshold: float = 0.0
    search: bool = True
    grid: tuple[float, ...] = ()


RULES = (
    Rule("HeadDown", "head_drop", ">", 0.8, grid=(0.6, 0.7, 0.8, 0.9, 1.0)),
    Rule("HandOnChin", "hand_to_face", "<", 0.1, grid=(0.05, 0.08, 0.1, 0.12, 0.15)),
    Rule("Standing", "knee_drop", ">", 0.12, grid=(0.1, 0.12, 0.14, 0.16)),
    Rule("Upright"),
)


@dataclass(frozen=True)
class Jitter:
    """Rotation is in degrees, noise in torso lengths, and dropouts are chances."""

    rotation: Amount = 4.0
    stretch: Amount = 0.08
    noise: Amount = 0.045
    joint_dropout: Share = 0.02
    region_dropout: Share = 0.05
    mirror: Share = 0.3


@dataclass(frozen=True)
class PostureSettings:
    encoder: Literal["dense", "convolution", "residual"] = "dense"
    streams: tuple[Stream, ...] = get_args(Stream)
    fusion: Literal["inverse_variance", "mean"] = "inverse_variance"
    channels: Size = 96
    body_embedding: Size = 48
    region_embedding: Size = 48
    directions: bool = True
    dropout: Share = 0.25
    mc_dropout: bool = True
    members: Size = 5
    small_table: Annotated[int, Between(0)] = 2000  # under this many labels, twice the members
    draws: Size = 4
    rho: float = -5.0
    kl_weight: Amount = 0.01
    branch_weight: Amount = 0.03
    alignment_weight: Amount = 0.0
    training_lambda: Amount = 0.0
    balance_classes: bool = False
    lambdas: tuple[Amount, ...] = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 3.0)
    rules: tuple[Rule, ...] = RULES
    min_confidence: Share = 0.3
    min_joints_share: Share = 0.4
    jitter: Jitter = field(default_factory=Jitter)
    abstention: Abstention = field(default_factory=Abstention)
    schedule: Schedule = Schedule(40, 192, 8e-3, weight_decay=0.05, min_steps=400, max_steps=900)


PRESETS = {
    "default": PostureSettings(),
    "paper": PostureSettings(
        encoder="convolution",
        channels=384,
        body_embedding=512,
        region_embedding=140,
        directions=False,
        dropout=0.3,
        members=1,
        small_table=0,
        draws=30,
        rho=-3.0,
        kl_weight=0.1,
        branch_weight=1.0,
        alignment_weight=0.1,
        training_lambda=1.0,
        balance_classes=True,
        schedule=Schedule(100, 64, 1e-4, "halving", weight_decay=1e-5),
    ),
}
