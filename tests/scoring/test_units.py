"""A model scores the unit that it learnt from: a recording, or a whole day."""

import numpy as np
import pandas as pd
import pytest

import postureops
from helpers import name_people
from phones import clock, sense, stand
from postureops.registry import model_store
from postureops.registry.champions import get_champion
from postureops.training.plan import plan_retrain
from postureops.training.table import load_training_table, measure_plan

EXERCISES = {"reach": 90, "stand": 5, "wave": 150}  # how high the arms are
DAY = "2026-02-02"


def record(people, seed, **facts):
    """Each person's exercises, and their scores, which fall as the knees go in."""
    random, time, takes, scores = np.random.default_rng(seed), clock(0.6), [], []
    for person in people:
        for exercise, arms in EXERCISES.items():
            fault = random.uniform(0, 0.2)
            names = {
                "person": person,
                "exercise": exercise,
                "recording": f"{seed} {person} {exercise}",
            }
            joints = stand(time, knees_in=fault, arms=(arms, arms), forearms=(arms, arms))
            takes.append(sense(time, joints, **names, **facts))
            scores.append(names | facts | {"score": round(95 - 300 * fault + random.normal(0, 2))})
    return pd.concat(takes), pd.DataFrame(scores)


def train(site, takes, scores):
    site.space.save_setting("review", "spot_checks", 0)
    site.run("ingest", site.write("takes.csv", takes), site.write("scores.csv", scores))
    assert site.retrain()["quality"]["promoted"]
    return model_store.load_model(site.space, get_champion(site.space, "quality"))


def score_visits(site):
    takes, truth = record(name_people(12), 9, date=DAY)
    site.ingest("visits.csv", takes)
    out = site.results("quality", "--date", DAY).query("status == 'accepted'").set_index("person")
    assert len(out) >= 8
    assert (out.score - truth.groupby("person").score.mean()).abs().mean() < 5
    return takes, out


@pytest.mark.parametrize("facts", [{}, {"date": "2026-01-05"}], ids=["undated", "dated"])
def test_with_labels_for_recordings_a_day_is_the_mean_of_its_recordings(site, facts):
    model = train(site, *record(name_people(20), 0, **facts))
    assert (model.fitted.unit, model.fitted.exercises) == ("recording", tuple(EXERCISES))
    takes, out = score_visits(site)
    trace = site.run("trace", out.id.iloc[0])
    each = pd.DataFrame(trace["estimate"]["recordings"])
    assert sorted(each.exercise) == list(EXERCISES)
    assert out.score.iloc[0] == pytest.approx(each.score.mean(), abs=0.15)
    assert out.high.iloc[0] - out.low.iloc[0] < 0.95 * (each.high - each.low).mean()
    assert "wave" in site.show("trace", out.id.iloc[0])
    if not facts:  # with no earlier days, Python gives the same
        measured = postureops.indicators(takes)
        means = model.predict(measured).score.groupby(measured.person).mean()
        assert out.score.tolist() == pytest.approx(means[out.index].tolist(), abs=0.1)
    assert site.run("audit", "verify")["problems"] == []


@pytest.mark.parametrize(("by_recording", "unit"), [(3, "assessment"), (30, "recording")])
def test_with_both_kinds_of_label_the_commoner_one_decides(site, by_recording, unit):
    takes, scores = record(name_people(55), 0, date="2026-01-05")
    is_own = scores.person.isin(name_people(by_recording))
    days = scores[~is_own].groupby(["person", "date"], as_index=False).score.mean()
    model = train(site, takes, pd.concat([scores[is_own], days]))
    assert model.fitted.unit == unit
    score_visits(site)


def test_a_misspelt_exercise_is_pointed_out_at_ingest(site):
    time = clock(1)
    take = sense(time, stand(time), person="Ana", date=DAY, exercise="spinal flexon")
    (warning,) = site.ingest("take.csv", take)["warnings"]
    assert "no profile for “spinal flexon” (did you mean “spinal_flexion”?)" in warning


def test_each_exercise_of_one_recording_keeps_its_own_label(site):
    takes, scores = (rows.assign(recording="visit") for rows in record(["Ana"], 0, date=DAY))
    takes["time"] += 10 * pd.factorize(takes.exercise)[0]
    site.run("ingest", site.write("takes.csv", takes), site.write("scores.csv", scores))
    (plan,) = plan_retrain(site.space, ["quality"], None, None, False)
    data = load_training_table(plan, measure_plan(plan))
    rows = data.get_learning_rows(data.usable)
    assert (
        rows.set_index("exercise").score.to_dict() == scores.set_index("exercise").score.to_dict()
    )
