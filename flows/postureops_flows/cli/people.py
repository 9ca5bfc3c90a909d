"""`postureops people`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from postureops.errors import naming
from postureops_flows.cli.display import Rows
from postureops_flows.cli.frame import Group, Reply, open_workspace
from postureops_flows.orchestration.wording import count

commands = Group()


@commands.add("import")
def import_roster(
    file: Path, sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None
) -> Reply:
    """Add or update people from a roster: name, aliases, group, consent and any attributes."""
    from postureops.identity.actors import Actor
    from postureops.ingestion.merge_people import import_roster
    from postureops.readers.roster import read_roster

    space = open_workspace()
    with naming(file):
        done = import_roster(space, read_roster(file, sheet), Actor(""))
    return done, [
        f"{count(done['listed'], 'person', 'people')} listed, {done['added']:,} of them new.",
        *(
            f"Two entries are one person: postureops people merge {shlex.join(pair)}"
            for pair in done["to_merge"]
        ),
    ]


@commands.add("list")
def list_people() -> Reply:
    """Everybody, with those who are held for confirmation first."""
    from postureops.people.roster import list_people

    found = sorted(list_people(open_workspace()), key=lambda person: person["status"] != "held")
    rows = [person | {"consent": "yes" if person["consent"] else "no"} for person in found]
    return found, [Rows(rows, ["name", "status", "aliases", "group", "consent", "sealed"])]


@commands.add("confirm")
def confirm(name: str) -> Reply:
    """Accept a name that is not on the roster as a new person."""
    from postureops.people.roster import confirm

    confirmed = confirm(open_workspace(), name)
    return {"confirmed": confirmed}, [f"{confirmed} is confirmed, and will be in the next scoring."]


@commands.add("merge")
def merge(name: str, into: str) -> Reply:
    """Make NAME another spelling of INTO, and move everything of theirs. It cannot be undone."""
    from postureops.ingestion.merge_people import merge

    done = merge(open_workspace(), name, into)
    return done, [f"{done['merged']} is now {done['into']}. The next `score` renews their results."]
