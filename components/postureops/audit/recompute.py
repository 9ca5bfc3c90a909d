"""Computing results again, from the stored inputs, the decisions and the model of their time."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from postureops import progress
from postureops.code_version import get_code_version
from postureops.datasets import routing, versions
from postureops.errors import IntegrityError
from postureops.ledger.store import Entry
from postureops.review.results import LIVE, Prediction
from postureops.scoring.batch import Scorer
from postureops.settings_parser import override
from postureops.workspace.folder import Workspace

_ROUNDING = {"score": 0.01, "low": 0.01, "high": 0.01, "confidence": 0.001}


class Recomputation:
    def __init__(self, space: Workspace) -> None:
        self.space, self.checked, self.remeasured = space, 0, 0

    def run(self, sample: int | None) -> Iterator[str]:
        """Any result that a model gave may be drawn, superseded or not, unforeseeably."""
        ledger, runs = self.space.ledger, defaultdict(list)
        given = ledger.search("result", "", '"model_version":', *LIVE)
        positions = sorted(
            set(given) - set(ledger.search("result", "", '"model_version":null', *LIVE))
        )
        if sample is not None and sample < len(positions):
            positions = random.SystemRandom().sample(positions, sample)
        for result in ledger.list_at(positions):
            runs[result["flow_run"], result["model"]].append(result)
        for done, results in enumerate(runs.values(), 1):
            try:
                with progress.renamed(None):
                    yield from self._compare_run(results)
            except IntegrityError as error:
                yield f"results cannot be computed again: {error}"
            progress.report("Computing results again", done, len(runs))

    def _compare_run(self, results: list[Entry]) -> Iterator[str]:
        space, first = self.space, results[0]
        kind = first["model"]
        position = first["ledger_position"]
        people = {r.person for r in results}
        method = space.ledger.find("method", first["flow_run"])
        settings = override(space.settings, method["settings"] if method else {})
        model = space.ledger.find("model", f"{kind}/{first['model_version']}")
        scorer = Scorer(space, kind, model, settings, position)
        version = versions.find_version(space, str(first["dataset_version"]))
        files = routing.list_inputs(space, version, kind, scorer.profiles, position)
        files = routing.drop_decisions(file for file in files if file.person in people)
        ids = {result.key.partition(":")[0] for result in results}

        def choose(table: pd.DataFrame) -> pd.Series:
            return table["id"].isin(ids)

        if kind == "quality":
            batches = scorer.find_scores(files, choose)
        else:
            held = [
                own
                for own in routing.cluster(files)
                if any(f["stills"] or ids & set(f["takes"]) for f in own)
            ]
            batches = scorer.find_postures(held, choose)
        found = {finding.key: finding for batch in batches for finding in batch}
        filmed = (
            {file.person for file in routing.select(files, "keypoints")}
            if kind == "quality"
            else ()
        )
        takes = {finding.inputs for finding in found.values()}
        is_same_code = method and method["code_version"] == get_code_version()
        for result in results:
            finding = found.get(result.key)
            is_remeasured = (
                finding and finding.inputs != result["inputs"] and result.person in filmed
            )
            is_recut = finding is None and result["inputs"] in takes and ":" in result.key
            if (is_remeasured or is_recut) and not is_same_code:
                self.remeasured += 1
                continue
            self.checked += 1
            if difference := _find_difference(result, finding):
                yield f"result r{result.position} does not follow from its inputs: {difference}"


def _find_difference(result: Entry, finding: Prediction | None) -> str:
    if finding is None or finding.inputs != result["inputs"]:
        return "the stored rows are not those that it was computed from"
    recorded: dict[str, Any] = result["estimate"]
    for name in recorded.keys() & {"label", *_ROUNDING}:
        then, now = recorded[name], finding.estimate.get(name)
        if then != now and (name == "label" or now is None or abs(then - now) > _ROUNDING[name]):
            return f"its {name} is {then}, and the model gives {now}"
    return ""
