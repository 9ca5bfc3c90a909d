"""The daily flow: the inbox, scores, drift, any retrain, and messages.

Each step works from what is due and not from the date, so one run catches up on any number of days.
"""

from collections.abc import Callable, Iterator
from typing import Any

from prefect import flow
from prefect.deployments import run_deployment

from postureops.datasets import remote, versions
from postureops.erasure.forget import finish_erasures
from postureops.errors import PostureopsError
from postureops.ingestion.inbox import Inbox
from postureops.ingestion.request import Request
from postureops.ingestion.video_cache import sweep_footage
from postureops.instructor.uploads.store import sweep_uploads
from postureops.operations.drift import watch_drift
from postureops.operations.notifications import (
    resend_to_engineers,
    tell_engineers,
    tell_instructors,
)
from postureops.operations.retrain_policy import list_due
from postureops.workspace.folder import Workspace
from postureops_flows import jobs
from postureops_flows.orchestration.client import Orchestrator
from postureops_flows.orchestration.run_context import running
from postureops_flows.orchestration.tasks import WithheldError, run_task
from postureops_flows.orchestration.wording import count, tell_drift


@flow(name="daily", persist_result=False)
def daily(workspace: str) -> list[str]:
    """Returns its summary. A step that fails does not hold up the others, and fails the run."""
    space, failures = Workspace(workspace), []
    with running(space, "daily") as lines, space.locked("daily"), Orchestrator(space) as prefect:
        for name, step in _Day(prefect).steps.items():
            try:
                run_task(name, lambda step=step: lines.extend(step()))  # type: ignore[misc]
            except WithheldError as failure:
                lines.append(f"The step “{name}” failed.")
                failures.append(failure)
        if failures:
            raise failures[0]
    return lines


class _Day:
    def __init__(self, prefect: Orchestrator) -> None:
        self.prefect, self.space = prefect, prefect.space
        self.drift: dict[str, dict[str, Any]] = {}
        self.steps: dict[str, Callable[[], Iterator[str]]] = {
            "take in the inbox": self.take_in,
            "score": self.score,
            "watch for drift": self.watch,
            "retrain if due": self.renew,
            "tell instructors": self.notify,
            "tidy up": self.tidy,
        }

    def take_in(self) -> Iterator[str]:
        inbox = Inbox(self.space)
        done = jobs.take_in(self.prefect, Request(inbox.list_offers(), keep_going=True))
        self.space.reload_settings()  # a first sheet names the indicators
        yield (
            f"{count(len(done['files']), 'new file')}: {count(done['accepted'], 'row')} "
            f"accepted, and {done['quarantined']:,} quarantined."
        )
        if unknown := sum(bool(file["unknown_exercises"]) for file in done["files"]):
            yield f"An exercise has no profile, and so gets no advice, in {count(unknown, 'file')}."
        if refused := inbox.note_refusals(done["refused"]):
            yield (words := f"{count(refused, 'file')} in the inbox cannot be read.")
            tell_engineers(self.space, "the inbox needs a look", words)

    def score(self) -> Iterator[str]:
        if versions.get_current(self.space):
            done = jobs.score(self.prefect)
            yield (
                f"{count(done['scored'], 'new result')}, and "
                f"{done['queued']:,} sent to the review queue."
            )
            yield from done["warnings"]

    def watch(self) -> Iterator[str]:
        had_drifted = {(e.key, e["version"]) for e in self.space.ledger.latest("drift", "drifted")}
        self.drift = watch_drift(self.space)
        for kind, found in self.drift.items():
            yield (words := f"The {kind} model {tell_drift(found)}.")
            if found["drifted"] and (kind, found["version"]) not in had_drifted:
                tell_engineers(self.space, f"the {kind} model has drifted", words)

    def renew(self) -> Iterator[str]:
        space = self.space
        due = list_due(space, self.drift) if versions.get_current(space) else {}
        yield from (f"The {kind} model is retrained, because {why}." for kind, why in due.items())
        if not due:
            return
        known = {model.key for model in space.ledger.latest("model")}
        if deployment := space.settings.daily.retrain_deployment:
            run: Any = run_deployment(deployment, parameters={"models": list(due)}, poll_interval=2)
            if not run.state.is_completed():
                raise PostureopsError(f"the run of {deployment} ended as {run.state.name}")
        else:
            jobs.retrain(self.prefect, tuple(due))
        for model in (model for model in space.ledger.latest("model") if model.key not in known):
            yield f"{model.key} is {model.state}. {' '.join(model['reasons'])}"
            if model.state == "held":
                tell_engineers(
                    space, f"{model.key} waits for approval", f"{model.key} passed the gate."
                )
        yield from self.score()

    def notify(self) -> Iterator[str]:
        done = tell_instructors(self.space)
        yield f"{count(done['sent'], 'message')} sent to instructors."
        if failed := done["failed"] + resend_to_engineers(self.space):
            raise PostureopsError("; ".join(failed))

    def tidy(self) -> Iterator[str]:
        sweep_uploads(self.space)
        sweep_footage(self.space)
        if finished := finish_erasures(self.space):
            yield f"{count(finished, 'interrupted erasure')} finished."
        if self.space.settings.data.remote and versions.get_current(self.space):
            yield f"{count(remote.push(self.space, only_new=True), 'more file')} pushed."
