"""How long and how fast a network trains."""

import math
from dataclasses import dataclass
from typing import Literal

from postureops.settings_parser import Amount, Count


@dataclass(frozen=True)
class Schedule:
    epochs: Count
    batch: Count
    rate: Amount
    shape: Literal["one_cycle", "halving", "constant"] = "one_cycle"
    weight_decay: Amount = 0.0
    min_steps: Count = 1
    max_steps: Count = 10**7
    keep_best: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def count_steps(self, rows: int) -> int:
        steps = self.epochs * math.ceil(rows / self.batch)
        return min(max(steps, self.min_steps), self.max_steps)

    def compute_rate(self, step: int, rows: int) -> float:
        if self.shape == "halving":
            return self.rate * 0.5 ** (step // math.ceil(rows / self.batch) // 10)
        if self.shape == "constant":
            return self.rate
        done = (step + 0.5) / self.count_steps(rows)
        return self.rate * min(done / 0.15, (1 + math.cos(math.pi * (done - 0.15) / 0.85)) / 2)
