"""What every request must pass, and what every response carries."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from postureops.workspace.settings import Web

MAX_BODY = 2**23
_UPLOAD = re.compile(r"/uploads/\w+/files")  # it has limits of its own
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Gatekeeper:
    def __init__(self, app: ASGIApp, settings: Web) -> None:
        self.app = app
        self.hosts = {"127.0.0.1", "localhost", urlsplit(settings.address).hostname}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers, is_static = MutableHeaders(scope=message), scope["path"][:8] == "/static/"
                headers.setdefault("Cache-Control", "no-cache" if is_static else "no-store")
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._check(scope) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self.app
        await app(scope, receive, send_guarded)

    def _check(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if re.sub(r":\d+$", "", host) not in self.hosts:
            return 400, "this is not the app's address; the setting web.url names it"
        origin = headers.get("origin", f"//{host}").partition("//")[2]
        if scope["method"] not in ("GET", "HEAD") and origin != host:
            return 403, "the request came from another site"
        if "transfer-encoding" in headers:
            return 411, "a request must state its length"
        if int(headers.get("content-length", 0)) > MAX_BODY and not _UPLOAD.fullmatch(
            scope["path"]
        ):
            return 413, f"a request may hold {MAX_BODY // 2**20} MB"
        return None
