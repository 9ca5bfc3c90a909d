"""Everything behind a result, a model, a dataset version, a file or a person, as plain values."""

import re
from collections.abc import Collection
from typing import Any

from postureops.audit import lineage
from postureops.datasets import versions
from postureops.errors import UnknownError
from postureops.identity.pseudonyms import Pseudonyms, get_names
from postureops.ingestion.sources import find_source
from postureops.ledger.store import Entry
from postureops.people.roster import find_person
from postureops.registry import champions
from postureops.review.published import publish
from postureops.review.results import LIVE, find_result
from postureops.workspace.folder import Workspace

Trace = dict[str, Any]
_MADE = (
    "model", "version", "name", "sha256", "run_id", "flow_run", "dataset", "dataset_version",
    "preset", "seed", "code_version", "libraries", "device", "metrics",
)  # fmt: skip
_CALIBRATION = ("split", "temperature", "sigma_factor", "threshold")
_VALIDATION = ("rows", "accepted", "quarantined", "unchanged", "corrections")


def trace(space: Workspace, name: str, date: str | None = None) -> Trace:
    """`name` is like `r812`, `quality/1`, `data/3` or a DVC hash, `file/2`, or `person/KEY`."""
    kind, _, key = (name := name.strip()).partition("/")
    if re.fullmatch(r"[rR]\d+", name):
        return trace_result(space, find_result(space, name))
    if name.lower().startswith(("posture", "quality")):
        model = champions.find_model(space, name)
        return {
            "kind": "model",
            "id": model.key,
            **describe_model(space, model),
            **_list_results(space, model),
        }
    if kind == "data" or re.fullmatch(r"[0-9a-f]{6,32}(\.dir)?", name):
        return _trace_dataset(space, versions.find_version(space, key or name))
    if kind == "file" and (source := space.ledger.find("source", key)):
        models = lineage.find_models(space, lambda file: int(key) in file["sources"])
        for keys in models.values():
            keys[:] = [model for model in keys if lineage.is_read(source, model.partition("/")[0])]
        return {"kind": "file", "id": name, **_describe_source(source), "models": models}
    if kind == "person" and (person := space.ledger.find("person", key)):
        return _trace_person(space, person, date)
    raise UnknownError(
        f"{name!r} names nothing; give a result (r812), a model (quality/1), "
        "a dataset version (data/3, or its hash), or a person or file by name"
    )


def name_person(space: Workspace, name: str) -> str:
    return f"person/{find_person(Pseudonyms(space, 'person'), name).key}"


def name_file(space: Workspace, name: str) -> str:
    return f"file/{find_source(space, name).key}"


def trace_result(space: Workspace, result: Entry) -> Trace:
    """`dataset` is what its model learnt from, and `scored_dataset` what its inputs came from."""
    from postureops.audit.trace_inputs import find_inputs

    ledger, kind = space.ledger, result["model"]
    model = ledger.find("model", f"{kind}/{result['model_version']}")
    made: Trace = describe_model(space, model) if model else dict.fromkeys(_MADE) | {"sources": []}
    version = versions.find_version(space, str(result["dataset_version"]))
    inputs = find_inputs(space, result, version, model)
    line = ledger.history("result", key=result.key)
    own = _list_sources(space, {part["source"] for part in inputs["rows"]}, "input")
    sources = {source["source"]: source for source in made["sources"]}
    for source in own:
        source["used_for"] += sources.pop(source["source"], {}).get("used_for", [])
    decisions = ledger.latest("decision", "made", prefix=f"{result.key}/")
    return made | {
        "kind": "result",
        "id": f"r{result.position}",
        "model": kind,
        "person": get_names(space, "person", [result.person]).get(result.person),
        "owner": result.person,
        "date": result.day,
        "at": next(entry.at for entry in line if entry["flow_run"] == result["flow_run"]),
        "published": publish(line[-1], decisions) if line[-1].state in LIVE else None,
        "estimate": result["estimate"],
        "cause": result["cause"],
        "supersedes": [
            _describe_result(entry) for entry in line if entry.position < result.position
        ],
        "superseded_by": [
            _describe_result(entry) for entry in line if entry.position > result.position
        ],
        "inputs": {
            "sha256": result["inputs"],
            "ledger_position": result["ledger_position"],
            **inputs,
        },
        "scored_dataset": versions.describe_version(version),
        "score_flow_run": result["flow_run"],
        "sources": [*own, *sources.values()],
        "review": _describe_review(space, result),
    }


