"""Whatever stops a command, running it again loses nothing and doubles nothing."""

import json
import random
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from helpers import make_days
from postureops.registry.mlflow_migration import open_registry
from sites import COMMAND

KILLS = {"ingest": 6, "retrain": 5, "score": 5, "decide": 5, "forget": 3}


@pytest.fixture(scope="module")
def killer(prefect_server):
    script = Path(__file__).parents[1] / "killer.py"
    with subprocess.Popen(
        [sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def run(site, limit, words):
            print(
                json.dumps([limit, "-w", *map(str, [site.root, *words])]),
                file=process.stdin,
                flush=True,
            )
            return json.loads(process.stdout.readline())

        yield run


@pytest.fixture(scope="module")
def start(make_site):
    """A champion, a queue, and data that is ingested and not scored yet."""
    site, days = make_site(), make_days(12, 14, unscored=3)
    site.space.save_setting("gate", "known_people", False)
    site.space.save_setting("review", "spot_checks", 0.3)
    site.ingest("first.csv", days[days.date < "2026-01-17"])
    site.retrain("--set=quality.members=2")
    if not site.run("status")["champions"]:
        site.run("models", "promote", "quality/1", "--reason", "any model will do")
    site.run("score")
    site.ingest("second.csv", days[days.date == "2026-01-17"])
    late = days[days.date == "2026-01-18"]
    site.write("third.csv", late.assign(sae=late.sae.mask(late.person == "Pupil 003", 900)))
    return site


def list_words(name, start):
    brief = [f"--set=quality.schedule.{end}_steps=20" for end in ("min", "max")]
    return {
        "ingest": ["ingest", start.folder / "third.csv"],
        "retrain": ["retrain", *brief, "--set=quality.members=2"],
        "score": ["score"],
        "decide": [
            "review",
            "decide",
            start.queue("quality")[0]["id"],
            "--score",
            70,
            "--by",
            "Ines",
        ],
        "forget": ["forget", "Pupil 003", "--yes"],
    }[name]


def sum_up(site):
    """What must be the same however the workspace got here."""
    space, status = site.space, site.run("status")
    assert site.run("audit", "verify", "--sample", 10)["problems"] == []
    kinds = ("source", "dataset", "model", "result", "item", "decision", "person", "erasure")
    states = Counter(
        (entry.kind, entry.state) for kind in kinds for entry in space.ledger.latest(kind)
    )
    registered = open_registry(space).client.search_model_versions()
    results = sorted((r.key, r["estimate"].get("score")) for r in space.ledger.latest("result"))
    return states, len(registered), results, status["data"]["rows"], status["quarantined"]


@pytest.mark.parametrize("name", KILLS)
def test_sigkill_at_seeded_points(name, killer, start, make_site):
    words, calm = list_words(name, start), make_site(start)
    status, writes = killer(calm, 0, words)
    assert status == 0
    expected, draw = sum_up(calm), random.Random(name)
    assert expected != sum_up(make_site(start))
    for part in range(KILLS[name]):  # one in each stretch of its writes
        site = make_site(start)
        point = 1 + int(0.98 * writes * (part + draw.random()) / KILLS[name])
        assert killer(site, point, words)[0] == -signal.SIGKILL
        is_known = any(person["name"] == "Pupil 003" for person in site.run("people", "list"))
        site.run(*(words if is_known else ["forget", "--finish"]))
        assert sum_up(site) == expected, f"killed at write {point} of {writes}"


def test_the_next_run_ends_a_killed_one_in_prefect(killer, start, make_site):
    from prefect import get_client  # it reads its settings once, so the server must be up first

    site = make_site(start)
    assert killer(site, 25, list_words("ingest", start))[0] == -signal.SIGKILL
    run = site.run("status")["runs"]["ingest"]
    with get_client(sync_client=True) as client:
        assert (run["state"], client.read_flow_run(run["run"]).state_name) == (
            "interrupted",
            "Running",
        )
        site.run("score")
        assert client.read_flow_run(run["run"]).state_name == "Crashed"


def test_commands_at_once(start, make_site):
    calm, site = make_site(start), make_site(start)
    every = [list_words(name, start) for name in ("ingest", "score", "decide")]
    running = [
        subprocess.Popen([COMMAND, "-w", site.root, *map(str, words)])
        for words in [*every, every[0]]
    ]
    for words in every:
        calm.run(*words)
    assert [process.wait() for process in running] == [0] * 4
    for one in (calm, site):
        one.run("score")
    found, expected = sum_up(site), sum_up(calm)
    # Whether a day was scored before or after the answer changes its estimate, and nothing else.
    assert ([key for key, _ in found[2]], *found[3:]) == (
        [key for key, _ in expected[2]],
        *expected[3:],
    )
    assert found[0]["decision", "made"] == 1


def test_a_full_disk(start, make_site, tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    try:
        calm, site = make_site(start), make_site()
        site.root = shutil.copytree(start.root, tmp_path / "workspace")
        for name, spare in (
            ("ingest", 60_000),
            ("score", 20_000),
            ("decide", 0),
            ("retrain", 300_000),
        ):
            words, filler = list_words(name, start), tmp_path / "filler"
            filler.write_bytes(bytes(shutil.disk_usage(tmp_path).free - spare))
            assert "the disk is full" in site.fail(*words, status=1)
            filler.unlink()
            site.run(*words)
            calm.run(*words)
        assert sum_up(site) == sum_up(calm)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
