"""LNNBI: a liquid cell over a person's latest days, read out as a score and its noise."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from postureops.bayes.layers import (
    GammaPrecision,
    Gaussian,
    VariationalLinear,
    draw_weights,
    freeze_draws,
    multiply,
)
from postureops.evaluation.abstention import Familiarity
from postureops.quality.cell import LiquidCell
from postureops.quality.scaler import Scaler
from postureops.quality.sequences import Window
from postureops.quality.settings import QualitySettings

_HALF_LIVES = (3.0, 12.0, 48.0)  # in assessments
_MIN_NOISE = 0.02


def summarise(window: Window) -> Tensor:
    """What the whole history says of a person: fading means, shrunk to 0 where there is little.

    At each half-life: the mean indicators; on the scored days, their mean indicators, the mean
    and spread of the score; and how much of each there is.
    """
    days = window.ages.shape[1]
    lag = torch.arange(days, 0, -1, device=window.ages.device)
    fading = torch.stack([0.5 ** (lag / half_life) for half_life in _HALF_LIVES])
    past, scores = window.past.nan_to_num(), window.scores.nan_to_num()[..., None]
    on_any = fading * window.ages.isfinite()[:, None]
    on_scored = fading * window.scores.isfinite()[:, None]
    weights = torch.cat([on_any, on_scored], 1)
    total = weights.sum(2, keepdim=True)
    weights = weights / (total + 0.5)
    on_scored, amount = weights[:, len(_HALF_LIVES) :], total / (total + 0.5)
    mean = on_scored @ scores
    spread = (on_scored @ scores.square() - mean.square()).clamp_min(0).sqrt()
    return torch.cat([part.flatten(1) for part in (weights @ past, amount, mean, spread)], 1)


class QualityNetwork(nn.Module):
    """Gives (members, draws, rows) of standardised scores and of their noise."""

    def __init__(
        self, indicators: int, exercises: int, history: int, settings: QualitySettings
    ) -> None:
        super().__init__()
        self.settings, self.steps = settings, min(settings.steps, history)
        self.summarised = settings.earlier_scores and history > 0
        members, rho, prior = settings.members, settings.rho, settings.prior_sigma
        self.scaler, self.familiarity = Scaler(indicators), Familiarity(indicators)
        self.cell = LiquidCell(settings)
        day = 2 * indicators + 2 * settings.earlier_scores
        context = exercises + self.summarised * len(_HALF_LIVES) * (2 * indicators + 4)
        self.inward = VariationalLinear(draw_weights(members, day, self.cell.drives), rho, prior)
        self.context = Gaussian(draw_weights(members, context, self.cell.drives, 0.5), rho, prior)
        self.readout = VariationalLinear(draw_weights(members, settings.units, 2, 0.1), rho, prior)
        self.skip = (
            Gaussian(torch.zeros(members, day + context, 2), rho, prior) if settings.skip else None
        )
        self.precision = GammaPrecision(members) if settings.noise == "constant" else None

    def forward(self, window: Window) -> tuple[Tensor, Tensor]:
        days, gaps = self._list_days(window)
        context = window.exercise
        if self.summarised:
            context = torch.cat([context, summarise(window)], 1)
        context = context[None, None]
        weights, bias = self.inward.weight(), self.inward.bias()
        drives = [multiply(day[None, None], weights) + bias for day in days]
        drives[-1] = drives[-1] + multiply(context, self.context())
        out = self.readout(self.cell(drives, gaps))
        if self.skip is not None:
            out = out + multiply(torch.cat([days[-1][None, None], context], -1), self.skip())
        score, noise = out.unbind(-1)
        if self.precision is None:
            return score, functional.softplus(noise) + _MIN_NOISE
        centre, spread = self.scaler.score
        bounded = (100 * score.sigmoid() - centre) / spread
        return bounded, self.precision.compute_moments()[0].rsqrt()[:, None, None].expand_as(score)

    def freeze(self, draws: int) -> None:
        freeze_draws(self, draws)

    def _list_days(self, window: Window) -> tuple[tuple[Tensor, ...], Tensor]:
        """Each step's inputs, with flags for what is missing, and the gap before it."""
        latest = slice(window.ages.shape[1] - self.steps, None)
        values = torch.cat([window.past[:, latest], window.now[:, None]], 1)
        parts = [values.nan_to_num(), values.isnan()]
        if self.settings.earlier_scores:  # the row's own score is never known
            scores = functional.pad(window.scores[:, latest], (0, 1), value=torch.nan)[..., None]
            parts += [scores.nan_to_num(), scores.isfinite()]
        ages = functional.pad(window.ages[:, latest], (0, 1))
        before = functional.pad(ages[:, :-1], (1, 0), value=torch.nan)
        gaps = (before - ages).nan_to_num(1.0) * ages.isfinite()
        return torch.cat(parts, 2).unbind(1), gaps
