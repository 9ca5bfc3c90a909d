import gc
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from helpers import make_days, make_stills, make_take
from postureops.datasets.decision_tables import complete, list_decisions
from postureops.datasets.model_tables import build_keypoints, build_quality, complete_typed
from postureops.ingestion import pipeline
from sites import invoke

HEADER = "person,date,score,sae,cme\n"
FIRST = HEADER + "Ana,2026-01-05,70,60,61\nBen,2026-01-05,50,40,41\n"


def assess(site):
    table = build_quality(
        complete_typed(site.stored("quality")),
        list_decisions(site.space, "quality"),
        pd.DataFrame(),
        [],
    )
    return table[["score", "sae", "cme"]].fillna(-1).to_numpy().tolist()


def test_bad_rows_are_quarantined_by_number_and_cause(site):
    lines = {
        "Cy,2026-01-05,140,60,61": "score is 140, outside 0 to 100",
        "Cy,2026-01-06,70,-3,61": "sae is -3, outside 0 to 100",
        "Cy,2026-01-07,seventy,60,61": "score is not a number: 'seventy'",
        "Cy,2126-01-05,70,60,61": "the date 2126-01-05 is in the future or before 1990",
        "Cy,2026-01-08,,,": "it has neither a score nor an indicator",
        ",2026-01-05,70,60,61": "person is empty, though most rows have one",
        "ANA,2026-01-05,70,60,61": "it repeats row 2",
        "Di,2026-01-05,70,60,61": "row 12 gives other values for the same assessment or frame",
        "Di,2026-01-05,75,60,61": "row 11 gives other values for the same assessment or frame",
    }
    done = site.ingest("days.csv", FIRST + "\n".join(lines))
    assert (done["accepted"], done["quarantined"]) == (2, 9)
    found = [(row["file"], row["row"], row["cause"]) for row in site.run("data", "quarantine")]
    assert found == [("days.csv", row, cause) for row, cause in enumerate(lines.values(), 4)]
    assert (
        sum(len(pd.read_parquet(path)) for path in (site.root / ".postureops/quarantine").iterdir())
        == 9
    )


def test_implausible_bodies_and_wild_codes_are_quarantined(site):
    stills = make_stills(2, 30).dropna().reset_index(drop=True)
    joints = stills.filter(regex="_[xy]$").columns
    stills.loc[0, joints[2:]] = np.nan
    stills.loc[1, joints] = 5.0
    stills.loc[2, "left_wrist_x"] = 1e6
    stills.loc[3, "nose_y"] = np.inf
    days = make_days(2).assign(
        load=lambda table: np.where(table.index == 7, -99999, table.index % 9)
    )
    site.run("ingest", site.write("stills.csv", stills), site.write("days.csv", days))
    causes = [row["cause"] for row in site.run("data", "quarantine")]
    words = [
        "too few for a body",
        "at one point",
        "times as long",
        "coordinate is inf",
        "load is far outside",
    ]
    assert [word in cause for word, cause in zip(words, causes, strict=True)] == [True] * 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("shopping,list\nmilk,eggs\n", "neither a keypoint table"),
        ("item,price\nmilk,2\n", "neither joint columns, nor a score"),
        (HEADER + "Cy,2026-01-05,140,60,61\n", "no row is usable; row 2: score is 140"),
        ("person,score,simulated\nCy,50,True\n", "simulated data cannot join"),
    ],
)
def test_one_unusable_file_stops_the_ingest_and_changes_nothing(site, content, cause):
    site.ingest("first.csv", FIRST)
    before = site.snapshot()
    good = make_stills(2).assign(nose_x=lambda table: table.nose_x.mask(table.index == 0, np.inf))
    message = site.fail("ingest", site.write("good.csv", good), site.write("bad.csv", content))
    assert "bad.csv" in message
    assert cause in message
    assert site.snapshot() == before


