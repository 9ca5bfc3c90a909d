import json
import subprocess
from datetime import timedelta

import httpx
import psutil

from postureops.workspace import run_status
from sites import COMMAND, find_port, has_ended, wait_for


def test_up_catches_up_fires_on_schedule_retrains_on_request_and_leaves_nothing(
    site, term, alone, hook
):
    space, url = site.space, f"http://127.0.0.1:{hook.server_port}"
    site.run("users", "add", "Both", "--role", "instructor", "--role", "engineer", "--webhook", url)
    site.write(site.root / "inbox/missed.csv", term[term.date.between("2026-03-06", "2026-03-08")])
    space.save_setting("web", "port", find_port())
    (site.root / "postureops.toml").write_text(
        'timezone = "Asia/Kathmandu"\n' + (site.root / "postureops.toml").read_text()
    )
    space.reload_settings()
    due = space.now + timedelta(seconds=60)
    space.save_setting("daily", "at", f"{due:%H:%M:%S}")
    with psutil.Popen(
        [COMMAND, "-w", site.root, "up", "--json"], stdout=subprocess.PIPE, env=alone
    ) as up:
        try:
            addresses = json.loads(up.stdout.readline())
            assert [
                httpx.get(address, follow_redirects=True).status_code
                for address in addresses.values()
            ] == [200] * 3
            assert "running already" in site.fail("up")
            profile = dict(
                line[7:].split("=")
                for line in (space.private / "prefect.env").read_text().splitlines()
            )
            api = httpx.Client(
                base_url=profile["PREFECT_API_URL"],
                auth=tuple(profile["PREFECT_API_AUTH_STRING"].split(":")),
            )
            assert httpx.post(f"{profile['PREFECT_API_URL']}/flow_runs/filter").status_code == 401

            def find_ended(test):
                query = {"flow_runs": {"state": {"type": {"any_": ["COMPLETED", "FAILED"]}}}}
                return [
                    run for run in api.post("/flow_runs/filter", json=query).json() if test(run)
                ]

            prefect = [COMMAND.with_name("prefect"), "deployment", "run"]
            wait_for(lambda: find_ended(lambda run: run["name"] == "catching up"))
            for words in (
                [f"retrain/{space.id}", "-p", "seed=7"],
                [f"score/{space.id}", "-p", "date=x", "-p", "since=y"],
            ):
                subprocess.run(
                    [*prefect, *words],
                    env=alone | profile | {"PREFECT_HOME": str(site.folder)},
                    check=True,
                )
            (fired,) = wait_for(lambda: find_ended(lambda run: run["auto_scheduled"]))
            wait_for(lambda: len(find_ended(lambda run: run["deployment_id"])) == 4)
            summaries = " ".join(
                str(artifact["data"]) for artifact in api.post("/artifacts/filter").json()
            )
            children = up.children(recursive=True)
        finally:
            up.kill()
    wait_for(lambda: all(map(has_ended, children)), 30)

    assert fired["state_type"] == "COMPLETED"
    assert fired["expected_start_time"][:19] == f"{due - due.utcoffset():%Y-%m-%dT%H:%M:%S}"
    assert not run_status.has_missed_a_day(space)
    assert len(site.results("quality")) == 90
    assert space.ledger.find("model", "quality/2")["seed"] == 7
    assert "90 rows accepted" in summaries
    assert "Pupil" not in summaries
    texts = [body["text"] for body in hook.bodies]
    assert ["for your review" in texts[0], "The score run failed." in texts[1], len(texts)] == [
        True,
        True,
        2,
    ]
