import numpy as np
import pytest
import torch
from scipy.integrate import solve_ivp

from postureops.quality.cell import LiquidCell, step_euler, step_exact
from postureops.quality.settings import QualitySettings

UNITS = 5


@pytest.mark.parametrize("solver", ["exact", "euler"])
def test_small_steps_follow_the_differential_equation(solver):
    torch.manual_seed(0)
    steps, duration = 2000, 2.0
    settings = QualitySettings(units=UNITS, members=1, solver=solver, euler_step=duration / steps)
    cell = LiquidCell(settings).eval().double().requires_grad_(False)
    cell.recurrent.mean *= 4
    drive = torch.randn(1, 1, 1, cell.drives, dtype=torch.float64)
    inward = drive.flatten().numpy()
    loop = cell.recurrent.mean[0].numpy()
    tau = cell.tau().flatten().numpy()

    def slope(_, h):
        total = inward + h @ loop
        gated = tau * np.logaddexp(0, total[UNITS:]) + 1e-3 if solver == "exact" else tau
        return (np.tanh(total[:UNITS]) - h) / gated

    expected = solve_ivp(slope, (0, duration), np.zeros(UNITS), rtol=1e-9, atol=1e-9).y[:, -1]
    found = cell([drive] * steps, torch.full((1, steps), duration / steps, dtype=torch.float64))
    np.testing.assert_allclose(found.flatten(), expected, atol=2e-3)


def test_one_exact_step_spans_any_gap_where_euler_diverges():
    state, drive, tau = torch.tensor([0.9]), torch.tensor([-0.5]), torch.tensor([0.4])
    for gap in (0.1, 3.0, 40.0):
        solution = solve_ivp(
            lambda _, h: (np.tanh(-0.5) - h) / 0.4, (0, gap), [0.9], rtol=1e-9, atol=1e-9
        )
        assert step_exact(state, drive, tau, gap).item() == pytest.approx(
            solution.y[0, -1], abs=1e-6
        )
    assert step_euler(state, drive, tau, 3.0).abs() > 5


def test_a_step_without_a_gap_changes_nothing():
    cell = LiquidCell(QualitySettings(units=UNITS, members=1)).eval()
    padding, real = torch.randn(2, 1, 1, 1, cell.drives)
    padded = cell([padding, real], torch.tensor([[0.0, 1.0]]))
    torch.testing.assert_close(padded, cell([real], torch.tensor([[1.0]])))
