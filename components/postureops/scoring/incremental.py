"""Daily scoring of one model: choose the rows that are due, run the champion, record."""

from collections import Counter, defaultdict
from itertools import accumulate

import pandas as pd

from postureops.code_version import get_code_version
from postureops.datasets import routing
from postureops.evaluation.policy import OUTDATED
from postureops.ledger.store import Entry
from postureops.registry.champions import is_outdated
from postureops.review.results import LIVE, Prediction, Recorder
from postureops.scoring.batch import Scorer
from postureops.scoring.plan import ScorePlan
from postureops.vocabulary import ANSWER


class Scoring:
    def __init__(self, plan: ScorePlan, flow_run: str) -> None:
        self.plan, self.space, self.marker = plan, plan.space, plan.marker
        self.scorer = Scorer(
            plan.space, plan.kind, plan.champion, plan.space.settings, plan.position
        )
        context = {
            "model_version": plan.champion and plan.champion["version"],
            "dataset_version": plan.version["number"],
            "ledger_position": plan.position,
            "flow_run": flow_run,
        }
        self.recorder = Recorder(plan.space, plan.kind, context)
        self.results: dict[str, list[Entry]] = {}  # by assessment, still or take
        self.maybe_stale: set[str] = set()  # those to renew only if their earlier days have changed

    def run(self) -> dict[str, int]:
        """Returns how many results are new (`scored`) and how many items (`queued`)."""
        self._record_method()
        counts, plan, files = Counter(scored=0, queued=0), self.plan, self.plan.files
        if plan.kind == "quality":
            people = {file.person for file in files if self._may_be_due(file)}
            files = [file for file in files if file.person in people]
            batches = self.scorer.find_scores(files, self._find_due) if files else ()
        else:
            clusters = [own for own in routing.cluster(files) if any(map(self._may_be_due, own))]
            batches = self.scorer.find_postures(clusters, self._find_due)
        for batch in filter(None, batches):
            findings = [finding for finding in batch if not self._keeps_result(finding)]
            keys = {finding.key for finding in findings}
            earlier = (self.results.pop(id, ()) for id in {key.partition(":")[0] for key in keys})
            counts.update(
                self.recorder.record(
                    findings, [r for own in earlier for r in own if r.key not in keys]
                )
            )
        self.space.ledger.append(self.marker)
        return dict(counts)

    def _keeps_result(self, finding: Prediction) -> bool:
        """Whether the present result stands, though the assessment was scored again."""
        result = next(iter(self.results.get(finding.key, ())), None)
        if result is None:
            return False
        is_same = result["source"] == finding.place["source"] and result["answer"] == finding.answer
        if finding.cause == OUTDATED and is_same and result["model_version"]:
            return True  # the upgrade that changed the measurements withdraws nothing
        return finding.key in self.maybe_stale and finding.inputs == result["inputs"]

    def _record_method(self) -> None:
        """What an audit needs to compute this run's results again."""
        settings = self.space.settings
        facts = {
            "code_version": get_code_version(),
            "settings": {
                "profiles": settings.profiles,
                "quality": {"indicators": settings.indicators},
                "review": {"smoothing_seconds": settings.review.smoothing_seconds},
                "data": {"required_exercises": settings.data.required_exercises},
            },
        }
        self.space.ledger.append(Entry("method", self.recorder.context["flow_run"], "used", facts))

    def _may_be_due(self, file: Entry) -> bool:
        if days := self.plan.days:
            return not file["days"] or (file["days"][0] <= days[1] and days[0] <= file["days"][1])
        return (
            max(file["sources"]) > self.plan.seen or file.person in self.plan.unpublished.values()
        )

    def _find_due(self, table: pd.DataFrame) -> pd.Series:
        """With dates, all rows in range. Otherwise rows with neither result nor label, rows that
        were corrected since their result or waited for a model, and days after a change."""
        ids, source = table["id"], table["source"].groupby(table["id"]).transform("max")
        if days := self.plan.days:
            self._load_results(table[due := table["date"].between(*days)])
            return due
        unpublished, before = ids.isin(self.plan.unpublished), self._find_latest_before(table)
        open_to_doubt = (source > self.plan.seen) | (before > self.plan.seen) | unpublished
        self._load_results(table[open_to_doubt])
        results = {id: own for id in ids[open_to_doubt].unique() if (own := self.results.get(id))}
        waited = {id for id, own in results.items() if self._has_waited(own[0])}
        seen = ids.map({id: max(result["source"] for result in own) for id, own in results.items()})
        unlabelled = table[ANSWER[self.plan.kind]].isna().groupby(ids).transform("any")
        is_stale = seen.notna() & ((seen != source) | ids.isin(waited))
        is_due = (unlabelled & seen.isna()) | is_stale | unpublished
        may_be_stale = before > ids.map(self._list_horizons(results))
        may_be_stale |= table["person"].isin(self.plan.people_with_changed_history) & (
            self.plan.kind == "quality"
        )
        self.maybe_stale = set(ids[may_be_stale & unlabelled & seen.notna() & ~is_due])
        return open_to_doubt & (is_due | ids.isin(self.maybe_stale))

    def _has_waited(self, result: Entry) -> bool:
        """Whether a result was queued for want of a model to score it, and there is one now."""
        champion = self.plan.champion
        if champion and result["cause"] == OUTDATED:
            return not is_outdated(champion)
        return bool(champion) and not result["model_version"]

    def _find_latest_before(self, table: pd.DataFrame) -> pd.Series:
        """The latest file among each assessment's earlier days, which its estimate reads."""
        champion = self.plan.champion
        if not (champion and champion.payload.get("history")):
            return pd.Series(0, table.index)
        days = table.groupby(["person", "date"])["source"].max().groupby("person").cummax()
        earlier = days.groupby("person").shift().rename("before")
        return table[["person", "date"]].join(earlier, on=["person", "date"])["before"].fillna(0)

    def _list_horizons(self, results: dict[str, list[Entry]]) -> dict[str, int]:
        """The latest file that each result can have seen."""
        versions = self.space.ledger.history("dataset") if self.plan.kind == "quality" else []
        latest = list(accumulate((max(v.payload.get("sources") or [0]) for v in versions), max))
        return {id: latest[own[0]["dataset_version"] - 1] for id, own in results.items() if latest}

    def _load_results(self, table: pd.DataFrame) -> None:
        ledger, moving = self.space.ledger, table.reindex(columns=["step"])["step"].notna()
        found = ledger.latest("result", *LIVE, keys=set(table["id"][~moving]))
        for take in table["id"][moving].unique():
            found += ledger.latest("result", *LIVE, prefix=f"{take}:")
        results = defaultdict(list)
        for result in found:
            results[result.key.partition(":")[0]].append(result)
        self.results |= results
