"""People's say over what is served. Each act is recorded with who did it, and why."""

from collections.abc import Iterator
from contextlib import contextmanager

from postureops.errors import ConflictError, InputError
from postureops.identity.actors import ENGINEER, MAX_NOTE, Actor, check_text
from postureops.ledger.store import Entry
from postureops.registry import champions
from postureops.vocabulary import Kind
from postureops.workspace.folder import Workspace

ROLLED_BACK = "rolled back"


def promote(space: Workspace, model: Entry, actor: Actor, reason: str) -> None:
    """Make a version champion, whatever the gate said."""
    if space.settings.promotion.approval and not actor.signed_in:
        raise InputError(
            "promotion.approval asks for a signed-in engineer: use the web app, "
            "or put a token from `postureops users token` in POSTUREOPS_TOKEN"
        )
    with _recording(space, actor, reason) as entries:
        champion = champions.get_champion(space, model["model"])
        if champion and champion.key == model.key:
            raise ConflictError(f"{model.key} is the champion already")
        action = "approved" if model["passed"] else "promoted past the gate"
        entries += _make_champion(space, model, actor, action)
    mirror_aliases(space)


def roll_back(space: Workspace, kind: Kind, actor: Actor, reason: str) -> int:
    """Return to the champion before this one, and return its version. Again goes further back."""
    with _recording(space, actor, reason) as entries:
        line: list[int] = []
        for promotion in space.ledger.history("promotion", key=kind):
            if promotion.state == "recorded":
                is_back = promotion.payload.get("action") == ROLLED_BACK
                line = line[:-1] if is_back else [*line, promotion["version"]]
        if len(line) < 2:
            raise ConflictError(f"there is no earlier {kind} champion; the model can be paused")
        entries += _make_champion(
            space, champions.find_model(space, f"{kind}/{line[-2]}"), actor, ROLLED_BACK
        )
    mirror_aliases(space)
    return line[-2]


def set_paused(space: Workspace, kind: Kind, paused: bool, actor: Actor, reason: str) -> None:
    """While a model is paused, all that it would score goes to instructors."""
    with _recording(space, actor, reason) as entries:
        champion, state = champions.get_champion(space, kind), "paused" if paused else "resumed"
        if not champion or champions.is_paused(space, kind) == paused:
            raise ConflictError(f"no {kind} model is {'being served' if paused else 'paused'}")
        facts = actor.signature | {"action": state, "version": champion["version"]}
        entries.append(Entry("pause", kind, state, facts))


@contextmanager
def _recording(space: Workspace, actor: Actor, reason: str) -> Iterator[list[Entry]]:
    """The reason is a note of its own, which an erasure can take a name out of."""
    if ENGINEER not in actor.roles:
        raise InputError(f"that is for engineers, and {actor.name} is not one")
    text = check_text(reason, "the reason", MAX_NOTE)
    with space.ledger.writing() as transaction:
        key = f"control/{transaction.next_position}"
        yield transaction.entries
        transaction.add(Entry("note", key, "written", {"text": text}))


def _make_champion(space: Workspace, model: Entry, actor: Actor, action: str) -> list[Entry]:
    if model.key in champions.list_tainted(space):
        raise ConflictError(f"{model.key} learnt from somebody who was erased; retrain instead")
    champions.check_folder(space, model)
    facts = actor.signature | {"version": model["version"], "action": action}
    return [Entry("promotion", model["model"], "recorded", facts), model.become("promoted")]


def record_promotion(model: Entry) -> list[Entry]:
    """The entries that make a version champion; `Registry.mirror` then moves the alias."""
    facts = {
        "version": model["version"],
        "by": "gate",
        "signed_in": False,
        "reason": " ".join(model["reasons"]),
    }
    return [model.become("promoted"), Entry("promotion", model["model"], "recorded", facts)]


def mirror_aliases(space: Workspace) -> list[str]:
    """Finish any promotion that MLflow has not mirrored, and report aliases moved by hand."""
    if not space.ledger.latest("promotion"):
        return []
    from postureops.registry.mlflow_migration import open_registry  # MLflow is slow to import

    return open_registry(space).mirror()
