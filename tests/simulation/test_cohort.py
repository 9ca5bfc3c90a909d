import subprocess
import sys
from pathlib import Path

from postureops.simulation.cohort import simulate_cohort, write_cohort
from postureops.vocabulary import INDICATORS


def test_the_cohort_is_what_data_dvc_pins(tmp_path):
    write_cohort(tmp_path / "data")
    for words in (["init", "--no-scm"], ["config", "core.check_update", "false"], ["add", "data"]):
        environment = {
            "DVC_NO_ANALYTICS": "1",
            "DVC_SITE_CACHE_DIR": str(tmp_path / "site"),
            "CI": "1",
        }
        subprocess.run(
            [sys.executable, "-m", "dvc", *words, "-q"], cwd=tmp_path, env=environment, check=True
        )
    assert (tmp_path / "data.dvc").read_text() == (
        Path(__file__).parents[2] / "data.dvc"
    ).read_text()


def test_the_cohort_has_the_papers_shapes_and_says_what_it_is():
    quality, stills, motion = simulate_cohort().values()
    assert (quality.person.nunique(), quality.date.nunique(), quality.rater.nunique()) == (
        50,
        200,
        3,
    )
    assert set(INDICATORS) < set(quality)
    by_day = quality.groupby("date").score.mean().dropna()
    assert by_day.iloc[-20:].mean() > by_day.iloc[:20].mean() + 10
    assert (stills.label.nunique(), stills.view.nunique()) == (4, 4)
    assert 0.25 < stills.left_knee_x.isna().mean() < 0.45
    assert quality.simulated.all()
    assert stills.simulated.all()
    assert motion.simulated.all()
