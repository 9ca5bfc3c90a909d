"""A workspace that release 0.3.0 made from simulated recordings, with a quality champion."""

import tarfile
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import postureops
from helpers import film
from postureops.evaluation.policy import OUTDATED
from postureops.operations.retrain_policy import list_due

RELEASED = Path(__file__).parents[1] / "released" / "0.3.0.tar.xz"
PUBLISHED = ["id", "person", "status", "score", "low", "high", "ppn"]


@pytest.fixture
def old(make_site, tmp_path):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")
    return make_site(SimpleNamespace(root=tmp_path / "site"))


def test_the_old_champion_scores_no_new_measurement_and_is_replaced(old):
    before = pd.read_csv(old.root / "reports" / "quality.csv")[PUBLISHED]
    assert (before.status == "accepted").sum() >= 3
    assert old.run("audit", "verify")["problems"] == []
    assert "must be retrained" in old.show("status")
    assert "earlier release's measurements" in list_due(old.space, {})["quality"]

    old.space.save_setting("review", "spot_checks", 0)
    take = film(seconds=5, fps=4, noise=0.002, tilt=4)[6:14]
    old.ingest("new.csv", take.assign(person="Pupil 001", date="2026-01-09", exercise="neutral"))
    assert "until `retrain` replaces it" in old.run("score")["warnings"][0]
    assert old.results("quality", "--date", "2026-01-09").reason.tolist() == [OUTDATED]
    pd.testing.assert_frame_equal(old.results("quality", "--date", "2026-01-08")[PUBLISHED], before)

    outcome = old.retrain()["quality"]
    assert outcome["promoted"]
    assert "so it sets no bar" in " ".join(outcome["reasons"])
    out = old.results("quality")
    assert out.query("date == '2026-01-09'").model_version.tolist() == [2]
    assert out.query("date == '2026-01-08'").id.tolist() == before.id.tolist()
    assert old.run("audit", "verify")["problems"] == []


def test_in_python_an_old_model_abstains_on_new_measurements_only(old):
    model = postureops.load(old.run("models", "list")[0]["folder"])
    measured = postureops.indicators(film(seconds=5, tilt=4))
    assert model.predict(measured).reason.tolist() == [OUTDATED]
    as_before = measured.drop(columns="measurement_version")
    assert model.predict(as_before).score[0] == pytest.approx(
        95 - 7 * measured.pelvic_tilt[0], abs=10
    )
