import json
import shutil
import sqlite3
from contextlib import closing

from postureops.registry.mlflow_migration import open_registry
from sites import invoke
from visitors import PASSWORD, Visitor, serve


def test_a_backup_verifies_and_trains_at_another_path(site, make_site, term):
    site.ingest("new.csv", term[term.date == "2026-03-06"])
    results, other = site.results("quality"), make_site()
    Visitor(serve(site), site, "Ines", "--all-groups")
    assert "outside the workspace" in site.fail("backup", site.root / "backup.tar")
    done = site.run("backup", other.folder / "backup.tar")
    assert "is not empty" in site.fail("restore", done["file"], other.root)
    shutil.rmtree(site.root)
    other.root = other.folder / "50% elsewhere"
    restored = json.loads(invoke("restore", done["file"], other.root, "--json").stdout)
    assert (restored["ok"], restored["head"], restored["checked"]["results"]) == (
        True,
        done["head"],
        30,
    )
    assert other.results("quality").equals(results)
    assert other.run("retrain", "--seed", 1)[0]["version"] == 2
    assert not site.root.exists()
    Visitor(serve(other)).submit("/signin", name="Ines", password=PASSWORD)

    half = other.folder / "half.tar"
    half.write_bytes((other.folder / "backup.tar").read_bytes()[: done["bytes"] // 2])
    assert "not a whole backup" in invoke("restore", half, site.root, status=2).stderr
    assert list(site.root.iterdir()) == []


def test_naming_another_ledger_and_mlflow_takes_everything_along(site):
    head = site.space.ledger.get_head()
    site.space.save_setting("services", "ledger", f"sqlite:///{site.folder}/shared.db")
    site.space.save_setting("services", "mlflow", f"sqlite:///{site.folder}/mlflow.db")
    assert site.space.ledger.get_head() == head
    assert not (site.root / ".postureops/ledger.db").exists()
    assert site.run("retrain", "--seed", 1, "--no-promote")[0]["version"] == 2
    name = site.run("status")["champions"]["quality"]["name"]
    assert (
        int(open_registry(site.space).client.get_model_version_by_alias(name, "champion").version)
        == 1
    )
    assert site.run("audit", "verify")["ok"]

    site.run("data", "push", "--remote", site.folder / "remote")
    backup, copy = site.run("backup", site.folder / "old.tar")["file"], site.folder / "copy"
    site.run("users", "add", "Later", "--all-groups")
    assert "--standalone" in site.fail("restore", backup, copy)
    pushed = set(site.folder.glob("remote/**/*"))
    assert site.run("restore", backup, copy, "--standalone")["ok"]
    invoke("-w", copy, "forget", "Pupil 001", "--yes")
    assert set(site.folder.glob("remote/**/*")) == pushed


def test_a_workspace_of_the_first_ledger_revision_opens_whole(site):
    """Its people have no groups in the ledger, and its database none of the later tables."""
    with closing(sqlite3.connect(site.root / ".postureops/ledger.db")) as ledger, ledger:
        ledger.executescript(
            "DROP TABLE ledger_credentials; DROP TABLE ledger_holds; DROP INDEX ledger_by_state;"
            "UPDATE ledger_version SET version_num = '0001'"
        )
    ledger = site.space.ledger
    ledger.append(
        *(person.become(person.state, seen_in=None) for person in ledger.latest("person")),
        ledger.find("upgrade", "groups").become("not done"),
    )
    assert "15 people" in Visitor(serve(site), site, "Ines", "--group", "sim-group-1").read(
        "/groups"
    )
    assert site.run("audit", "verify")["ok"]
