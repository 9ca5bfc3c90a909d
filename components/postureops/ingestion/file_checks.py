"""What a workspace refuses a whole file for, beyond what the readers refuse."""

import pandas as pd

from postureops.errors import InputError
from postureops.ledger.store import Entry
from postureops.measures.takes import NEEDS_TIME
from postureops.readers.reading import Reading
from postureops.tables import is_simulated
from postureops.vocabulary import INDICATORS
from postureops.workspace.settings import Settings

_OUR_OWN = {
    ("status", "model_version"): "it is a report of results, whose estimates are not labels",
    ("abstain", "reason"): "it holds a model's predictions, which are not labels",
    ("model", "check", "reason"): "it is a review sheet; hand it back with `review import`",
}


def admit(reading: Reading, identity: Entry, settings: Settings) -> Entry:
    """Returns the workspace's identity, which its first file settles."""
    columns = {*reading.rows.columns, *reading.ignored}
    for marks, refusal in _OUR_OWN.items():
        if columns.issuperset(marks):
            raise InputError(refusal)
    nature = (
        "simulated"
        if is_simulated(reading.rows.drop(index=list(reading.faults), errors="ignore"))
        else "real"
    )
    if identity.state not in ("empty", nature):
        raise InputError(f"its {nature} data cannot join a workspace of {identity.state} data")
    wanted = settings.data.assessment
    if (stored := identity.payload.get("assessment", wanted)) != wanted:
        raise InputError(
            f"this workspace assesses by {stored}; set data.assessment back to {stored!r}"
        )
    (_check_quality if reading.table == "quality" else _check_keypoints)(reading.rows, settings)
    return identity.become(nature, assessment=wanted)


def _check_quality(rows: pd.DataFrame, settings: Settings) -> None:
    named = {"person", "recording"} & set(rows) and not settings.indicators
    if not named and not {"score", *INDICATORS, *settings.indicators} & set(rows):
        raise InputError(
            "it has neither joint columns, nor a score, nor this workspace's indicators; "
            "--rename OLD=score names the scores"
        )


def _check_keypoints(rows: pd.DataFrame, settings: Settings) -> None:
    if "frame" in rows and "time" not in rows and "exercise" in rows:
        profiles = settings.build_profiles()
        unlabelled = rows["exercise"][rows["label"].isna()] if "label" in rows else rows["exercise"]
        if any("quality" in profiles.get(name).models for name in unlabelled.dropna().unique()):
            raise InputError(NEEDS_TIME)
