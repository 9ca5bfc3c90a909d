import numpy as np
import pandas as pd
import pytest
import torch

import postureops
from helpers import QUICK, make_days
from postureops.evaluation.policy import TOO_LITTLE, UNFAMILIAR
from postureops.quality.network import QualityNetwork
from postureops.quality.settings import PRESETS
from postureops.vocabulary import INDICATORS


@pytest.fixture(scope="module")
def new():
    return make_days(40, seed=1, first=100)


def test_new_people_get_accurate_scores_and_honest_intervals(quality_model, new):
    out = quality_model.predict(new.assign(score=new.score.where(new.index % 5 == 0)))
    error = (out.score - new.score).abs()
    assert list(out) == ["score", "sigma", "low", "high", "band", "abstain", "reason"]
    assert error.mean() < 0.5 * (new.score - new.score.median()).abs().mean()
    assert 0.85 < new.score.between(out.low, out.high).mean() < 0.95
    assert 0.05 < out.abstain.mean() < 0.3
    assert error[out.abstain].mean() > error[~out.abstain].mean()
    assert (out.reason != "").equals(out.abstain)


def test_a_row_sees_neither_its_own_score_nor_later_days(quality_model, new):
    whole, early = quality_model.predict(new), new[new.date <= "2026-01-20"]
    changed = early.assign(score=early.score.mask(early.date == "2026-01-20", 1.0))
    np.testing.assert_allclose(
        quality_model.predict(changed).score, whole.score[early.index], atol=1e-3
    )


def test_another_raters_score_of_the_same_day_is_not_seen(quality_model, new):
    last = new[new.date == new.date.max()]
    out = quality_model.predict(pd.concat([last.assign(score=0.0), new]).reset_index(drop=True))
    np.testing.assert_allclose(out.score[len(last) :], quality_model.predict(new).score, atol=1e-3)


def test_order_and_other_people_change_nothing(quality_model, new):
    some = new[new.person < "Pupil 105"].sample(frac=1, random_state=0)
    out = quality_model.predict(some)
    assert out.index.equals(some.index)
    np.testing.assert_allclose(out.score, quality_model.predict(new).score[some.index], atol=1e-3)


def test_only_the_last_days_count(new):
    model = postureops.fit("quality", make_days(), history=5, **QUICK)
    person = new[new.person == "Pupil 100"]
    scores = [model.predict(person.tail(rows)).score.iloc[-1] for rows in (30, 6, 5)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)
    assert scores[0] != pytest.approx(scores[2], abs=1e-4)


def test_earlier_scores_move_a_prediction(quality_model, new):
    higher = quality_model.predict(new.assign(score=(new.score + 10).clip(upper=100))).score
    assert (higher - quality_model.predict(new).score).mean() > 1


def test_too_little_and_unfamiliar_rows_abstain(quality_model, new):
    bare = quality_model.predict(new.assign(**dict.fromkeys(INDICATORS[1:], np.nan)))
    assert bare.reason.str.startswith(f"{TOO_LITTLE} Missing: ").all()
    assert bare.score.notna().all()
    scaled = quality_model.predict(new.assign(sae=new.sae * 100, cme=-new.cme).dropna())
    assert (scaled.reason == UNFAMILIAR).mean() > 0.95


def test_ids_attributes_and_the_score_in_disguise_are_not_inputs(days):
    table = days.assign(
        Total=1.0, age=20, student_id=range(len(days)), points=days.score / 5, sae_mark=3
    )
    assert postureops.fit("quality", table, **QUICK).fitted.indicators == INDICATORS


def test_undated_rows_and_exercises():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"reach": random.normal(size=300), "exercise": ["Squat", "lunge"] * 150})
    table["score"] = (
        50 + 8 * table.reach + 20 * (table.exercise == "lunge") + random.normal(0, 2, 300)
    )
    model = postureops.fit("quality", table, **QUICK)
    out = model.predict(pd.DataFrame({"reach": 0.0, "exercise": ["squat", "Lunge", "plank"]}))
    assert out.score[:2].tolist() == pytest.approx([50, 70], abs=2)
    assert out.reason[2] == UNFAMILIAR
    assert model.fitted.split == "contiguous blocks"


def test_wide_tables_blur_weak_indicators_in_training_only():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 30))).add_prefix("f")
    table["score"] = 50 + 10 * table.f0 + 3 * table.f1
    model = postureops.fit("quality", table, **QUICK)
    network = model.network
    window = model.to_sequences(table, model.read_indicators(table)).cut(torch.arange(60), 0)
    today = network.encode(window)[1]
    assert network.blur(today, window.now)[0, 0].equal(today)
    moved = (network.train().blur(today, window.now) - today).abs().mean((0, 1, 2))
    assert moved[0] == 0
    assert moved[2:30].min() > 0.1


def test_labels_chosen_for_being_hard_do_not_calibrate(days):
    wild = days.index % 4 == 0
    table = days.assign(
        score=days.score.mask(wild, (days.score + np.where(days.index % 8, 25, -25)).clip(0, 100))
    )
    plain, marked = (
        postureops.fit("quality", rows, **QUICK).predict(days).sigma.mean()
        for rows in (table, table.assign(origin=np.where(wild, "abstention", "given")))
    )
    assert marked < 0.6 * plain


def test_the_paper_preset_has_the_published_size_and_learns(days, new):
    network = QualityNetwork(7, 0, 13, PRESETS["paper"])
    assert sum(parameter.numel() for parameter in network.parameters()) == pytest.approx(
        48_000, rel=0.08
    )
    model = postureops.fit(
        "quality", days, preset="paper", draws=10, schedule={"epochs": 40, "rate": 3e-3}
    )
    error = (model.predict(new).score - new.score).abs().mean()
    assert error < 0.7 * (new.score - new.score.median()).abs().mean()


def test_one_indicator_past_the_end_of_its_scale_abstains(days):
    table = days.assign(mood=np.random.default_rng(0).integers(1, 6, len(days)))
    model = postureops.fit("quality", table, **QUICK)
    assert model.predict(table).abstain.mean() < 0.3
    for wrong in (0.6, 6):
        assert model.predict(table.assign(mood=wrong)).reason.str.contains("unlike").mean() > 0.99
