import io
import zipfile

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from dvc.repo import Repo
from typer.testing import CliRunner

from postureops.erasure.sheet_redaction import Scrubber
from postureops.identity.name_matching import Mentions
from postureops.ledger import store
from postureops.ledger.store import Entry
from postureops_flows.cli import app
from videos import scene, write_video
from visitors import Visitor, find_key, serve

HER = "Zoë O'Neil"
VALUE = 41.2345678  # one of her indicators, which nobody else has


def decode(path):
    """All that a file holds, as lower-case text."""
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        content += pq.read_table(path).to_pandas().to_csv().encode()
    elif content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content += b"".join(map(archive.read, archive.namelist()))
    return content.decode(errors="ignore").lower()


def find_traces(folders, *words):
    paths = [path for folder in folders for path in folder.rglob("*")]
    texts = {
        path: f"{path.name.lower()} {decode(path) if path.is_file() else ''}" for path in paths
    }
    return sorted(
        (str(path), word) for path, text in texts.items() for word in words if word in text
    )


def test_nothing_of_a_person_is_left_and_everybody_else_verifies(site):
    inbox, remote = site.root / "inbox", site.folder / "remote"
    rows = (
        f"person;date;sae\n{HER};2026-02-01;{VALUE}\nZ. "
        f"ONeil;2026-02-02;50\n{HER};2026-02-03;900\nPupil 001;2026-02-01;50\n"
    )
    site.run("ingest", site.write(inbox / f"{HER} and others.csv", rows))
    keys = [find_key(site, name) for name in (HER, "Z. ONeil")]
    site.run("people", "merge", "Z. ONeil", HER)
    (inbox / HER).mkdir()
    clip = write_video(inbox / HER / "zoë_o_neil.mp4", [scene(200)] * 6)
    site.run("ingest", clip, "--person", HER, "--date", "2026-02-04", "--exercise", "neutral")
    site.write(inbox / "unread" / "roster.csv", f"Name,Group\n{HER},A\nPupil 001,A\n")
    pd.DataFrame({"Student": [HER, "Pupil 001"], "sae": [VALUE, 1]}).to_excel(
        inbox / "unread/marks.xlsx", index=False
    )
    site.run("score")
    ines = Visitor(serve(site), site, "Ines", "--all-groups")
    upload = ines.upload(clip, inbox / "unread/roster.csv")
    row = ines.list_rows(upload)[clip.name]
    ines.submit(upload, save="1", **{f"{row}-kind": "video", f"{row}-person": HER})
    ines.submit(f"{upload}/seats/{row}", room="Hall", **{"seat-1": HER, "seat-2": "Pupil 001"})
    ines.get(f"/people/{keys[0]}/all.xlsx")
    items = {item["person"]: item["id"] for item in site.queue("quality")}
    ines.submit(f"/items/{items[HER]}", score="70", note="her note")
    ines.submit(f"/items/{items['Pupil 001']}", score="70", note=f"copied {HER.upper()}")
    site.run("models", "pause", "posture", "--reason", f"{HER} objected")
    site.run("review", "export", site.root / "reports/queue.csv")
    site.run("audit", "export")
    site.retrain("--model=quality", "--no-promote")
    site.run("data", "push", "--remote", remote)
    others = site.results("quality").query("person != @HER").reset_index(drop=True)
    words = ["neil", "her note", str(VALUE), *keys]
    assert {word for _, word in find_traces([site.root], *words)} == set(words)
    assert find_traces([remote], str(VALUE))

    refused = CliRunner().invoke(app, ["-w", str(site.root), "forget", "z. oneil"], input="no\n")
    assert (refused.exit_code, clip.exists(), f"It deletes {clip}" in refused.stderr) == (
        2,
        True,
        True,
    )
    done = site.run("forget", "z. oneil", "--yes", "--by", "Officer")

    assert find_traces([site.root, remote], *words) == []
    assert not [path for path in site.root.rglob("*") if path.suffix in (".mp4", ".jpg")]
    assert done["models"] == ["posture/1", "quality/1", "quality/2"]
    assert any("Ines downloaded all.xlsx" in line for line in done["beyond_reach"])
    pd.testing.assert_frame_equal(
        site.results("quality").drop(columns="file"), others.drop(columns="file"), check_dtype=False
    )
    checked = site.run("audit", "verify", "--all")
    assert (checked["problems"], checked["checked"]["results"] >= len(others)) == ([], True)
    assert "Pupil 001" in (inbox / "erased and others.csv").read_text()
    assert site.run("ingest", inbox / "past.csv", inbox / "erased and others.csv")["files"] == []
    assert "copied erased" in ines.read(f"/people/{find_key(site, 'Pupil 001')}")
    ines.read(f"/people/{keys[0]}", 404)
    ines.read(upload)
    assert site.run("data", "push")["pushed"] == 0

    first = site.run("trace", "data/1")  # plain DVC still checks an old version out, without her
    (site.root / "old.dvc").write_text(
        f"outs:\n- md5: {first['after_erasure']}\n  hash: md5\n  path: old\n"
    )
    with Repo(str(site.root)) as repo:
        repo.checkout(str(site.root / "old.dvc"))
    assert len(list(site.root.glob("old/quality/*"))) == 29


