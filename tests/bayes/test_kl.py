import pytest
import torch
from torch import distributions

from postureops.bayes import kl
from postureops.bayes.layers import GammaPrecision, Gaussian, freeze_draws, multiply, sum_kl

MEAN = torch.tensor([-1.0, 0.0, 0.4], dtype=torch.float64)
SIGMA = torch.tensor([0.05, 1.0, 0.6], dtype=torch.float64)


def test_normal_kl_matches_torch():
    expected = distributions.kl_divergence(
        distributions.Normal(MEAN, SIGMA), distributions.Normal(0, 0.5)
    )
    torch.testing.assert_close(kl.compute_normal_kl(MEAN, SIGMA, 0.5), expected)


def test_gamma_kl_matches_torch():
    shape, rate = 10 * SIGMA, MEAN.exp()
    expected = distributions.kl_divergence(
        distributions.Gamma(shape, rate), distributions.Gamma(2.0, 3.0)
    )
    torch.testing.assert_close(kl.compute_gamma_kl(shape, rate, 2, 3), expected, atol=1e-5, rtol=0)


def test_lognormal_gamma_kl_matches_quadrature_over_torch_densities():
    posterior, prior = distributions.LogNormal(MEAN, SIGMA), distributions.Gamma(2.5, 4.0)
    points = posterior.icdf((torch.arange(200_000, dtype=torch.float64)[:, None] + 0.5) / 200_000)
    expected = (posterior.log_prob(points) - prior.log_prob(points)).mean(0)
    found = kl.compute_lognormal_gamma_kl(MEAN, SIGMA, 2.5, 4)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)


def test_a_network_sums_each_members_own_kl():
    weights = Gaussian(torch.tensor([[0.0, 0.0], [1.0, 2.0]]), rho=-3)
    posterior = distributions.Normal(weights.mean, weights.sigma)
    expected = distributions.kl_divergence(posterior, distributions.Normal(0, 1)).sum(1)
    torch.testing.assert_close(
        sum_kl(torch.nn.ModuleList([weights, weights.__class__(weights.mean.data, -3)])),
        2 * expected,
    )


def test_precision_moments_match_its_gamma():
    precision = GammaPrecision(1)
    precision.log_mean.data += 0.7
    torch.manual_seed(0)
    shape = precision.log_shape.exp()
    draws = distributions.Gamma(shape, shape / precision.log_mean.exp()).sample((200_000,))
    mean, log_mean = precision.compute_moments()
    assert mean.item() == pytest.approx(draws.mean().item(), abs=0.005)
    assert log_mean.item() == pytest.approx(draws.log().mean().item(), abs=0.005)


def test_frozen_draws_repeat_and_follow_the_posterior():
    torch.manual_seed(0)
    weights = Gaussian(torch.full((1, 3), 2.0), rho=0)
    assert not torch.equal(weights(), weights())
    freeze_draws(weights, 4000)
    assert torch.equal(weights(), weights())
    torch.testing.assert_close(weights().mean(1), weights.mean)
    torch.testing.assert_close(weights().std(1), weights.sigma, rtol=0.05, atol=0)


def test_multiply_broadcasts_like_matmul():
    x, weights = torch.randn(1, 1, 5, 3), torch.randn(2, 4, 3, 6)
    torch.testing.assert_close(multiply(x, weights), x @ weights)