def describe_model(space: Workspace, model: Entry) -> Trace:
    kind, files = model["model"], lineage.recall_plan(space, model).files
    rules = [rule for rule in model.payload.get("rules", ()) if rule["measure"]]
    return {name: model[name] for name in _MADE} | {
        "trained_at": space.ledger.history("model", key=model.key)[0].at,
        "settings": {name: model[name] for name in (kind, "gate", "profiles", "data")},
        "chosen": {"lambda": model["strength"], "rules": rules} if kind == "posture" else None,
        "calibration": {name: model[name] for name in _CALIBRATION if name in model.payload},
        "gate": {"passed": model["passed"], "reasons": model["reasons"]},
        "promotions": [
            a for a in champions.list_actions(space, kind) if a["version"] == model["version"]
        ],
        "erasures": lineage.list_erasures(space, model.key),
        "sources": _list_sources(
            space, {n for file in files for n in file["sources"]}, "training", kind
        ),
    }


def _list_results(space: Workspace, model: Entry) -> Trace:
    """By text, since there may be a million, and decoding them all would take seconds."""
    found = space.ledger.search(
        "result", model["model"][0], f'"model_version":{model["version"]},', *LIVE
    )
    return {"results": [f"r{position}" for position in found]}


def _trace_dataset(space: Workspace, version: Entry) -> Trace:
    files, number = versions.list_files(space, version), version["number"]
    successor = versions.list_hashes(space)[number]
    return {
        "kind": "dataset",
        "id": f"data/{number}",
        **versions.describe_version(version),
        "after_erasure": successor if successor != version["hash"] else None,
        "changes": versions.compare_versions(
            space, versions.find_version(space, str(number - 1)) if number > 1 else None, version
        ),
        "sources": _list_sources(space, {n for file in files for n in file["sources"]}, "dataset"),
        "models": [m.key for m in space.ledger.latest("model") if m["dataset_version"] == number],
    }


def _trace_person(space: Workspace, person: Entry, date: str | None) -> Trace:
    """With a date that has one result, that result's trace."""
    keys, days = lineage.list_pseudonyms(space, person), (date, date) if date else None
    results = space.ledger.latest("result", people=keys, days=days)
    if date and len(results) == 1:
        return trace_result(space, results[0])
    if date and not results:
        raise UnknownError(f"{person['name']} has no result on {date}")
    files = space.ledger.latest("file", people=keys)
    return {
        "kind": "person",
        "id": f"person/{person.key}",
        "person": person["name"],
        "consent": person.payload.get("consent", True),
        "sealed": person.payload.get("sealed", False),
        "sources": _list_sources(space, {n for file in files for n in file["sources"]}, "input"),
        "models": lineage.find_models(space, lambda file: file.person in keys),
        "results": [
            _describe_result(result) for result in sorted(results, key=lambda r: r.day or "")
        ],
    }


def _describe_result(result: Entry) -> Trace:
    facts = {
        "id": f"r{result.position}",
        "date": result.day,
        "state": result.state,
        "at": result.at,
    }
    return facts | {name: result[name] for name in ("model", "model_version")}


def _describe_review(space: Workspace, result: Entry) -> Trace:
    """Every answer that was given, also those that were corrected or taken back."""
    ledger, item = space.ledger, space.ledger.find("item", result.key)
    keys = [decision.key for decision in ledger.latest("decision", prefix=f"{result.key}/")]
    decisions = [entry for key in keys for entry in ledger.history("decision", key=key)]
    raters = get_names(space, "rater", (decision["rater"] for decision in decisions))
    notes = {note.key: note["text"] for note in ledger.latest("note", keys=keys)}
    latest = {decision.key: decision for decision in decisions}
    return {
        "item": item and {"id": item["number"], "state": item.state, "origin": item["origin"]},
        "decisions": [
            {"by": raters[made["rater"]], "at": made.at, "state": made.state}
            | {
                name: made.payload.get(name)
                for name in ("signed_in", "origin", "score", "label", "marks")
            }
            | {"note": notes.get(made.key) if latest[made.key] is made else None}
            for made in sorted(decisions, key=lambda entry: entry.position)
        ],
    }


def _list_sources(
    space: Workspace, numbers: Collection[int], use: str, kind: str = ""
) -> list[Trace]:
    sources = space.ledger.latest("source", keys=list(map(str, numbers)))
    sources = [source for source in sources if not kind or lineage.is_read(source, kind)]
    return [
        _describe_source(s) | {"used_for": [use]} for s in sorted(sources, key=lambda s: int(s.key))
    ]


def _describe_source(source: Entry) -> Trace:
    return {
        "source": int(source.key),
        "state": source.state,
        "at": source.first_at,
        **{
            name: source.payload.get(name)
            for name in ("name", "path", "sha256", "format", "options", "by")
        },
        "validation": {name: source[name] for name in _VALIDATION},
    }
