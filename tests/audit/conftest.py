import pandas as pd
import pytest

from helpers import film, make_days, make_stills, make_take

HER = "Zoë O'Neil"


@pytest.fixture(scope="session")
def audited_site(make_site):
    """Both champions, and results of typed days, a filmed day, stills and a lesson."""
    site = make_site()
    site.space.remember("gate", "known_people", False)
    days, stills = make_days(30, 16, unscored=3), make_stills(30, 16)
    lesson = make_take(["Upright", "Standing"]).assign(date="2026-01-20")
    filmed = film(seconds=4, fps=10).assign(
        person="Pupil 000", date="2026-01-21", exercise="neutral"
    )
    tables = {
        "inbox/past.csv": days.dropna(subset="score"),
        "inbox/stills.csv": stills.assign(label=stills.label.mask(stills.index % 16 == 0)),
        "inbox/new.csv": days[days.score.isna()],
        "inbox/lesson.csv": pd.concat([lesson, filmed]),
    }
    paths = [
        site.write(site.root / name, table.replace("Pupil 000", HER))
        for name, table in tables.items()
    ]
    site.run("ingest", *paths[:2])
    outcomes = site.retrain()
    assert all(outcome["promoted"] for outcome in outcomes.values()), [
        o["reasons"] for o in outcomes.values()
    ]
    site.run("ingest", *paths[2:])
    site.run("score")
    return site


@pytest.fixture
def site(make_site, audited_site):
    return make_site(audited_site)