def test_the_same_rows_twice_add_nothing(site):
    first = site.ingest("days.csv", FIRST)
    before = site.snapshot()
    assert site.ingest("copy.csv", FIRST)["accepted"] == 0
    assert site.snapshot() == before
    again = site.ingest("saved again.csv", FIRST.replace(",", ";").upper())
    assert (again["dataset"], again["accepted"], again["unchanged"]) == (first["dataset"], 0, 2)
    assert first["dataset"] in (site.root / "data.dvc").read_text()


def test_a_correction_supersedes_and_its_retraction_restores(site):
    first = site.ingest("days.csv", FIRST)
    assert site.ingest("fix.csv", "person,date,score\nana,2026-01-05,85\n")["corrections"] == 1
    assert assess(site) == [[85, 60, 61], [50, 40, 41]]
    assert site.run("data", "diff")["sources_added"] == ["fix.csv"]
    assert site.run("data", "retract", "fix.csv")["dataset"] == first["dataset"]
    assert assess(site) == [[70, 60, 61], [50, 40, 41]]
    assert [version["change"] for version in site.run("data", "list")] == [
        "ingest",
        "ingest",
        "retract",
    ]
    assert site.run("data", "diff", 2, 3)["rows"] == {"quality": -1}
    assert "no ingested file" in site.fail("data", "retract", "fix.csv")


def test_a_namesake_in_another_group_overwrites_nothing(site):
    header = "person,date,group,rater,score,sae,cme\n"
    site.ingest("7A.csv", header + "Eve,2026-01-05,7A,Kim,70,60,61\n")
    site.ingest("fixed.csv", "person,date,rater,score\nEve,2026-01-05,Kim,75\n")
    before = site.snapshot()
    rows = "Bo,2026-01-05,7B,Lee,55,1,2\nEve,2026-01-05,7B,Lee,30,20,21\n"
    message = site.fail("ingest", site.write("7B.csv", header + rows))
    assert "7B.csv: row 3: that name has other values" in message
    assert site.snapshot() == before
    assert site.ingest("moved.csv", header + "Eve,2026-01-05,7C,Kim,75,,\n")["corrections"] == 1
    assert assess(site) == [[75, 60, 61]]


@pytest.mark.parametrize(
    ("files", "scores"),
    [
        (["60,3,4 80,3,4", "80,3,4"], [60, 80]),
        (["60,3,4 80,3,4 ,5,5", "20,3,4 60,3,4 90,5,5"], [20, 60, 80, 90]),
        (["60,3,4 80,3,4 50,2,2", "20,2,2", ",3,4 ,2,2"], [20, 50, 60, 80]),
        (["7o,3,4 140,3,4 60,3,4", "70,3,4 60,3,4"], [60, 70]),
        (["60,31.7,42.2 80,55.1,40.9", "65,31.7,42.2 70,, 71,,"], [65, 80]),  # a correction
    ],
)
def test_rows_known_only_by_their_indicators_lose_and_double_no_score(site, files, scores):
    for number, rows in enumerate(files):
        lines = "".join(f"2026-01-05,{row}\n" for row in rows.split())
        site.ingest(f"{number}.csv", f"date,score,sae,cme\n{lines}")
    assert sorted(score for score, *_ in assess(site)) == scores


def test_rows_that_another_file_holds_outlive_a_retraction(site):
    site.ingest("week 1.csv", FIRST)
    site.ingest("week 2.csv", HEADER + "Ana,2026-01-05,70,60,61\nAna,2026-01-12,72,62,63\n")
    site.run("data", "retract", "week 1.csv")
    assert assess(site) == [[70, 60, 61], [72, 62, 63]]
    site.run("data", "retract", "week 2.csv")
    assert site.stored("quality").empty
    assert (
        site.ingest("other.csv", "person,score,reach\nAna,50,3\n")["files"][0]["not_inputs"] == []
    )


def test_raters_and_a_days_exercises_are_averaged(site):
    rows = ["squat,Ms A,60,50,", "squat,Mr B,70,50,", "lunge,Ms A,80,70,30", "lunge,Mr B,90,70,30"]
    site.ingest(
        "days.csv",
        "person,date,exercise,rater,score,sae,cme\n"
        + "".join(f"Ana,2026-01-05,{row}\n" for row in rows),
    )
    assert assess(site) == [[75, 60, 30]]


