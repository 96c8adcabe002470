"""Keeping the app to this machine and this user: every request passes through here first."""

import hmac
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from audit_app import secret

COOKIE_SECONDS = 30 * 86400
HEALTH_CHECK = "/_stcore/health"
LOCAL_HOSTS = {"localhost", "127.0.0.1"}
RESPONSE_HEADERS = {
    # Should users' text ever be taken for markup, the browser still fetches nothing from outside.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
        "form-action 'self'; frame-ancestors 'self'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class LocalOnly:
    """Refuses other machines, foreign Host headers (DNS rebinding) and requests made by other sites."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or _is_local(scope):
            await self.app(scope, receive, send_guarded)
        else:
            refusal = "Ordinal Audit only answers its own pages, at localhost or 127.0.0.1."
            await _refuse(refusal, scope, receive, send)


class TokenRequired:
    """Lets a request through if it has the token, or the cookie that a request with the token was given."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == HEALTH_CHECK:
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        name = f"ordinal-audit-{request.url.port}"  # A browser shares cookies between ports.

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{name}={secret.cookie()}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("Set-Cookie", cookie)
            await send(message)

        in_header = request.headers.get("authorization", "").removeprefix("token ")
        if _same(request.query_params.get("token", in_header), secret.token()):
            return await self.app(scope, receive, send_with_cookie)
        if _same(request.cookies.get(name, ""), secret.cookie()):
            return await self.app(scope, receive, send)
        refusal = "Open the address that Ordinal Audit printed when it started. It ends in ?token=…"
        return await _refuse(refusal, scope, receive, send)


async def _refuse(reason: str, scope: Scope, receive: Receive, send: Send) -> None:
    refusal = WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse(reason, 403)
    await refusal(scope, receive, send)


def _same(offered: str, wanted: str) -> bool:
    return hmac.compare_digest(offered.encode(), wanted.encode())


def _is_local(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    own_origin = f"http://{host}"
    from_own_page = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    follows_link = headers.get("sec-fetch-mode") == "navigate" and scope.get("method") == "GET"
    return (
        ip_address(scope["client"][0]).is_loopback
        and host.partition(":")[0].lower() in LOCAL_HOSTS
        and headers.get("origin", own_origin) == own_origin
        and (from_own_page or follows_link)
    )
