"""The record of a workspace: one append-only list of facts.

Nothing is updated. The present state of anything is the latest entry of its kind and key.
"""

import json
import re
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from postureops.errors import InputError, UnavailableError
from postureops.format_versions import VERSIONS, check_format
from postureops.ledger import chain
from postureops.ledger.chain import ENTRIES, HEAD

Days = tuple[str, str]
LAST_DAY = "9999-12-31"

_KEYS_PER_QUERY = 10_000
_WAIT_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Entry:
    """`person` is the pseudonym whose erasure takes the entry with it."""

    kind: str
    key: str
    state: str
    payload: dict[str, Any]
    person: str | None = None
    day: str | None = None
    position: int = 0
    at: str = ""

    def __getitem__(self, name: str) -> Any:
        return self.payload[name]

    @property
    def first_at(self) -> str:
        """When it first happened. A merge or an erasure records an entry again later."""
        return str(self.payload.get("at", self.at))

    def become(self, state: str, **changes: Any) -> "Entry":
        """The entry that would supersede this one."""
        return replace(self, state=state, payload=self.payload | changes)


class Transaction:
    """Entries to append. Nobody else can append until it ends, so what it reads stays true."""

    def __init__(self, connection: sa.Connection, head: int) -> None:
        self.connection, self.head = connection, head
        self.entries: list[Entry] = []

    @property
    def next_position(self) -> int:
        return self.head + len(self.entries) + 1

    def add(self, *entries: Entry) -> None:
        self.entries.extend(entries)

    def blank(self, people: Collection[str], others: Collection[int]) -> list[int]:
        """Erase these people's entries, and some others. An `erasure` must list what it returns.

        Read nothing after it: on a large change, SQLite shuts out every other connection.
        """
        tests = [ENTRIES.c.person.in_(people), *map(ENTRIES.c.position.in_, _split(others))]
        blanking = (
            sa.update(ENTRIES).values(dict.fromkeys(chain.ERASABLE)).returning(ENTRIES.c.position)
        )
        return sorted({p for test in tests for p in self.connection.scalars(blanking.where(test))})


