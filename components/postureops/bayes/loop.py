"""The one training loop. All members train at once, on the CPU or in a CUDA graph."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import pandas as pd
import torch
from torch import Tensor, nn

from postureops import progress
from postureops.bayes.schedule import Schedule
from postureops.errors import DivergenceError, InputError

CURVE_SAMPLE = 512  # held-out rows, where their loss is only drawn
_CHECKS = 20
_GRADIENT_LIMIT = 5.0
_WARM_UP_STEPS = 3
_WORTH_A_GPU = 130_000  # rows over all steps; a CPU does fewer while CUDA is still starting


class Objective(Protocol):
    """Both losses are (members,)."""

    def compute_loss(self, rows: Tensor) -> Tensor: ...

    def compute_held_out_loss(self) -> Tensor: ...


def average_rows(loss: Tensor, weights: Tensor) -> Tensor:
    """From (members, rows) to each member's weighted mean."""
    return (loss * weights).sum(1) / weights.sum(1).clamp_min(1e-9)


def pick_device(schedule: Schedule, labels: int) -> torch.device:
    if schedule.device == "cuda" and not torch.cuda.is_available():
        raise InputError("schedule.device is 'cuda', but PyTorch sees no GPU here")
    is_long = schedule.count_steps(labels) * min(schedule.batch, labels) >= _WORTH_A_GPU
    is_wanted = schedule.device == "cuda" or (schedule.device == "auto" and is_long)
    return torch.device("cuda" if is_wanted and torch.cuda.is_available() else "cpu")


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch inside the block, and leave the caller's random state as it was."""
    on_gpu = device is not None and device.type == "cuda"
    with torch.random.fork_rng([torch.cuda.current_device()] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield


def train(
    network: nn.Module, objective: Objective, rows: Tensor, schedule: Schedule, job: str
) -> pd.DataFrame:
    """Train on the row numbers `rows` and return the curves: `step`, `loss`, `held_out`."""
    steps = schedule.count_steps(len(rows))
    step = _Step(network, objective, rows[: schedule.batch].clone(), schedule)
    best = _Best(network)
    curves, losses = [], []
    for done, batch in zip(range(1, steps + 1), _shuffle(rows, len(step.batch)), strict=False):
        losses.append(step(batch, schedule.compute_rate(done - 1, len(rows))))
        if done * _CHECKS // steps > (done - 1) * _CHECKS // steps:
            with torch.no_grad():
                network.eval()
                held_out = objective.compute_held_out_loss()
                network.train()
                if schedule.keep_best:
                    best.update(held_out)
            curves.append((done, torch.stack(losses).mean().item(), held_out.mean().item()))
            losses.clear()
            progress.report(job, done, steps)
    best.restore()
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise DivergenceError(f"{job} diverged; try a lower schedule.rate")
    network.eval().zero_grad()
    return pd.DataFrame(curves, columns=["step", "loss", "held_out"])


def _shuffle(rows: Tensor, size: int) -> Iterator[Tensor]:
    """Endless batches of one size, which is what a CUDA graph needs."""
    while True:
        order = rows[torch.randperm(len(rows), device=rows.device)]
        yield from torch.cat([order, order[: -len(rows) % size]]).split(size)


class _Step:
    """One optimiser step. These networks are so small that a GPU would mostly wait for Python,
    so there the step is recorded once and replayed."""

    def __init__(
        self, network: nn.Module, objective: Objective, batch: Tensor, schedule: Schedule
    ) -> None:
        self.objective, self.batch = objective, batch
        self.parameters = list(network.train().parameters())
        self.rate = torch.zeros((), device=batch.device)
        self.loss = torch.zeros((), device=batch.device)
        self.optimiser = torch.optim.AdamW(
            self.parameters,
            self.rate,
            weight_decay=schedule.weight_decay,
            fused=True,
            capturable=batch.is_cuda,
        )
        self.run = self._record() if batch.is_cuda else self._compute

    def __call__(self, batch: Tensor, rate: float) -> Tensor:
        self.batch.copy_(batch)
        self.rate.fill_(rate)
        self.run()
        return self.loss.clone()

    def _compute(self) -> None:
        self.optimiser.zero_grad()
        loss = self.objective.compute_loss(self.batch)
        torch.autograd.backward(loss.sum())
        # By value: a shared norm would let one member's rows steer the others.
        nn.utils.clip_grad_value_(self.parameters, _GRADIENT_LIMIT, foreach=True)
        self.optimiser.step()
        self.loss.copy_(loss.detach().mean())

    def _record(self) -> Callable[[], None]:
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UP_STEPS):  # at rate 0, so the weights stay
                self._compute()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            self._compute()
        return graph.replay


class _Best:
    """Each member's weights at its own lowest held-out loss."""

    def __init__(self, network: nn.Module) -> None:
        self.current = [parameter.detach() for parameter in network.parameters()]
        self.kept = [parameter.clone() for parameter in self.current]
        self.loss: Tensor | None = None

    def update(self, loss: Tensor) -> None:
        self.loss = loss if self.loss is None else torch.fmin(self.loss, loss)
        better = loss <= self.loss
        for kept, current in zip(self.kept, self.current, strict=True):
            kept.copy_(torch.where(better.view(-1, *[1] * (kept.ndim - 1)), current, kept))

    def restore(self) -> None:
        if self.loss is not None:
            for kept, current in zip(self.kept, self.current, strict=True):
                current.copy_(kept)