def test_models_that_learnt_from_them_are_replaced_and_cannot_return(site):
    site.run("forget", HER, "--yes")
    assert "erasure 1" in site.fail("retrain", "--reproduce", "quality/1")
    outcome = site.retrain("--model=quality", "--set=gate.over_champion=0")["quality"]
    assert (outcome["promoted"], any("sets no bar" in why for why in outcome["reasons"])) == (
        True,
        True,
    )
    assert "somebody who was erased" in site.fail("models", "rollback", "quality", "--reason", "no")
    assert site.run("retrain", "--reproduce", "quality/2")[0]["identical"]


def test_an_erasure_that_cannot_reach_the_remote_is_finished_later(site):
    remote, away, key = site.folder / "remote", site.folder / "away", find_key(site, HER)
    site.run("data", "push", "--remote", remote)
    remote.rename(away)
    assert "forget --finish" in site.fail("forget", HER, "--yes", status=1)
    assert "1 problem" in site.fail("audit", "verify", "--sample", 0, status=1)
    away.rename(remote)
    assert site.run("forget", "--finish") == {"finished": 1}
    assert find_traces([site.root, remote], key) == []
    assert site.run("audit", "verify", "--sample", 0)["ok"]


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("ana_2026.mp4", "erased_2026.mp4"),
        ("Banana and Anaïs", "Banana and Anaïs"),
        ("ana-lee sat by ANA", "ana-lee sat by erased"),
        ("IMG_12.MOV", "IMG_12.MOV"),
    ],
)
def test_only_their_own_name_is_taken_for_theirs(text, redacted):
    assert Mentions(["Ana", "12"], ["Ana Lee", "Ben"]).redact(text) == redacted


def test_a_numeric_id_takes_its_own_rows_and_no_equal_score(tmp_path):
    table = pd.DataFrame(
        {"Student ID": [12, 13, None], "clip": ["a", "b", "mine.mp4"], "score": [50, 12, 1]}
    )
    table.to_csv(tmp_path / "s.csv", index=False)
    table.to_parquet(tmp_path / "s.parquet")
    table.to_excel(tmp_path / "s.xlsx", index=False, startrow=2)
    scrubber = Scrubber(Mentions(["12"], sure=True), Mentions(["12"]), {"mine"})
    csv, parquet, book = (
        io.BytesIO(scrubber.scrub(tmp_path / f"s.{end}")) for end in ("csv", "parquet", "xlsx")
    )
    assert (
        pd.read_csv(csv).to_numpy().tolist()
        == pd.read_parquet(parquet).to_numpy().tolist()
        == [[13, "b", 12]]
    )
    assert [row for row in openpyxl.load_workbook(book).active.values if any(row)][1:] == [
        (13, "b", 12)
    ]


def test_a_name_that_is_also_a_word_costs_nobody_else_anything(make_site):
    site = make_site()
    inbox = site.root / "inbox"
    site.space.save_setting("inbox", "pattern", "{person}/{date}/{exercise}.mp4")
    header = "surname,first name,date,rater,score,may_mark\n"
    others = "Lee,May,3 May 2026,May Ruiz,60,1\n,Bob,12 May 2026,May Ruiz,70,2\n"
    site.run(
        "ingest", site.write(inbox / "term.csv", f"{header},May,3 May 2026,Ines,50,1\n{others}")
    )
    with pd.ExcelWriter(inbox / "weeks.xlsx") as book:
        for title, name in (("Week1", "May"), ("May", "Bob")):
            pd.DataFrame({"person": [name], "date": "2026-06-01", "score": 5}).to_excel(
                book, sheet_name=title, index=False
            )
    site.run("ingest", inbox / "weeks.xlsx", "--sheet", "Week1")
    clips = [
        site.write(inbox / name / "12 May 2026/squat.mp4", name)
        for name in ("May", "Bob", "May Lee")
    ]
    unknown = site.write(inbox / "May.mp4", "whose?")
    done = site.run("forget", "May", "--yes")
    assert (inbox / "term.csv").read_text() == header + others
    weeks = pd.read_excel(inbox / "weeks.xlsx", sheet_name=None)
    assert {title: sheet.person.tolist() for title, sheet in weeks.items()} == {
        "Week1": [],
        "May": ["Bob"],
    }
    assert [path.exists() for path in (*clips, unknown, inbox / "May")] == [
        False,
        True,
        True,
        True,
        False,
    ]
    assert (
        f"{unknown} may name them or be theirs; look through it yourself." in done["beyond_reach"]
    )
    assert [person["name"] for person in site.run("people", "list")] == ["Bob", "May Lee"]


def test_a_row_under_nearly_their_name_stays_and_is_pointed_out(tmp_path):
    (tmp_path / "s.csv").write_text("person,score\n**Ana Ruiz**,50\nBob,60\n")
    scrubber = Scrubber(Mentions(["Ana Ruiz"], sure=True), Mentions(["Ana Ruiz"]), set())
    assert (scrubber.scrub(tmp_path / "s.csv"), scrubber.is_doubtful) == (None, True)


def test_a_long_history_is_erased_though_it_overflows_the_databases_cache(make_site, monkeypatch):
    monkeypatch.setattr(store, "_WAIT_SECONDS", 2)
    site = make_site()
    site.ingest("days.csv", "person,date,score,sae\nAna,2026-01-05,70,60\n")
    (ana,) = site.space.ledger.latest("person")
    notes = (Entry("note", str(n), "written", {"text": "x" * 2000}, ana.key) for n in range(3000))
    site.space.ledger.append(*notes)
    assert site.run("forget", "Ana", "--yes")["entries"] > 3000
    assert site.run("audit", "verify")["ok"]
