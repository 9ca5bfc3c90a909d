"""Passwords, sign-in cookies, one-time links and API tokens. Only their hashes are stored."""

import hashlib
import secrets
import threading
import time
from typing import Literal

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from postureops.errors import InputError
from postureops.identity.accounts import Account, get_account
from postureops.identity.actors import Actor
from postureops.ledger.chain import CREDENTIALS
from postureops.workspace.folder import Workspace

Secret = Literal["session", "link", "token"]
MIN_PASSWORD, MAX_PASSWORD = 12, 1000
LINK_DAYS, TOKEN_DAYS = 7, 365

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # each takes 64 MB


def issue(space: Workspace, account: Account, kind: Secret, days: float) -> str:
    secret, now = secrets.token_urlsafe(32), time.time()
    with space.ledger.engine.begin() as connection:
        connection.execute(sa.delete(CREDENTIALS).where(CREDENTIALS.c.expires < now))
        row = _digest(secret), account.key, kind, now + days * 24 * 3600
        connection.execute(sa.insert(CREDENTIALS).values(row))
    return secret


def invite(space: Workspace, account: Account) -> str:
    """A link at which they set a password. Any earlier link stops working."""
    revoke(space, account, "link")
    return f"{space.settings.web.address}/welcome/{issue(space, account, 'link', LINK_DAYS)}"


def find_holder(space: Workspace, kind: Secret, secret: str) -> Account | None:
    with space.ledger.engine.connect() as connection:
        key = connection.scalar(sa.select(CREDENTIALS.c.account).where(_is_valid(kind, secret)))
    return get_account(space, key) if key else None


def spend(space: Workspace, kind: Secret, secret: str) -> bool:
    """Returns whether it was still valid, which only one caller finds."""
    with space.ledger.engine.begin() as connection:
        spent = connection.execute(sa.delete(CREDENTIALS).where(_is_valid(kind, secret)))
        return bool(spent.rowcount)


def revoke(space: Workspace, account: Account, *kinds: str) -> None:
    """Those kinds, or all."""
    with space.ledger.engine.begin() as connection:
        _delete(connection, account, *kinds)


def check_new_password(password: str) -> None:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"a password needs {MIN_PASSWORD} to {MAX_PASSWORD:,} characters")


def set_password(space: Workspace, account: Account, password: str) -> None:
    """It signs the account out everywhere."""
    check_new_password(password)
    with _hashing:
        digest = _hasher.hash(password)
    with space.ledger.engine.begin() as connection:
        _delete(connection, account, "password", "session", "link")
        connection.execute(sa.insert(CREDENTIALS).values((digest, account.key, "password", None)))


def check_password(space: Workspace, name: str, password: str) -> Account | None:
    """It takes as long for a name that has no account."""
    key, columns = Actor(name).key, CREDENTIALS.c
    with space.ledger.engine.connect() as connection:
        query = sa.select(columns.digest).where(columns.account == key, columns.kind == "password")
        digest = connection.scalar(query)
    with _hashing:
        try:
            _ = _hasher.verify(digest, password) if digest else _hasher.hash(password)
        except VerificationError:
            return None
    return get_account(space, key) if digest else None


def _delete(connection: sa.Connection, account: Account, *kinds: str) -> None:
    chosen = CREDENTIALS.c.kind.in_(kinds) if kinds else sa.true()
    connection.execute(sa.delete(CREDENTIALS).where(CREDENTIALS.c.account == account.key, chosen))


def _is_valid(kind: Secret, secret: str) -> sa.ColumnElement[bool]:
    columns = CREDENTIALS.c
    return sa.and_(
        columns.digest == _digest(secret), columns.kind == kind, columns.expires > time.time()
    )


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
