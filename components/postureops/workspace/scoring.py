"""Daily scoring of one model: choose the rows that are due, run the champion, record."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from postureops import progress
from postureops.workspace import serving, store, uses
from postureops.workspace.assessments import build_keypoints
from postureops.workspace.decisions import list_decisions
from postureops.workspace.features import measure_postures
from postureops.workspace.findings import find_postures, find_scores
from postureops.workspace.ledger import Entry
from postureops.workspace.quality_table import load_quality
from postureops.workspace.results import LIVE, Finding, Recorder
from postureops.workspace.rows import select_for
from postureops.workspace.score_plan import ScorePlan

Batch = tuple[list[Finding], list[Entry]]


class Scoring:
    def __init__(self, plan: ScorePlan, flow_run: str) -> None:
        self.plan, self.space, self.marker = plan, plan.space, plan.marker
        self.profiles, self.postures = plan.space.settings.build_profiles(), pd.DataFrame()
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

    def measure(self) -> None:
        self.postures = measure_postures(self.space, self.plan.files, self.profiles)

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
        settings, champion = self.space.settings, self.plan.champion
        with progress.step("Scoring quality"):
            quality = load_quality(
                self.space, self.plan.files, self.decisions, self.postures, settings
            )
            required = settings.data.required_exercises
            required = (
                (champion["required_exercises"] if champion else ())
                if required is None
                else required
            )
            table = quality.table.assign(lacking=quality.list_lacking(required))
            due = self._find_due(table.reset_index(), "score").set_axis(table.index)
            if due.any():
                yield find_scores(table, due, self.model, quality.indicators), []

    def _score_postures(self) -> Iterator[Batch]:
        """A few files at a time, to bound memory."""
        clusters = [
            files for files in uses.cluster(self.plan.files) if any(map(self._may_be_due, files))
        ]
        for done, files in enumerate(clusters, 1):
            table = build_keypoints(store.read_files(self.space, files), self.decisions)
            table = select_for(table, "posture", self.profiles)
            if len(table := table[self._find_due(table, "label")]):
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
            progress.report("Scoring posture", done, len(clusters))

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
        ids = table["id"]
        scored = {
            id: max(
                r["source"] if r["model_version"] or not self.model else -1
                for r in self.results[id]
            )
            for id in ids.unique()
            if self.results.get(id)
        }
        scored |= dict.fromkeys(self.plan.unpublished, -1)
        seen = ids.map(scored)
        unlabelled = table[answer].isna().groupby(ids).transform("any")
        return (unlabelled & seen.isna()) | (
            seen.notna() & (seen != table["source"].groupby(ids).transform("max"))
        )
