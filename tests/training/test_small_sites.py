"""The gate at a site with too few sealed people to show a gain."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from helpers import name_people
from postureops.evaluation.policy import Gate
from postureops.evaluation.splits import Units
from postureops.training.examination import examine
from postureops.training.table import TrainingTable

INPUTS = ["reach", "depth", "pace"]


def simulate_site(people, signal, seed):
    """Five labels each. People differ steadily, in their inputs and in how they are scored."""
    random, person = np.random.default_rng(seed), np.repeat(np.arange(people), 5)
    inputs = random.normal(size=(people, 3))[person] + random.normal(size=(len(person), 3))
    noise = random.normal(0, 8, people)[person] + random.normal(0, 6, len(person))
    scores = np.clip(60 + signal * inputs[:, 0] + noise, 0, 100).round()
    table = pd.DataFrame(inputs, columns=INPUTS).assign(score=scores)
    return table.assign(person=np.array(name_people(people))[person])


class RidgeTable(TrainingTable):
    """A quick learner in LNNBI's place, so that hundreds of sites can be tried."""

    def plan_training(self, plan, chosen=None):
        inputs, scores = self.rows[INPUTS].to_numpy(), self.rows.score.to_numpy()
        ridge = Ridge(10).fit(inputs[chosen], scores[chosen])

        def predict(rows):
            assert not set(rows.person) & set(self.rows.person[chosen])
            said = ridge.predict(inputs[rows.index])
            return pd.DataFrame(
                {"score": said, "low": 0, "high": 100, "abstain": False}, rows.index
            )

        return SimpleNamespace(run=lambda: SimpleNamespace(predict=predict))


def find_pass_rate(signal, sites, policy):
    passed = []
    for seed in range(sites):
        rows = simulate_site(25, signal, seed)
        people = pd.factorize(rows.person)[0]
        sealed = people % 5 == 4
        data = RidgeTable(rows, np.ones(len(rows), bool), sealed, Units(people, "people"), {}, [])
        plan = SimpleNamespace(
            kind="quality", champion=None, settings=SimpleNamespace(gate=policy, seed=seed)
        )
        passed.append(examine(plan, data, data.plan_training(plan, ~sealed).run()).verdict.passed)
    return np.mean(passed)


@pytest.mark.parametrize("policy", [Gate(), Gate(over_trivial=1.0)])
def test_labels_that_follow_nothing_pass_at_most_at_the_stated_rate(policy):
    assert find_pass_rate(0, 150, policy) <= policy.significance


def test_a_real_gain_shows_by_cross_validation_where_sealed_people_miss_it():
    sealed_only = find_pass_rate(7, 50, Gate(cross_validate_under=0))
    assert find_pass_rate(7, 50, Gate()) > max(sealed_only + 0.15, 0.6)


def test_ten_people_get_a_champion_and_shuffled_labels_get_advice(make_site):
    table, real, shuffled = simulate_site(10, 12, 0), make_site(), make_site()
    real.ingest("scores.csv", table)
    outcome = real.retrain()["quality"]
    assert outcome["promoted"]
    assert "50 labels from 2 sealed people and 8 more by cross-validation" in outcome["reasons"][-1]

    shuffled.ingest(
        "scores.csv", table.assign(score=np.random.default_rng(0).permutation(table.score))
    )
    outcome = shuffled.retrain()["quality"]
    assert not outcome["promoted"]
    assert "about 50 more labels, from about 10 more people" in outcome["reasons"][0]
