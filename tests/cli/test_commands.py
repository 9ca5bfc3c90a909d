import io
import json
import subprocess
import sys
import time

import pandas as pd
import psutil

from helpers import make_days
from sites import COMMAND, QUICK, has_ended, invoke, wait_for

# Every Python process that the demo starts notes each address that it looks up or connects to.
WATCH = """
import os, sys
def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[0] if event.startswith("socket.get") else arguments[1][0]
        with open(os.path.join(os.path.dirname(__file__), "hosts"), "a") as log:
            print(address.decode() if isinstance(address, bytes) else address, file=log)
sys.addaudithook(note)
"""


def test_the_demo_is_marked_simulated_and_keeps_to_its_folder_and_loopback(tmp_path_factory, alone):
    here, watcher = tmp_path_factory.mktemp("demo") / "here", tmp_path_factory.mktemp("watcher")
    here.mkdir()
    (watcher / "sitecustomize.py").write_text(WATCH)
    alone = {name: value for name, value in alone.items() if not name.lower().endswith("_proxy")}
    alone["PYTHONPATH"] = str(watcher)
    done = subprocess.run(
        [COMMAND, "demo", "50% done?", "--json"],
        cwd=here,
        env=alone,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert all(line.endswith("...") for line in done.stderr.splitlines()), done.stderr
    found, root = json.loads(done.stdout), here / "50% done?"
    assert [*here.parent.iterdir(), *here.iterdir()] == [here, root]
    assert [outcome["promoted"] for outcome in found["retrain"]] == [True, True]
    assert 0 < found["score"]["queued"] < found["score"]["scored"] / 3
    assert pd.read_csv(root / found["score"]["files"]["quality"]).simulated.all()
    models = json.loads(invoke("-w", root, "models", "list", "--json").stdout)
    assert all(model["simulated"] and model["name"].startswith("simulated-") for model in models)
    assert "(simulated data)" in invoke("-w", root, "status").stdout
    assert found["link"].startswith("http://127.0.0.1:8000/welcome/")
    assert set((watcher / "hosts").read_text().split()) == {"127.0.0.1"}


def test_a_killed_command_leaves_no_server_and_can_run_again(tmp_path, alone):
    invoke("init", tmp_path)
    make_days(3, 3).to_csv(tmp_path / "days.csv", index=False)
    words = [COMMAND, "ingest", "days.csv", "--json"]
    with psutil.Popen(words, cwd=tmp_path, env=alone) as command:
        while not (tmp_path / ".postureops/prefect/prefect.db").exists():
            assert command.poll() is None
            time.sleep(0.05)
        server = command.children(recursive=True)[-1]
        command.kill()
    wait_for(lambda: has_ended(server), 30)
    assert json.loads(subprocess.check_output(words, cwd=tmp_path, env=alone))["accepted"] == 9


def test_quick_commands_import_no_heavy_library(site):
    site.ingest("days.csv", make_days(3, 3))
    site.run("score")
    script = """if True:
        import sys
        from postureops_flows.cli import app
        for words in ("status", "review list", "data list", "retrain", "score"):
            app(["-w", sys.argv[1], *words.split()], standalone_mode=False)
        assert not {"torch", "pandas", "prefect", "mlflow", "dvc"} & set(sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", script, site.root]).returncode == 0


def test_fit_and_predict_need_no_workspace(tmp_path):
    days, path = make_days(), tmp_path / "days.csv"
    days.to_csv(path, index=False, sep=";", decimal=",")
    invoke("fit", "quality", path, "--out", tmp_path / "model", *QUICK[2:])
    out = pd.read_csv(io.StringIO(invoke("predict", tmp_path / "model", path).stdout))
    assert out[["person", "date"]].equals(days[["person", "date"]])
    assert (out.score - days.score).abs().mean() < 5
    assert (
        "days.csv: the table has no joint"
        in invoke("fit", "posture", path, "--out", tmp_path, status=2).stderr
    )
    assert (
        "would overwrite"
        in invoke("predict", tmp_path / "model", path, "--out", path, status=2).stderr
    )


def test_an_error_is_json_too(tmp_path):
    assert (
        "not a workspace"
        in json.loads(invoke("--json", "-w", tmp_path, "status", status=2).stdout)["error"]
    )
