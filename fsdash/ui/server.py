"""What stands in front of Streamlit: who may ask, and what a page may load."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fsdash.ui.hosting import hosting, is_loopback

KEY_COOKIE, PERSON_COOKIE = "fsdash_key", "fsdash_person"
_COOKIE_SECONDS = 180 * 24 * 3600
_HEADERS = {
    # Whatever slips into a page, the browser fetches nothing from elsewhere.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; img-src 'self' data: blob:; "
        "object-src 'none'; frame-ancestors 'self'; form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def routes() -> list[Route]:
    spec = find_spec("plotly")
    assert spec and spec.origin
    script = Path(spec.origin).parent / "package_data" / "plotly.min.js"

    def plotly(_: Request) -> Response:
        return FileResponse(script, headers={"Cache-Control": "private, max-age=86400"})

    return [Route("/fsdash/plotly.min.js", plotly)]


def middleware() -> list[Middleware]:
    return [Middleware(Gate, key=hosting().key)]


def person(cookies: Mapping[str, str]) -> str | None:
    """A name for this browser's owner that is safe as a folder's, and does not reveal the cookie."""
    token = cookies.get(PERSON_COOKIE)
    return hashlib.sha256(token.encode()).hexdigest()[:32] if token else None


class Gate:
    """Without a key only this machine is served, under a loopback name. With one, only those who hold it."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if (answer := self._answer_instead(HTTPConnection(scope))) is None:
            # The origin is checked. Streamlit's own check would ask the web for this machine's address.
            headers = [header for header in scope["headers"] if header[0] != b"origin"]
            await self._app({**scope, "headers": headers}, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, send_with_headers)

    def _answer_instead(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            name, foreign = urlsplit(f"//{host}").hostname or "", origin and urlsplit(origin).netloc != host
        except ValueError:
            return PlainTextResponse("Invalid host header.", 400)
        if foreign:
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if self._key is None:
            local = is_loopback(name) and request.client is not None and is_loopback(request.client.host)
            return (
                None
                if local
                else PlainTextResponse("Invalid host header. To share, see `fsdash serve --host`.", 400)
            )
        if self._is_key(request.query_params.get("key")):
            return self._admit(request, self._key)
        if self._is_key(request.cookies.get(KEY_COOKIE)) and person(request.cookies):
            return None
        return PlainTextResponse("Open the whole link that your teacher gave you, with its key.", 403)

    def _is_key(self, given: str | None) -> bool:
        return bool(given and self._key and hmac.compare_digest(given.encode(), self._key.encode()))

    @staticmethod
    def _admit(request: HTTPConnection, key: str) -> Response:
        """Move the key from the address into a cookie."""
        # The address is relative, since behind a proxy this server does not know the browser's scheme.
        response = RedirectResponse(f"?{request.url.remove_query_params('key').query}", 303)
        token = request.cookies.get(PERSON_COOKIE) or secrets.token_urlsafe(24)
        for name, value in ((KEY_COOKIE, key), (PERSON_COOKIE, token)):
            response.set_cookie(name, value, max_age=_COOKIE_SECONDS, httponly=True, samesite="lax")
        return response
