"""Layers that run every ensemble member, and every posterior draw, in one pass.

Each parameter's first axis is the member. Activations are (members, draws, rows, features),
where an axis of length 1 is shared.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from postureops.bayes.kl import compute_gamma_kl, compute_lognormal_gamma_kl, compute_normal_kl


class Posterior(nn.Module):
    """A variational distribution over some parameters."""

    def compute_kl(self) -> Tensor:
        """(members,): the divergence from the prior."""
        raise NotImplementedError


class Gaussian(Posterior):
    """Mean-field Gaussian weights under a zero-mean prior.

    Calling it gives (members, draws, ...): one fresh draw in training, the frozen draws once
    there are some, and otherwise the mean.
    """

    drawn: Tensor | None

    def __init__(self, mean: Tensor, rho: float, prior_sigma: float = 1.0) -> None:
        super().__init__()
        self.mean = nn.Parameter(mean)
        self.rho = nn.Parameter(torch.full_like(mean, rho))
        self.prior_sigma = prior_sigma
        self.register_buffer("drawn", None)

    @property
    def sigma(self) -> Tensor:
        return functional.softplus(self.rho)

    def forward(self) -> Tensor:
        if self.training:
            return torch.addcmul(self.mean, self.sigma, torch.randn_like(self.mean))[:, None]
        return self.mean[:, None] if self.drawn is None else self.drawn

    def compute_kl(self) -> Tensor:
        return compute_normal_kl(self.mean, self.sigma, self.prior_sigma).flatten(1).sum(1)

    @torch.no_grad()
    def freeze(self, draws: int) -> None:
        """Fix the draws, in opposite pairs, so that predictions repeat."""
        noise = torch.stack([torch.randn_like(self.mean) for _ in range((draws + 1) // 2)], 1)
        noise = torch.cat([noise, -noise], 1)[:, :draws]
        self.drawn = self.mean[:, None] + self.sigma[:, None] * noise


class LogNormal(Gaussian):
    """Positive values, such as time constants, under a Gamma prior."""

    def __init__(self, median: Tensor, rho: float, shape: float, rate: float) -> None:
        super().__init__(median.log(), rho)
        self.shape, self.rate = shape, rate

    def forward(self) -> Tensor:
        return super().forward().exp()

    def compute_kl(self) -> Tensor:
        kl = compute_lognormal_gamma_kl(self.mean, self.sigma, self.shape, self.rate)
        return kl.flatten(1).sum(1)


class GammaPrecision(Posterior):
    """One noise precision for each member, with a Gamma posterior and a Gamma(1, 1) prior."""

    def __init__(self, members: int) -> None:
        super().__init__()
        self.log_shape = nn.Parameter(torch.full((members,), 3.0))
        self.log_mean = nn.Parameter(torch.zeros(members))

    def compute_moments(self) -> tuple[Tensor, Tensor]:
        """The expected precision and the expected log precision, each (members,)."""
        return self.log_mean.exp(), self.log_shape.exp().digamma() - self.log_shape + self.log_mean

    def compute_kl(self) -> Tensor:
        return compute_gamma_kl(self.log_shape.exp(), (self.log_shape - self.log_mean).exp(), 1, 1)


def draw_weights(members: int, inputs: int, outputs: int, gain: float = 1.0) -> Tensor:
    return torch.randn(members, inputs, outputs) * gain / math.sqrt(max(inputs, 1))


def multiply(x: Tensor, weights: Tensor) -> Tensor:
    """(members, draws, rows, inputs) by (members, draws, inputs, outputs)."""
    if x.shape[:2] == weights.shape[:2]:
        return x @ weights
    return torch.einsum("mdri,mdio->mdro", x, weights)  # copies nothing along a shared axis


class Linear(nn.Module):
    """An ordinary linear layer for each member: (members, rows, inputs) or (rows, inputs) in."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(draw_weights(members, inputs, outputs, gain=0.6))
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.expand(len(self.weight), -1, -1), self.weight)


class VariationalLinear(nn.Module):
    def __init__(self, weights: Tensor, rho: float, prior_sigma: float = 1.0) -> None:
        super().__init__()
        self.weight = Gaussian(weights, rho, prior_sigma)
        self.bias = Gaussian(torch.zeros(len(weights), 1, weights.shape[-1]), rho)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = multiply(x, self.weight()) + self.bias()
        return out


def sum_kl(network: nn.Module) -> Tensor:
    """(members,): the KL term of every posterior in a network."""
    terms = [part.compute_kl() for part in network.modules() if isinstance(part, Posterior)]
    return torch.stack(terms).sum(0) if terms else next(network.parameters()).new_zeros(1)


def freeze_draws(network: nn.Module, draws: int) -> None:
    for part in network.eval().modules():
        if isinstance(part, Gaussian):
            part.freeze(draws)
