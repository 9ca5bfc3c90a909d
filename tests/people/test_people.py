import time

import pytest

from helpers import make_days, name_people
from postureops.training.plan import plan_retrain

ROSTER = "Name;Aliases;Class;Sex;Consent to training\nAna Ruiz;Ana|A. Ruiz;7B;f;Yes\nBen;;7B;m;\n"
ROSTER += "Total;;;;1\n"
DAYS = "person,date,sae\n{},2026-01-05,60\n{},2026-01-06,70\n"


@pytest.fixture
def listed(site):
    site.run("people", "import", site.write("roster.csv", ROSTER))
    return site


def test_a_roster_gives_aliases_groups_attributes_and_consent(listed):
    listed.ingest("days.csv", DAYS.format("ana", "A. RUIZ"))
    assert listed.results("quality").person.tolist() == ["Ana Ruiz"] * 2
    ana, ben = listed.run("people", "list")
    assert (ana["group"], ana["attributes"], ana["consent"], ben["consent"]) == (
        "7B",
        {"sex": "f"},
        True,
        False,
    )
    head = listed.space.ledger.get_head()
    assert listed.run("people", "import", listed.folder / "roster.csv")["added"] == 0
    assert listed.space.ledger.get_head() == head


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        ("name,consent withdrawn\nAna,yes\n", "call the one column that gives consent"),
        ("name,consent\nAna,maybe\n", "row 2: consent must be yes or no"),
        ("name,aliases\nAna,\nAnn,ana\n", "row 3: 'ana' is in row 2 too"),
    ],
)
def test_a_bad_roster_changes_nothing(site, roster, cause):
    assert f"roster.csv: {cause}" in site.fail("people", "import", site.write("roster.csv", roster))
    assert site.run("people", "list") == []


def test_a_stranger_is_held_until_confirmed(listed):
    assert listed.ingest("days.csv", DAYS.format("Ben", "Cy"))["held"] == ["Cy"]
    assert listed.results("quality").person.tolist() == ["Ben"]
    listed.run("people", "confirm", "cy")
    assert listed.results("quality").person.tolist() == ["Ben", "Cy"]
    assert not listed.run("people", "list")[2]["consent"]


def test_merging_moves_rows_and_answers_and_keeps_the_spelling(site):
    site.ingest("days.csv", DAYS.format("Ana", "Anna"))
    site.run("score")
    (item,) = [item for item in site.queue("quality") if item["person"] == "Anna"]
    site.run("review", "decide", item["id"], "--score", 77, "--by", "Kim")
    site.run("people", "merge", "Anna", "Ana")
    assert site.ingest("later.csv", "person,date,sae\nanna,2026-01-06,75\n")["corrections"] == 1
    out = site.results("quality")
    assert (out.person.tolist(), out.score[1], out.sae[1]) == (["Ana", "Ana"], 77, 75)
    assert (len(site.queue("quality")), site.stored("quality").person.nunique()) == (1, 1)
    assert [person["aliases"] for person in site.run("people", "list")] == [["Anna"]]


def test_somebody_who_was_trained_on_is_not_sealed_by_a_merge(site):
    site.ingest("days.csv", make_days(5, 2))
    people = sorted(site.run("people", "list"), key=lambda person: person["sealed"])
    site.run("people", "merge", people[0]["name"], people[-1]["name"])
    assert not site.stored("quality").sealed.any()


def test_people_without_consent_are_scored_but_never_trained_on(site):
    answers = "".join(
        f"{name},{'no' if n < 4 else 'yes'}\n" for n, name in enumerate(name_people(10))
    )
    site.run("people", "import", site.write("roster.csv", "name,consent\n" + answers))
    site.ingest("days.csv", make_days(10, 10, unscored=2))
    (plan,) = plan_retrain(site.space, ["quality"], None, None, True)
    assert (len({file.person for file in plan.files}), plan.labels) == (6, 48)
    assert site.results("quality").person.nunique() == 10


def test_first_names_and_surnames_make_one_name(site):
    site.ingest("days.csv", "Name,Surname,date,sae\nAna,Ruiz,2026-01-05,1\nAna,Ott,2026-01-05,2\n")
    assert [person["name"] for person in site.run("people", "list")] == ["Ana Ott", "Ana Ruiz"]


def test_a_group_follows_the_latest_row_and_goes_back_when_that_is_retracted(site):
    def ingest(name, *rows):
        site.ingest(name, "person,date,group,sae\n" + "".join(f"{row},50\n" for row in rows))
        return {
            person["name"]: (person["group"], person["status"])
            for person in site.run("people", "list")
        }

    site.run("people", "import", site.write("roster.csv", "name,group\nAna,Red\n"))
    ingest("first.csv", "Gus,2026-11-01,Blue", "Gus,2026-11-20,Blue")
    assert ingest("late.csv", "Gus,2026-11-10,Green")["Gus"] == ("Blue", "seen")
    found = ingest("moved.csv", "Gus,2026-11-21,Green", "Anna,2026-11-21,Red")
    assert (found["Gus"][0], found["Anna"]) == ("Green", ("Red", "held"))
    site.run("data", "retract", "moved.csv")
    found = ingest("other.csv", "Ana,2026-11-22,Blue")
    assert (found["Gus"][0], found["Ana"][0]) == ("Blue", "Red")


def test_a_name_from_a_withdrawn_file_returns_as_a_stranger(site):
    sheet = "Pupil,Date,Mark\nMaria,2026-01-05,{}\n"
    site.ingest("early.csv", sheet.format(70))
    site.run("data", "retract", "early.csv")
    site.run("people", "import", site.write("roster.csv", "name,consent\nMaria Costa,yes\n"))
    assert site.ingest("later.csv", sheet.format(80))["held"] == ["Maria"]
    consents = {person["name"]: person["consent"] for person in site.run("people", "list")}
    assert consents == {"Maria": False, "Maria Costa": True}


def test_a_merge_keeps_when_each_answer_was_given(site):
    site.ingest("days.csv", "person,date,sae\nAna,2026-01-05,50\nAnna,2026-01-06,60\n")
    site.run("score")
    for item in site.queue("quality"):
        site.run("review", "decide", item["id"], "--score", 70, "--by", "Ines")
    before = sorted(made.at for made in site.space.ledger.latest("decision", "made"))
    time.sleep(1)
    site.run("people", "merge", "Anna", "Ana")
    after = site.space.ledger.latest("decision", "made")
    assert sorted(made.first_at for made in after) == before
    assert max(made.at for made in after) > before[-1]
