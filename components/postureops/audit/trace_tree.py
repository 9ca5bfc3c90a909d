"""A trace in words, as the tree that the command prints and the web app links."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from postureops.audit.trace import Trace
from postureops.registry.champions import tell_who

_SHOWN = 12
_SYMBOLS = {"head_drop": "δ1", "knee_drop": "δ2", "hand_to_face": "s"}
_NOT_FIGURES = ("indicators", "feedback", "recordings")


@dataclass(frozen=True)
class Node:
    label: str
    text: str = ""
    link: str | None = None  # what `trace` takes
    children: Sequence["Node"] = field(default_factory=list)
    folded: bool = False  # detail that a reader opens, and a terminal leaves to --json


def outline(trace: Trace) -> Node:
    return {
        "result": _result,
        "model": _model,
        "dataset": _dataset,
        "file": _file,
        "person": _person,
    }[trace["kind"]](trace)


def draw(node: Node, indent: str = "") -> Iterator[str]:
    yield f"{node.label}{': ' * bool(node.text)}{node.text}" + " (--json has them)" * node.folded
    children = [] if node.folded else node.children
    for number, child in enumerate(children, 1):
        branch, stem = ("└─ ", "   ") if number == len(children) else ("├─ ", "│  ")
        first, *rest = draw(child, indent + stem)
        yield from (indent + branch + first, *rest)


def _result(trace: Trace) -> Node:
    inputs, review, data = trace["inputs"], trace["review"], trace["scored_dataset"]
    names = {source["source"]: source["name"] for source in trace["sources"]}
    rows = [
        Node(
            f"{part['role'].capitalize()} rows",
            f"{names[part['source']]}, {_tell_runs(part['rows'])}",
        )
        for part in inputs["rows"]
    ]
    estimate = {k: v for k, v in trace["estimate"].items() if k not in _NOT_FIGURES}
    recordings = [
        Node(
            part["exercise"] or "Recording", _pairs({k: part[k] for k in ("score", "low", "high")})
        )
        for part in trace["estimate"].get("recordings", ())
    ]
    children = [
        Node(
            "Published now",
            _pairs(trace["published"]) if trace["published"] else "nothing; it was withdrawn",
        ),
        Node(
            "Estimate",
            _pairs(estimate) or "none; no model was being served",
            children=_cut(recordings),
        ),
        Node("Scored", f"{trace['at']}, Prefect run {trace['score_flow_run']}"),
        *(
            Node(label, children=_cut(map(_other, trace[key])))
            for label, key in (("Supersedes", "supersedes"), ("Superseded by", "superseded_by"))
            if trace[key]
        ),
        Node(
            "Review",
            _pairs(review["item"]) if review["item"] else "never queued",
            children=[_decision(made) for made in review["decisions"]],
        ),
        Node(
            "Inputs",
            f"hash {inputs['sha256']}, with {inputs['earlier_days']} earlier days",
            children=[
                *(Node("Values", _pairs(values)) for values in inputs["values"][:3]),
                *_cut(rows),
                Node(
                    f"Dataset version {data['version']}", data["dataset"], f"data/{data['version']}"
                ),
                Node(
                    "Stored files",
                    str(len(inputs["files"])),
                    children=[Node(f["path"], f["sha256"]) for f in inputs["files"]],
                    folded=True,
                ),
                *_sources(s for s in trace["sources"] if "input" in s["used_for"]),
            ],
        ),
        *([_model(trace)] if trace["version"] else []),
    ]
    who = ", ".join(filter(None, (trace["model"], trace["person"], trace["date"])))
    return Node(
        f"Result {trace['id']}", who, trace["owner"] and f"person/{trace['owner']}", children
    )


def _model(trace: Trace) -> Node:
    key, gate, chosen = f"{trace['model']}/{trace['version']}", trace["gate"], trace["chosen"]
    learnt = _sources(source for source in trace["sources"] if "training" in source["used_for"])
    settings = [
        Node(name, _pairs(values)) for name, values in trace["settings"].items() if _pairs(values)
    ]
    children = [
        Node(
            "Trained",
            (
                f"{trace['trained_at']}, preset {trace['preset']}, seed "
                f"{trace['seed']}, on {trace['device']}"
            ),
        ),
        Node("MLflow", f"{trace['name']}, run {trace['run_id']}"),
        Node("Prefect run", trace["flow_run"]),
        Node("Code", f"{trace['code_version']}; {_pairs(trace['libraries'])}"),
        Node("Settings", children=settings, folded=True),
        *([Node("Chosen by the grid", _tell_rules(chosen))] if chosen else []),
        Node("Calibration", _pairs(trace["calibration"])),
        Node(
            "Gate",
            "passed" if gate["passed"] else "refused",
            children=[Node(why) for why in gate["reasons"]],
        ),
        *(_action(action) for action in trace["promotions"]),
        *(
            Node(f"Erasure {e['erasure']}", f"took some of its data on {e['at'][:10]}")
            for e in trace["erasures"]
        ),
        Node(
            f"Learnt from dataset version {trace['dataset_version']}",
            trace["dataset"],
            f"data/{trace['dataset_version']}",
            learnt,
        ),
    ]
    if trace["kind"] == "model":
        results = _cut(Node(id, link=id) for id in reversed(trace["results"]))
        children.append(Node("Results", f"{len(trace['results']):,}", children=results))
    return Node(f"Model {key}", f"SHA-256 {trace['sha256']}", key, children)


def _dataset(trace: Trace) -> Node:
    changes = {name: value for name, value in trace["changes"].items() if value and name != "to"}
    children = [
        Node("Made", f"{trace['at']}, by {trace['change']}"),
        Node("Holds", f"{trace['people']:,} people; rows: {_pairs(trace['rows'])}"),
        Node("Changes", _pairs(changes)),
        *(
            [Node("Since an erasure, DVC holds it as", trace["after_erasure"])]
            if trace["after_erasure"]
            else []
        ),
        *_sources(trace["sources"]),
        _models("Models trained on it", trace["models"]),
    ]
    return Node(f"Dataset version {trace['version']}", trace["dataset"], children=children)


def _file(trace: Trace) -> Node:
    (node,) = _sources([trace])
    return Node(node.label, node.text, children=[*node.children, *_list_learners(trace)])


def _person(trace: Trace) -> Node:
    results = [_other(result) for result in reversed(trace["results"])]
    return Node(
        trace["person"],
        children=[
            Node("Consents to training", "yes" if trace["consent"] else "no"),
            Node("Sealed for evaluation", "yes" if trace["sealed"] else "no"),
            *_list_learners(trace),
            *_sources(trace["sources"]),
            Node("Results", f"{len(results):,}", children=_cut(results, 40)),
        ],
    )


def _list_learners(trace: Trace) -> Iterator[Node]:
    yield _models("Models that learnt from it", trace["models"]["learnt"])
    yield _models("Models that were only judged on it", trace["models"]["judged"])


def _models(label: str, keys: list[str]) -> Node:
    return Node(label, "" if keys else "none", children=[Node(key, link=key) for key in keys])


def _sources(sources: Iterable[Trace]) -> list[Node]:
    return _cut(
        Node(
            f"File {source['source']}",
            source["name"] + " (retracted)" * (source["state"] != "stored"),
            f"file/{source['source']}",
            [
                Node("SHA-256", source["sha256"]),
                Node("Ingested", source["at"] + f", by {source['by']}" * bool(source["by"])),
                Node("Validation", _pairs(source["validation"])),
            ],
        )
        for source in sources
    )


def _other(result: Trace) -> Node:
    made = f"{result['model']}/{result['model_version']}" if result["model_version"] else "no model"
    return Node(
        result["id"],
        f"{result['date'] or 'undated'}, {result['state'].replace('_', ' ')}, {made}",
        result["id"],
    )


def _decision(made: Trace) -> Node:
    said = _pairs({name: made[name] for name in ("score", "label", "marks")}) or "unusable"
    what = (
        "Taken back"
        if made["state"] != "made"
        else "Override"
        if made["origin"] == "override"
        else "Answer"
    )
    who = tell_who(made | {"action": what})
    return Node(
        what, f"{said}, by {who}, {made['at']}" + f": “{made['note']}”" * bool(made["note"])
    )


def _action(action: Trace) -> Node:
    why = f": “{action['reason']}”" * (action["action"] != "promoted")
    return Node(action["action"].capitalize(), f"by {tell_who(action)}, {action['at']}{why}")


def _tell_rules(chosen: Trace) -> str:
    rules = (
        f"{_SYMBOLS.get(r['measure'], r['measure'])} {r['threshold']:.3g} ({r['label']})"
        for r in chosen["rules"]
    )
    return ", ".join([f"λ {chosen['lambda']:g}", *rules])


def _tell_runs(runs: list[list[int]]) -> str:
    shown = ", ".join(
        str(first) if first == last else f"{first}-{last}" for first, last in runs[:6]
    )
    return shown + f" and {len(runs) - 6} more runs" * (len(runs) > 6)


def _pairs(values: Mapping[str, Any]) -> str:
    def tell(value: Any) -> str:
        if isinstance(value, Mapping):
            return f"({_pairs(value)})"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(tell, value))}]"
        return f"{value:.5g}" if isinstance(value, float) else str(value)

    given = {name: value for name, value in values.items() if value not in (None, "", {})}
    return ", ".join(f"{name.replace('_', ' ')} {tell(value)}" for name, value in given.items())


def _cut(nodes: Iterable[Node], most: int = _SHOWN) -> list[Node]:
    every = list(nodes)
    return every[:most] + [Node(f"and {len(every) - most:,} more")] * (len(every) > most)
