"""The queue's pages."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, JSONResponse

from postureops.errors import ConflictError, InputError
from postureops.identity.actors import ENGINEER
from postureops.instructor.progress.labels_needed import list_untrained
from postureops.instructor.queue import item_context, playback, workload
from postureops.ledger.store import Entry
from postureops.review import answers, claims, queue
from postureops.vocabulary import KINDS
from postureops_flows.web.background_jobs import Errand
from postureops_flows.web.pages import go_to, parse_number, render
from postureops_flows.web.visits import Form, Instructor, Staff, Visit

router = APIRouter()


@router.get("/queue")
def next_item(visit: Instructor, after: int = 0, extra: bool = False) -> Response:
    work, item = workload.take_next(visit.space, visit.account, extra)
    answered = item_context.reveal(visit.space, visit.account, after) if after else None
    return _show(visit, work, item, answered=answered, extra=extra)


@router.get("/queue/list")
def list_today(visit: Instructor) -> Response:
    work = workload.get_workload(visit.space, visit.account)
    items = queue.describe_items(visit.space, work.list_first(min(work.today, 200)))
    return render(visit.request, "today", work=work, items=items)


@router.post("/queue/skipped")
def bring_back(visit: Instructor) -> Response:
    claims.bring_back(visit.space, visit.account)
    return go_to("/queue")


@router.get("/items/{number}")
def show_item(visit: Instructor, number: int, extra: bool = False) -> Response:
    item = queue.find_item(visit.space, number, visit.account)
    rater = answers.find_rater(visit.space, visit.account)
    if item.state != "open" and not queue.wants_opinion(item, rater):
        raise ConflictError("this item has been answered or withdrawn meanwhile")
    claims.hold(visit.space, visit.account, number)
    return _show(visit, workload.get_workload(visit.space, visit.account), item, extra=extra)


@router.get("/items/{number}/takes")
def list_takes(visit: Instructor, number: int) -> Response:
    item = queue.find_item(visit.space, number, visit.account)
    found = playback.list_takes(visit.space, visit.account, item)
    return JSONResponse({"bones": playback.SIDED_BONES, "takes": found})


@router.get("/clips/{source}")
def play_clip(visit: Instructor, source: int) -> Response:
    return FileResponse(playback.find_clip(visit.space, visit.account, source))


@router.post("/items/{number}")
def answer(visit: Instructor, number: int, form: Form) -> Response:
    item = queue.find_item(visit.space, number, visit.account)
    try:
        answers.decide(visit.space, [_to_answer(number, form)], visit.account, "other" in form)
    except ConflictError:
        raise
    except InputError as error:
        work = workload.get_workload(visit.space, visit.account)
        return _show(visit, work, item, 400, error=str(error), form=form, extra=form.get("extra"))
    return go_to("/queue", after=number, extra=form.get("extra"))


@router.post("/items/{number}/skip")
def skip(visit: Instructor, number: int, form: Form) -> Response:
    workload.skip(visit.space, visit.account, number)
    return go_to("/queue", extra=form.get("extra"))


@router.post("/items/{number}/undo")
def undo(visit: Instructor, number: int, form: Form) -> Response:
    mine = answers.undo(visit.space, number, visit.account)
    note = visit.space.ledger.find("note", mine.key)
    kept = {f"mark-{name}": f"{mark:g}" for name, mark in mine.payload.get("marks", {}).items()}
    kept["note"] = note["text"] if note else ""
    item = queue.find_item(visit.space, number, visit.account)
    claims.hold(visit.space, visit.account, number)
    work = workload.get_workload(visit.space, visit.account)
    return _show(visit, work, item, form=kept, extra=form.get("extra"))


@router.get("/training")
def watch_training(visit: Staff) -> Response:
    return render(visit.request, "training", errand=Errand(visit.space, "retrain").read())


@router.post("/training")
def train(visit: Staff) -> Response:
    """An instructor may start it for a first model, and an engineer at any time."""
    ready = any(not model.needed for model in list_untrained(visit.space))
    if not ready and ENGINEER not in visit.account.roles:
        raise ConflictError("no first model is ready to be trained")
    Errand(visit.space, "retrain").start(visit.account)
    return go_to("/training")


def _to_answer(number: int, form: dict[str, str]) -> answers.Answer:
    note = form.get("note", "")
    if "unusable" in form:
        return answers.Answer(number, unusable=True, note=note)
    typed = {name[5:]: parse_number(text) for name, text in form.items() if name[:5] == "mark-"}
    marks = {name: mark for name, mark in typed.items() if mark is not None}
    label = form.get("other", "").strip() or form.get("label")
    if not label and not form.get("score", "").strip():
        raise InputError("choose a posture, or type one" if "other" in form else "type a score")
    return answers.Answer(number, parse_number(form.get("score")), label, note=note, marks=marks)


def _show(
    visit: Visit, work: workload.Workload, item: Entry | None, status: int = 200, **values: Any
) -> Response:
    space = visit.space
    untrained = list_untrained(space, [item["model"]] if item else KINDS)
    values.update(work=work, untrained=untrained, form=values.get("form", {}))
    if item is None:
        is_new = not space.ledger.find("dataset", "data")
        return render(visit.request, "queue_empty", is_new=is_new, **values)
    is_posture = item["model"] == "posture"
    return render(
        visit.request,
        "item",
        status,
        item=queue.describe_items(space, [item])[0],
        owner=item.person,
        seconds=item["seconds"],
        has_takes=playback.has_takes(space, item),
        classes=item_context.list_classes(space) if is_posture else [],
        indicators=[] if is_posture else item_context.compare_indicators(visit.book, item),
        **values,
    )
