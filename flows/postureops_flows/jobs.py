"""What every interface calls to ingest, retrain, score and study.

Each looks in the ledger first, and starts Prefect only where there is work to do.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from postureops.datasets import versions
from postureops.ingestion.request import Request, requesting
from postureops.ingestion.sources import list_offers, split_new_and_seen, tell_unknown_exercises
from postureops.people.roster import list_people
from postureops.readers.options import ReadOptions
from postureops.registry.promotion import mirror_aliases
from postureops.review.exports import export_results
from postureops.scoring.plan import plan_scoring, to_days
from postureops.training.plan import plan_retrain
from postureops.vocabulary import KINDS, Kind
from postureops_flows.orchestration.client import Orchestrator

_COUNTS = ("accepted", "quarantined", "unchanged", "corrections")


def ingest(prefect: Orchestrator, paths: Sequence[Path], options: ReadOptions) -> dict[str, Any]:
    return take_in(prefect, Request(list_offers(paths, options)), paths)


def take_in(prefect: Orchestrator, request: Request, named: Sequence[Path] = ()) -> dict[str, Any]:
    space = prefect.space
    offers, skipped = split_new_and_seen(space, request.offers, set(named))
    done: dict[str, Any] = {"files": [], "refused": {}, "warnings": []}
    if offers or space.staging.exists():  # the flow rolls back what a killed one left
        prefect.start()
        from postureops_flows.ingest import ingest as flow

        with requesting(space, replace(request, offers=offers)) as name:
            done = prefect.run(flow, request=name)
    version, files = versions.get_current(space), done["files"]
    shown = (
        "source",
        "name",
        "path",
        "table",
        "format",
        *_COUNTS,
        "ignored",
        "not_inputs",
        "agreement",
        "moves",
        "unknown_exercises",
    )
    return {
        "dataset": version and version["hash"],
        "version": version and version["number"],
        **{name: sum(file[name] for file in files) for name in _COUNTS},
        "files": [{name: file[name] for name in shown} for file in files],
        "skipped": skipped,
        "refused": done["refused"],
        "warnings": done["warnings"] + tell_unknown_exercises(files),
        "held": [person["name"] for person in list_people(space) if person["status"] == "held"],
    }


def retrain(
    prefect: Orchestrator,
    models: tuple[Kind, ...] = KINDS,
    dataset: str | None = None,
    changes: Mapping[str, Any] | None = None,
    promote: bool = True,
) -> list[dict[str, Any]]:
    space = prefect.space
    foreseen = [
        plan.skip_outcome() for plan in plan_retrain(space, models, dataset, changes, promote)
    ]
    outcomes = [outcome for outcome in foreseen if outcome]
    if len(outcomes) < len(foreseen):
        prefect.start()
        from postureops_flows.retrain import retrain as flow

        outcomes = prefect.run(
            flow, models=models, dataset=dataset, changes=changes, promote=promote
        )
    elif space.ledger.latest("promotion", "recorded"):
        mirror_aliases(space)
    return [asdict(outcome) for outcome in outcomes]


def score(
    prefect: Orchestrator, date: str | None = None, since: str | None = None
) -> dict[str, Any]:
    space, days = prefect.space, to_days(date, since)
    plans = plan_scoring(space, days)
    counts, warnings = {"scored": 0, "queued": 0}, []
    if not all(plan.is_done for plan in plans):
        prefect.start()
        from postureops_flows.score import score as flow

        done = prefect.run(flow, date=date, since=since)
        warnings = done.pop("warnings")
        counts |= done
    files = {plan.kind: path for plan in plans if (path := export_results(space, plan.kind, days))}
    if any(plan.is_outdated for plan in plans):
        warnings.append(
            "The quality champion learnt from an earlier release's measurements, so new recordings "
            "wait for an instructor until `retrain` replaces it."
        )
    untrained = [plan.kind for plan in plans if not plan.champion]
    return {**counts, "files": files, "without_model": untrained, "warnings": warnings}


def study(
    prefect: Orchestrator, name: str, seeds: int, dataset: str | None, changes: Mapping[str, Any]
) -> dict[str, Any]:
    prefect.start()
    from postureops_flows.study import study as flow

    return prefect.run(flow, name=name, seeds=seeds, dataset=dataset, changes=changes)
