import pytest


@pytest.fixture
def site(make_site, audited_site):
    return make_site(audited_site)
