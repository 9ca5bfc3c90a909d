import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

if os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd
import pytest
from hypothesis import settings

import postureops
from helpers import QUICK, film, make_days, make_stills, make_take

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
    from postureops.workspace.folder import Workspace
    from postureops_flows.orchestration.client import Orchestrator

    os.environ.pop("PREFECT_API_URL", None)
    with Orchestrator(Workspace.create(tmp_path_factory.mktemp("prefect"))) as server:
        server.start()
        from postureops_flows.orchestration.tasks import check_server

        assert check_server(180) == ""
        yield server


@pytest.fixture(scope="session")
def make_site(prefect_server, tmp_path_factory):
    from postureops.registry.mlflow_migration import open_registry
    from sites import Site

    first = Site(tmp_path_factory.mktemp("site"))
    open_registry(first.space)

    def make(like=None):
        site = Site(tmp_path_factory.mktemp("site"), like)
        if not like:  # making MLflow's empty database takes seconds
            shutil.copy(first.root / ".postureops/mlflow.db", site.root / ".postureops")
        return site

    return make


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


@pytest.fixture
def alone():
    """An environment without the tests' Prefect server, so that a command starts its own."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT")}


@pytest.fixture
def hook():
    """A server that keeps the JSON `bodies` that are posted to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def audited_site(make_site):
    """Both champions, and results of typed days, a filmed day, stills and a lesson."""
    site = make_site()
    site.space.save_setting("gate", "known_people", False)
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
        site.write(site.root / name, table.replace("Pupil 000", "Zoë O'Neil"))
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
