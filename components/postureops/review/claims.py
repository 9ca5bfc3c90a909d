"""Who has which item open, and who has put one off. None of it is part of the record."""

import time

import sqlalchemy as sa

from postureops.identity.actors import Actor
from postureops.workspace.folder import Workspace

HOLDS = sa.table("ledger_holds", *map(sa.column, ("item", "account", "skipped", "expires")))
_HOLD_SECONDS = 10 * 60
_REMEMBERED_SECONDS = 7 * 24 * 3600


def list_unavailable(space: Workspace, actor: Actor) -> tuple[set[int], set[int]]:
    """The items that others have open, and those that this actor has skipped."""
    with space.ledger.engine.connect() as connection:
        rows = connection.execute(sa.select(HOLDS).where(HOLDS.c.expires > time.time())).all()
    return (
        {row.item for row in rows if row.account != actor.key and not row.skipped},
        {row.item for row in rows if row.account == actor.key and row.skipped},
    )


def hold(space: Workspace, actor: Actor, item: int, skip_until: float | None = None) -> None:
    """Keep an item from others for a while, or with `skip_until`, from this actor."""
    now, mine = time.time(), HOLDS.c.account == actor.key
    with space.ledger.engine.begin() as connection:
        stale = HOLDS.c.expires < now - _REMEMBERED_SECONDS
        connection.execute(sa.delete(HOLDS).where(stale | (mine & (HOLDS.c.item == item))))
        others = mine & (HOLDS.c.skipped == sa.false()) & (HOLDS.c.expires > now)
        connection.execute(sa.update(HOLDS).where(others).values(expires=now))
        expires = skip_until or now + _HOLD_SECONDS
        connection.execute(sa.insert(HOLDS).values((item, actor.key, bool(skip_until), expires)))


def bring_back(space: Workspace, actor: Actor) -> None:
    with space.ledger.engine.begin() as connection:
        skipped = (HOLDS.c.account == actor.key) & (HOLDS.c.skipped == sa.true())
        connection.execute(sa.delete(HOLDS).where(skipped))


def has_opened(space: Workspace, actor: Actor, item: int) -> bool:
    query = sa.select(HOLDS).where(HOLDS.c.item == item, HOLDS.c.account == actor.key)
    with space.ledger.engine.connect() as connection:
        return connection.execute(query).first() is not None
