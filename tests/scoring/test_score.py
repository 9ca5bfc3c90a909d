import pandas as pd
import pytest

from helpers import make_days, make_stills, make_take
from postureops.ledger.maintenance import find_breaks

NEW = "2026-01-30"  # the first of five days without scores


@pytest.fixture
def days():
    return make_days(unscored=5)


@pytest.fixture(scope="module")
def trained(make_site):
    site = make_site()
    site.ingest("days.csv", make_days(unscored=5))
    site.retrain("--set=gate.known_people=false")
    return site


@pytest.fixture
def ready(make_site, trained):
    return make_site(trained)


def test_daily_scores_are_published_or_queued_once(ready):
    done, out = ready.run("score"), ready.results("quality")
    accepted, waiting = out.query("status == 'accepted'"), out.query("status == 'in_review'")
    assert list(out)[:10] == [
        "id",
        "person",
        "date",
        "score",
        "low",
        "high",
        "band",
        "status",
        "reason",
        "model_version",
    ]
    assert (done["scored"], len(out), len(accepted) + len(waiting)) == (150, 150, 150)
    assert accepted.score.between(accepted.low, accepted.high).all()
    assert waiting[["score", "low", "high", "band"]].isna().all(axis=None)
    queue = ready.queue("quality")
    assert 0 < len(queue) == done["queued"] < 60
    assert {(item["person"], item["date"]) for item in queue} == set(
        zip(waiting.person, waiting.date, strict=True)
    )
    again = ready.run("score", "--since", NEW)
    assert (again["scored"], again["queued"]) == (0, 0)
    assert ready.results("quality", "--since", NEW).equals(out)
    assert ready.queue("quality") == queue
    assert find_breaks(ready.space.ledger) == []


def test_one_day_scores_as_it_does_among_all(ready, days):
    from postureops.registry import champions, model_store

    out = ready.results("quality", "--date", "2026-02-02").query("status == 'accepted'")
    model = model_store.load_model(ready.space, champions.get_champion(ready.space, "quality"))
    expected = out.merge(days[["person", "date"]].assign(direct=model.predict(days).score))
    assert set(out.date) == {"2026-02-02"}
    assert (expected.score - expected.direct).abs().max() < 0.051
    labelled = ready.results("quality", "--date", "2026-01-10")
    assert labelled.score.tolist() == days.query("date == '2026-01-10'").score.tolist()
    assert set(labelled.status) == {"reviewed"}


def test_a_decision_is_published_trains_and_outlives_rescoring(ready):
    ready.run("score")
    item = ready.queue("quality")[0]
    decide = ("review", "decide", item["id"], "--by")
    assert "0 to 100" in ready.fail(*decide, "Ms Pupil", "--score", "nan")
    assert "give --score" in ready.fail(*decide, "Ms Pupil", "--label", "Upright")
    assert "no review item" in ready.fail("review", "decide", 1, "--by", "x", "--score", 5)
    ready.run(*decide, "Ms Pupil", "--score", 7)
    ready.run(*decide, "ms pupil", "--score", 77)
    assert "no longer open" in ready.fail(*decide, "Mr Other", "--score", 50)
    assert item not in ready.queue("quality")

    assert ready.retrain()["quality"]["version"] == 2
    assert ready.run("models", "list")[1]["dataset"] == ready.run("data", "list")[1]["dataset"]
    (stored,) = ready.stored("quality_decisions").to_dict("records")
    assert (stored["score"], stored["origin"] in ("abstention", "spot_check")) == (77, True)
    assert "upil" not in str(stored)
    for options in ((), ("--since", NEW)):
        out = ready.results("quality", *options).set_index(["person", "date"])
        assert out.loc[(item["person"], item["date"]), ["score", "status"]].tolist() == [
            77,
            "reviewed",
        ]
    places = [(entry["person"], entry["date"]) for entry in ready.queue("quality")]
    assert len(places) == len(set(places)) == (out.status == "in_review").sum()


def test_a_correction_is_rescored_and_a_retraction_withdraws(ready, days):
    before = ready.results("quality").query("status == 'accepted'").iloc[0]
    row = days.query("person == @before.person and date == @before.date")
    ready.ingest("fix.csv", row.assign(sae=row.sae - 4))
    later = days.query("person == @before.person and date >= @before.date")
    assert ready.run("score")["scored"] == len(later) > 1  # its person's next days read it too
    assert before.id not in set(ready.results("quality").id)
    ready.run("data", "retract", "days.csv")
    assert len(ready.results("quality")) == 1
    assert len(ready.queue("quality")) <= 1


def test_spot_checks_look_like_abstentions(ready):
    ready.space.save_setting("review", "spot_checks", 0.5)
    ready.run("score")
    items = ready.space.ledger.latest("item", "open")
    assert 50 < sum(item["origin"] == "spot_check" for item in items) < 100
    reasons = {
        origin: {i["reason"] for i in items if i["origin"] == origin}
        for origin in ("spot_check", "abstention")
    }
    assert (
        "The model is unsure, or this is a routine check."
        in reasons["spot_check"] & reasons["abstention"]
    )
    assert "origin" not in ready.queue("quality")[0]


def test_an_altered_model_is_not_served(ready):
    (weights,) = (ready.root / ".postureops/models").rglob("*.safetensors")
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x55")
    assert "not served" in ready.fail("score", status=1)


