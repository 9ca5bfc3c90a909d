"""The journey on PostgreSQL, S3, Prefect and MLflow servers, workers, Dask and the HTTPS proxy."""

import json
import os
import re
import shutil
import ssl
import subprocess

import boto3
import httpx
import pandas as pd
import psycopg
import pytest
from distributed import Client

from helpers import film, make_days, make_stills
from sites import COMMAND, QUICK, wait_for
from topology import SECRETS, TOOLS, Topology, read_compose
from videos import scene, write_video
from visitors import PASSWORD


def test_the_compose_file_has_no_default_secret_and_opens_only_the_proxy(need):
    program = need("docker-compose", TOOLS)
    variables = SECRETS | {f"POSTUREOPS_{n}": "x" for n in ("DOMAIN", "TLS", "TIMEZONE")}
    for secret in SECRETS:
        assert secret in read_compose(program, "compose.yaml", **variables | {secret: ""}).stderr
    services = json.loads(
        read_compose(program, "compose.yaml", **variables, COMPOSE_PROFILES="gpu").stdout
    )["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["setup"]
    admin = json.loads(
        read_compose(program, "compose.yaml", "compose.admin.yaml", **variables).stdout
    )["services"]
    assert {admin[name]["ports"][0]["host_ip"] for name in ("prefect", "mlflow")} == {"127.0.0.1"}


@pytest.fixture(scope="module")
def servers(tmp_path_factory, need):
    alone = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT")}
    with Topology(tmp_path_factory.mktemp("servers"), need, alone) as topology:
        topology.start()
        yield topology


def run(servers, *words, root=None, status=0):
    """As `docker compose exec worker postureops ...` would."""
    words = [COMMAND, "-w", root or servers.root, *map(str, words), "--json"]
    done = subprocess.run(
        words, env=servers.get_environment("worker"), capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return json.loads(done.stdout)


def write_inbox(root, clip):
    days, stills = make_days(30, 15, unscored=2), make_stills(3, 4).drop(columns="label")
    takes = [
        film(seconds=4, fps=10, tilt=n).assign(
            person=f"Pupil 00{n}", date="2026-01-20", exercise="neutral"
        )
        for n in range(3)
    ]
    for name, table in {"days": days, "stills": stills, "takes": pd.concat(takes)}.items():
        table.to_csv(root / f"inbox/{name}.csv", index=False)
    (root / "inbox/Pupil 004").mkdir()
    shutil.copy(clip, root / "inbox/Pupil 004/2026-01-21.mp4")
    settings = (root / "postureops.toml").read_text()
    settings = settings.replace(
        "[quality]", "[quality]\nsmall_table = 0\nschedule = {min_steps = 120, max_steps = 120}"
    )
    manifest = (
        "file,person,date,exercise\n2026-01-21.mp4,Pupil "
        "004,2026-01-21,neutral\ndays.csv,,,\nstills.csv,,,\ntakes.csv,,,\n"
    )
    (root / "manifest.csv").write_text(manifest)
    (root / "postureops.toml").write_text(
        settings.replace("[inbox]", '[inbox]\nmanifest = "manifest.csv"')
        + "[gate]\nknown_people = false\n"
    )


def test_the_whole_journey(servers, make_site):
    laptop, environment = make_site(), servers.get_environment("worker")
    clip = write_video(laptop.folder / "clip.mp4", [scene(200 + n) for n in range(6)])
    for root in (servers.root, laptop.root):
        write_inbox(root, clip)

    # The scheduled flow runs on a worker, its retrain in the GPU pool, and its shards on Dask,
    # whose worker is killed as soon as it has one.
    subprocess.run(
        ["prefect", "deployment", "run", "daily/postureops"], env=environment, check=True
    )
    laptop.run("daily")
    note = servers.root / ".postureops/runs/daily.json"
    with Client(environment["POSTUREOPS_DASK"]) as dask:
        wait_for(lambda: any(dask.processing().values()), 60)
    (victim,) = (
        child
        for child in servers.processes["dask-worker"].children()
        if "spawn_main" in " ".join(child.cmdline())
    )
    victim.kill()
    wait_for(lambda: json.loads(note.read_text())["state"] != "running", 400)
    assert (
        json.loads(note.read_text())["summary"][:3]
        == laptop.run("status")["runs"]["daily"]["summary"][:3]
    )
    theirs, ours = (
        pd.read_csv(root / "reports/quality.csv") for root in (servers.root, laptop.root)
    )
    published = theirs.score.notna() & ours.score.notna()  # spot checks are drawn by pseudonym
    assert published.sum() > 30
    for rows, columns in (
        (published, ["score", "low", "high"]),
        (ours.index, ["person", "date", "sae", "ppn"]),
    ):
        pd.testing.assert_frame_equal(theirs.loc[rows, columns], ours.loc[rows, columns])
    api = httpx.Client(
        base_url=environment["PREFECT_API_URL"],
        auth=tuple(environment["PREFECT_API_AUTH_STRING"].split(":")),
    )
    pools = {
        run["work_pool_name"]
        for run in api.post("/flow_runs/filter").json()
        if run["state_type"] == "COMPLETED"
    }
    assert {"postureops-gpu"} <= pools
    assert (
        api.post("/task_runs/count", json={"task_runs": {"name": {"like_": "shard"}}}).json() >= 4
    )

    # An instructor answers through the proxy, across a restart of the database.
    authority = servers.folder / "caddy/pki/authorities/local/root.crt"
    web = httpx.Client(
        verify=ssl.create_default_context(cafile=authority),
        base_url=f"https://{servers.domain}",
        follow_redirects=True,
        trust_env=False,
    )
    link = run(servers, "users", "add", "Ines", "--all-groups")["link"]
    page = web.get(link)
    assert "Secure" in page.headers["set-cookie"]
    page = web.post(
        link, data={"csrf": re.search(r'content="(\w{64})"', page.text)[1], "password": PASSWORD}
    )
    form = {"csrf": re.search(r'content="(\w{64})"', page.text)[1], "score": "70"}
    item = next(
        f"/items/{item['id']}"
        for item in run(servers, "review", "list")
        if item["model"] == "quality"
    )
    servers.control_postgres("stop", "-m", "immediate")
    assert web.post(item, data=form).status_code == 503
    assert "the ledger cannot be used now" in run(servers, "score", status=1)["error"]
    servers.control_postgres("start")
    assert "Saved <strong>70" in web.post(item, data=form).text

    # A copy without its cache pulls from S3, and trains.
    copy = shutil.copytree(
        servers.root, servers.folder / "copy", ignore=shutil.ignore_patterns("cache", "data")
    )
    shutil.rmtree(servers.root / ".dvc/cache")
    assert (
        run(servers, "retrain", *QUICK, "--seed", 1, "--dataset", 1, root=copy)[0]["version"] == 2
    )
    for made in (".postureops/models", "reports/models"):  # workers would share one folder
        shutil.copytree(copy / made, servers.root / made, dirs_exist_ok=True)

    # Erasure reaches S3 and PostgreSQL's files, and the rest verifies, here and on a laptop.
    run(servers, "data", "pull")
    with psycopg.connect(
        environment["POSTUREOPS_LEDGER"].replace("+psycopg", ""), autocommit=True
    ) as ledger:
        (key,) = ledger.execute(
            "SELECT key FROM ledger_entries WHERE kind = 'person' AND payload LIKE '%Pupil 004%'"
        ).fetchone()
        run(servers, "forget", "Pupil 004", "--yes")
        ledger.execute("CHECKPOINT")
    assert not [path for path in servers.data.glob("base/*/*") if b"Pupil 004" in path.read_bytes()]
    keys = {
        f"aws_{name}": environment[f"AWS_{name.upper()}"]
        for name in ("access_key_id", "secret_access_key")
    }
    bucket = boto3.resource(
        "s3", endpoint_url=environment["AWS_ENDPOINT_URL"], region_name="us-east-1", **keys
    ).Bucket("postureops")
    stored = [entry.get()["Body"].read() for entry in bucket.objects.filter(Prefix="data/")]
    assert (len(stored) > 25, [content for content in stored if key.encode() in content]) == (
        True,
        [],
    )
    assert (
        httpx.get(f"{environment['AWS_ENDPOINT_URL']}/postureops", trust_env=False).status_code
        == 403
    )
    assert run(servers, "audit", "verify", "--all")["ok"]
    backup = run(servers, "backup", servers.folder / "backup.tar")["file"]
    assert laptop.run("restore", backup, servers.folder / "restored")["ok"]


def test_a_study_gives_the_same_figures_on_the_cluster(servers, make_site):
    site = make_site()
    site.ingest("days.csv", make_days(12, 10))
    words = [
        "study",
        "quality-uncertainty",
        "--seeds",
        2,
        *(word.replace("120", "20") for word in QUICK),
    ]
    here = site.run(*words)["tables"]
    site.space.save_setting(
        "services", "dask", servers.get_environment("worker")["POSTUREOPS_DASK"]
    )
    assert site.run(*words)["tables"] == here
