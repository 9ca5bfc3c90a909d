"""The upload pages: drop files, say who is in them, and watch the flows run."""

from datetime import timedelta
from itertools import islice

import anyio
from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.requests import ClientDisconnect

from postureops.datasets.spellings import Terms
from postureops.errors import ConflictError, InputError
from postureops.identity.actors import check_text
from postureops.instructor.progress.labels_needed import list_untrained
from postureops.instructor.uploads import form as upload_form
from postureops.instructor.uploads import seating
from postureops.instructor.uploads.store import Upload, list_uploads
from postureops.measures.profiles import PROFILES
from postureops.people.groups import get_group, list_reached
from postureops_flows.web.background_jobs import Errand
from postureops_flows.web.pages import go_to, parse_number, render
from postureops_flows.web.visits import Form, Staff, Visit

router = APIRouter(prefix="/uploads")


@router.get("")
def drop_page(visit: Staff) -> Response:
    earlier = [
        {
            "id": upload.id,
            **upload.read("owner"),
            **_get_errand(upload).read(),
            "names": sorted(path.name for path in islice(upload.files.iterdir(), 4)),
        }
        for upload in list_uploads(visit.space, visit.account)[:20]
        if any(upload.files.iterdir())
    ]
    days = max(visit.space.settings.review.clip_days, 1)
    return render(visit.request, "drop", earlier=earlier, days=days)


@router.post("")
def create(visit: Staff) -> dict[str, str]:
    return {"url": f"/uploads/{Upload.create(visit.space, visit.account).id}"}


@router.put("/{id}/files")
async def receive(visit: Staff, id: str, name: str) -> dict[str, str]:
    """The body is one file, which goes straight to disk."""
    upload, size = _find_idle(visit, id), int(visit.request.headers.get("content-length", 0))
    try:
        with upload.receiving(name, size) as (path, partial):
            async with await anyio.open_file(partial, "wb") as file:
                async for chunk in visit.request.stream():
                    await file.write(chunk)
    except ClientDisconnect:
        raise InputError(f"{name}: it did not arrive whole") from None
    await run_in_threadpool(upload.prepare, path)
    return {"name": name}


@router.get("/{id}")
def show_grid(visit: Staff, id: str) -> Response:
    space, upload = visit.space, Upload.find(visit.space, visit.account, id)
    if (errand := _get_errand(upload).read())["state"] == "running":
        return render(visit.request, "processing", errand=errand)
    said, used = upload.read("grid"), Terms(space).list_used("exercise")
    people = list_reached(space, visit.account).values()
    brought = set(upload.read("people").get("keys", ()))
    return render(
        visit.request,
        "grid",
        id=id,
        errand=errand,
        group=said.get("group"),
        rows=[
            (one, upload_form.get_row(upload, said.get("rows", {}), one))
            for one in upload.list_inputs()
        ],
        names=sorted(person["name"] for person in people),
        held=[
            (p["name"], get_group(p) or "")
            for p in people
            if p.key in brought and p.payload.get("held")
        ],
        groups=visit.account.groups or sorted(set(filter(None, map(get_group, people)))),
        exercises=list(dict.fromkeys([*used, *space.settings.profiles, *PROFILES])),
        rooms=seating.list_rooms(space, visit.account),
        details=upload_form.DETAILS,
        last_day=(space.now + timedelta(1)).date().isoformat(),  # as validation allows
        untrained=list_untrained(space) if errand["state"] == "done" else [],
    )


@router.post("/{id}")
def save_grid(visit: Staff, id: str, form: Form) -> Response:
    """Save it, then go on to process it, to name a room's seats, or to add files."""
    upload, group = _find_idle(visit, id), form.get("group", "").strip()
    if group and not visit.account.can_access(check_text(group, "a group")):
        raise InputError(f"{group} is not one of your groups")
    rows = {
        one.key: {name: form.get(f"{one.key}-{name}", "").strip() for name in upload_form.FIELDS}
        for one in upload.list_inputs()
        if f"{one.key}-kind" in form
    }
    upload.write("grid", {"group": group, "rows": rows})
    if (key := form.get("seats", "")).isalnum():
        return go_to(f"/uploads/{id}/seats/{key}")
    if "save" not in form:
        _get_errand(upload).start(visit.account)
    return go_to(f"/uploads/{id}")


@router.get("/{id}/pictures/{key}")
def picture(visit: Staff, id: str, key: str) -> Response:
    return FileResponse(Upload.find(visit.space, visit.account, id).get_picture(key))


@router.get("/{id}/seats/{key}")
def seats_page(visit: Staff, id: str, key: str) -> Response:
    upload = Upload.find(visit.space, visit.account, id)
    chosen = upload.read("grid").get("rows", {}).get(key, {}).get("room")
    room = seating.list_rooms(visit.space, visit.account).get(chosen)
    return render(
        visit.request,
        "seats",
        picture=f"/uploads/{id}/pictures/{key}",
        room=room["name"] if room else "",
        seats=seating.offer_seats(upload.get_picture(key), room["seats"] if room else {}),
        names=sorted(
            person["name"] for person in list_reached(visit.space, visit.account).values()
        ),
    )


@router.post("/{id}/seats/{key}")
def name_seats(visit: Staff, id: str, key: str, form: Form) -> Response:
    upload = _find_idle(visit, id)
    seats = [
        (name, *(parse_number(form.get(f"{axis}-{field[5:]}")) or 0 for axis in "xy"))
        for field, name in form.items()
        if field[:5] == "seat-" and name.strip()
    ]
    upload_form.seat_room(upload, visit.account, key, form.get("room", ""), seats)
    return go_to(f"/uploads/{id}")


def _get_errand(upload: Upload) -> Errand:
    return Errand(upload.space, f"upload-{upload.id}")


def _find_idle(visit: Visit, id: str) -> Upload:
    upload = Upload.find(visit.space, visit.account, id)
    if _get_errand(upload).read()["state"] == "running":
        raise ConflictError("this upload is being processed; wait until it is done")
    return upload