def test_the_first_file_names_the_indicators(site):
    first = site.ingest("first.csv", "person,score,reach,Total,notes\nAna,50,3,9,fine\n")["files"][
        0
    ]
    assert (first["ignored"], first["not_inputs"]) == (["notes"], ["total"])
    assert site.ingest("later.csv", "person,reach,grip\nBen,4,7\n")["files"][0]["not_inputs"] == [
        "grip"
    ]
    assert site.space.settings.indicators == ("reach",)


def test_files_hold_one_person_and_no_names(site):
    site.run(
        "ingest",
        site.write("Pupil days.csv", make_days(6, 3).assign(rater="Pupil's teacher")),
        site.write("take.csv", make_take(["Upright"]).assign(recording="Pupil clip")),
    )
    files = list((site.root / "data").rglob("*.parquet"))
    assert len(files) == 7
    for path in files:
        assert pd.read_parquet(path).person.unique().tolist() == [path.parent.name]
        assert pq.read_metadata(path).metadata[b"postureops.format"] == b"1"
        assert "upil" not in pd.read_parquet(path).to_csv()


def test_a_fifth_of_the_people_stay_sealed_for_both_models(site):
    site.ingest("days.csv", make_days(10, 2))
    early = site.stored("quality").query("sealed").person.unique()
    site.ingest("stills.csv", make_stills(25, 2))
    sealed = site.stored("keypoints").groupby("person").sealed.agg(["min", "max"])
    assert sealed["min"].equals(sealed["max"])
    assert (len(early), sealed["max"].sum(), sealed["max"][early].all()) == (2, 5, True)


def test_without_people_contiguous_blocks_of_each_class_are_sealed(site):
    stills = make_stills(10, 60).drop(columns="person").groupby("label").head(100)
    site.ingest("stills.csv", stills)
    for _, rows in site.stored("keypoints").groupby("label"):
        assert rows.part_sealed.sum() == 20
        assert (rows.part_sealed.to_numpy().reshape(20, 5).std(1) == 0).all()


def test_clips_with_the_same_file_name_stay_apart(site):
    take = make_take(["Upright"], seconds=1).drop(columns="recording")
    site.run(
        "ingest",
        site.write("a/clip.csv", take),
        site.write("b/clip.csv", take.assign(nose_x=take.nose_x + 3)),
    )
    assert build_keypoints(
        site.stored("keypoints"), complete(pd.DataFrame())
    ).recording.value_counts().tolist() == [10, 10]


def test_daily_ingests_do_not_pile_up_files(site):
    for date, rows in make_days(2, 4).groupby("date"):
        site.ingest(f"{date}.csv", rows)
    assert len(list((site.root / "data").rglob("*.parquet"))) == 2
    assert len(site.stored("quality")) == 8


def test_every_version_goes_to_the_remote_and_comes_back(site):
    site.ingest("days.csv", FIRST)
    site.ingest("fix.csv", "person,date,score\nAna,2026-01-05,85\n")
    assert "no DVC remote" in site.fail("data", "push")
    assert site.run("data", "push", "--remote", site.folder / "remote")["pushed"] == 5
    before = site.snapshot()
    for folder in ("data", ".dvc/cache"):
        shutil.rmtree(site.root / folder)
    assert "data pull" in site.fail("data", "agreement", status=1)
    assert site.run("data", "pull")["pulled"] == 5
    assert site.snapshot() == before
    shutil.rmtree(site.root / "data")
    subprocess.run([sys.executable, "-m", "dvc", "pull", "-q"], cwd=site.root, check=True)
    assert site.snapshot() == before


def test_a_users_file_in_data_is_never_deleted_and_an_edited_one_is_put_back(site):
    site.ingest("days.csv", FIRST)
    mine = site.write("my workspace/data/mine.csv", "precious")
    assert "mine.csv is not one of" in site.fail(
        "ingest", site.write("more.csv", HEADER + "Cy,2026-01-05,1,2,3\n")
    )
    mine.unlink()
    edited = next((site.root / "data").rglob("*.parquet"))
    content = edited.read_bytes()
    edited.write_bytes(b"edited")
    site.run("ingest", site.folder / "more.csv")
    assert edited.read_bytes() == content


