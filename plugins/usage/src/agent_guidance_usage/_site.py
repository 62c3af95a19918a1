"""The dashboard's routes, and who may use them."""

from __future__ import annotations

import json
import re
import secrets
from collections import defaultdict
from collections.abc import Callable
from importlib import resources
from typing import Any

from agent_guidance import GuidanceError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ._pages import Pages
from ._sections import start_daemon

# Any port, since a tunnel may change it: the name is what DNS rebinding cannot forge.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# Not `mimetypes`: on Windows it follows the registry, where scripts may be plain text.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_NO_TOKEN = (
    "Open the address that `agent-guidance dashboard` printed. Its key is new at each start."
)
_STATUS = {"INVALID_ARGUMENT": 400, "NOT_FOUND": 404}


def make_site(pages: Pages, token: str) -> Starlette:
    """Build the site. Its files hold no data; everything under `/api` needs the token."""

    async def guard(request: Request, proceed: RequestResponseEndpoint) -> Response:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            response = _failure(403, "Address the dashboard as 127.0.0.1 or localhost.")
        elif request.headers.get("origin") not in (None, f"http://{host}"):
            response = _failure(403, "Other sites may not use the dashboard.")
        else:
            response = await proceed(request)
        response.headers.update(_HEADERS)
        return response

    def api(name: str, function: Callable[[dict[str, str]], Any], method: str = "GET") -> Route:
        def answer(request: Request) -> Response:
            shown = request.headers.get("authorization", "").encode()
            if not secrets.compare_digest(shown, f"Bearer {token}".encode()):
                return _failure(401, _NO_TOKEN)
            try:
                return _json(function(defaultdict(str, request.query_params)))
            except GuidanceError as error:
                return _failure(_STATUS.get(error.code, 503), error.message)

        return Route(f"/api/{name}", answer, methods=[method])

    routes = [
        api("about", lambda _: pages.about()),
        api("state", lambda _: pages.state()),
        api(
            "usage", lambda asked: pages.usage(asked["project"], asked["session"], asked["period"])
        ),
        api(
            "panel",
            lambda asked: pages.panel(asked.pop("name", ""), asked.pop("project", ""), asked),
        ),
        api("model", lambda _: pages.model()),
        api("start", lambda _: start_daemon(), "POST"),
    ]
    for file in (resources.files(__package__) / "static").iterdir():
        if kind := _TYPES.get(file.name.rpartition(".")[2]):
            routes.append(
                _file(f"/{file.name.removesuffix('index.html')}", file.read_bytes(), kind)
            )
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


def _file(path: str, content: bytes, kind: str) -> Route:
    return Route(path, lambda _: Response(content, media_type=kind))


def _failure(status: int, message: str) -> Response:
    return _json({"error": message}, status)


def _json(data: object, status: int = 200) -> Response:
    # Escaped to ASCII: a plugin's text may hold a lone surrogate, which UTF-8 cannot.
    return Response(json.dumps(data), status, media_type="application/json")
