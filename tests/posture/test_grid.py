from itertools import product

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from postureops.posture.grid import build_grid, search_grid
from postureops.posture.rules import fire_rules, measure_rules, select_rules
from postureops.posture.settings import RULES, Rule
from postureops.skeleton.joints import INDEX

CLASSES = ["HandOnChin", "HeadDown", "Standing", "Upright"]
THRESHOLDS = np.array([-0.05, 0.45, 0.55, 0])


@pytest.fixture(scope="module")
def problem():
    """Rows whose class the rules decide, under thresholds far from the paper's."""
    random = np.random.default_rng(0)
    values = random.normal([[-0.3], [0.8], [0.4], [np.nan]], 0.35, (4, 600))
    grid = build_grid(RULES, CLASSES, values, 0)
    truth = grid.targets[fire_rules(RULES, values, THRESHOLDS)]
    return grid, truth, np.full(600, 1 / 600), random.normal(0, 1, (600, 4)) + np.eye(4)[truth]


def test_measures_of_a_known_body():
    joints = np.full((1, 18, 2), np.nan)
    known = {
        "nose": (0, -1.3),
        "left_shoulder": (0.3, -1),
        "left_wrist": (0.3, -0.9),
        "left_hip": (0.2, 0),
        "right_knee": (0, 0.7),
    }
    for name, point in known.items():
        joints[0, INDEX[name]] = point
    assert measure_rules(RULES, joints)[:3, 0] == pytest.approx([-0.3, 0.5, 0.7])


def test_the_first_rule_wins_and_missing_joints_silence_one():
    nan = np.nan
    values = np.array([[1, 0.1, 1, nan], [nan, 0.1, 1, nan], [nan, nan, 0, nan], [nan] * 4]).T
    assert fire_rules(RULES, values, THRESHOLDS).tolist() == [0, 1, 3, -1]


def test_rules_apply_to_classes_of_their_names():
    assert [rule.label for rule in select_rules(RULES, ["head down", "upright", "slouch"])] == [
        "head down",
        "upright",
    ]
    assert select_rules(RULES, ["Upright", "slouch"]) == ()


def test_the_grid_holds_the_papers_hundred_points(problem):
    points = set(map(tuple, problem[0].points[:, :3].tolist()))
    paper = product(
        (0.6, 0.7, 0.8, 0.9, 1.0), (0.05, 0.08, 0.1, 0.12, 0.15), (0.1, 0.12, 0.14, 0.16)
    )
    assert points > set(paper)


def test_the_search_finds_the_thresholds_and_its_table_matches_scikit_learn(problem):
    grid, truth, weights, logits = problem
    strength, rules, table = search_grid(grid, [0.1, 1, 3], logits, truth, weights)
    assert strength == 3
    assert [rule.threshold for rule in rules[:3]] == pytest.approx(THRESHOLDS[:3], abs=0.08)
    for _, point in table.sample(5, random_state=0).iterrows():
        fired = fire_rules(RULES, grid.values, np.array([point.delta1, point.s, point.delta2, 0]))
        chances = softmax(logits + point["lambda"] * np.eye(4)[grid.targets[fired]], axis=1)
        assert point.log_loss == pytest.approx(log_loss(truth, chances), abs=1e-4)
        assert point.accuracy == pytest.approx((chances.argmax(1) == truth).mean(), abs=1e-4)


def test_useless_rules_get_no_weight(problem):
    grid, truth, weights, logits = problem
    order = np.random.default_rng(1).permutation(len(truth))
    assert search_grid(grid, [0.05, 0.1, 1], logits[order], truth[order], weights)[0] == 0


def test_a_fixed_rule_keeps_its_threshold(problem):
    rules = (Rule("HeadDown", "head_drop", ">", 0.25, search=False),)
    assert build_grid(rules, CLASSES, problem[0].values[:1], 0).points.tolist() == [[0.25]]
