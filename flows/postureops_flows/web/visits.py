"""Who is asking. Pages take a cookie and a CSRF token, and the API a bearer token alone."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from postureops.identity.accounts import Account
from postureops.identity.actors import AUDITOR, ENGINEER, INSTRUCTOR, ROLES
from postureops.identity.credentials import find_holder
from postureops.instructor.progress.gradebook import Gradebook
from postureops.workspace.folder import Workspace

_MAX_FIELDS = 50_000
_BEARER = HTTPBearer(auto_error=False)


@dataclass(frozen=True)
class Visit:
    request: Request
    account: Account

    @property
    def book(self) -> Gradebook:
        book: Gradebook = self.request.app.state.book
        return book

    @property
    def space(self) -> Workspace:
        return self.book.space


def get_space(request: Request) -> Workspace:
    space: Workspace = request.app.state.book.space
    return space


def get_cookie_name(request: Request) -> str:
    """Cookies ignore ports, so each workspace has its own."""
    return f"postureops-{get_space(request).id}"


def get_cookie(request: Request) -> str:
    return request.cookies.get(get_cookie_name(request), "")


def to_csrf_token(cookie: str) -> str:
    return hmac.new(cookie.encode(errors="replace"), b"csrf", "sha256").hexdigest()


async def read_form(request: Request) -> dict[str, str]:
    form = await request.form(max_files=0, max_fields=_MAX_FIELDS)
    return {name: str(value) for name, value in form.items()}


async def check_csrf(request: Request) -> None:
    if request.method not in ("GET", "HEAD"):
        given = request.headers.get("x-csrf-token") or (await read_form(request)).get("csrf", "")
        cookie = get_cookie(request)
        if not cookie:
            raise HTTPException(401, "sign in first")
        if not hmac.compare_digest(given.encode(errors="replace"), to_csrf_token(cookie).encode()):
            raise HTTPException(403, "this page is out of date; go back, reload it and try again")


def _by_cookie(request: Request) -> Account | None:
    return find_holder(get_space(request), "session", get_cookie(request))


def _by_token(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Account | None:
    return find_holder(get_space(request), "token", bearer.credentials) if bearer else None


def allow(*roles: str, token: bool = False) -> Callable[..., Visit]:
    def admit(
        request: Request,
        account: Annotated[Account | None, Depends(_by_token if token else _by_cookie)],
    ) -> Visit:
        if account is None:
            words = "the token is missing, expired or revoked" if token else "sign in first"
            raise HTTPException(401, words, {"WWW-Authenticate": "Bearer"})
        request.state.account = account
        if not set(roles) & set(account.roles):
            raise HTTPException(403, f"this is for {' and '.join(f'{role}s' for role in roles)}")
        return Visit(request, account)

    return admit


Form = Annotated[dict[str, str], Depends(read_form)]
Anyone = Annotated[Visit, Depends(allow(*ROLES))]
Instructor = Annotated[Visit, Depends(allow(INSTRUCTOR))]
Engineer = Annotated[Visit, Depends(allow(ENGINEER))]
Staff = Annotated[Visit, Depends(allow(INSTRUCTOR, ENGINEER))]
Overseer = Annotated[Visit, Depends(allow(ENGINEER, AUDITOR))]
