"""Rendering templates, in which users' text is always escaped."""

import re
from datetime import date
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from postureops.errors import InputError
from postureops.vocabulary import to_band
from postureops_flows.orchestration.wording import count
from postureops_flows.web import charts
from postureops_flows.web.visits import get_cookie, get_space, to_csrf_token


def _to_day(day: str | None) -> str:
    return f"{(when := date.fromisoformat(day[:10])).day} {when:%b %Y}" if day else "undated"


def _to_number(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def _to_duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def _to_sentence(text: str) -> str:
    text = re.sub(r"; see --new-class$|^item \d+: ", "", text).replace("give --", "give the ")
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"charts": charts, "find_alike": get_close_matches}
_TEMPLATES.filters |= {
    "band": to_band,
    "count": count,
    "day": _to_day,
    "duration": _to_duration,
    "number": _to_number,
    "sentence": _to_sentence,
}


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    frame = {
        "account": getattr(request.state, "account", None),
        "csrf": to_csrf_token(get_cookie(request)),
        "path": request.url.path,
        "simulated": status != 503 and get_space(request).simulated,
    }
    return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(frame | values), status)


def go_to(path: str, **query: object) -> Response:
    given = urlencode({name: value for name, value in query.items() if value})
    return RedirectResponse(f"{path}?{given}" if given else path, 303)


def parse_number(text: str | None) -> float | None:
    """As typed on any keyboard."""
    if not (text := (text or "").strip()):
        return None
    if not re.fullmatch(r"-?\d+([.,]\d*)?", text):
        raise InputError(f"{text[:20]!r} is not a number")
    return float(text.replace(",", "."))
