import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from postureops.registry.mlflow_migration import open_registry
from sites import invoke


def find_problems(site, *options):
    return json.loads(
        invoke("-w", site.root, "audit", "verify", "--json", *options, status=1).stdout
    )["problems"]


def alter(path):
    path.chmod(0o600)
    path.write_bytes(path.read_bytes()[:-4] + b"\1\2\3\4")
    return path


def execute(site, statement):
    with closing(sqlite3.connect(site.root / ".postureops/ledger.db")) as ledger, ledger:
        ledger.execute(statement)


def test_an_untouched_workspace_verifies_whatever_has_happened_since(site):
    site.run("review", "decide", site.queue("quality")[0]["id"], "--score", 5, "--by", "Ines")
    site.space.save_setting("profiles", "neutral", {"trunk_thigh": 20})
    site.space.save_setting("review", "smoothing_seconds", 3)
    site.run("people", "merge", "Pupil 001", "Pupil 002")
    site.run("data", "retract", "new.csv")
    found = site.run("audit", "verify", "--all")
    assert (found["ok"], found["notes"], found["checked"]["models"]) == (True, [], 2)
    assert found["checked"]["results"] > 80


def test_altered_data_is_named(site):
    file = alter(next(site.root.glob("data/quality/*/*")))
    (site.root / "data/quality/extra.parquet").write_text("x")
    listing = alter(next(site.root.glob(".dvc/cache/**/*.dir")))
    cached = alter(next(p for p in site.root.glob(".dvc/cache/files/md5/*/*") if not p.suffix))
    problems = " | ".join(find_problems(site))
    assert f"{file.relative_to(site.root)} was altered" in problems
    assert "data/quality/extra.parquet is not in the ledger" in problems
    for path in (listing, cached):
        assert f"({path.parent.name}{path.name}) was altered" in problems


def test_an_altered_weight_is_named_and_not_served(site):
    alter(next(site.root.glob(".postureops/artifacts/posture/**/weights.safetensors")))
    assert find_problems(site) == ["MLflow's copy of model posture/1 was altered"]
    alter(site.root / site.run("status")["champions"]["quality"]["folder"] / "weights.safetensors")
    assert "model quality/1 is missing or altered in .postureops/models" in find_problems(site)
    assert "not served" in site.fail("score", "--since", "2026-01-01", status=1)


def test_a_moved_alias_is_named(site):
    name = site.run("status")["champions"]["quality"]["name"]
    open_registry(site.space).client.delete_registered_model_alias(name, "champion")
    (problem,) = find_problems(site)
    assert f"{name}@champion was moved by hand" in problem


@pytest.mark.parametrize(
    ("statement", "found"),
    [
        (
            "UPDATE ledger_entries SET payload = replace(payload, '\"score\":', '\"score\":1')",
            "was altered",
        ),
        ("UPDATE ledger_entries SET payload = 'rubbish'", "was altered"),
        ("DELETE FROM ledger_entries", "is missing"),
    ],
)
def test_an_altered_or_deleted_ledger_row_is_named(site, statement, found):
    position = site.results("quality").id[0][1:]
    execute(site, f"{statement} WHERE position = {position}")
    assert f"ledger entry {position} {found}" in find_problems(site, "--all")


def test_a_forged_result_in_a_whole_chain_is_caught_by_computing_it_again(site):
    ledger = site.space.ledger
    real = next(
        result for result in ledger.latest("result", "accepted") if result["model"] == "quality"
    )
    ledger.append(
        replace(real, payload=real.payload | {"estimate": real["estimate"] | {"score": 99.5}})
    )
    (problem,) = find_problems(site, "--all")
    assert f"r{ledger.get_head()[0]} does not follow from its inputs: its score is 99.5" in problem


def test_only_a_head_kept_elsewhere_shows_a_ledger_that_was_cut_short(site):
    position, link = site.space.ledger.get_head()
    site.run("review", "decide", site.queue("quality")[0]["id"], "--score", 5, "--by", "Ines")
    head = site.run("audit", "verify", "--sample", 0, "--head", link)["head"]
    execute(site, f"DELETE FROM ledger_entries WHERE position > {position}")
    execute(site, f"UPDATE ledger_head SET position = {position}, link = '{link}'")
    assert site.run("audit", "verify", "--sample", 0)["ok"]
    assert "rewritten or cut short" in find_problems(site, "--head", head)[0]


def test_a_model_is_rebuilt_from_its_record_though_settings_and_consent_have_changed(site):
    site.space.save_setting("quality", "units", 5)
    site.run("people", "import", site.write("roster.csv", "name,consent\nPupil 001,no\n"))
    rebuilt = site.run("retrain", "--reproduce", 1)
    assert [(one["model"], one["identical"]) for one in rebuilt] == [
        ("posture", True),
        ("quality", True),
    ]
    model = site.space.ledger.find("model", "quality/1")
    site.space.ledger.append(model.become(model.state, seed=1))
    assert "the weights differ" in site.fail("retrain", "--reproduce", "quality/1", status=1)
