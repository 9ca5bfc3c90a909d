import io
import re
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pandas as pd
import pytest

from helpers import make_stills, make_take
from postureops.datasets.decision_tables import write_decisions
from visitors import Visitor, find_key, serve, to_text


def sign_in(site, *names):
    app = serve(site)
    return [Visitor(app, site, name, "--all-groups") for name in names]


def get_item(site, number):
    return next(item for item in site.space.ledger.latest("item") if item["number"] == number)


def find_item(site, origin):
    return next(i for i in site.space.ledger.latest("item", "open") if i["origin"] == origin)


def get_published(site, item):
    name = site.space.ledger.find("person", item.person)["name"]
    return site.results("quality").set_index(["person", "date"]).loc[name, item.day]


def test_the_estimate_is_hidden_until_the_answer_and_a_spot_check_looks_like_the_rest(site):
    (ines,) = sign_in(site, "Ines")
    spot, hard = (find_item(site, origin) for origin in ("spot_check", "abstention"))
    pages = [ines.read(f"/items/{item['number']}") for item in (spot, hard)]
    assert all("unsure, or this is a routine check" in page for page in pages)
    listed = ines.use_token().get("/api/v1/queue").text
    assert not re.search(r"model said|spot|abstention|worth|sigma", " ".join([*pages, listed]))
    estimate = site.space.ledger.find("result", spot.key)["estimate"]
    assert "model said" not in ines.read("/queue", after=spot["number"])
    after = to_text(ines.submit(f"/items/{spot['number']}", score="71,5"))
    assert "Saved 71.5" in after
    assert f"The model said {estimate['score']:.0f}" in after


def test_the_most_useful_come_first_within_a_capacity_and_the_rest_carry_over(site):
    site.space.save_setting("review", "daily_items", 3)
    (ines,), total, worths = sign_in(site, "Ines"), len(site.queue("quality")), []
    best = sorted(
        (item["worth"] for item in site.space.ledger.latest("item", "open")), reverse=True
    )
    while number := ines.take_item():
        worths.append(get_item(site, number)["worth"])
        ines.submit(f"/items/{number}", score="60")
    assert worths == best[:3]
    assert f"{total - 3} more items will carry over" in ines.read("/queue")
    assert ines.take_item(extra=1)


def test_skip_unusable_marks_and_undo(site):
    ines, rui = sign_in(site, "Ines", "Rui")
    skipped = ines.take_item()
    ines.submit(f"/items/{skipped}/skip")
    assert ines.take_item() != skipped == rui.take_item()
    rui.submit(f"/items/{skipped}", unusable="", note="too dark")
    item = get_item(site, skipped)
    assert get_published(site, item).reason == "An instructor found it unusable."
    ines.submit(f"/items/{skipped}/undo", 409)
    site.run("score", "--date", item.day)
    rui.submit(f"/items/{skipped}/undo")
    assert get_published(site, item).status == "in_review"
    assert (
        "must be 0 to 100"
        in rui.submit(f"/items/{skipped}", 400, score="70", **{"mark-brc": "700"}).text
    )
    assert "Not measured" in rui.read(f"/items/{skipped}")
    rui.submit(f"/items/{skipped}", score="70", **{"mark-brc": "40"})
    assert get_published(site, item).score == 70
    assert "Breathing marked 40" in ines.read(f"/people/{item.person}")
    write_decisions(site.space)
    assert site.stored("quality_decisions")[["score", "marks"]].to_numpy().tolist() == [
        [70, '{"brc": 40.0}']
    ]


def test_an_answer_after_seeing_the_estimate_no_longer_evaluates(site):
    (ines,), spot = sign_in(site, "Ines"), find_item(site, "spot_check")
    origins = []
    for score in ("7", "70"):
        ines.submit(f"/items/{spot['number']}", score=score)
        origins += [made["origin"] for made in site.space.ledger.latest("decision", "made")]
    assert origins == ["spot_check", "abstention"]


def test_two_instructors_at_once_share_the_queue_and_lose_nothing(site):
    total = len(site.queue("quality"))

    def work(visitor):
        done = []
        while number := visitor.take_item(extra=1):
            visitor.submit(f"/items/{number}", score="60", extra="1")
            done.append(number)
        return done

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(work, sign_in(site, "Ines", "Rui"))
    assert first
    assert second
    assert len({*first, *second}) == len(first + second) == total
    assert len(site.space.ledger.latest("decision", "made")) == total


