"""What a user can say about a file where the file itself leaves it open."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    score_scale: tuple[float, ...] | None = None
    indicators: tuple[str, ...] = ()  # columns that must hold numbers
