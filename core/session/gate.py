"""What stands in front of the dashboard: which host names it answers to, and each browser's cookie."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from .store import is_token, make_token

COOKIE = "boxscan"
COOKIE_ATTRIBUTES = f"Max-Age={400 * 86_400}; Path=/; SameSite=Lax"
"""400 days is the most that browsers allow. Each visit renews it."""
LOCAL_HOSTS = ("localhost", "*.localhost", "127.0.0.1", "::1")


def explain_refusal(host: str, address: str | None, allowed: Sequence[str]) -> str:
    """Why a server that listens on `address` won't answer to the Host header `host`, or "" if it will.

    Any web page can point a name of its own at this computer, and would then be let in as a visitor.
    """
    if not allowed and not _is_loopback(address or ""):
        return ""
    try:
        name = (urlsplit(f"//{host}").hostname or "").rstrip(".")
    except ValueError:
        name = ""
    patterns = allowed or (*LOCAL_HOSTS, address or "")
    if any(fnmatchcase(name, pattern.strip().lower()) for pattern in patterns):
        return ""
    return (
        f"This server doesn't answer to the name {name[:100]!r}. If that name is yours, start boxscan with "
        "--allow-host and the name, or list it in STREAMLIT_SERVER_ALLOWED_HOSTS."
    )


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


@dataclass
class Attendance:
    """How many tabs are connected, and when one last left."""

    tabs: int = 0
    last_seen: float = field(default_factory=time.monotonic)


@dataclass
class Gate:
    """ASGI middleware. Safari drops a cookie after a week if a script set it, so the server sets it."""

    app: ASGIApp
    check_host: Callable[[str], str]
    attendance: Attendance

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if refusal := self.check_host(request.headers.get("host", "")):
            answer = PlainTextResponse(refusal, 400) if scope["type"] == "http" else WebSocketClose(1008)
            return await answer(scope, receive, send)
        if scope["type"] == "http":
            is_page = scope["method"] == "GET" and "text/html" in request.headers.get("accept", "")
            return await self.app(scope, receive, _adding_cookie(request, send) if is_page else send)
        self.attendance.tabs += 1
        try:
            return await self.app(scope, receive, send)
        finally:
            self.attendance.tabs -= 1
            self.attendance.last_seen = time.monotonic()


def _adding_cookie(request: HTTPConnection, send: Send) -> Send:
    token = request.cookies.get(COOKIE)
    is_secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    cookie = f"{COOKIE}={token if is_token(token) else make_token()}; {COOKIE_ATTRIBUTES}; HttpOnly"

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.append("set-cookie", f"{cookie}; Secure" if is_secure else cookie)
            # A shared cache would hand one visitor's cookie to the next.
            headers["cache-control"] = "private, no-cache"
        await send(message)

    return send_with_cookie