class Ledger:
    def __init__(self, url: str | sa.URL) -> None:
        # A writer reads over a second connection, so waiting writers must not use up the pool.
        url = sa.make_url(url)
        if url.get_backend_name() == "sqlite":
            self.engine = sa.create_engine(
                url, connect_args={"timeout": _WAIT_SECONDS}, max_overflow=-1
            )
            sa.event.listen(
                self.engine, "connect", lambda db, _: db.execute("PRAGMA secure_delete=ON")
            )
        else:
            self.engine = sa.create_engine(url, pool_pre_ping=True, max_overflow=-1)
        sa.event.listen(self.engine, "handle_error", _explain)
        self._migrate()

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self.engine.begin() as connection:
            lock = sa.update(HEAD).values(position=HEAD.c.position).returning(*HEAD.c)
            position, link = connection.execute(lock).one()
            transaction = Transaction(connection, position)
            yield transaction
            at, rows = datetime.now(UTC).isoformat(timespec="seconds"), []
            for position, entry in enumerate(transaction.entries, transaction.head + 1):
                rows.append(_to_row(entry, position, at, link))
                link = rows[-1]["link"]
            if rows:
                connection.execute(sa.insert(ENTRIES), rows)
                connection.execute(sa.update(HEAD).values(position=position, link=link))

    def append(self, *entries: Entry) -> None:
        with self.writing() as transaction:
            transaction.add(*entries)

    def latest(
        self,
        kind: str,
        *states: str,
        keys: Collection[str] | None = None,
        **filters: Any,
    ) -> list[Entry]:
        """Each key's last entry, if it is in one of `states`.

        The filters are `days`, `people`, a `prefix` of the key, and positions `after` and `until`.
        """
        until, days, people, prefix = map(filters.get, ("until", "days", "people", "prefix"))
        later = ENTRIES.alias("later")
        newer = [
            later.c.kind == kind,
            later.c.key == ENTRIES.c.key,
            later.c.position > ENTRIES.c.position,
        ]
        where = [ENTRIES.c.kind == kind]
        if after := filters.get("after"):
            where.append(ENTRIES.c.position > after)
        if until is not None:
            newer.append(later.c.position <= until)
            where.append(ENTRIES.c.position <= until)
        if states:
            where.append(ENTRIES.c.state.in_(states))
        if days:
            where.append(ENTRIES.c.day.between(*days))
        if people is not None:
            where.append(ENTRIES.c.person.in_(people))
        if prefix:
            where.append(_starts_with(prefix))
        where.append(~sa.exists().where(*newer))
        if keys is None:
            return self._select(*where)
        return [e for part in _split(keys) for e in self._select(*where, ENTRIES.c.key.in_(part))]

    def find(self, kind: str, key: str) -> Entry | None:
        return next(iter(self.latest(kind, keys=[key])), None)

    def history(self, *kinds: str, after: int = 0, key: str | None = None) -> list[Entry]:
        where = [ENTRIES.c.kind.in_(kinds), ENTRIES.c.position > after]
        return self._select(*where, *([] if key is None else [ENTRIES.c.key == key]))

    def list_changes(self, after: int) -> set[tuple[str, str | None]]:
        """The kinds and people of the entries after a position."""
        query = sa.select(ENTRIES.c.kind, ENTRIES.c.person).where(ENTRIES.c.position > after)
        with self.engine.connect() as connection:
            return {(kind, person) for kind, person in connection.execute(query.distinct())}

    def get(self, position: int) -> Entry | None:
        return next(iter(self._select(ENTRIES.c.position == position)), None)

    def list_at(self, positions: Collection[int]) -> list[Entry]:
        return [e for part in _split(positions) for e in self._select(ENTRIES.c.position.in_(part))]

    def search(self, kind: str, prefix: str, text: str, *states: str) -> list[int]:
        """The positions of entries with a key's prefix, whose payload's JSON holds a text."""
        query = (
            sa.select(ENTRIES.c.position)
            .order_by(ENTRIES.c.position)
            .where(
                ENTRIES.c.kind == kind,
                ENTRIES.c.state.in_(states),
                ENTRIES.c.key.startswith(prefix),
                ENTRIES.c.payload.contains(text, autoescape=True),
            )
        )
        with self.engine.connect() as connection:
            return list(connection.scalars(query))

    def count(self, kind: str, state: str) -> int:
        """How many such entries were ever written, erased ones included."""
        query = sa.select(sa.func.count()).where(ENTRIES.c.kind == kind, ENTRIES.c.state == state)
        with self.engine.connect() as connection:
            return connection.execute(query).scalar_one()

    def get_head(self) -> tuple[int, str]:
        with self.engine.connect() as connection:
            position, link = connection.execute(sa.select(HEAD)).one()
        return position, link

    def _select(self, *where: sa.ColumnElement[bool]) -> list[Entry]:
        names = ("kind", "key", "state", "payload", "person", "day", "position", "at", "format")
        query = sa.select(*(ENTRIES.c[name] for name in names)).where(
            *where, ENTRIES.c.payload.is_not(None)
        )
        with self.engine.connect() as connection:
            rows = connection.execute(query.order_by(ENTRIES.c.position)).all()
        for version in {row[-1] for row in rows}:
            check_format("ledger entry", version, "the ledger")
        return [
            Entry(kind, key, state, msgspec.json.decode(payload), *rest)
            for kind, key, state, payload, *rest, _ in rows
        ]

    def _migrate(self) -> None:
        with self.engine.begin() as connection:
            exists = sa.inspect(connection).has_table("ledger_version")
            found = (
                connection.scalar(sa.text("SELECT version_num FROM ledger_version"))
                if exists
                else ""
            )
            if found > chain.REVISION:
                raise InputError(
                    f"the ledger is at revision {found}, from a newer postureops; upgrade"
                )
            if found < chain.REVISION:
                _upgrade(connection)


def _starts_with(prefix: str) -> sa.ColumnElement[bool]:
    """The range is for the index. It holds in any collation, since ids are alphanumeric."""
    test, stem = ENTRIES.c.key.startswith(prefix, autoescape=True), re.split("[:/]", prefix)[0]
    return sa.and_(test, ENTRIES.c.key.between(stem, f"{stem}z")) if len(stem) > 1 else test


def _explain(context: sa.engine.ExceptionContext) -> None:
    """SQLAlchemy's own message would quote the statement, and the names in it."""
    is_outage = isinstance(
        context.sqlalchemy_exception, sa.exc.OperationalError | sa.exc.InterfaceError
    )
    if is_outage and not context.is_pre_ping:
        cause = str(context.original_exception).partition("\n")[0]
        raise UnavailableError(f"the ledger cannot be used now: {cause}")


def _split(values: Collection[Any]) -> list[list[Any]]:
    every = list(values)
    return [
        every[start : start + _KEYS_PER_QUERY] for start in range(0, len(every), _KEYS_PER_QUERY)
    ]


def _upgrade(connection: sa.Connection) -> None:
    from alembic import command, config

    if connection.dialect.name == "sqlite":  # its driver would commit after each table
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option(
        "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
    )
    command.upgrade(settings, "head")


def _to_row(entry: Entry, position: int, at: str, previous: str) -> dict[str, Any]:
    row = {
        "position": position,
        "at": at,
        "kind": entry.kind,
        "state": entry.state,
        "format": VERSIONS["ledger entry"],
        "key": entry.key,
        "person": entry.person,
        "day": entry.day,
        "payload": json.dumps(
            entry.payload, ensure_ascii=False, allow_nan=False, separators=(",", ":")
        ),
        "salt": secrets.token_hex(16),
    }
    row["digest"] = chain.compute_digest(row)
    return row | {"link": chain.compute_link(previous, row)}
