"""`postureops users`."""

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from postureops.errors import InputError
from postureops.vocabulary import fold_term
from postureops_flows.cli.display import Rows
from postureops_flows.cli.frame import Group, Reply, open_workspace

if TYPE_CHECKING:
    from postureops.identity.accounts import Account
    from postureops.workspace.folder import Workspace

commands = Group()


class Role(StrEnum):
    INSTRUCTOR = "instructor"
    ENGINEER = "engineer"
    AUDITOR = "auditor"


Roles = Annotated[list[Role] | None, typer.Option("--role", help="Repeat it for more than one.")]
Groups = Annotated[
    list[str] | None, typer.Option("--group", help="Whose people an instructor sees. Repeatable.")
]
AllGroups = Annotated[bool, typer.Option("--all-groups", help="And people who are in none.")]
Email = Annotated[str | None, typer.Option(help="Where messages go.")]
Webhook = Annotated[str | None, typer.Option(help="A URL that messages are posted to as JSON.")]


@commands.add("add")
def add(
    name: str,
    roles: Roles = None,
    groups: Groups = None,
    all_groups: AllGroups = False,
    email: Email = None,
    webhook: Webhook = None,
) -> Reply:
    """Make an account, by default an instructor's, and print the link that sets its password."""
    from postureops.identity import accounts, credentials

    space = open_workspace()
    facts = _gather(roles or [Role.INSTRUCTOR], groups, all_groups, email, webhook)
    facts.setdefault("groups", ())
    account = accounts.add_account(space, accounts.Account(name, **facts))
    credentials.revoke(space, account)  # whatever a removed account of that name had
    facts, lines = _tell_link(account, credentials.invite(space, account))
    return facts, [*lines, *_list_doubts(space, account)]


@commands.add("change")
def change(
    name: str,
    roles: Roles = None,
    groups: Groups = None,
    all_groups: AllGroups = False,
    email: Email = None,
    webhook: Webhook = None,
) -> Reply:
    """Replace an account's roles, groups or addresses. It holds from their next click."""
    from postureops.identity.accounts import change_account

    facts = _gather(roles, groups, all_groups, email, webhook)
    account = change_account(space := open_workspace(), name, **facts)
    return _describe(account), [f"{account.name} is changed.", *_list_doubts(space, account)]


@commands.add("list")
def list_users() -> Reply:
    """Every account."""
    from postureops.identity.accounts import list_accounts

    found = [_describe(account) for account in list_accounts(open_workspace())]
    rows = [user | {"groups": user["groups"] or "all"} for user in found]
    columns = ["name", "roles", "groups", "email", "webhook"]
    return found, [Rows(rows, columns, "There are none; see `postureops users add --help`.")]


@commands.add("link")
def link(name: str) -> Reply:
    """Print a new one-time link, at which somebody sets their password."""
    from postureops.identity import accounts, credentials

    space = open_workspace()
    account = accounts.find_account(space, name)
    return _tell_link(account, credentials.invite(space, account))


@commands.add("token")
def token(
    name: str, revoke: Annotated[bool, typer.Option("--revoke", help="End all of theirs.")] = False
) -> Reply:
    """Print a new API token, which acts as that account for a year. It is shown only once."""
    from postureops.identity import accounts, credentials

    space = open_workspace()
    account = accounts.find_account(space, name)
    if revoke:
        credentials.revoke(space, account, "token")
        return {"name": account.name}, [f"{account.name}'s tokens no longer work."]
    secret = credentials.issue(space, account, "token", credentials.TOKEN_DAYS)
    return {"name": account.name, "token": secret}, [secret]


@commands.add("remove")
def remove(name: str) -> Reply:
    """End an account at once. Its decisions stay."""
    from postureops.identity import accounts, credentials

    space = open_workspace()
    accounts.remove_account(space, account := accounts.find_account(space, name))
    credentials.revoke(space, account)
    return {"name": account.name}, [f"{account.name} is removed."]


def _gather(
    roles: list[Role] | None,
    groups: list[str] | None,
    everyone: bool,
    email: str | None,
    webhook: str | None,
) -> dict[str, Any]:
    """What was given. Engineers and auditors see all groups."""
    if groups and everyone:
        raise InputError("give --group or --all-groups, not both")
    given = {"roles": roles and tuple(map(str, roles)), "groups": groups and tuple(groups)}
    facts = given | {"email": email, "webhook": webhook}
    everyone = everyone or (not groups and bool(set(roles or ()) - {Role.INSTRUCTOR}))
    return {name: value for name, value in facts.items() if value is not None} | (
        {"groups": None} if everyone else {}
    )


def _list_doubts(space: "Workspace", account: "Account") -> Iterator[str]:
    from postureops.people.groups import get_group

    known = {fold_term(g): g for g in map(get_group, space.ledger.latest("person")) if g}
    for group in account.groups or ():
        if known and fold_term(group) not in known:
            yield f"Nobody is in {group!r} yet; the groups are {', '.join(sorted(known.values()))}."
    if account.email and not space.settings.messages.smtp:
        yield "No email is sent until messages.smtp and messages.sender are set."


def _describe(account: "Account") -> dict[str, Any]:
    return {
        "name": account.name,
        "roles": list(account.roles),
        "groups": account.groups and list(account.groups),
        "email": account.email,
        "webhook": bool(account.webhook),  # its address is a secret
    }


def _tell_link(account: "Account", link: str) -> Reply:
    return _describe(account) | {"link": link}, [
        f"Give {account.name} this link. It works once, for a week, while `postureops up` runs:",
        f"  {link}",
    ]
