import os
import shutil

if os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

import postureops
from helpers import QUICK, make_days, make_stills

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def stills():
    return make_stills()


@pytest.fixture(scope="session")
def days():
    return make_days()


@pytest.fixture(scope="session")
def posture_model(stills):
    return postureops.fit("posture", stills, **QUICK)


@pytest.fixture(scope="session")
def quality_model(days):
    return postureops.fit("quality", days, **QUICK)


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """One real server for all tests, found through PREFECT_API_URL."""
    from postureops.workspace.home import Workspace
    from postureops_flows.runtime import Orchestrator

    os.environ.pop("PREFECT_API_URL", None)
    with Orchestrator(Workspace.create(tmp_path_factory.mktemp("prefect"))) as server:
        server.start()
        from postureops_flows.tasks import check_server

        assert check_server(180) == ""
        yield server


@pytest.fixture(scope="session")
def make_site(prefect_server, tmp_path_factory):
    from sites import Site

    return lambda: Site(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="session")
def need():
    """Finds a program, or skips the test and says so. Under .ci/run, nothing may be missing."""

    def find(program, *folders):
        path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
        if found := shutil.which(program, path=path):
            return found
        give_up = pytest.fail if os.environ.get("POSTUREOPS_TEST_EVERYTHING") else pytest.skip
        return give_up(f"{program} is not installed")

    return find


@pytest.fixture
def site(make_site):
    return make_site()
