"""The auditor's pages."""

import io
import re
from contextlib import suppress

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, JSONResponse

from postureops.audit import bundle, lineage, trace, trace_tree
from postureops.datasets import versions
from postureops.errors import UnknownError
from postureops.instructor.progress.downloads import note_download
from postureops.registry import champions
from postureops.registry.cards import make_card
from postureops_flows.web import graph
from postureops_flows.web.background_jobs import Errand
from postureops_flows.web.pages import go_to, render
from postureops_flows.web.visits import Form, Overseer

router = APIRouter()
_REFERENCE = re.compile(r"r\d+|(posture|quality|data|file|person)/[\w-]+")
# A report is one file with its own styles and pictures, and runs nothing.
_STANDALONE = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
    )
}


@router.get("/audit")
def overview(visit: Overseer) -> Response:
    space = visit.space
    return render(
        visit.request,
        "audit",
        head=space.ledger.get_head(),
        errand=Errand(space, "verify").read(),
        models=champions.list_models(space)[::-1],
        actions=[
            action | {"who": champions.tell_who(action)}
            for action in champions.list_actions(space)[::-1]
        ],
        datasets=[versions.describe_version(v) for v in space.ledger.history("dataset")[::-1][:10]],
        erasures=lineage.list_erasures(space),
    )


@router.post("/audit/verify")
def verify(visit: Overseer, form: Form) -> Response:
    Errand(visit.space, "verify").start(visit.account, form.get("head", "").strip()[:100])
    return go_to("/audit")


@router.post("/audit/bundle")
def download_bundle(visit: Overseer) -> Response:
    bundle.write_bundle(visit.space, content := io.BytesIO())
    note_download(visit.space, visit.account, "an audit bundle", None)
    headers = {
        "Content-Disposition": f'attachment; filename="audit-{visit.space.now:%Y-%m-%d}.zip"'
    }
    return Response(content.getvalue(), headers=headers, media_type="application/zip")


@router.get("/trace")
def show_trace(visit: Overseer, id: str = "", date: str = "", json: bool = False) -> Response:
    """`id` may be a person's or a file's name too."""
    for name_it in () if _REFERENCE.fullmatch(id) else (trace.name_person, trace.name_file):
        with suppress(UnknownError):
            id = name_it(visit.space, id)
            break
    found = trace.trace(visit.space, id, date or None)
    if json:
        return JSONResponse(found)
    return render(
        visit.request,
        "trace",
        trace=found,
        tree=trace_tree.outline(found),
        graph=graph.lay_out(found),
    )


@router.get("/models/{kind}/{version}/card")
def card(visit: Overseer, kind: str, version: int) -> Response:
    model = champions.find_model(visit.space, f"{kind}/{version}")
    return HTMLResponse(make_card(visit.space, model, quote=str), headers=_STANDALONE)


@router.get("/models/{kind}/{version}/report")
def report(visit: Overseer, kind: str, version: int) -> Response:
    model = champions.find_model(visit.space, f"{kind}/{version}")
    return HTMLResponse(bundle.read_report(visit.space, model), headers=_STANDALONE)
