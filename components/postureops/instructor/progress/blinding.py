"""Keeping an answer from an instructor who may yet be asked for a second opinion."""

from collections.abc import Collection
from typing import Any

from postureops.identity.actors import INSTRUCTOR, Actor
from postureops.instructor.progress.gradebook import Day
from postureops.review.answers import find_rater
from postureops.review.queue import wants_opinion
from postureops.workspace.folder import Workspace


def list_blind(space: Workspace, actor: Actor) -> set[str]:
    """The assessments whose answer is kept from an instructor until they have given their own."""
    if INSTRUCTOR not in actor.roles:
        return set()
    rater = find_rater(space, actor)
    return {i.key for i in space.ledger.latest("item", "decided") if wants_opinion(i, rater)}


def withhold_days(days: list[Day], blind: Collection[str]) -> list[Day]:
    return [Day(d.id, d.date, "in_review", result=d.result) if d.id in blind else d for d in days]


def withhold_episodes(rows: list[dict[str, Any]], blind: Collection[str]) -> list[dict[str, Any]]:
    hidden = {"status": "in_review", "label": None}
    return [row | hidden if row["assessment"] in blind else row for row in rows]