def test_a_change_killed_before_its_commit_is_rolled_back(site):
    site.ingest("days.csv", FIRST)
    before = site.snapshot()
    script = """if True:
        import os, sys, pandas
        from postureops.datasets.transaction import changing, check_out
        from postureops.workspace.folder import Workspace
        with changing(Workspace(sys.argv[1])) as change:
            change.add("quality", "per-x", pandas.DataFrame({"source": [9], "row": [2]}))
            check_out(change.space, change.files)
            os._exit(9)
    """
    assert subprocess.run([sys.executable, "-c", script, site.root]).returncode == 9
    assert site.snapshot() != before
    assert len(site.stored("quality")) == 2
    site.run("ingest", site.folder / "days.csv")
    assert site.snapshot() == before


def test_a_folder_that_is_no_workspace_or_has_bad_settings_says_so(site, tmp_path):
    assert "postureops init" in invoke("-w", tmp_path, "status", status=2).stderr
    site.write("my workspace/postureops.toml", "[review]\nspot_check = 0.1\n")
    assert "postureops.toml: review.spot_check is not a setting; try spot_checks" in site.fail(
        "status"
    )


def test_a_whole_days_score_replaces_the_same_raters_scores_for_its_parts(site):
    site.ingest("parts.csv", "person,date,exercise,score,sae,cme\nAna,2026-01-05,Squat,30,60,61\n")
    site.ingest("whole.csv", "person,date,score\nAna,2026-01-05,90\n")
    assert assess(site) == [[90, 60, 61]]


def test_a_mended_or_longer_recording_is_the_same_recording(site):
    take = make_take(["Upright"]).drop(columns="recording").assign(view="Front")
    site.ingest("clip.csv", take[:30])
    take.loc[7, "nose_x"] += 1
    done = site.ingest("clip.csv", take.assign(view="front"))
    assert (done["accepted"], done["corrections"], done["unchanged"]) == (11, 1, 29)
    site.ingest("part.csv", take.assign(recording="lesson"))
    site.ingest("fix.csv", take.assign(recording="lesson").filter(regex="^(?!.*(knee|ankle))")[:3])
    assert (
        build_keypoints(site.stored("keypoints"), complete(pd.DataFrame())).left_knee_x.count()
        == 80
    )
    by_frame = take.assign(recording="lesson", time=take.index).rename(columns={"time": "frame"})
    assert "stored by time" in site.fail("ingest", site.write("frames.csv", by_frame))


def test_a_retracted_file_does_not_come_back_with_its_folder(site):
    folder = site.write("in/days.csv", FIRST).parent
    site.run("ingest", folder)
    site.run("data", "retract", "days.csv")
    assert list(site.run("ingest", folder)["skipped"].values()) == ["retracted"]
    assert site.run("ingest", folder / "days.csv")["accepted"] == 2


def test_validation_keeps_no_earlier_batch_in_memory(site, monkeypatch):
    monkeypatch.setattr(pipeline, "_BATCH_CELLS", 0)
    files = [site.write(f"{name}.csv", rows) for name, rows in make_stills(5, 8).groupby("person")]
    gc.collect()
    gc.disable()  # as good as the command line's own setting
    try:
        site.run("ingest", *files)
        kept = [o for o in gc.get_objects() if type(o) is pd.DataFrame and "check 0" in o]
    finally:
        gc.enable()
    assert len(kept) <= 1 < len(files)


def test_dvcs_cache_stays_in_the_workspace_whatever_its_config_says(site):
    with (site.root / ".dvc/config").open("a") as config:
        config.write(f"[cache]\n    dir = {site.folder / 'shared cache'}\n")
    assert site.ingest("first.csv", FIRST)["accepted"] == 2
    assert site.run("audit", "verify")["problems"] == []
    assert not (site.folder / "shared cache").exists()
