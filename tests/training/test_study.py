import re

import pytest

from helpers import make_days, make_stills
from postureops import InputError
from postureops.presets import build_settings
from postureops.registry.mlflow_migration import open_registry
from postureops.studies import protocols
from postureops.studies.catalogue import STUDIES
from postureops.studies.design import Arm
from postureops.training.study_runner import Studying

BRIEF = [
    f"--set={m}.schedule.{end}_steps=20" for m in ("posture", "quality") for end in ("min", "max")
]


@pytest.fixture(scope="module")
def site(make_site):
    site = make_site()
    stills = make_stills(15, 16).replace({"label": {"Upright": "<b>Upright"}})
    site.run("ingest", site.write("days.csv", make_days(15, 15)), site.write("stills.csv", stills))
    return site


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_gives_nested_runs_and_one_offline_report(site, name):
    done = site.run("study", name, "--seeds", 1, *BRIEF)
    page, client = (site.root / done["report"]).read_text(), open_registry(site.space).client
    assert "<table>" in page
    assert "data:image/png" in page
    assert not re.search(r"https?://|<script|<b>|Pupil", re.sub(r'base64,[^"]*', "", page))
    parent = client.get_run(done["run_id"])
    children = client.search_runs(
        [parent.info.experiment_id], f"tags.mlflow.parentRunId = '{done['run_id']}'"
    )
    assert {run.info.run_name for run in children} == {
        f"{arm.name}, seed 0" for arm in STUDIES[name].arms
    }
    assert {run.info.status for run in (parent, *children)} == {"FINISHED"}
    assert all(run.data.metrics["training_seconds"] > 0 for run in children)
    assert bool(client.list_artifacts(done["run_id"])) != STUDIES[name].shows_bodies


def test_every_quality_baseline_learns(site):
    steps = [f"--set=quality.schedule.{end}_steps=100" for end in ("min", "max")]
    results = site.run("study", "quality-baselines", "--seeds", 1, *steps)["tables"]["Results"]
    assert [row["r2"] > 0.3 for row in results] == [True] * 7


def test_sealed_people_stay_out(site):
    sealed = set(site.stored("quality").query("sealed").person)
    people = set(Studying(site.space, "quality-protocols", 1, None, None).rows.person)
    assert (len(sealed), len(people), sealed & people) == (3, 12, set())


def test_the_protocols_are_disjoint(days):
    new = [days[protocols.split(days, Arm(""), seed)[1]] for seed in range(5)]
    assert sorted(person for rows in new for person in set(rows.person)) == sorted(set(days.person))
    train, test = protocols.split(days, Arm("", protocol="temporal"), 0)
    assert days.date[train].max() < days.date[test].min()
    assert set(days.person[train]) == set(days.person[test])
    train, mixed = protocols.split(days, Arm("", protocol="mixed"), 0)
    assert not (train & mixed).any()
    assert mixed.tolist() == (test | days.person.isin(new[0].person)).tolist()
    assert protocols.hide_scores(days).score.notna().mean() == pytest.approx(0.2)


def test_few_shots_come_from_the_training_people(stills):
    train, test = protocols.split(stills, Arm("", shots=20), 0)
    assert stills.label[train].value_counts().tolist() == [20] * 4
    assert not set(stills.person[train]) & set(stills.person[test])


def test_an_unknown_study_lists_the_others(site):
    assert "posture-baselines" in site.fail("study", "baselines")


def test_unscored_people_and_few_days_leave_no_split_empty(days):
    table = days.groupby("person").head(5)
    table = table.assign(score=table.score.where(table.person < "Pupil 005"))
    for seed in range(5):
        assert table.score[protocols.split(table, Arm(""), seed)[1]].count() == 5
    assert table.score[protocols.find_latest(table)].count() == 5


def test_new_and_known_people_cannot_be_compared_on_two(days):
    with pytest.raises(InputError, match="needs 3 named people"):
        protocols.split(days[days.person < "Pupil 002"], Arm("", protocol="mixed"), 0)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_study_s_arms_differ_under_either_preset(preset):
    for study in STUDIES.values():
        built = [
            (
                build_settings(study.kind, {"preset": preset} | arm.changes),
                arm.baseline,
                arm.protocol,
            )
            for arm in study.arms
        ]
        assert len(set(built)) == len(built), study.question
    mlp = next(arm for arm in STUDIES["posture-baselines"].arms if arm.name == "MLP")
    assert build_settings("posture", {"preset": preset} | mlp.changes).encoder == "dense"


def test_a_split_that_hides_a_class_is_listed_and_the_rest_count(make_site):
    stills = make_stills(4, 40).query(
        "label == 'Upright' or (label == 'Standing' and person == 'Pupil 000')"
    )
    site = make_site()
    site.ingest("stills.csv", stills)
    done = site.run("study", "posture-failures", "--seeds", 4, *BRIEF)
    page = (site.root / done["report"]).read_text()
    assert page.count("in that split, training needs 2") == 1
    assert "split by people (4)" in page
