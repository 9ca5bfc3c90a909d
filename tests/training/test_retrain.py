import shutil
import subprocess
import sys

import pandas as pd
import pytest

import postureops
from helpers import make_days, make_stills, name_people
from postureops.registry import model_store
from postureops.registry.champions import get_champion
from postureops.registry.mlflow_migration import open_registry
from postureops.training.plan import plan_retrain
from postureops.training.steps import Retraining
from sites import QUICK


@pytest.fixture(scope="module")
def trained(make_site):
    site = make_site()
    site.run(
        "ingest", site.write("Pupil days.csv", make_days()), site.write("stills.csv", make_stills())
    )
    site.outcomes = site.retrain()
    return site


@pytest.fixture
def quality_site(site):
    site.ingest("days.csv", make_days())
    return site


def get_alias(site):
    name = site.run("models", "list")[0]["name"]
    return int(
        open_registry(site.space).client.get_model_version_by_alias(name, "champion").version
    )


def test_both_models_are_promoted_and_a_repeat_registers_nothing(trained):
    assert [(o["model"], o["version"], o["promoted"]) for o in trained.outcomes.values()] == [
        ("posture", 1, True),
        ("quality", 1, True),
    ]
    assert "6 sealed people" in trained.outcomes["quality"]["reasons"][-1]
    for outcome in trained.retrain().values():
        assert outcome["reasons"] == ["Nothing has changed since version 1."]
    assert [model["champion"] for model in trained.run("models", "list")] == [True, True]


def test_a_run_logs_where_its_model_came_from(trained):
    champion, client = get_champion(trained.space, "posture"), open_registry(trained.space).client
    run = client.get_run(champion["run_id"])
    dataset = trained.run("data", "list")[0]["dataset"]
    assert run.info.status == "FINISHED"
    assert run.inputs.dataset_inputs[0].dataset.digest == run.data.params["dataset"] == dataset
    assert (run.data.params["seed"], run.data.params["posture.schedule.max_steps"]) == ("0", "120")
    assert run.data.params["code_version"].startswith(f"{postureops.__version__}+")
    assert run.data.metrics["grid_lambda"] in (0, 0.05, 0.1, 0.2, 0.5, 1, 2, 3)
    assert len(client.get_metric_history(run.info.run_id, "held_out")) == 20
    names = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert names >= {
        "grid.csv",
        "grid.png",
        "curves.png",
        "reliability.png",
        "confusion.png",
        "model",
    }


@pytest.mark.parametrize(("kind", "make"), [("posture", make_stills), ("quality", make_days)])
def test_the_champion_loads_through_mlflow_in_another_process(trained, kind, make):
    champion, rows = get_champion(trained.space, kind), make(3, seed=9)
    script = """if True:
        import sys, mlflow, pandas
        mlflow.set_tracking_uri(sys.argv[1])
        model = mlflow.pyfunc.load_model(f"models:/{sys.argv[2]}@champion")
        model.predict(pandas.read_csv("rows.csv")).to_parquet("out.parquet")
    """
    trained.write("rows.csv", rows)
    command = [sys.executable, "-c", script, trained.space.tracking_uri, champion["name"]]
    subprocess.run(command, cwd=trained.folder, check=True)
    expected = model_store.load_model(trained.space, champion).predict(rows)
    pd.testing.assert_frame_equal(
        pd.read_parquet(trained.folder / "out.parquet"), expected, atol=1e-4
    )


@pytest.mark.parametrize("kind", ["posture", "quality"])
def test_no_sealed_person_reaches_training(trained, kind):
    (plan,) = plan_retrain(trained.space, [kind], None, None, True)
    job = Retraining(plan, open_registry(trained.space), "")
    job.split()
    learning, judged = set(job.training.table.person), set(job.data.rows.person[job.data.sealed])
    assert (len(learning), len(judged), learning & judged) == (24, 6, set())


def test_prefect_has_every_task_and_neither_it_nor_mlflow_has_a_name(trained, prefect_server):
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    trained.fail("ingest", trained.write("Pupil notes.csv", "person,score\nPupil 001,high\n"))
    run = FlowRunFilter(id={"any_": [get_champion(trained.space, "posture")["flow_run"]]})
    with get_client(sync_client=True) as client:
        tasks = {
            task.name: task.state.is_completed()
            for task in client.read_task_runs(flow_run_filter=run)
        }
    stages = [
        "split",
        "features",
        "train",
        "grid search",
        "calibrate",
        "evaluate",
        "gate",
        "register",
    ]
    assert [tasks[f"posture: {stage}"] for stage in stages] == [True] * len(stages)
    files = [*prefect_server.home.rglob("*"), *trained.root.rglob("*")]
    assert [path.name for path in files if path.is_file() and b"Pupil" in path.read_bytes()] == [
        "ledger.db"
    ]


