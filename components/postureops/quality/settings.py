"""LNNBI's settings and its two presets."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from postureops.bayes.schedule import Schedule
from postureops.evaluation.policy import Abstention
from postureops.settings_parser import Amount, Between, Share, Size

Window = Annotated[int, Between(0, 1000)]


@dataclass(frozen=True)
class QualitySettings:
    """`history` earlier assessments reach a prediction; the cell steps through the last `steps`."""

    indicators: tuple[str, ...] = ()
    units: Size = 24
    steps: Window = 3
    history: Window = 96
    solver: Literal["exact", "euler"] = "exact"
    euler_step: Amount = 0.1
    earlier_scores: bool = True
    skip: bool = True
    knots: tuple[float, ...] = (-1.0, -0.3, 0.3, 1.0)
    relevance: Amount = 2.0
    scaling: Literal["robust", "min_max"] = "robust"
    noise: Literal["per_row", "constant"] = "per_row"
    input_dropout: Share = 0.2
    input_noise: Amount = 0.8
    similarity: bool = True  # whether a small, wide table may get a second opinion
    crowded_rate: Share = 0.35  # of the rate, with under ten rows for each indicator
    members: Size = 5
    small_table: Annotated[int, Between(0)] = 2000  # under this many labels, twice the members
    draws: Size = 2
    rho: float = -4.0
    prior_sigma: Annotated[float, Between(1e-3)] = 0.2
    kl_weight: Amount = 0.1
    min_indicators_share: Share = 0.5
    abstention: Abstention = field(default_factory=Abstention)
    schedule: Schedule = Schedule(4, 256, 0.035, min_steps=200, max_steps=800)


PRESETS = {
    "default": QualitySettings(),
    "paper": QualitySettings(
        units=150,
        steps=13,
        history=13,
        solver="euler",
        earlier_scores=False,
        skip=False,
        knots=(),
        relevance=0.0,
        scaling="min_max",
        noise="constant",
        input_dropout=0.0,
        input_noise=0.0,
        similarity=False,
        crowded_rate=1.0,
        members=1,
        small_table=0,
        draws=100,
        rho=-3.0,
        prior_sigma=1.0,
        kl_weight=0.01,
        schedule=Schedule(1480, 32, 1e-3, "constant"),
    ),
}
