"""Putting the app together."""

import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import postureops
from postureops.errors import (
    ConflictError,
    InputError,
    PostureopsError,
    UnavailableError,
    UnknownError,
)
from postureops.ingestion.video_cache import sweep_footage
from postureops.instructor.progress.gradebook import Gradebook
from postureops.instructor.uploads.store import sweep_uploads
from postureops.ledger.cache import CachedLedger
from postureops.people.groups import look_up_groups
from postureops.workspace.folder import Workspace
from postureops_flows.web import api, audit, progress, queue, signin, system, uploads
from postureops_flows.web.gatekeeping import Gatekeeper
from postureops_flows.web.pages import go_to, render
from postureops_flows.web.visits import check_csrf

PAGES = (signin.router, queue.router, progress.router, uploads.router, audit.router, system.router)
_FOLLOW_SECONDS, _SWEEP_TURNS = 1.0, 3600
_STATUSES: dict[type, int] = {UnknownError: 404, ConflictError: 409, InputError: 400}


def create_app(root: str | Path) -> FastAPI:
    space = Workspace(root, CachedLedger)
    if not space.ledger.latest("upgrade", "done", keys=["groups"]):
        look_up_groups(space)
    app = FastAPI(
        title="postureops",
        version=postureops.__version__,
        description="Send a token from `postureops users token` as `Authorization: Bearer TOKEN`.",
        openapi_url="/api/openapi.json",
        docs_url=None,  # its viewer would load from outside hosts
        redoc_url=None,
        lifespan=_following,
    )
    app.state.book, app.state.throttle = Gradebook(space), signin.Throttle()
    for router in PAGES:
        app.include_router(router, dependencies=[Depends(check_csrf)], include_in_schema=False)
    app.include_router(api.router)
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    for error in (PostureopsError, HTTPException, RequestValidationError, OSError):
        app.add_exception_handler(error, _explain)
    app.add_middleware(Gatekeeper, settings=space.settings.web)
    return app


@asynccontextmanager
async def _following(app: FastAPI) -> AsyncIterator[None]:
    """Read what flows and commands append as it comes, so that no page has to."""
    book, stopped = app.state.book, threading.Event()

    def follow() -> None:
        for turn in count():
            try:
                book.space.reload_settings()
                if turn % _SWEEP_TURNS == 0:
                    sweep_uploads(book.space)
                    sweep_footage(book.space)
                book.refresh()
            except (PostureopsError, OSError) as error:
                logging.getLogger(__name__).warning("Pages are behind: %s", type(error).__name__)
            if stopped.wait(_FOLLOW_SECONDS):
                return

    threading.Thread(target=follow, daemon=True).start()
    yield
    stopped.set()


def _explain(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}"
        if request.method != "GET" and "json" not in request.headers.get("content-type", ""):
            message += "; send JSON, with Content-Type: application/json"
    elif isinstance(error, PostureopsError) and not isinstance(error, UnavailableError):
        status, message = _STATUSES.get(type(error), 500), str(error)
    else:
        status, message = 503, "the server cannot read or write its records now; try again soon"
    if request.url.path.startswith("/api/") or "x-csrf-token" in request.headers:
        return JSONResponse({"error": message}, status, headers)
    if status == 401:
        return go_to("/signin", next=request.url.path if request.method == "GET" else "/")
    return render(request, "error", status, message=message)
