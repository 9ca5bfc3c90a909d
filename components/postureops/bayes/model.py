"""What a fitted model is, and the stages that make one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from torch import nn

from postureops.bayes.storage import write_model
from postureops.errors import InputError
from postureops.tables import Flags, is_unbiased
from postureops.vocabulary import Kind

MIN_LABELS = 10


class Model(ABC):
    """`settings` were chosen, `fitted` was learnt beside the weights; both are dataclasses."""

    kind: ClassVar[Kind]
    settings: Any
    fitted: Any
    network: nn.Module

    @abstractmethod
    def compute_columns(self, rows: pd.DataFrame) -> dict[str, Any]:
        """What `assess` returns, as arrays by name."""

    def reads_any(self, rows: pd.DataFrame) -> bool:
        """Whether the table has any column that the model reads."""
        return True

    def assess(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Like `predict`, plus `cause`: why it abstains, in words that hide the estimate."""
        return pd.DataFrame(self.compute_columns(rows), rows.index)

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One row of output for each row of input, under the same index."""
        columns = self.compute_columns(rows)
        del columns["cause"]
        return pd.DataFrame(columns, rows.index, copy=False)

    def save(self, folder: str | Path) -> None:
        parts = {"settings": asdict(self.settings), "fitted": asdict(self.fitted)}
        write_model(Path(folder), {"kind": self.kind, **parts}, self.network.state_dict())


class Training(ABC):
    """A fit in named stages, which `postureops.fit` and the retrain flow both run in order.

    Afterwards `model` is ready, and `tables` holds the curves and, for posture, the grid.
    """

    model: Model
    tables: dict[str, pd.DataFrame]
    device = torch.device("cpu")

    @property
    @abstractmethod
    def stages(self) -> Mapping[str, Callable[[], None]]: ...

    def run(self) -> Model:
        for stage in self.stages.values():
            stage()
        return self.model


def find_labelled(table: pd.DataFrame, answer: str) -> pd.Series:
    if answer not in table:
        raise InputError(f"there is no {answer!r} column to learn from")
    return table[answer].notna()


def find_calibrating(rows: pd.DataFrame, held_out: Flags) -> Flags:
    """The rows that some member holds out, and that were not labelled for being hard."""
    calibrating = held_out.any(0) & is_unbiased(rows)
    if not calibrating.any():
        raise InputError("the labels come from reviews of hard rows, so none can calibrate")
    return np.asarray(calibrating)


def check_enough(rows: int, answer: str) -> None:
    if rows < MIN_LABELS:
        raise InputError(f"training needs {MIN_LABELS} measured rows with a {answer}, not {rows}")
