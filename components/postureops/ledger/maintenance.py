"""Jobs on the ledger as a whole: reading it raw, checking it, copying it and compacting it."""

from collections.abc import Iterator

import sqlalchemy as sa

from postureops.ledger import chain
from postureops.ledger.chain import CREDENTIALS, ENTRIES, HEAD
from postureops.ledger.store import Ledger

_STRETCH = 10_000  # entries; between stretches, writers have their turn


def read_rows(ledger: Ledger, until: int) -> Iterator[sa.RowMapping]:
    """As they are stored, erased ones too."""
    return (row for rows in _read_stretches(ledger, until) for row in rows)


def find_breaks(ledger: Ledger) -> list[str]:
    with ledger.engine.connect() as connection:  # both at once, since others may be appending
        last = sa.select(sa.func.max(ENTRIES.c.position)).scalar_subquery()
        position, link, end = connection.execute(sa.select(HEAD, last)).one()
    return list(chain.find_breaks(read_rows(ledger, end or 0), (position, link)))


def find_link(ledger: Ledger, start: str) -> int | None:
    with ledger.engine.connect() as connection:
        query = sa.select(ENTRIES.c.position).where(ENTRIES.c.link.startswith(start))
        return next(iter(connection.scalars(query)), None)


def copy_ledger(ledger: Ledger, other: Ledger) -> None:
    """With the credentials, all or nothing, and only if the other is empty."""
    position, link = ledger.get_head()
    with other.writing() as transaction, ledger.engine.connect() as connection:
        if transaction.head:
            return
        for rows in _read_stretches(ledger, position):
            transaction.connection.execute(sa.insert(ENTRIES), list(map(dict, rows)))
        for row in connection.execute(sa.select(CREDENTIALS)).all():
            transaction.connection.execute(sa.insert(CREDENTIALS).values(tuple(row)))
        transaction.connection.execute(sa.update(HEAD).values(position=position, link=link))


def compact(ledger: Ledger) -> None:
    """Rewrite the database, so that no free page or statistic keeps what was erased."""
    is_sqlite = ledger.engine.dialect.name == "sqlite"
    with ledger.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM" if is_sqlite else "VACUUM FULL ANALYZE ledger_entries")


def _read_stretches(ledger: Ledger, until: int) -> Iterator[list[sa.RowMapping]]:
    for first in range(0, until, _STRETCH):
        within = ENTRIES.c.position.between(first + 1, min(first + _STRETCH, until))
        query = sa.select(ENTRIES).where(within).order_by(ENTRIES.c.position)
        with ledger.engine.connect() as connection:
            rows = list(connection.execute(query).mappings())
        yield rows
