"""Accounts. The ledger records who had which role and groups, and when."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from postureops.errors import InputError, UnknownError
from postureops.identity.actors import INSTRUCTOR, ROLES, Actor, check_text
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace


@dataclass(frozen=True)
class Account(Actor):
    email: str = ""
    webhook: str = ""


def list_accounts(space: Workspace) -> list[Account]:
    return [_to_account(entry) for entry in space.ledger.latest("account", "active")]


def get_account(space: Workspace, key: str) -> Account | None:
    return next(map(_to_account, space.ledger.latest("account", "active", keys=[key])), None)


def find_account(space: Workspace, name: str) -> Account:
    if account := get_account(space, Actor(name).key):
        return account
    raise UnknownError(f"there is no account called {name!r}; see `postureops users list`")


def add_account(space: Workspace, account: Account) -> Account:
    with space.ledger.writing() as transaction:
        if get_account(space, account.key):
            raise InputError(f"there is an account called {account.name!r} already")
        transaction.add(entry := _to_entry(account))
    return _to_account(entry)


def change_account(space: Workspace, name: str, **changes: Any) -> Account:
    with space.ledger.writing() as transaction:
        transaction.add(entry := _to_entry(replace(find_account(space, name), **changes)))
    return _to_account(entry)


def remove_account(space: Workspace, account: Account) -> None:
    """Their decisions stay, under their name."""
    space.ledger.append(Entry("account", account.key, "removed", {"name": account.name}))


def _to_entry(account: Account) -> Entry:
    if not account.roles or set(account.roles) - set(ROLES):
        raise InputError(f"an account needs one or more of the roles {', '.join(ROLES)}")
    if account.groups == ():
        raise InputError("say whose people they may see: --group NAME, or --all-groups")
    if account.groups and set(account.roles) != {INSTRUCTOR}:
        raise InputError("engineers and auditors see every group; give --all-groups")
    if account.email and not re.fullmatch(r"[^\s@<>,;]+@[^\s@<>,;]+", account.email):
        raise InputError(f"{account.email!r} is not an email address")
    if account.webhook and not re.fullmatch(r"https?://\S+", account.webhook):
        raise InputError("a webhook is an http:// or https:// address")
    groups = account.groups and [check_text(group, "a group") for group in account.groups]
    facts = asdict(account) | {"name": check_text(account.name, "a name"), "groups": groups}
    del facts["signed_in"]
    return Entry("account", account.key, "active", facts)


def _to_account(entry: Entry) -> Account:
    groups = entry["groups"] and tuple(entry["groups"])
    facts: dict[str, Any] = entry.payload | {"roles": tuple(entry["roles"]), "groups": groups}
    return Account(**facts, signed_in=True)
