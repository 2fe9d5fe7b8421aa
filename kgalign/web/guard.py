"""Which requests are let in. Every request passes through here before anything else reads it."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgalign.web.access import Access, is_same
from kgalign.web.rendering import failure, template

STATIC = "/static/"
RECONCILIATION = "/reconcile/"
UPLOADS = "/upload/"
MEGABYTE = 10**6
MAX_REQUEST_BYTES = 10 * MEGABYTE  # This limits every request that is no upload.
COOKIE_SECONDS = 30 * 24 * 3600
POLICY = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
POLICY += "form-action 'self'; base-uri 'none'; frame-ancestors "
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
# OpenRefine runs on its user's own machine, and shows previews in a frame.
LOCAL_PAGES = "http://127.0.0.1:* http://localhost:*"


class Guard:
    def __init__(self, app: ASGIApp, access: Access, host_names: Collection[str], on_network: bool, max_upload: int):
        """`host_names` are those that it answers to besides localhost. `on_network`, any IP address will do too."""
        self._app = app
        self._access = access
        self._host_names = {name.lower() for name in host_names}
        self._on_network = on_network
        self._max_upload = max_upload

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope)
        limit = self._max_upload if scope["path"].startswith(UPLOADS) else MAX_REQUEST_BYTES

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_headers(request))
            await send(message)

        own_answer = self._wrong_host(request) or self._not_admitted(request) or _too_large(request, limit)
        await (own_answer or RequestBodyLimitMiddleware(self._app, limit))(scope, receive, send_with_headers)

    def _wrong_host(self, request: Request) -> Response | None:
        """Refuse a name that another site may have pointed at this machine. Nobody can do that with an address."""
        host = _host_name(f"//{request.headers.get('host', '')}")
        if is_loopback(host) or host in self._host_names or (self._on_network and _address(host)):
            return None
        advice = "Use the address that `kgalign serve` printed, or start it with this name as --host-name."
        return failure(request, 421, "The workbench does not answer to this host name", advice)

    def _not_admitted(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path.startswith(STATIC):
            return None
        if path.startswith(RECONCILIATION):
            return self._not_admitted_to_lookups(request)
        is_visit = request.method == "GET" and request.headers.get("sec-fetch-dest", "document") == "document"
        if is_visit and self._access.admits(request.query_params.get("token", "")):
            return self._signed_in(request)
        if _is_from_another_site(request):
            advice = "If you meant to come here, go on to the workbench yourself."
            return failure(request, 403, "A page of another site sent this request", advice)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and is_same(bearer, self._access.token):
            return None
        if is_same(request.cookies.get(self._access.cookie_name, ""), self._access.cookie):
            return None
        advice = "Open the whole address that `kgalign serve` printed. A program sends the token as a bearer token."
        refusal = failure(request, 401, "The workbench needs its token", advice)
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _not_admitted_to_lookups(self, request: Request) -> Response | None:
        """Refuse a wrong key in the path, and any page but those of the caller's own machine. No cookie counts here."""
        origin = request.headers.get("origin")
        if origin and not is_loopback(_host_name(origin)):
            return failure(request, 403, "A page of another site sent this request", "Use OpenRefine on your machine.")
        if not self._access.uid_of(request.scope["path"].removeprefix(RECONCILIATION).partition("/")[0]):
            return failure(request, 401, "The key in this address is wrong", "Copy the address from Take away again.")
        return Response(status_code=204) if request.method == "OPTIONS" else None

    def _signed_in(self, request: Request) -> Response:
        """Swap the token for a cookie. A page does the forwarding, as a redirect would count as the other site's."""
        others = [item for item in request.query_params.multi_items() if item[0] != "token"]
        target = "?" + urlencode(others) if others else "./"
        response = template("signing_in.html", target=target)
        response.set_cookie(
            self._access.cookie_name,
            self._access.cookie,
            COOKIE_SECONDS,
            secure=request.scope["scheme"] == "https",
            httponly=True,
            samesite="strict",
        )
        return response


def _too_large(request: Request, limit: int) -> Response | None:
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or int(length) <= limit:
        return None
    advice = "Send less at once. A file may be compressed, and `kgalign serve --max-upload` raises the limit for files."
    return failure(request, 413, f"This is over the limit of {limit // MEGABYTE:,} MB", advice)


def _is_from_another_site(request: Request) -> bool:
    """Return whether a browser sent the request for a page of another site, or of another port of this machine."""
    origin = request.headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2].lower() != request.headers.get("host", "").lower()
    return is_foreign or request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


def _headers(request: Request) -> dict[str, str]:
    path = request.scope["path"]
    is_lookup = path.startswith(RECONCILIATION)
    headers = HEADERS | {"Content-Security-Policy": POLICY + (LOCAL_PAGES if is_lookup else "'none'")}
    headers["Cache-Control"] = "max-age=3600" if path.startswith(STATIC) else "no-store"
    origin = request.headers.get("origin", "")
    if is_lookup and is_loopback(_host_name(origin)):
        headers["Access-Control-Allow-Origin"] = origin
        headers["Access-Control-Allow-Headers"] = "Content-Type, X-Requested-With"
        headers["Vary"] = "Origin"
    return headers


def _host_name(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" or bool(address and address.is_loopback)
