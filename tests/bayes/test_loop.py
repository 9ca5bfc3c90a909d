import pytest
import torch

import postureops
from helpers import QUICK, make_days, make_stills
from postureops.bayes.layers import Linear
from postureops.bayes.loop import pick_device, train
from postureops.bayes.schedule import Schedule
from postureops.presets import build_settings

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


class Slopes:
    """Two members learn the slopes 2 and -1, and are judged against 1 and -1."""

    def __init__(self):
        self.network, self.x = Linear(2, 1, 1), torch.linspace(-1, 1, 64)[:, None]
        self.network.weight.data.zero_()

    def misfit(self, slopes, x):
        return (self.network(x) - torch.tensor(slopes)[:, None, None] * x).square().mean((1, 2))

    def compute_loss(self, rows):
        return self.misfit([2.0, -1.0], self.x[rows])

    def compute_held_out_loss(self):
        return self.misfit([1.0, -1.0], self.x)


@pytest.mark.parametrize(("keep_best", "slopes"), [(False, [2, -1]), (True, [1, -1])])
def test_members_train_and_stop_independently(keep_best, slopes):
    problem = Slopes()
    schedule = Schedule(300, 64, 0.015, "constant", keep_best=keep_best)
    curves = train(problem.network, problem, torch.arange(64), schedule, "test")
    assert problem.network.weight.flatten().tolist() == pytest.approx(slopes, abs=0.12)
    assert curves["loss"].iloc[-1] < curves["loss"].iloc[0] / 100


def test_the_papers_rate_halves_every_ten_epochs():
    schedule = Schedule(100, 64, 1e-4, "halving")
    assert schedule.count_steps(640) == 1000
    assert [schedule.compute_rate(step, 640) for step in (99, 100, 200)] == [1e-4, 5e-5, 2.5e-5]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu_is_an_error(days):
    with pytest.raises(postureops.InputError, match="no GPU"):
        postureops.fit("quality", days, schedule={"device": "cuda"})


def test_auto_leaves_small_fits_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for kind, large in (("posture", 9000), ("quality", 50_000)):
        for preset, labels, device in (
            ("default", 500, "cpu"),
            ("default", large, "cuda"),
            ("paper", 2000, "cuda"),
        ):
            schedule = build_settings(kind, {"preset": preset}).schedule
            assert pick_device(schedule, labels).type == device


@needs_gpu
@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(
    ("kind", "make", "answer"), [("posture", make_stills, "label"), ("quality", make_days, "score")]
)
def test_a_gpu_learns_as_well_as_a_cpu(kind, make, answer, preset, tmp_path):
    errors, new = [], make(seed=1)
    for device in ("cpu", "cuda"):
        schedule = QUICK["schedule"] | {"device": device, "rate": 5e-3}
        model = postureops.fit(kind, make(), preset=preset, schedule=schedule)
        model.save(tmp_path)
        said = model.predict(new)[answer]
        assert postureops.load(tmp_path).predict(new)[answer].equals(said)
        errors.append(
            (
                100 * (said != new[answer]) if kind == "posture" else (said - new[answer]).abs()
            ).mean()
        )
    assert errors[1] < 1.25 * errors[0] + 1
