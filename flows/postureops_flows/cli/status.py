"""`postureops status`."""

from collections.abc import Iterator
from typing import Any

from postureops_flows.cli.display import describe
from postureops_flows.cli.frame import Group, Reply, open_workspace
from postureops_flows.orchestration.wording import count, tell_drift

commands = Group()


@commands.add("status")
def status() -> Reply:
    """The data, the champions, the queue, drift and the last runs at a glance."""
    from postureops.operations.status import get_status

    found = get_status(open_workspace())
    return found, [f"{name:<11}{line}" for name, line in _list_lines(found)]


def _list_lines(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Workspace", found["workspace"] + " (simulated data)" * found["simulated"]
    if data := found["data"]:
        yield "Data", f"version {data['version']}; rows: {describe(data['rows'])}"
        yield (
            "People",
            f"{data['people']:,}, of whom {found['sealed_people']:,} are sealed for evaluation",
        )
        yield "Labels", describe(found["labels"])
        yield "Quarantine", count(found["quarantined"], "row")
    else:
        yield "Data", "none yet"
    champions = [
        f"{kind} version {model['version']}"
        + " (paused)" * model["paused"]
        + " (has erased data; retrain)" * model["learnt_from_erased"]
        + " (must be retrained to score recordings)"
        * (model["reads_old_measurements"] and found["filmed"])
        for kind, model in found["champions"].items()
    ]
    yield "Champions", describe(champions) or "none yet"
    age = f"; the oldest has waited {count(found['queue_days'] or 0, 'day')}"
    yield "Queue", describe(found["queue"]) + age if found["queue"] else "empty"
    for kind, drift in found["drift"].items():
        raised = [s["words"] for s in drift["signals"] if (s["effect"] or 0) >= s["limit"]]
        yield "Drift", " ".join([f"{kind} {tell_drift(drift)}, on {drift['at'][:10]}.", *raised])
    for flow, run in found["runs"].items():
        cause = f": {run['summary'][-1]}" if run["state"] == "failed" else ""
        yield "Last run", f"{flow}, {run['at'][:16].replace('T', ' ')}, {run['state']}{cause}"
    yield from (("Refused", refusal) for refusal in found["inbox_refusals"][:10])
