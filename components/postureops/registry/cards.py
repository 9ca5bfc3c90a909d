"""A version's card, with what has been done with it since."""

from collections.abc import Callable

from postureops.files import write_atomically
from postureops.ledger.store import Entry
from postureops.registry import champions
from postureops.reports.cards import render_card
from postureops.workspace.folder import Workspace


def make_card(space: Workspace, model: Entry, quote: Callable[[str], str] | None = None) -> str:
    """People's reasons may name somebody, so they appear only through `quote`."""
    history = [
        f"{act['at'][:10]}: {act['action']} by {champions.tell_who(act)}."
        + (f" “{quote(act['reason'])}”" if quote and act["action"] != "promoted" else "")
        for act in champions.list_actions(space, model["model"])
        if act["version"] == model["version"]
    ]
    if model.key in champions.list_tainted(space):
        history.append("It learnt from somebody who has been erased since.")
    return render_card(model.payload, history)


def write_card(space: Workspace, model: Entry) -> str:
    """Beside its evaluation report. Returns the path within the workspace."""
    path: str = model["report"].replace(".html", "-card.html")
    write_atomically(space.root / path, make_card(space, model).encode())
    return path