def test_two_answers_to_one_item_both_count_and_a_latecomer_is_told(site):
    ines, rui, late = sign_in(site, "Ines", "Rui", "Late")
    item = get_item(site, number := ines.take_item())
    rui.read(f"/items/{number}")
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda v, score: v.submit(f"/items/{number}", score=score), (ines, rui), (60, 80)
            )
        )
    assert (
        late.use_token().put(f"/api/v1/items/{number}/decision", json={"score": 5}).status_code
        == 409
    )
    assert get_published(site, item).score == 70


def test_second_opinions_are_blind_and_give_agreement(site):
    site.space.save_setting("review", "second_opinions", 1)
    ines, rui, third = sign_in(site, "Ines", "Rui", "Third")
    items = [get_item(site, item["id"]) for item in site.queue("quality")[:5]]
    for score, item in enumerate(items):
        ines.submit(f"/items/{item['number']}", score=10 * score + 3.5, note="a giveaway")
    first = items[0]
    export = f"/people/{first.person}/scores.csv"
    assert ",3.5," in ines.get(export).text
    assert ",3.5," not in rui.get(export).text
    assert "giveaway" not in rui.read(f"/people/{first.person}") + rui.read(
        f"/items/{first['number']}"
    )
    assert (ines.take_item() != first["number"], rui.take_item()) == (True, first["number"])
    for score, item in enumerate(items):
        rui.submit(f"/items/{item['number']}", score=10 * score + 7.5)
    assert ",5.5," in third.get(export).text
    third.read(f"/items/{first['number']}", 409)
    assert "4.0 Points apart, over 5 shared items. ICC 0.97" in third.read("/agreement")


def test_an_override_needs_a_reason_outlives_rescoring_and_trains(site):
    ines, rui = sign_in(site, "Ines", "Rui")
    out = site.results("quality")
    row, waiting = (out[out.status == status].iloc[0] for status in ("accepted", "in_review"))
    ines.submit(f"/results/{row.id}/override", 400, score="12", reason=" ")
    ines.submit(f"/results/{waiting.id}/override", 409, score="12", reason="no")
    ines.submit(f"/results/{row.id}/override", score="12", reason="the camera fell")
    page = to_text(rui.submit(f"/results/{row.id}/override", score="34", reason="wrong pupil"))
    assert "Rui: “wrong pupil”" in page
    after = site.results("quality", "--date", row.date).set_index("person").loc[row.person]
    assert (after.score, after.status) == (34, "reviewed")
    write_decisions(site.space)
    assert site.stored("quality_decisions")[["score", "origin"]].to_numpy().tolist() == [
        [34, "override"]
    ]


def test_markup_and_formulas_stay_text(site):
    name, group, note = '=HYPERLINK("x")<img src=x>', "@<b>G</b>&1", "+1<script>alert(1)</script>"
    site.ingest(
        "odd.csv", pd.DataFrame({"person": [name], "date": "2026-02-01", "group": group, "sae": 1})
    )
    site.run("score")
    visitor, key = Visitor(serve(site), site, "<i>Ines", "--group", group), find_key(site, name)
    pages = [visitor.get(url) for url in ("/queue", "/queue/list")]
    pages.append(visitor.submit(f"/items/{visitor.take_item()}", score="50", note=note))
    pages += [visitor.get(url) for url in ("/groups", f"/people/{key}/report", f"/people/{key}")]
    for page in pages:
        assert name in to_text(page)
        assert not re.search("<img src=x|<b>|<i>|<script>", page.text)
    assert note in to_text(pages[-1])
    assert (
        pd.read_csv(io.BytesIO(visitor.get(f"/people/{key}/scores.csv").content)).person[0]
        == f"'{name}"
    )
    book = openpyxl.load_workbook(
        io.BytesIO(visitor.get("/groups/all.xlsx", params={"name": group}).content)
    )
    assert (book["Scores"]["B2"].value, book["Scores"]["B2"].data_type) == (name, "s")
    assert book["Scores"]["D2"].value == 50


