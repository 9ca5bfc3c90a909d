"""The pages of groups, people and agreement."""

from contextlib import suppress

from fastapi import APIRouter, Response

from postureops.errors import ConflictError, UnknownError
from postureops.identity.pseudonyms import get_names
from postureops.ingestion import merge_people
from postureops.instructor.progress import downloads
from postureops.instructor.progress.group import Standing, list_groups
from postureops.instructor.progress.person import draw_portrait, find_person
from postureops.instructor.progress.rater_agreement import compare_instructors
from postureops.instructor.queue.item_context import list_classes
from postureops.people import roster
from postureops.people.groups import check_reach
from postureops.review import answers
from postureops.review.results import find_result
from postureops_flows.web.background_jobs import Errand
from postureops_flows.web.pages import go_to, parse_number, render
from postureops_flows.web.visits import Anyone, Form, Instructor, Staff, Visit

router = APIRouter()
_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@router.get("/groups")
def show_group(visit: Anyone, name: str | None = None) -> Response:
    groups = list_groups(visit.book, visit.account)
    name = next(iter(groups), None) if name is None else name
    members = [] if name is None else _get_members(groups, name)
    return render(visit.request, "group", groups=groups, name=name, members=members)


@router.get("/groups/{format}")
def export_group(visit: Anyone, format: downloads.Format, name: str) -> Response:
    members = _get_members(list_groups(visit.book, visit.account), name)
    return _download(visit, {member.key: member.name for member in members}, format)


@router.get("/people/{key}")
def show_person(visit: Anyone, key: str, day: str | None = None, all: bool = False) -> Response:
    portrait = draw_portrait(visit.book, visit.account, key, day, all)
    return render(visit.request, "person", person=portrait, all=all)


@router.get("/people/{key}/report")
def report(visit: Anyone, key: str) -> Response:
    portrait = draw_portrait(visit.book, visit.account, key)
    return render(visit.request, "report", person=portrait, today=visit.space.now.isoformat())


@router.get("/people/{key}/{format}")
def export_person(visit: Anyone, key: str, format: downloads.Format) -> Response:
    return _download(visit, {key: find_person(visit.book, visit.account, key)["name"]}, format)


@router.post("/people/{key}/confirm")
def confirm(visit: Staff, key: str, form: Form) -> Response:
    """A name that is not on the roster is a new person, or another spelling of `into`."""
    stranger, into = find_person(visit.book, visit.account, key), form.get("into")
    if into and into != "new" and stranger.payload.get("held"):
        known = find_person(visit.book, visit.account, into)
        merge_people.merge(visit.space, stranger["name"], known["name"])
    else:
        roster.confirm(visit.space, stranger["name"])
    with suppress(ConflictError):  # then the daily run scores them
        Errand(visit.space, "score").start(visit.account)
    return go_to("/groups", name=form.get("group"))


@router.get("/results/{reference}/override")
def override_page(visit: Instructor, reference: str) -> Response:
    result = find_result(visit.space, reference)
    check_reach(visit.space, visit.account, result.person, f"result {reference}")
    name = get_names(visit.space, "person", [result.person]).get(result.person)
    facts = {"name": name, "date": result.day, "model": result["model"], "owner": result.person}
    return render(visit.request, "override", classes=list_classes(visit.space), **facts)


@router.post("/results/{reference}/override")
def override(visit: Instructor, reference: str, form: Form) -> Response:
    score, reason = parse_number(form.get("score")), form.get("reason", "")
    answer = answers.Answer(0, score, form.get("label"), note=reason)
    answers.override(visit.space, reference, answer, visit.account)
    person = find_result(visit.space, reference).person
    return go_to(f"/people/{person}" if person else "/groups")


@router.get("/agreement")
def agreement(visit: Anyone) -> Response:
    share = visit.space.settings.review.second_opinions
    found = compare_instructors(visit.space, visit.account)
    return render(visit.request, "agreement", models=found, share=share)


def _get_members(groups: dict[str, list[Standing]], name: str) -> list[Standing]:
    if name not in groups:
        raise UnknownError("there is no such group")
    return groups[name]


def _download(visit: Visit, names: dict[str, str], format: downloads.Format) -> Response:
    content = downloads.export(visit.book, visit.account, names, format)
    file = f"{'simulated-' * visit.space.simulated}{visit.space.now:%Y-%m-%d}-{format}"
    headers = {"Content-Disposition": f'attachment; filename="{file}"'}
    return Response(content, headers=headers, media_type=_TYPES[format.partition(".")[2]])
