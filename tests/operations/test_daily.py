import numpy as np
import pandas as pd
import pytest

from helpers import make_stills
from postureops.evaluation.drift import compute_shifts
from postureops.identity.actors import Actor
from postureops.review.answers import Answer, decide
from visitors import Visitor, serve


def get_signals(site, kind):
    found = site.run("drift")[kind]
    return {s["name"] for s in found["signals"] if (s["effect"] or 0) >= s["limit"]}


@pytest.mark.parametrize("rows", [1000, 100_000])
def test_a_shift_does_not_grow_with_the_sample_or_with_who_attends(rows):
    random, people = np.random.default_rng(0), np.arange(rows) % 10
    before, after = (pd.DataFrame({"same": people + random.normal(0, 1, rows)}) for _ in range(2))
    before["moved"], after["moved"] = before.same, after.same + 0.2 * before.same.std()
    attend = people >= 5
    shifts = compute_shifts(before, after[attend], (people, people[attend]))
    assert shifts.tolist() == pytest.approx([0, 0.2], abs=0.1)


def test_thirty_quiet_days_raise_no_drift_and_a_tilted_camera_does(site, term):
    new, dates = term[term.score.isna()], sorted(term.date[term.score.isna()].unique())
    for first in range(0, 30, 5):
        site.ingest(f"{first}.csv", new[new.date.isin(dates[first : first + 5])])
        site.run("score")
        found = site.run("drift")["quality"]
        assert (found["drifted"], found["signals"][0]["effect"] is None) == (False, False)
    week = new[new.date.isin(dates[-7:])]
    week = week.assign(date=(pd.to_datetime(week.date) + pd.Timedelta(days=7)).astype(str))
    # A camera that is 3 degrees off level tilts every pelvis, which costs PPN 30 points.
    site.write(site.root / "inbox/tilted.csv", week.assign(ppn=(week.ppn - 30).clip(0)))
    assert "The quality model has drifted." in (summary := site.run("daily")["summary"])
    assert not any("retrained" in line for line in summary)  # its last retrain is under a week old
    assert "Drift      quality" in site.show("status")
    assert "ppn has moved most" in Visitor(serve(site), site, "Eng", "--role", "engineer").read(
        "/system"
    )
    site.space.save_setting("daily", "retrain_gap_days", 0)
    assert "The quality model is retrained, because it has drifted." in site.run("daily")["summary"]
    assert len(site.run("models", "list")) == 2


def test_a_turned_camera_raises_drift_for_postures(site):
    site.ingest("stills.csv", make_stills(30, 16).assign(date="2026-01-05"))
    assert site.retrain("--model=posture")["posture"]["promoted"]
    quiet, turned = (make_stills(30, 8, seed=seed).drop(columns="label") for seed in (1, 2))
    site.ingest(
        "quiet.csv", quiet[make_stills(30, 8, seed=1).label == "Standing"].assign(date="2026-02-01")
    )
    site.run("score")
    assert get_signals(site, "posture") == set()
    xs, ys = (turned.filter(regex=f"_{axis}$").columns for axis in "xy")
    points = (turned[xs].to_numpy() + 1j * turned[ys].to_numpy()) * np.exp(1j * np.radians(20))
    turned[xs], turned[ys] = points.real + 500, points.imag
    site.ingest("turned.csv", turned.assign(date="2026-03-01"))
    site.run("score")
    assert "inputs" in get_signals(site, "posture")


def test_missed_spot_checks_are_drift_and_new_labels_start_a_retrain(site, term):
    site.space.save_setting("review", "spot_checks", 1)
    site.space.save_setting("daily", "retrain_gap_days", 0)
    site.space.save_setting("drift", "rate", 9)
    site.write(site.root / "inbox/new.csv", term[term.score.isna() & (term.date < "2026-03-08")])
    assert not any("retrained" in line for line in site.run("daily")["summary"])
    decide(
        site.space, [Answer(item["id"], 5) for item in site.queue("quality")[:50]], Actor("Ines")
    )
    assert (
        "The quality model is retrained, because it has 50 new labels."
        in site.run("daily")["summary"]
    )
    assert len(site.run("models", "list")) == 2
    site.space.save_setting("drift", "rate", 0.5)
    if not site.run("models", "list")[0]["champion"]:
        site.run("models", "rollback", "quality", "--reason", "its spot checks are the subject")
    assert "spot checks" in get_signals(site, "quality")


def test_a_bad_file_or_a_dead_remote_holds_up_nothing_else(site, term, hook):
    site.run(
        "users",
        "add",
        "Eng",
        "--role",
        "engineer",
        "--webhook",
        f"http://127.0.0.1:{hook.server_port}",
    )
    site.space.save_setting("inbox", "pattern", "{person}/{date}.csv")
    site.write(
        site.root / "inbox/Ana/2026-04-01.csv", term.filter(regex="^(sae|sgsp|cme|ppn|brc)$")[:1]
    )
    site.write(site.root / "inbox/Ben/2026-04-01.csv", "shopping,list\nmilk,eggs\n")
    site.write(site.root / "inbox/Cai/2026-04-01.csv", "")
    site.space.save_setting("data", "remote", str(site.write("not a folder", "x") / "remote"))
    site.fail("daily", status=1)
    status = site.run("status")
    assert (status["runs"]["daily"]["state"], status["runs"]["score"]["state"]) == (
        "failed",
        "finished",
    )
    assert [why.split(": ")[0] for why in status["inbox_refusals"]] == [
        f"inbox/{name}/2026-04-01.csv" for name in ("Ben", "Cai")
    ]
    assert site.results("quality").person.tolist() == ["Ana"]
    assert [body["text"].split(" http")[0] for body in hook.bodies] == [
        "postureops: 2 files in the inbox cannot be read."
    ]


def test_a_report_that_keeps_its_earlier_days_equals_one_written_afresh(site, term):
    new = term[term.score.isna()].replace("Pupil 000", "=Zoë")
    for name, rows in (
        ("a", new.date < "2026-03-09"),
        ("b", new.date.between("2026-03-09", "2026-03-10")),
    ):
        site.ingest(f"{name}.csv", new[rows])
        path = site.root / site.run("score")["files"]["quality"]
    site.run(
        "review",
        "decide",
        max(site.queue("quality"), key=lambda i: i["date"])["id"],
        "--score",
        5,
        "--by",
        "I",
    )
    site.run("score")
    kept = path.read_bytes()
    path.write_text("edited by hand")
    site.run("score")
    assert path.read_bytes() == kept
    assert b",reviewed," in kept


def test_a_sheet_that_is_changed_and_changed_back_counts_as_it_stands(make_site):
    site = make_site()
    (site.root / "inbox/broken.csv").symlink_to("nowhere")
    for score in (50, 90, 50):
        site.write(
            site.root / "inbox/marks.csv", f"person,date,sae,score\nAna,2026-01-05,1,{score}\n"
        )
        site.run("daily")
    assert site.stored("quality").score.tolist() == [50, 90, 50]
    assert site.run("daily")["summary"][0].startswith("0 new files")


def test_retracting_late_data_puts_the_later_scores_back(site, term):
    new = term[term.date.between("2026-03-06", "2026-03-08")]
    site.space.save_setting("review", "spot_checks", 0)
    site.ingest("later.csv", new[new.date > "2026-03-06"])
    before = site.results("quality").score
    site.ingest("late.csv", new[new.date == "2026-03-06"].assign(sae=5))
    assert site.run("score")["scored"] == 90
    site.run("data", "retract", "late.csv")
    assert site.results("quality").score.equals(before)
    assert site.run("trace", "--file", "late.csv")["state"] == "retracted"
