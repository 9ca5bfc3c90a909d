import pytest

from helpers import make_days


@pytest.fixture(scope="session")
def scored_site(make_site):
    """Two groups, a champion, and a queue of hard days and spot checks."""
    site, days = make_site(), make_days(20, 30, unscored=5)
    days["group"] = days.person.map(lambda name: "Red" if name < "Pupil 010" else "Blue")
    site.space.save_setting("review", "spot_checks", 0.2)
    site.space.save_setting("review", "second_opinions", 0)
    site.ingest("days.csv", days.assign(brc=days.brc.where(days.score.notna())))
    site.retrain("--set=gate.known_people=false")
    site.run("score")
    return site


@pytest.fixture
def site(make_site, scored_site):
    return make_site(scored_site)
