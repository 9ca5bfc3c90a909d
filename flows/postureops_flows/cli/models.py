"""`postureops models`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

import typer

from postureops.errors import InputError, IntegrityError
from postureops.vocabulary import Kind
from postureops_flows.cli import options
from postureops_flows.cli.display import Rows
from postureops_flows.cli.frame import Group, Reply, identify, open_workspace

commands = Group()
Version = Annotated[str, typer.Argument(help="Such as `quality/2`.")]
Reason = Annotated[str, typer.Option(help="Why; it is recorded.")]
_LATER = "Results that are published stay; `score --since DATE` renews them."


@commands.add("list")
def list_models(
    at: Annotated[
        str | None, typer.Option(metavar="DATE", help="As at a day's end, or a moment.")
    ] = None,
) -> Reply:
    """Every registered version, with its error on people that it never learnt from."""
    from postureops.registry import champions, promotion

    space = open_workspace()
    for warning in [] if at else promotion.mirror_aliases(space):
        typer.echo(warning, err=True)
    found = champions.list_models(space, at and _parse_moment(at, space.now))
    rows = [
        model
        | {
            "gate": "passed" if model["passed"] else "refused",
            "error": round(model["metrics"]["error"], 2),
        }
        for model in found
    ]
    columns = [
        "model",
        "version",
        "champion",
        "paused",
        "learnt_from_erased",
        "gate",
        "error",
        "name",
        "at",
    ]
    notes = [f"\nMLflow's tracking URI: {space.tracking_uri}"] * bool(found)
    return found, [
        Rows(rows, columns, "There was no model by then." if at else "There is no model yet."),
        *notes,
    ]


@commands.add("history")
def history() -> Reply:
    """Who promoted, rolled back or paused which model, and why."""
    from postureops.registry import champions

    found = champions.list_actions(open_workspace())
    rows = [action | {"by": champions.tell_who(action)} for action in reversed(found)]
    return found, [Rows(rows, ["at", "model", "version", "action", "by", "reason"])]


@commands.add("card")
def card(version: Version) -> Reply:
    """Write a version's model card afresh."""
    from postureops.registry.cards import write_card
    from postureops.registry.champions import find_model

    space = open_workspace()
    path = write_card(space, find_model(space, version))
    return {"card": path}, [f"The card is {space.root / path}"]


@commands.add("promote")
def promote(version: Version, reason: Reason, by: options.By = None) -> Reply:
    """Make a version champion: approve one that waits, or overrule the gate."""
    from postureops.registry import champions, promotion

    space = open_workspace()
    promotion.promote(
        space, model := champions.find_model(space, version), identify(space, by), reason
    )
    facts = {"model": model["model"], "version": model["version"], "champion": True}
    return facts, [f"{model.key} is the champion. {_LATER}"]


@commands.add("rollback")
def rollback(model: options.ModelName, reason: Reason, by: options.By = None) -> Reply:
    """Return to the champion before this one."""
    from postureops.registry import promotion

    space = open_workspace()
    version = promotion.roll_back(space, model.value, identify(space, by), reason)
    facts = {"model": model, "version": version, "champion": True}
    return facts, [f"{model}/{version} is the champion again. {_LATER}"]


@commands.add("pause")
def pause(model: options.ModelName, reason: Reason, by: options.By = None) -> Reply:
    """Stop serving a model. All that it would score goes to instructors."""
    return _set_paused(model, True, reason, by)


@commands.add("resume")
def resume(model: options.ModelName, reason: Reason, by: options.By = None) -> Reply:
    """Serve a paused model again. The next `score` takes what still waits."""
    return _set_paused(model, False, reason, by)


def replay(kinds: tuple[Kind, ...], version: str) -> Iterator[Reply]:
    """A bare number means that version of each model that has one."""
    from postureops.audit.reproduce import reproduce
    from postureops.registry.champions import find_model

    space = open_workspace()
    numbered = space.ledger.latest("model", keys=[f"{kind}/{version}" for kind in kinds])
    with space.locked("retrain"):
        found = [reproduce(space, model) for model in numbered or [find_model(space, version)]]
    lines = []
    for one in found:
        verdict = "the same to the byte" if one["identical"] else "not the same"
        lines.append(f"{one['model']}/{one['version']} is rebuilt, and its weights are {verdict}.")
        lines += [
            f"  {name} was {then}, and is {now}." for name, (then, now) in one["changed"].items()
        ]
    yield found, lines
    if not all(one["identical"] for one in found):
        raise IntegrityError(
            "the weights differ, as they do with other code, libraries or processors"
        )


def _set_paused(model: options.ModelName, paused: bool, reason: str, by: str | None) -> Reply:
    from postureops.registry import promotion

    space = open_workspace()
    promotion.set_paused(space, model.value, paused, identify(space, by), reason)
    return {"model": model, "paused": paused}, [
        f"The {model} model is {'paused' if paused else 'served again'}."
    ]


def _parse_moment(text: str, now: datetime) -> str:
    """In UTC, as the ledger has it."""
    try:
        moment = datetime.fromisoformat(
            text if ":" in text else f"{options.parse_day(text, now)}T23:59:59"
        )
    except ValueError:
        raise InputError(f"--at reads like 2026-03-14 or 2026-03-14T09:30, not {text!r}") from None
    return (
        moment.replace(tzinfo=moment.tzinfo or now.tzinfo)
        .astimezone(UTC)
        .isoformat(timespec="seconds")
    )
