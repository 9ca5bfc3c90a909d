"""The liquid cell: tau dh/dt = -h + tanh(W_in x + W_rec h + b)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from postureops.bayes.layers import Gaussian, LogNormal, draw_weights, multiply
from postureops.quality.settings import QualitySettings

_TAU_PRIOR_SHAPE = 2.0


def step_euler(state: Tensor, drive: Tensor, tau: Tensor, elapsed: Tensor | float) -> Tensor:
    """The paper's step. It diverges where tau is under half the elapsed time."""
    return state + elapsed / tau * (drive.tanh() - state)


def step_exact(state: Tensor, drive: Tensor, tau: Tensor, elapsed: Tensor | float) -> Tensor:
    """The solution with the drive held over the step, which is stable for any gap."""
    return torch.lerp(drive.tanh(), state, torch.exp(-elapsed / tau))


class LiquidCell(nn.Module):
    """With the exact solver, a second drive gates tau by input and state, and time is in days."""

    def __init__(self, settings: QualitySettings) -> None:
        super().__init__()
        members, units = settings.members, settings.units
        self.exact, self.euler_step = settings.solver == "exact", settings.euler_step
        self.drives = 2 * units if self.exact else units
        weights = draw_weights(members, units, self.drives, gain=0.3)
        self.recurrent = Gaussian(weights, settings.rho, settings.prior_sigma)
        usual = 1.0 if self.exact else 0.3
        median = usual * torch.logspace(-0.5, 0.5, units).expand(members, 1, units)
        self.tau = LogNormal(median, settings.rho, _TAU_PRIOR_SHAPE, _TAU_PRIOR_SHAPE / usual)

    def forward(self, drives: list[Tensor], gaps: Tensor) -> Tensor:
        """Run from rest through `drives`, each (members, draws, rows, drives), to the last state.

        `gaps` (rows, steps) holds the days that lead up to each step; 0 skips the step.
        """
        recurrent, tau = self.recurrent(), self.tau()
        state = drives[0].new_zeros(())
        for step, (drive, gap) in enumerate(zip(drives, gaps[..., None].unbind(1), strict=True)):
            total = drive + multiply(state, recurrent) if step else drive
            if self.exact:
                # On a strided view, softplus takes ten times as long.
                target, gate = (half.contiguous() for half in total.chunk(2, -1))
                state = step_exact(state, target, tau * functional.softplus(gate) + 1e-3, gap)
            else:
                state = step_euler(state, total, tau, self.euler_step * (gap > 0))
        return state
