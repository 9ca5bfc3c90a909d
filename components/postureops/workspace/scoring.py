"""Daily scoring of one model: choose the rows that are due, run the champion, record."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from postureops import progress
from postureops.workspace import serving, store
from postureops.workspace.assessments import build_keypoints, build_quality
from postureops.workspace.decisions import list_decisions
from postureops.workspace.findings import find_postures, find_scores
from postureops.workspace.ledger import Entry
from postureops.workspace.results import LIVE, Finding, Recorder
from postureops.workspace.score_plan import ScorePlan

Batch = tuple[list[Finding], list[Entry]]


class Scoring:
    def __init__(self, plan: ScorePlan, flow_run: str) -> None:
        self.plan, self.space, self.marker = plan, plan.space, plan.marker
        self.model = serving.load_model(plan.space, plan.champion) if plan.champion else None
        context = {
            "model_version": plan.champion and plan.champion["version"],
            "dataset_version": plan.version["number"],
            "ledger_position": plan.space.ledger.get_head()[0],
            "flow_run": flow_run,
        }
        self.recorder = Recorder(plan.space, plan.kind, context)
        self.decisions = list_decisions(plan.space, plan.kind)
        self.results: dict[str, list[Entry]] = defaultdict(list)  # by assessment, still or take
        for result in plan.space.ledger.latest("result", *LIVE, days=plan.days):
            self.results[result.key.partition(":")[0]].append(result)

    def run(self) -> dict[str, int]:
        """Returns how many results are new (`scored`) and how many items (`queued`)."""
        counts: Counter[str] = Counter(scored=0, queued=0)
        for findings, replaced in (
            self._score_quality() if self.plan.kind == "quality" else self._score_postures()
        ):
            counts.update(self.recorder.record(findings, replaced))
        self.space.ledger.append(self.marker)
        return dict(counts)

    def _score_quality(self) -> Iterator[Batch]:
        with progress.step("Scoring quality"):
            rows = store.read_files(self.space, self.plan.files)
            names = list(
                self.model.fitted.indicators if self.model else self.space.settings.indicators
            )
            table = build_quality(rows, self.decisions, names)
            due = self._find_due(table.reset_index(), "score").set_axis(table.index)
            if due.any():
                yield find_scores(table, due, self.model, names), []

    def _score_postures(self) -> Iterator[Batch]:
        """A person at a time, to bound memory."""
        people: dict[str | None, list[Entry]] = defaultdict(list)
        for file in filter(self._may_be_due, self.plan.files):
            people[file.person].append(file)
        for done, files in enumerate(people.values(), 1):
            table = build_keypoints(store.read_files(self.space, files), self.decisions)
            table = table[self._find_due(table, "label")]
            if len(table):
                findings = list(
                    find_postures(table, self.model, self.space.settings.review.smoothing_seconds)
                )
                keys = {finding.key for finding in findings}
                yield (
                    findings,
                    [
                        old
                        for id in table["id"].unique()
                        for old in self.results[id]
                        if old.key not in keys
                    ],
                )
            progress.report("Scoring posture", done, len(people))

    def _may_be_due(self, file: Entry) -> bool:
        days = self.plan.days
        return not (days and file["days"]) or (
            file["days"][0] <= days[1] and days[0] <= file["days"][1]
        )

    def _find_due(self, table: pd.DataFrame, answer: str) -> pd.Series:
        """With dates, all rows in range. Otherwise rows with neither result nor label, rows that
        were corrected since their result, and rows that waited for a first model."""
        if days := self.plan.days:
            return table["date"].between(*days)
        scored = {
            id: max(r["source"] if r["model_version"] or not self.model else -1 for r in results)
            for id, results in self.results.items()
            if results
        }
        seen, by_id = table["id"].map(scored), table.groupby("id")
        unlabelled = table[answer].isna().groupby(table["id"]).transform("any")
        return (unlabelled & seen.isna()) | (
            seen.notna() & (seen != by_id["source"].transform("max"))
        )
