"""Keeping the app to this machine: every request passes through here first."""

from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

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
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = "Ordinal Audit only answers its own pages, at localhost or 127.0.0.1."
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)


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
