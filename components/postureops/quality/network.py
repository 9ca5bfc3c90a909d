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
from postureops.quality.similarity import Similarity

_HALF_LIVES = (3.0, 12.0, 48.0)  # in assessments
_MIN_NOISE = 0.02
_SKIP_GAIN, _NOISE_GAIN = 0.5, 0.2  # these two would otherwise overfit first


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
    shrunk = total + 0.5
    mean, square = (
        on_scored @ x / shrunk[:, len(_HALF_LIVES) :] for x in (scores, scores.square())
    )
    parts = (
        weights @ past / shrunk,
        total / shrunk,
        mean,
        (square - mean.square()).clamp_min(0).sqrt(),
    )
    return torch.cat([part.flatten(1) for part in parts], 1)


class BaseNetwork(nn.Module):
    """The inputs of any quality network. Calling one gives (members, draws, rows) of standardised
    scores and of their noise."""

    relevance: Tensor  # (members, 1, inputs, 1): scales each input's weights, and so their prior

    def __init__(
        self, indicators: int, exercises: int, history: int, settings: QualitySettings
    ) -> None:
        super().__init__()
        self.settings, self.steps = settings, min(settings.steps, history)
        self.summarised = settings.earlier_scores and history > 0
        self.scaler, self.familiarity = Scaler(indicators, exercises), Familiarity(indicators)
        self.day = 2 * indicators + 2 * settings.earlier_scores
        self.inputs = self.day + exercises + len(settings.knots) * indicators
        self.inputs += self.summarised * len(_HALF_LIVES) * (2 * indicators + 4)
        self.register_buffer("relevance", torch.ones(settings.members, 1, self.inputs, 1))
        self.input_noise = 0.0
        self.similarity: Similarity | None = None

    def encode(self, window: Window) -> tuple[tuple[Tensor, ...], Tensor, Tensor]:
        """The earlier days' inputs, today's with its context, and the gap before each day.

        Today's indicators also come as soft steps at the `knots`, so that thresholds are easy.
        """
        days, gaps = self._list_days(window)
        steps = self._soften(window.now)
        summary = [summarise(window)] if self.summarised else []
        return days[:-1], torch.cat([days[-1], *steps, window.exercise, *summary], 1), gaps

    def weigh_inputs(self, window: Window, truth: Tensor, training: Tensor, power: float) -> None:
        """Scale inputs by their correlation with the score, on each member's own training rows."""
        x, rows = self.encode(window)[1], training.sum(1, keepdim=True)
        share = training / rows
        y = truth - (share @ truth)[:, None]
        variance = (share @ x.square() - (share @ x).square()).clamp_min(1e-3)
        explained = (
            ((share * y) @ x).square()
            / variance
            / (share * y.square()).sum(1, keepdim=True).clamp_min(1e-6)
        )
        scale = (explained + 1 / rows) ** (power / 2)
        self.relevance = (scale / scale.square().mean(1, keepdim=True).sqrt())[:, None, :, None]

    def blur(self, today: Tensor, now: Tensor) -> Tensor:
        """`today` as (members or 1, 1, rows, inputs). In training its indicators, `now`, get noise:
        none on each member's most relevant, and up to `input_noise` on the others."""
        if not (self.training and self.input_noise):
            return today[None, None]
        count, relevance = now.shape[1], self.relevance.mT
        end = self.day + len(self.settings.knots) * count
        own = torch.cat([relevance[..., :count], relevance[..., self.day : end]], -1)
        strength = own.unflatten(-1, (-1, count)).amax(-2)
        weakness = 1 - strength / strength.amax(-1, keepdim=True)
        now = now + self.input_noise * weakness * torch.randn_like(now)
        today = today.expand(len(now), 1, -1, -1)
        flags, context = today[..., count : self.day], today[..., end:]
        return torch.cat([now.nan_to_num(), flags, *self._soften(now), context], -1)

    def freeze(self, draws: int) -> None:
        freeze_draws(self, draws)

    def _soften(self, now: Tensor) -> list[Tensor]:
        return [(2 * (now - knot)).tanh().nan_to_num() for knot in self.settings.knots]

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


class QualityNetwork(BaseNetwork):
    def __init__(
        self, indicators: int, exercises: int, history: int, settings: QualitySettings
    ) -> None:
        super().__init__(indicators, exercises, history, settings)
        members, rho, prior = settings.members, settings.rho, settings.prior_sigma
        self.cell = LiquidCell(settings)
        self.inward = VariationalLinear(
            draw_weights(members, self.inputs, self.cell.drives), rho, prior
        )
        self.readout = VariationalLinear(draw_weights(members, settings.units, 2, 0.1), rho, prior)
        self.skip = (
            Gaussian(torch.zeros(members, self.inputs, 2), rho, prior) if settings.skip else None
        )
        self.precision = GammaPrecision(members) if settings.noise == "constant" else None

    def forward(self, window: Window) -> tuple[Tensor, Tensor]:
        earlier, today, gaps = self.encode(window)
        today = self.blur(today, window.now)
        weights, bias = self.inward.weight() * self.relevance, self.inward.bias()
        drives = [multiply(day[None, None], weights[:, :, : self.day]) + bias for day in earlier]
        drives.append(multiply(today, weights) + bias)
        out = self.readout(self.cell(drives, gaps))
        if self.skip is not None:
            out = out + _SKIP_GAIN * multiply(today, self.skip() * self.relevance)
        score, noise = out.unbind(-1)
        if self.skip is None:
            centre, spread = self.scaler.score
            score = (100 * score.sigmoid() - centre) / spread
        if self.precision is None:
            return score, functional.softplus(_NOISE_GAIN * noise + 0.3) + _MIN_NOISE
        return score, self.precision.compute_moments()[0].rsqrt()[:, None, None].expand_as(score)