def test_a_new_site_goes_from_no_labels_to_a_champion(site):
    days = make_days(15, 12)
    site.ingest("days.csv", days.drop(columns="score"))
    assert site.run("retrain") == []
    assert site.run("score")["queued"] == 180
    queue = site.queue("quality")
    assert len({item["date"] for item in queue[:20]}) > 5
    site.run("review", "export", site.folder / "queue.csv")
    assert "exists already" in site.fail("review", "export", site.folder / "queue.csv")
    sheet = (
        pd.read_csv(site.folder / "queue.csv")
        .drop(columns="score")
        .merge(days[["person", "date", "score"]])
    )
    wrong = site.write("wrong.csv", sheet.assign(score=sheet.score.mask(sheet.index == 9, 140)))
    assert f"wrong.csv: item {sheet.id[9]}" in site.fail("review", "import", wrong, "--by", "x")
    assert len(site.queue("quality")) == 180
    answers = sheet.assign(score=sheet.score.where(sheet.index < 100))
    site.run(
        "review",
        "import",
        site.write("answers.csv", answers.to_csv(sep=";", decimal=",")),
        "--by",
        "x",
    )
    site.ingest("scores.csv", sheet[100:150][["person", "date", "score"]])
    assert len(site.queue("quality")) == 30
    assert set(site.stored("quality").dropna(subset="score").origin) == {"cold_start"}
    assert site.retrain()["quality"]["promoted"]
    counts = site.results("quality").status.value_counts()
    assert counts["reviewed"] == 150
    assert counts["accepted"] == 30 - len(site.queue("quality")) > 10


def test_names_stay_text_in_sheets_and_terminals(site):
    site.ingest("days.csv", 'person,date,sae\n=1+1,2026-01-05,50\n"[red]\x1b[2Jx",2026-01-05,60\n')
    assert site.results("quality").person.tolist() == ["'=1+1", "[red] [2Jx"]
    assert "[red] [2Jx" in site.show("review", "list")


def test_postures_come_as_stills_and_episodes_with_reasons(site):
    site.space.save_setting("review", "spot_checks", 0)
    site.ingest("stills.csv", make_stills())
    site.retrain("--set", "posture.abstention.review_share=0.02")
    take = make_take(["Standing", "HeadDown", "HeadDown", "Standing"])
    take.loc[80:119, take.filter(regex="_y$").columns] *= -1
    site.run(
        "ingest",
        site.write("take.csv", take),
        site.write("new.csv", make_stills(1, 10, seed=2).drop(columns="label")),
    )
    out = site.results("posture")
    episodes, stills = out.dropna(subset="recording"), out[out.recording.isna()]
    assert len(stills) == 10
    assert stills.query("status == 'accepted'").reason.str.contains("Weights: whole body").all()
    assert episodes.label.fillna("?").tolist() == ["Standing", "HeadDown", "?", "Standing"]
    assert episodes.seconds.tolist() == pytest.approx([4] * 4, abs=0.6)

    (item,) = [item for item in site.queue("posture") if item["recording"]]
    assert "Rule" not in item["reason"]
    assert "not one of" in site.fail(
        "review", "decide", item["id"], "--label", "Uprigth", "--by", "x"
    )
    site.run("review", "decide", item["id"], "--label", "head down", "--by", "x")
    site.retrain("--seed", 1)
    decided = site.results("posture").query("status == 'reviewed'")
    assert (decided.label.tolist(), decided.start.tolist()) == (["HeadDown"], [item["start"]])
    assert site.run("data", "diff")["labels"] == {"posture_decisions": 1}


ONE_DAY = "person,date,sae,cme\nAna,2026-01-05,{},50\n"


def test_an_answer_goes_with_the_retracted_data_that_it_was_given_on(site):
    site.ingest("wrong.csv", ONE_DAY.format(60))
    site.run("score")
    site.run("review", "decide", site.queue("quality")[0]["id"], "--score", 20, "--by", "Kim")
    site.run("retrain")
    assert site.run("data", "retract", "wrong.csv")["decisions"] == 1
    assert pd.read_csv(site.root / "reports/quality.csv").empty
    site.ingest("right.csv", ONE_DAY.format(99))
    assert site.results("quality").status.tolist() == ["in_review"]
    assert site.run("retrain") == []
    assert site.run(
        "review", "decide", site.queue("quality")[0]["id"], "--score", 90, "--by", "Kim"
    )


def test_a_later_file_corrects_the_same_raters_decision(site):
    site.ingest("day.csv", ONE_DAY.format(60))
    site.run("score")
    site.run("review", "decide", site.queue("quality")[0]["id"], "--score", 20, "--by", "Kim")
    site.ingest("fix.csv", "person,date,rater,score\nAna,2026-01-05,kim,85\n")
    assert site.results("quality").score.tolist() == [85]


def test_our_own_reports_and_other_workspaces_sheets_are_refused(site, make_site):
    other = make_site()
    for each in (site, other):
        each.ingest("day.csv", ONE_DAY.format(60))
        each.run("score")
    assert "estimates are not labels" in site.fail("ingest", site.root / "reports/quality.csv")
    other.run("review", "export", other.folder / "queue.csv")
    sheet = site.write("sheet.csv", pd.read_csv(other.folder / "queue.csv").assign(score=50))
    assert "not this workspace's item" in site.fail("review", "import", sheet, "--by", "Kim")
    assert "review import" in other.fail("ingest", sheet)
    other.run("review", "import", sheet, "--by", "Kim")
    assert other.run("review", "import", sheet, "--by", "Lee")[0]["skipped"] == "decided"


def test_labels_in_a_file_close_the_episodes_that_they_cover(site):
    take = make_take(["Upright"] * 5).assign(exercise="sitting")
    site.ingest("take.csv", take)
    assert site.run("score")["queued"] == 2
    site.ingest("labelled.csv", take[:100].assign(label="Upright"))
    assert [item["start"] for item in site.queue("posture")] == [10]
    assert set(site.stored("keypoints").dropna(subset="label").origin) == {"cold_start"}
