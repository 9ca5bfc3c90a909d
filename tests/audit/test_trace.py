import hashlib
import json
import zipfile

import pandas as pd

from postureops.ledger import chain
from visitors import Visitor, serve

HER = "Zoë O'Neil"


def test_a_result_leads_to_its_rows_files_model_and_review(site):
    item = site.queue("quality")[0]
    site.run("review", "decide", item["id"], "--score", 55, "--by", "Ines", "--note", "tired")
    out = site.results("quality").set_index(["person", "date"])
    found = site.run("trace", out.id[item["person"], item["date"]])
    sources = {source["name"]: source for source in found["sources"]}
    model = site.run("status")["champions"]["quality"]
    assert (found["model"], found["version"], found["run_id"]) == ("quality", 1, model["run_id"])
    assert [v["dataset"] for v in site.run("data", "list")] == [
        found["dataset"],
        found["scored_dataset"]["dataset"],
    ]
    assert sources["past.csv"]["used_for"] == ["input", "training"]
    assert (
        sources["past.csv"]["sha256"]
        == hashlib.sha256((site.root / "inbox/past.csv").read_bytes()).hexdigest()
    )
    assert sources["past.csv"]["validation"]["accepted"] == 390
    assert (found["gate"]["passed"], found["promotions"][0]["by"], found["seed"]) == (
        True,
        "gate",
        0,
    )
    (decision,) = found["review"]["decisions"]
    assert (decision["by"], decision["signed_in"], decision["score"], decision["note"]) == (
        "Ines",
        False,
        55,
        "tired",
    )
    own = found["inputs"]["rows"][0]
    assert own["role"] == "own"
    if own["source"] == sources["new.csv"]["source"]:
        row = pd.read_csv(site.root / "inbox/new.csv").iloc[own["rows"][0][0] - 2]
        assert (row.person, row.date, row.sae) == (
            item["person"],
            item["date"],
            found["inputs"]["values"][0]["sae"],
        )
    tree = site.show("trace", found["id"])
    assert "Ines (name typed, not signed in)" in tree
    assert "└─ Model quality/1" in tree


def test_by_person_and_date_with_what_was_superseded(site):
    first = site.run("trace", "--person", "pupil 003", "--date", "2026-01-20")
    site.ingest("late.csv", "person,date,sae\nPupil 003,2026-01-19,3\n")
    assert site.run("score")["scored"] == 2  # that day, and the one after it
    second = site.run("trace", "--person", "pupil 003", "--date", "2026-01-20")
    assert [result["id"] for result in second["supersedes"]] == [first["id"]]
    assert [result["id"] for result in site.run("trace", first["id"])["superseded_by"]] == [
        second["id"]
    ]
    assert site.run("audit", "verify", "--all")["ok"]


def test_an_episode_shows_its_frames_and_the_chosen_rules(site):
    episode = site.results("posture").query("recording == 'lesson'").iloc[0]
    found = site.run("trace", episode.id)
    assert found["inputs"]["rows"][0]["rows"] == [[2, 2 + round(10 * episode.end)]]
    assert "Chosen by the grid: λ" in (tree := site.show("trace", episode.id))
    assert all(symbol in tree for symbol in ("δ1", "δ2", ", s ", "temperature"))


def test_forwards_from_files_people_and_models(site):
    assert site.run("trace", "--file", "past.csv")["models"] == {
        "learnt": ["quality/1"],
        "judged": [],
    }
    assert site.run("trace", "--file", "new.csv")["models"] == {"learnt": [], "judged": []}
    sealed = next(person["name"] for person in site.run("people", "list") if person["sealed"])
    assert site.run("trace", "--person", sealed)["models"] == {
        "learnt": [],
        "judged": ["posture/1", "quality/1"],
    }
    assert set(site.run("trace", "quality/1")["results"]) == set(site.results("quality").id)
    assert site.run("trace", site.run("data", "list")[0]["dataset"][:8])["models"] == [
        "posture/1",
        "quality/1",
    ]
    assert "names nothing" in site.fail("trace", "17")
    assert "no result r1" in site.fail("trace", "r1")


def test_the_pages_link_every_step(site):
    auditor = Visitor(serve(site), site, "Audra", "--role", "auditor")
    result = site.results("quality").id[0]
    page = auditor.get("/trace", params={"id": result}).text
    for link in ("quality/1", "data/1", "data/2", "file/1"):
        assert f'href="/trace?id={link}"' in page
        auditor.read("/trace", id=link)
    assert "Consents to training" in auditor.read("/trace", id=HER)
    card = auditor.read("/models/quality/1/card")
    for words in (
        "Excluded uses",
        "of 24 named people",
        "everybody all",
        "intervals covered",
        "promoted by the gate",
    ):
        assert words in card


def test_the_bundle_checks_out_offline_and_names_nobody(site):
    site.run(
        "review",
        "decide",
        site.queue("quality")[0]["id"],
        "--score",
        5,
        "--by",
        "Ines",
        "--note",
        "Pupil 003",
    )
    site.run("models", "pause", "quality", "--reason", "Pupil 003 complained", "--by", "Eng")
    done = site.run("audit", "export", site.folder / "bundle.zip")
    with zipfile.ZipFile(done["file"]) as bundle:
        files = {name: bundle.read(name) for name in bundle.namelist()}
    sums = dict(line.split()[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert {"cards/posture-1.html", "reports/quality-1.html"} < sums.keys()
    assert "erased complained" in files["cards/quality-1.html"].decode()
    link = ""
    for line in map(json.loads, files["ledger.jsonl"].splitlines()):
        assert (link := chain.compute_link(link, line)) == line["link"]
    assert (link, done["verified"]) == (done["head"], True)
    text = b"".join(files.values()).decode()
    assert not [
        word
        for word in ("Pupil 0", "O'Neil", '"Ines', "past.csv", str(site.folder))
        if word in text
    ]