def test_shuffled_labels_are_refused(site):
    days, stills = make_days(), make_stills()
    days["score"] = days.score.sample(frac=1, random_state=0).to_numpy()
    stills["label"] = stills.label.sample(frac=1, random_state=0).to_numpy()
    site.run("ingest", site.write("days.csv", days), site.write("stills.csv", stills))
    for outcome in site.retrain().values():
        assert not outcome["promoted"]
        assert "does not clearly beat the trivial predictor" in outcome["reasons"][0]
    assert site.run("status")["champions"] == {}


def test_an_equally_good_retrain_is_promoted_and_a_worse_one_is_not(quality_site):
    site = quality_site
    site.retrain()
    assert site.retrain("--seed", 1)["quality"]["promoted"]
    worse = site.retrain("--set", 'quality.indicators=["brc"]', "--set", "quality.history=0")[
        "quality"
    ]
    assert "is worse than the champion" in " ".join(worse["reasons"])
    assert [model["champion"] for model in site.run("models", "list")] == [False, True, False]
    assert get_alias(site) == 2


def test_a_held_model_is_promoted_later_without_training_again(quality_site):
    assert not quality_site.retrain("--no-promote")["quality"]["promoted"]
    assert quality_site.run("status")["champions"] == {}
    outcome = quality_site.retrain()["quality"]
    assert (outcome["version"], outcome["promoted"], get_alias(quality_site)) == (1, True, 1)


def test_an_earlier_dataset_can_be_trained_on(quality_site):
    first = quality_site.run("status")["data"]["dataset"]
    quality_site.ingest("more.csv", make_days(5, seed=3, first=50))
    quality_site.retrain("--dataset", first[:8])
    assert quality_site.run("models", "list")[0]["dataset"] == first
    assert "no dataset version '9'" in quality_site.fail("retrain", "--dataset", 9)


def test_an_alias_moved_by_hand_is_reported_and_not_served(quality_site):
    site = quality_site
    site.retrain()
    site.retrain("--seed", 1, "--no-promote")
    open_registry(site.space).client.set_registered_model_alias(
        site.run("models", "list")[0]["name"], "champion", "2"
    )
    assert "moved by hand to 2" in site.run("score", "--date", "2026-01-20")["warnings"][0]
    assert "moved by hand" in site.run("status")["runs"]["score"]["summary"][0]
    assert set(site.results("quality").model_version) == {1}
    space = site.space  # as if killed between recording a promotion and mirroring it
    space.ledger.append(space.ledger.find("promotion", "quality").become("recorded"))
    site.retrain()
    assert space.ledger.find("promotion", "quality").state == "mirrored"
    assert get_alias(site) == 1


def test_workspaces_that_share_a_registry_do_not_collide(trained, quality_site):
    quality_site.space.save_setting("services", "mlflow", trained.space.tracking_uri)
    assert quality_site.retrain()["quality"]["version"] == 1
    assert quality_site.run("models", "list")[0]["name"] != trained.run("models", "list")[1]["name"]


def test_too_few_labels_say_how_many_more(site):
    assert "no data yet" in site.fail("retrain")
    site.ingest("days.csv", make_days(5, 5))
    assert site.retrain()["quality"]["reasons"] == [
        "Not trained: it has 25 labels, and needs 15 more."
    ]
    assert site.run("models", "list") == []


def test_one_person_is_judged_on_blocks_and_the_verdict_says_so(site):
    site.ingest("stills.csv", make_stills(1, 400))
    outcome = site.retrain()["posture"]
    assert outcome["promoted"]
    assert "contiguous blocks" in outcome["reasons"][-1]


def test_the_report_has_the_verdict_the_plots_and_results_by_group(site):
    roster = pd.DataFrame(
        {"name": name_people(60), "age": range(60), "note": "<i>", "locker": name_people(60)}
    )
    site.run("people", "import", site.write("roster.csv", roster))
    site.ingest("days.csv", make_days(60, 12))
    outcome = site.retrain()["quality"]
    page = (site.root / outcome["report"]).read_text()
    assert "The gate passed it" in page
    assert "known people&#39;s latest days" in page
    assert page.count("data:image/png") == 4
    assert "<td>age</td><td>lowest third</td>" in page
    assert "<td>note</td><td>&lt;i&gt;</td>" in page
    assert "Pupil" not in page


def test_the_first_retrain_in_another_mlflow_is_not_held_back(make_site, quality_site):
    quality_site.retrain()
    quality_site.space.save_setting("services", "mlflow", make_site().space.tracking_uri)
    outcome = quality_site.retrain("--seed", 1)["quality"]
    assert (outcome["version"], outcome["promoted"]) == (2, True)


def test_a_champion_that_cannot_be_loaded_is_not_replaced_unseen(quality_site):
    quality_site.retrain()
    shutil.rmtree(quality_site.run("models", "list")[0]["folder"])
    assert "missing or altered" in quality_site.fail("retrain", *QUICK, "--seed", 1, status=1)
    assert [model["version"] for model in quality_site.run("models", "list")] == [1]
