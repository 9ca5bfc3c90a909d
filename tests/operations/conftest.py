import pytest

from helpers import make_days


@pytest.fixture(scope="session")
def term():
    """Sixty days with scores, and thirty without."""
    return make_days(30, 90, unscored=30)


@pytest.fixture(scope="session")
def trained_site(make_site, term):
    site = make_site()
    site.space.save_setting("gate", "known_people", False)
    site.space.save_setting("quality", "schedule", {"min_steps": 120, "max_steps": 120})
    site.space.save_setting("quality", "small_table", 0)
    site.ingest("past.csv", term.dropna(subset="score"))
    assert site.run("retrain")[0]["promoted"]
    return site


@pytest.fixture
def site(make_site, trained_site):
    return make_site(trained_site)
