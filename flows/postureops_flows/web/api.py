"""The JSON API."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from postureops.identity.actors import ENGINEER, INSTRUCTOR
from postureops.instructor.queue import workload
from postureops.review import answers, queue
from postureops.vocabulary import Kind
from postureops_flows.web.visits import Visit, allow


class Problem(BaseModel):
    error: str


router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": Problem}})
Instructor = Annotated[Visit, Depends(allow(INSTRUCTOR, token=True))]
Staff = Annotated[Visit, Depends(allow(INSTRUCTOR, ENGINEER, token=True))]
Cell = float | int | str | bool | None
MAX_ROWS = 10_000


class Item(BaseModel):
    id: int
    model: Kind
    person: str | None
    date: str | None
    reason: str
    recording: str | None
    start: float | None
    end: float | None


class Queue(BaseModel):
    today: int = Field(description="How many are left within the day's capacity.")
    later: int
    items: list[Item]


class Said(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    score: float | None = Field(None, description="0 to 100, for quality.")
    label: str | None = Field(None, description="The class, for posture.")


class Decision(Said):
    unusable: bool = False
    note: str = ""
    marks: dict[str, float] = Field({}, description="0 to 100 for single indicators.")
    new_class: bool = Field(False, description="Allow a class that the champion lacks.")


class Override(Said):
    reason: str


class Predictions(BaseModel):
    version: int
    rows: list[dict[str, Cell]]


@router.post("/predictions/{model}")
def predict(
    visit: Staff,
    model: Kind,
    rows: Annotated[list[dict[str, Cell]], Body(embed=True, min_length=1, max_length=MAX_ROWS)],
) -> Predictions:
    """The champion's answer for each row of a keypoint or quality table. Nothing is stored.

    Where it abstains, only `abstain` and `reason` are given.
    """
    from postureops.scoring.online import predict_rows

    version, out = predict_rows(visit.space, model, rows)
    return Predictions.model_construct(version=version, rows=out)


@router.get("/queue")
def list_queue(visit: Instructor, limit: Annotated[int, Query(ge=1, le=1000)] = 100) -> Queue:
    """What waits in your groups, most useful first."""
    work = workload.get_workload(visit.space, visit.account)
    items = queue.describe_items(visit.space, work.list_first(limit))
    return Queue(today=work.today, later=work.later, items=[Item(**item) for item in items])


@router.put("/items/{id}/decision")
def decide(visit: Instructor, id: int, decision: Decision) -> dict[str, Any]:
    """Answer an item, or correct your own answer. It is 409 if somebody else has closed it."""
    answer = answers.Answer(id, **decision.model_dump(exclude={"new_class"}))
    return answers.decide(visit.space, [answer], visit.account, decision.new_class)[0]


@router.delete("/items/{id}/decision", status_code=204)
def undo(visit: Instructor, id: int) -> None:
    """Take back your answer."""
    answers.undo(visit.space, id, visit.account)


@router.post("/results/{id}/override")
def override(visit: Instructor, id: str, override: Override) -> dict[str, Any]:
    """Replace a published score or class."""
    answer = answers.Answer(0, override.score, override.label, note=override.reason)
    return answers.override(visit.space, id, answer, visit.account)