def test_the_group_page_names_who_declines_who_is_missing_and_who_waits(site):
    days = pd.date_range("2026-03-02", periods=12).astype(str)
    scores = {
        "Steady": [70, 72] * 6,
        "Sliding": [80, 82] * 3 + [81, 65, 63, 64, 60, 61],
        "Away": [70] * 8,
    }
    rows = [
        (name, day, score)
        for name, own in scores.items()
        for day, score in zip(days, own, strict=False)
    ]
    table = pd.DataFrame([*rows, ("Fresh", days[-1], None)], columns=["person", "date", "score"])
    (ines,) = sign_in(site, "Ines")
    ines.read("/groups")  # so that what follows reaches an app that has been running
    site.ingest("green.csv", table.assign(group="Green", sae=90, ppn=40))
    site.run("score")
    page = ines.read("/groups", name="Green")
    assert "Declining 1 Sliding Missing 1 Away Waiting 1 Fresh" in page
    assert "Sliding 61 −18" in page
    assert "One thing to work on Pelvis" in ines.read(f"/people/{find_key(site, 'Away')}")


def test_the_api_predicts_like_the_daily_flow_and_withholds_abstentions(site, scored_site):
    (ines,), days = sign_in(site, "Ines"), pd.read_csv(scored_site.folder / "days.csv")
    program = ines.use_token()
    rows = days.astype(object).where(days.notna(), None).to_dict("records")
    found = program.post("/api/v1/predictions/quality", json={"rows": rows}).json()
    out = days[["person", "date"]].join(pd.DataFrame(found["rows"]))
    both = site.results("quality").query("status == 'accepted'").merge(out, on=["person", "date"])
    assert both.score_x.tolist() == pytest.approx(both.score_y.tolist(), abs=0.051)
    assert out.abstain.any()
    assert out[out.abstain][["score", "low", "high", "sigma", "band"]].isna().all(axis=None)
    for model, body, status in (
        ("quality", [{"sae": "x"}], 400),
        ("quality", [], 422),
        ("posture", rows, 409),
    ):
        refused = program.post(f"/api/v1/predictions/{model}", json={"rows": body})
        assert (refused.status_code, list(refused.json())) == (status, ["error"])
    assert all(
        path.startswith("/api/v1/") for path in program.get("/api/openapi.json").json()["paths"]
    )
    url = f"/api/v1/items/{program.get('/api/v1/queue').json()['items'][0]['id']}/decision"
    assert program.put(url, json={"score": 55}).json()["score"] == 55
    assert (program.delete(url).status_code, program.delete(url).status_code) == (204, 409)


def test_answered_episodes_keep_their_bounds_when_a_model_cuts_the_rest(site):
    site.ingest(
        "lesson.csv",
        make_take(["Upright", "Standing"], 20).assign(date="2026-02-01", exercise="sitting"),
    )
    site.run("score")
    (ines,) = sign_in(site, "Ines")
    items = sorted(site.queue("posture"), key=lambda item: item["start"])
    for item, said in zip(
        items, ({"other": "Upright"}, {"other": "Upright"}, {"unusable": ""}), strict=False
    ):
        ines.submit(f"/items/{item['id']}", **said)
    site.ingest("stills.csv", make_stills(30, 16))
    assert site.retrain("--model=posture")["posture"]["promoted"]
    out = site.results("posture").query("recording == 'lesson'")
    assert out[["start", "status"]][:3].to_numpy().tolist() == [
        [start, "reviewed"] for start in (0, 10, 20)
    ]
    assert out.reason.iloc[2] == "An instructor found it unusable."
    assert "Upright: 20 s" in ines.read(f"/people/{find_key(site, 'Pupil 000')}")


def test_a_sheet_s_score_counts_beside_later_answers_and_agreement_takes_the_blind_one(site):
    ines, rui = sign_in(site, "Ines", "Rui")
    item, person = get_item(site, (first := site.queue("quality")[0])["id"]), first["person"]
    rui.read(f"/items/{first['id']}")
    for score in ("4", "40"):
        ines.submit(f"/items/{first['id']}", score=score)
    assert site.space.ledger.latest("decision")[0]["blind"] == 4
    site.ingest("sheet.csv", f"person,date,score\n{person},{item.day},80\n")
    assert get_published(site, item).score == 60
    rui.submit(f"/items/{first['id']}", score="51")
    assert get_published(site, item).score == 57
    for visitor in (ines, rui):
        visitor.submit(f"/items/{first['id']}/undo")
    assert (get_published(site, item).score, get_item(site, first["id"]).state) == (80, "answered")
