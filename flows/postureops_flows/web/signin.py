"""Signing in and out, and setting a password."""

import re
import secrets
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from postureops.errors import InputError, UnknownError
from postureops.identity import credentials
from postureops.identity.accounts import Account
from postureops.identity.actors import AUDITOR, ENGINEER, INSTRUCTOR, Actor
from postureops_flows.web.pages import go_to, render
from postureops_flows.web.visits import (
    Anyone,
    Form,
    get_cookie,
    get_cookie_name,
    get_space,
    to_csrf_token,
)

router = APIRouter()
_HOMES = {INSTRUCTOR: "/queue", ENGINEER: "/system", AUDITOR: "/audit"}
_SPENT = "this link has been used or has expired; sign in, or ask your engineer for a new one"


class Throttle:
    """Limits tries at one account from one address, at one account, and from one address."""

    _PAIR, _ACCOUNT, _ADDRESS = map(parse, ("5 per 5 minutes", "30 per hour", "60 per 5 minutes"))

    def __init__(self) -> None:
        self.tries = MovingWindowRateLimiter(MemoryStorage())

    def check_password(self, request: Request, name: str, password: str) -> Account | None:
        """A try counts before it is checked, so that many at once gain nothing."""
        key, address = Actor(name).key, request.client.host if request.client else ""
        limits = (self._PAIR, key + address), (self._ADDRESS, address), (self._ACCOUNT, key)
        if not all(self.tries.hit(*limit) for limit in limits):
            raise HTTPException(429, "there have been too many tries; wait a few minutes")
        if account := credentials.check_password(get_space(request), name, password):
            self.tries.clear(*limits[0])
        return account


@router.get("/")
def home(visit: Anyone) -> Response:
    return go_to(next(page for role, page in _HOMES.items() if role in visit.account.roles))


@router.get("/health")
def health(request: Request) -> dict[str, str]:
    get_space(request).ledger.get_head()
    return {"status": "ok"}


@router.get("/signin")
def signin_page(request: Request, next: str = "/") -> Response:
    return _render_for_stranger(request, "signin", next=next)


@router.post("/signin")
def sign_in(request: Request, form: Form) -> Response:
    name, password, target = (form.get(key, "") for key in ("name", "password", "next"))
    if account := request.app.state.throttle.check_password(request, name, password):
        return _start_session(
            request, account, target if re.fullmatch(r"(/[\w.-]+)+", target) else "/"
        )
    return render(
        request, "signin", 400, next=target, name=name, error="the name or password is wrong"
    )


@router.post("/signout")
def sign_out(visit: Anyone) -> Response:
    credentials.spend(visit.space, "session", get_cookie(visit.request))
    response = go_to("/signin")
    response.delete_cookie(get_cookie_name(visit.request))
    return response


@router.get("/welcome/{link}")
def welcome_page(request: Request, link: str) -> Response:
    """Opening a link does not spend it, since mail programs open links too."""
    if account := credentials.find_holder(get_space(request), "link", link):
        return _render_for_stranger(request, "password", name=account.name)
    raise UnknownError(_SPENT)


@router.post("/welcome/{link}")
def welcome(request: Request, link: str, form: Form) -> Response:
    space, password = get_space(request), form.get("password", "")
    credentials.check_new_password(password)
    account = credentials.find_holder(space, "link", link)
    if not (account and credentials.spend(space, "link", link)):
        raise UnknownError(_SPENT)
    credentials.set_password(space, account, password)
    return _start_session(request, account, "/")


@router.get("/account")
def account_page(visit: Anyone) -> Response:
    return render(visit.request, "password", name=visit.account.name)


@router.post("/account")
def change_password(visit: Anyone, form: Form) -> Response:
    request, account = visit.request, visit.account
    if not request.app.state.throttle.check_password(request, account.name, form.get("old", "")):
        raise InputError("your present password is wrong")
    credentials.set_password(visit.space, account, form.get("password", ""))
    return _start_session(request, account, "/")


def _render_for_stranger(request: Request, template: str, **values: Any) -> Response:
    """With a cookie that signs nobody in, for the form's CSRF token to be tied to."""
    cookie = get_cookie(request) or secrets.token_urlsafe(32)
    response = render(request, template, csrf=to_csrf_token(cookie), **values)
    return response if get_cookie(request) else _set_cookie(request, response, cookie)


def _start_session(request: Request, account: Account, target: str) -> Response:
    space = get_space(request)
    cookie = credentials.issue(space, account, "session", space.settings.web.session_hours / 24)
    return _set_cookie(request, go_to(target), cookie)


def _set_cookie(request: Request, response: Response, value: str) -> Response:
    web = get_space(request).settings.web
    response.set_cookie(
        get_cookie_name(request),
        value,
        round(web.session_hours * 3600),
        secure=web.address.startswith("https"),
        httponly=True,
    )
    return response
