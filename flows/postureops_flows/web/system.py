"""The engineer's page: how things stand, and control over what is served."""

from typing import Literal

from fastapi import APIRouter, Response

from postureops.operations.status import get_status
from postureops.registry import champions, promotion
from postureops.vocabulary import Kind
from postureops_flows.web.background_jobs import Errand
from postureops_flows.web.pages import go_to, render
from postureops_flows.web.visits import Engineer, Form

router = APIRouter()


@router.get("/system")
def overview(visit: Engineer) -> Response:
    models, settings = champions.list_models(visit.space)[::-1], visit.space.settings
    return render(
        visit.request,
        "system",
        now=get_status(visit.space),
        models=models,
        daily=settings.daily,
        zone=settings.zone,
        errand=Errand(visit.space, "daily").read(),
    )


@router.post("/system/daily")
def run_daily(visit: Engineer) -> Response:
    Errand(visit.space, "daily").start(visit.account)
    return go_to("/system")


@router.post("/system/{kind}/{action}")
def act(
    visit: Engineer,
    kind: Kind,
    action: Literal["promote", "rollback", "pause", "resume"],
    form: Form,
) -> Response:
    space, signed = visit.space, (visit.account, form.get("reason", ""))
    if action == "promote":
        promotion.promote(
            space, champions.find_model(space, f"{kind}/{form.get('version')}"), *signed
        )
    elif action == "rollback":
        promotion.roll_back(space, kind, *signed)
    else:
        promotion.set_paused(space, kind, action == "pause", *signed)
    return go_to("/system")
