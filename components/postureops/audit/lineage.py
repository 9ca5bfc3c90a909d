"""Which stored files a model had, and so which models had a file or a person."""

from collections.abc import Callable

from postureops.datasets import versions
from postureops.ledger.store import Entry
from postureops.settings_parser import override
from postureops.training.plan import Plan
from postureops.workspace.folder import Workspace


def recall_plan(space: Workspace, model: Entry) -> Plan:
    """The retrain that made a model, with the consent and the settings of that moment."""
    kind = model["model"]
    recorded = {name: model[name] for name in ("seed", "gate", "profiles", "data", kind)}
    version = versions.find_version(space, str(model["dataset_version"]))
    return Plan(
        space, kind, version, override(space.settings, recorded), False, model["ledger_position"]
    )


def is_read(source: Entry, kind: str) -> bool:
    """A stored file may hold rows from several sources, of which a model reads only some."""
    if source["table"] == "quality":
        return kind == "quality"
    return kind in source.payload.get(
        "models", ["posture", *["quality"] * len(source["indicators"])]
    )


def find_models(space: Workspace, had: Callable[[Entry], bool]) -> dict[str, list[str]]:
    """The models that `learnt` from such a file, and those that were only `judged` on one."""
    found: dict[str, list[str]] = {"learnt": [], "judged": []}
    for model in sorted(space.ledger.latest("model"), key=lambda entry: entry["ledger_position"]):
        if people := {file.person for file in recall_plan(space, model).files if had(file)}:
            then = space.ledger.latest(
                "person", keys=set(filter(None, people)), until=model["ledger_position"]
            )
            sealed = {person.key for person in then if person.payload.get("sealed")}
            found["learnt" if people - sealed else "judged"].append(model.key)
    return found


def list_pseudonyms(space: Workspace, person: Entry) -> set[str]:
    """A person's own, and those of the entries that were merged into it."""
    merged, keys = space.ledger.latest("person", "merged"), {person.key}
    while more := {entry.key for entry in merged if entry["into"] in keys} - keys:
        keys |= more
    return keys


def list_erasures(space: Workspace, model: str | None = None) -> list[dict[str, object]]:
    """All, or those that took data from under a model."""
    return [
        {"erasure": int(e.key), "state": e.state}
        | {name: e[name] for name in ("at", "by", "signed_in", "learnt", "judged")}
        for e in space.ledger.latest("erasure")
        if model is None or model in e["learnt"] + e["judged"]
    ]
