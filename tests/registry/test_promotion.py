import time
from datetime import UTC, datetime

from postureops.registry.mlflow_migration import open_registry
from visitors import Visitor, serve

POOR = [
    "--model=quality",
    "--set=quality.schedule.min_steps=1",
    "--set=quality.schedule.max_steps=1",
]


def get_champion(site, *options):
    return [
        m["version"]
        for m in site.run("models", "list", *options)
        if m["champion"] and m["model"] == "quality"
    ]


def test_promotion_past_the_gate_and_rollback_are_recorded_with_who_and_why(site):
    assert not site.retrain(*POOR)["quality"]["promoted"]
    before = datetime.now(UTC).isoformat()
    time.sleep(1)
    assert "--reason" in site.fail("models", "promote", "quality/2")
    assert "the reason" in site.fail("models", "promote", "quality/2", "--reason", " ")
    site.run("models", "promote", "quality/2", "--reason", "a trial", "--by", "Eng")
    name = site.run("status")["champions"]["quality"]["name"]
    assert (
        str(open_registry(site.space).client.get_model_version_by_alias(name, "champion").version)
        == "2"
    )
    assert [get_champion(site, "--at", at) for at in ("2020-01-01", before, "today")] == [
        [],
        [1],
        [2],
    ]
    site.run("models", "rollback", "quality", "--reason", "it was worse", "--by", "Eng")
    assert get_champion(site) == [1]
    assert "no earlier quality champion" in site.fail(
        "models", "rollback", "quality", "--reason", "again"
    )
    acts = [
        (a["action"], a["version"], a["by"], a["signed_in"], a["reason"])
        for a in site.run("models", "history")
    ]
    assert acts[-2:] == [
        ("promoted past the gate", 2, "Eng", False, "a trial"),
        ("rolled back", 1, "Eng", False, "it was worse"),
    ]
    assert site.run("audit", "verify", "--sample", 0)["ok"]


def test_a_paused_model_scores_nothing_until_it_is_resumed(site):
    site.space.save_setting("review", "spot_checks", 0)
    site.run("models", "pause", "quality", "--reason", "a camera moved")
    last = (site.root / "inbox/new.csv").read_text().replace("2026-01-", "2026-02-")
    site.ingest("later.csv", last)
    paused = site.results("quality").query("date > '2026-02'")
    assert set(paused.reason) == {"The model is paused, so this needs an instructor's answer."}
    site.run("models", "resume", "quality", "--reason", "it is back")
    assert (site.results("quality").query("date > '2026-02'").status == "accepted").mean() > 0.5


def test_approval_holds_a_passing_candidate_for_a_signed_in_engineer(site, monkeypatch):
    site.space.save_setting("promotion", "approval", True)
    for _ in range(2):
        held = site.retrain(
            "--model=quality", "--set=promotion.approval=false", "--set=gate.over_champion=9"
        )
        assert (held["quality"]["version"], get_champion(site)) == (2, [1])
    assert "signed-in engineer" in site.fail(
        "models", "promote", "quality/2", "--reason", "fine", "--by", "Eng"
    )
    app = serve(site)
    Visitor(app, site, "Ines", "--all-groups")
    monkeypatch.setenv("POSTUREOPS_TOKEN", site.run("users", "token", "Ines")["token"])
    assert "for engineers" in site.fail("models", "promote", "quality/2", "--reason", "fine")
    Visitor(app, site, "Eng", "--role", "engineer").submit(
        "/system/quality/promote", version=2, reason="fine"
    )
    last = site.run("models", "history")[-1]
    assert (last["action"], last["by"], last["signed_in"], get_champion(site)) == (
        "approved",
        "Eng",
        True,
        [2],
    )
