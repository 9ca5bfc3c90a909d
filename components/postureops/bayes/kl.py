"""Closed-form KL divergences from each posterior family to its prior, element by element."""

import math

import torch
from torch import Tensor


def compute_normal_kl(mean: Tensor, sigma: Tensor, prior_sigma: float) -> Tensor:
    """KL(Normal(mean, sigma) || Normal(0, prior_sigma))."""
    return (sigma**2 + mean**2) / (2 * prior_sigma**2) - torch.log(sigma / prior_sigma) - 0.5


def compute_lognormal_gamma_kl(mean: Tensor, sigma: Tensor, shape: float, rate: float) -> Tensor:
    """KL(LogNormal(mean, sigma) || Gamma(shape, rate))."""
    constant = math.lgamma(shape) - shape * math.log(rate) - 0.5 * math.log(2 * math.pi * math.e)
    return constant - sigma.log() - shape * mean + rate * torch.exp(mean + sigma**2 / 2)


def compute_gamma_kl(shape: Tensor, rate: Tensor, prior_shape: float, prior_rate: float) -> Tensor:
    """KL(Gamma(shape, rate) || Gamma(prior_shape, prior_rate))."""
    return (
        (shape - prior_shape) * shape.digamma()
        - shape.lgamma()
        + math.lgamma(prior_shape)
        + prior_shape * torch.log(rate / prior_rate)
        + shape * (prior_rate / rate - 1)
    )
