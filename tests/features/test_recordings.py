"""From recordings and score sheets to scores."""

import json

import numpy as np
import pandas as pd
import pytest

from helpers import film, name_people
from postureops.instructor.progress.gradebook import Gradebook
from sites import invoke

DAYS = ["2026-01-05", "2026-01-06", "2026-01-07", "2026-01-08"]


def record(person, date, exercise="squat", tilt=3, **more):
    take = film(seconds=9, fps=8, noise=0.002, seed=round(1000 * tilt), tilt=tilt)[16:56]
    return pd.concat(
        [
            pd.DataFrame(
                {"person": person, "date": date, "exercise": exercise, **more}, take.index
            ),
            take,
        ],
        axis=1,
    )


def test_recordings_and_a_sheet_train_a_model_that_wants_every_exercise(site):
    random = np.random.default_rng(0)
    site.space.save_setting("profiles", "squat", {"motion": "auto"})
    days = pd.DataFrame(
        [(p, d, random.uniform(0, 9)) for p in name_people(20) for d in DAYS],
        columns=["person", "date", "tilt"],
    )
    takes = [
        record(p, d, name, tilt) for p, d, tilt in days.to_numpy() for name in ("squat", "lunge")
    ]
    scores = (95 - 7 * days.tilt).to_numpy()[:, None] + random.normal(0, 2, (80, 2))
    sheet = days[["person", "date"]].assign(**{"Rater 1": scores[:, 0], "Rater 2": scores[:, 1]})
    done = site.run(
        "ingest", site.write("sheet.csv", sheet), site.write("takes.csv", pd.concat(takes))
    )
    assert done["files"][0]["agreement"]["icc"] > 0.97
    assert site.run("data", "agreement")["scores"] == done["files"][0]["agreement"]
    assert list(site.retrain()) == ["quality"]
    assert site.run("status")["champions"]["quality"]["metrics"]["mae"] < 6

    site.space.save_setting("review", "spot_checks", 0)
    cached = {path: path.stat().st_mtime_ns for path in site.root.glob(".postureops/features/*/*")}
    new = [record("Ana", DAYS[0], name, 6) for name in ("squat", "lunge")] + [
        record("Ben", DAYS[0], "Squat")
    ]
    site.ingest("new.csv", pd.concat(new))
    assert list(site.run("score")["files"]) == ["quality"]
    out = site.results("quality").set_index("person")
    assert out.ppn["Ana"] == pytest.approx(40, abs=5)
    assert "squat: The pelvis tilts sideways by" in out.feedback["Ana"]
    assert (out.status["Ben"], out.reason["Ben"]) == (
        "in_review",
        "Too little was measured. The day lacks lunge.",
    )
    assert len(cached) == 20
    assert all(path.stat().st_mtime_ns == time for path, time in cached.items())


def test_with_no_model_a_folder_of_clips_is_measured_and_queued(site):
    for view in ("front", "side"):
        site.write(
            f"in/Ana/{DAYS[0]}/neutral_{view}.csv",
            film(view, seconds=9, tilt=4).drop(columns="view"),
        )
    site.write(
        f"in/Ana/{DAYS[0]}/sitting_side.csv",
        film("side", seconds=5, seed=1, bend=50).drop(columns="view"),
    )
    sheet = site.write("scores.csv", "person,date,score\nBen,2026-01-05,70\n")
    site.run(
        "ingest", site.folder / "in", sheet, "--pattern", "{person}/{date}/{exercise}_{view}.csv"
    )
    (row,) = site.results("quality").to_dict("records")
    assert (row["status"], row["sae"] > 90, round(row["ppn"], -1)) == ("in_review", True, 60)
    assert [item["recording"] for item in site.queue("posture")] == ["sitting_side"]
    measured = json.loads(invoke("indicators", site.folder / "in", "--json").stdout)
    assert [row["recording"] for row in measured] == [
        "neutral_front",
        "neutral_side",
        "sitting_side",
    ]


def test_a_sheet_joins_by_recording_whichever_comes_first(site):
    site.ingest("IMG_1.csv", record("Ana", DAYS[0]))
    sheet = site.write("sheet.csv", "video,score\nimg_1.MOV,70\nIMG_2,40\n")
    assert site.run("ingest", sheet)["quarantined"] == 1
    assert (
        "ingest the recording, then this sheet again" in site.run("data", "quarantine")[0]["cause"]
    )
    site.ingest("IMG_2.csv", record("Ben", DAYS[0], tilt=7))
    assert site.run("ingest", sheet)["accepted"] == 1
    assert site.run("data", "quarantine") == []
    assert site.run("ingest", sheet)["files"] == []
    assert site.results("quality", "--date", DAYS[0])[["person", "score"]].to_numpy().tolist() == [
        ["Ana", 70],
        ["Ben", 40],
    ]


def test_marks_are_kept_apart_from_measured_indicators_and_compared(site):
    site.ingest(
        "takes.csv", pd.concat(record("Ana", day, tilt=2 * n + 1) for n, day in enumerate(DAYS))
    )
    site.ingest("marks.csv", pd.DataFrame({"person": "Ana", "date": DAYS, "ppn": [95, 75, 55, 35]}))
    assert site.results("quality").ppn.tolist() == pytest.approx([90, 70, 50, 30], abs=4)
    assert 0.9 < site.run("data", "agreement")["marks"]["ppn"]["icc"] < 1


def test_an_exercise_without_a_frame_rate_is_refused(site):
    path = site.write(
        "take.csv", record("Ana", DAYS[0]).drop(columns="time").assign(frame=range(40))
    )
    assert "take.csv: its frames have no times" in site.fail("ingest", path)
    assert site.run("ingest", path, "--fps", 8)["accepted"] == 40


def test_inspect_draws_a_doubtful_file_and_says_what_to_settle(tmp_path):
    (film(seconds=5).drop(columns=["view", "time"]) / 1000).to_csv(
        tmp_path / "take.csv", index=False
    )
    shown = invoke("inspect", tmp_path / "take.csv").stdout
    assert sum("\u2800" < character <= "\u28ff" for character in shown) > 30
    assert "To settle: its coordinates run from 0 to 1" in shown


def test_each_sheet_of_a_workbook_goes_in_and_may_name_recordings_by_path(site):
    for person, tilt in (("Ana", 1), ("Ben", 5)):
        site.write(f"in/{person}/squat.csv", record(person, DAYS[0], tilt=tilt))
    site.run("ingest", site.folder / "in")
    with pd.ExcelWriter(book := site.folder / "book.xlsx") as writer:
        for name, score in (("Ana", 70), ("Ben", 40)):
            pd.DataFrame({"file": [f"{name}/squat.csv"], "score": score}).to_excel(
                writer, sheet_name=name, index=False
            )
    assert [
        site.run("ingest", book, "--sheet", name)["accepted"] for name in ("Ana", "Ben", "ana")
    ] == [1, 1, 0]
    assert site.results("quality", "--date", DAYS[0]).score.tolist() == [70, 40]


def test_pages_follow_an_edited_profile(site):
    site.ingest("take.csv", record("Ana", DAYS[0], tilt=3))
    book = Gradebook(site.space)
    found = []
    for tolerance in (10, 5):
        book.space.save_setting("profiles", "squat", {"tolerances": {"pelvic_tilt": tolerance}})
        book.refresh()
        found.append(book.get_indicators(next(iter(book.recent))).ppn.iloc[0])
    assert found == pytest.approx([70, 40], abs=6)
