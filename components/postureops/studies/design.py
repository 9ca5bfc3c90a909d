"""What a study is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from postureops.bayes.model import Model
from postureops.reports.page import Section
from postureops.tables import Ints
from postureops.vocabulary import Kind

Protocol = Literal["cross-subject", "temporal", "mixed"]


@dataclass(frozen=True)
class Arm:
    """One way to train. `changes` alter the model's settings; `baseline` swaps in another model."""

    name: str
    changes: dict[str, Any] = field(default_factory=dict)
    baseline: str | None = None
    protocol: Protocol = "cross-subject"
    shots: int | None = None  # training rows of each class


@dataclass(frozen=True)
class Trial:
    """One arm under one seed, with its predictions for the test rows."""

    arm: Arm
    seed: int
    model: Model | None
    rows: pd.DataFrame
    truth: pd.Series
    units: Ints
    out: pd.DataFrame
    metrics: dict[str, float]


Analysis = Callable[[list[Trial], bool], Iterable[Section]]  # the flag marks simulated data


@dataclass(frozen=True)
class Study:
    kind: Kind
    question: str
    arms: tuple[Arm, ...]
    analyses: tuple[Analysis, ...]
    shows_bodies: bool = False  # then its report stays out of MLflow
