import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from postureops import InputError
from postureops.ledger.chain import ERASABLE
from postureops.ledger.maintenance import find_breaks
from postureops.ledger.store import Entry, Ledger

BLANK = f"UPDATE ledger_entries SET {'=NULL, '.join(ERASABLE)}=NULL WHERE position=2"


@pytest.fixture
def ledger(tmp_path):
    ledger = Ledger(f"sqlite:///{tmp_path}/ledger.db")
    ledger.append(
        Entry("item", "a", "open", {"n": 1}, day="2026-01-01"),
        Entry("item", "b", "open", {"name": "Secret Name"}, "per-1", "2026-01-02"),
        Entry("item", "a", "decided", {"n": 3}, day="2026-01-01"),
    )
    return ledger


def execute(ledger, statement):
    with closing(sqlite3.connect(ledger.engine.url.database)) as database, database:
        database.execute(statement)


def test_the_latest_entry_of_a_key_is_its_state(ledger):
    assert [entry.key for entry in ledger.latest("item", "open")] == ["b"]
    assert [entry.key for entry in ledger.latest("item", "open", until=2)] == ["a", "b"]
    assert [entry["n"] for entry in ledger.latest("item", days=("2026-01-01", "2026-01-01"))] == [3]
    assert find_breaks(ledger) == []


@pytest.mark.parametrize(
    ("statement", "found"),
    [
        ("UPDATE ledger_entries SET payload='{}' WHERE position=2", "entry 2 was altered"),
        ("UPDATE ledger_entries SET person='per-2' WHERE position=2", "entry 2 was altered"),
        ("UPDATE ledger_entries SET state='open' WHERE position=3", "entry 3 breaks the chain"),
        ("DELETE FROM ledger_entries WHERE position=2", "entry 2 is missing"),
        ("DELETE FROM ledger_entries WHERE position=3", "its head says 3"),
        (BLANK, "entry 2 was blanked"),
    ],
)
def test_tampering_is_named(ledger, statement, found):
    execute(ledger, statement)
    (problem,) = find_breaks(ledger)
    assert found in problem


def test_an_erased_entry_leaves_the_chain_whole(ledger):
    head = ledger.get_head()
    execute(ledger, BLANK)
    assert ledger.get_head() == head
    ledger.append(Entry("erasure", "1", "done", {"positions": [2]}))
    assert find_breaks(ledger) == []
    assert ledger.latest("item", "open") == []
    assert ledger.count("item", "open") == 2


def test_a_failed_transaction_appends_nothing(ledger):
    def fail():
        with ledger.writing() as transaction:
            transaction.add(Entry("item", "c", "open", {}))
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert ledger.get_head()[0] == 3


def test_writers_take_turns(ledger):
    def count_up(_):
        own = Ledger(ledger.engine.url)
        with own.writing() as transaction:
            transaction.add(Entry("item", "a", "open", {"n": own.find("item", "a")["n"] + 1}))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(20)))
    assert ledger.find("item", "a")["n"] == 23
    assert find_breaks(ledger) == []


def test_a_newer_ledger_is_refused(ledger):
    execute(ledger, "UPDATE ledger_version SET version_num='9999'")
    with pytest.raises(InputError, match="newer postureops"):
        Ledger(ledger.engine.url)
