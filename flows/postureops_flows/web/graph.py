"""A trace as boxes and arrows, from files on the left to results and review on the right."""

from dataclasses import dataclass, field

from postureops.audit.trace import Trace
from postureops_flows.orchestration.wording import count

WIDTH, HEIGHT, _ACROSS, _DOWN = 172, 52, 220, 64
_MAX_BOXES = 3


@dataclass
class Box:
    column: int
    title: str
    text: str
    link: str | None = None
    x: float = 0
    y: float = 0


@dataclass
class Graph:
    boxes: list[Box] = field(default_factory=list)
    edges: list[tuple[Box, Box]] = field(default_factory=list)
    width: float = 0
    height: float = 0

    def add(self, box: Box, *causes: Box) -> Box:
        """A box that is there already gains the causes."""
        known = next((b for b in self.boxes if box.link and b.link == box.link), None)
        self.boxes += [] if known else [box]
        self.edges += [(cause, known or box) for cause in causes]
        return known or box

    def add_files(self, sources: list[Trace]) -> list[Box]:
        boxes = [Box(0, s["name"], f"file {s['source']}", f"file/{s['source']}") for s in sources]
        if len(boxes) > _MAX_BOXES:
            boxes[_MAX_BOXES - 1 :] = [Box(0, count(len(boxes) - _MAX_BOXES + 1, "more file"), "")]
        return [self.add(box) for box in boxes]

    def add_dataset(self, number: int, hash: str, sources: list[Trace]) -> Box:
        return self.add(
            Box(1, f"Dataset {number}", hash[:12], f"data/{number}"), *self.add_files(sources)
        )

    def add_models(self, keys: list[str], how: str, *causes: Box) -> None:
        for key in keys[-_MAX_BOXES:]:
            self.add(Box(causes[0].column + 1, key, how, key), *causes)


def lay_out(trace: Trace) -> Graph:
    graph = Graph()
    if trace["kind"] in ("result", "model"):
        _add_making(graph, trace)
    elif trace["kind"] == "dataset":
        dataset = graph.add_dataset(trace["version"], trace["dataset"], trace["sources"])
        graph.add_models(trace["models"], "trained on it", dataset)
    else:
        files = graph.add_files(trace.get("sources", [trace]))
        subject = (
            graph.add(Box(1, trace["person"], "person"), *files) if "person" in trace else files[0]
        )
        for how, keys in trace["models"].items():
            graph.add_models(keys, "learnt from it" if how == "learnt" else "judged on it", subject)
    columns = [
        [b for b in graph.boxes if b.column == n] for n in sorted({b.column for b in graph.boxes})
    ]
    graph.width, graph.height = _ACROSS * (len(columns) - 1) + WIDTH, _DOWN * max(map(len, columns))
    for across, boxes in enumerate(columns):
        for down, box in enumerate(boxes):
            box.x, box.y = across * _ACROSS, down * _DOWN + (_DOWN - HEIGHT) / 2
    return graph


def _add_making(graph: Graph, trace: Trace) -> None:
    def used(use: str) -> list[Trace]:
        return [source for source in trace["sources"] if use in source["used_for"]]

    causes = []
    if trace["version"]:
        key = f"{trace['model']}/{trace['version']}"
        dataset = graph.add_dataset(trace["dataset_version"], trace["dataset"], used("training"))
        verdict = "passed the gate" if trace["gate"]["passed"] else "refused by the gate"
        causes.append(graph.add(Box(2, f"Model {key}", verdict, key), dataset))
    if trace["kind"] == "model":
        graph.add(Box(3, count(len(trace["results"]), "result"), ""), *causes)
        return
    scored, review = trace["scored_dataset"], trace["review"]
    dataset = graph.add_dataset(scored["version"], scored["dataset"], used("input"))
    causes.append(graph.add(Box(2, "Input rows", trace["inputs"]["sha256"][:12]), dataset))
    result = graph.add(Box(3, f"Result {trace['id']}", trace["date"] or "", trace["id"]), *causes)
    if review["item"] or review["decisions"]:
        graph.add(Box(4, "Review", count(len(review["decisions"]), "decision")), result)
