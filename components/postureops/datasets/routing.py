"""Which model reads which stored files."""

from collections.abc import Iterable

from postureops.datasets import versions
from postureops.ledger.store import Entry
from postureops.measures.profiles import Profiles
from postureops.vocabulary import KINDS, Kind
from postureops.workspace.folder import Workspace

# A keypoint row's use is its exercise, whose profile names the models, or else one of these.
POSTURE_ONLY, BOTH = "=posture", "=both"
MEASURED = "measured"  # among the indicators, it stands for all that recordings give


def get_models(use: str, profiles: Profiles) -> tuple[Kind, ...]:
    return (
        KINDS if use == BOTH else ("posture",) if use == POSTURE_ONLY else profiles.get(use).models
    )


def list_inputs(
    space: Workspace, version: Entry, kind: Kind, profiles: Profiles, until: int | None = None
) -> list[Entry]:
    """A model's files in a version, without those of people who wait to be confirmed."""
    people = space.ledger.latest("person", until=until)
    held = {person.key for person in people if person.payload.get("held")}

    files = versions.list_files(space, version)
    return [file for file in files if file.person not in held and is_input(file, kind, profiles)]


def is_input(file: Entry, kind: Kind, profiles: Profiles) -> bool:
    if file["table"] != "keypoints":
        return bool(file["table"].startswith(kind))
    labelled = kind == "posture" and file["labels"]
    return bool(labelled or any(kind in get_models(use, profiles) for use in file["uses"]))


def select(files: list[Entry], table: str) -> list[Entry]:
    return [file for file in files if file["table"] == table]


def drop_decisions(files: Iterable[Entry]) -> list[Entry]:
    return [file for file in files if not file["table"].endswith("decisions")]


def cluster(files: list[Entry]) -> list[list[Entry]]:
    """Keypoint files in the smallest groups that keep each take, and one person's stills, whole."""
    groups: dict[int, list[Entry]] = {}
    homes: dict[str, int] = {}
    for number, file in enumerate(files):
        others = sorted({homes[key] for key in _list_keys(file) if key in homes})
        groups[number] = [*(member for other in others for member in groups.pop(other)), file]
        homes |= {key: number for member in groups[number] for key in _list_keys(member)}
    return list(groups.values())


def _list_keys(file: Entry) -> list[str]:
    return [*file["takes"], *[f"stills of {file.person}"] * file["stills"]]
