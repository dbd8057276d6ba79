"""Let no page of another site read or decide anything."""

import socket
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from screen_platform.common.problems import InputError
from screen_platform.review.addresses import Addresses
from screen_platform.settings.home import ReviewSettings, home_settings
from screen_platform.warehouse.home import Home

LOOPBACK = {"localhost", "127.0.0.1", "::1"}
READING = ("GET", "HEAD")
CLOSED_POLICY = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
ON_EVERY_ANSWER = {
    "Content-Security-Policy": CLOSED_POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Gate:
    """Who may come in, by the home's platform.yaml."""

    def __init__(self, home: Home, addresses: Addresses) -> None:
        self._home, self._own_names = home, {*LOOPBACK, addresses.host, socket.gethostname()}
        self._settings = home_settings(home.root).review

    @property
    def settings(self) -> ReviewSettings:
        """A platform.yaml that an edit has broken must not open the doors, so the last holds."""
        with suppress(InputError, OSError):
            self._settings = home_settings(self._home.root).review
        return self._settings

    def user_in(self, headers: Headers) -> str | None:
        """Whom the proxy vouches for. Of two such headers, one would be the client's own."""
        header = self.settings.user_header
        named = headers.getlist(header) if header else []
        if len(named) != 1:
            return None
        return named[0].encode("latin-1").decode(errors="replace").strip() or None

    def why_foreign(self, scope: Scope) -> str | None:
        headers, settings = Headers(scope=scope), self.settings
        host = headers.get("host", "").lower()
        proxied = [urlsplit(str(url)) for url in (settings.url, settings.dagster_url) if url]
        # A name that is not ours may be another site's, pointed at this machine.
        known = {*self._own_names, scope["server"][0], *settings.hosts}
        known |= {url.hostname for url in proxied}
        if _host_name(host) not in {name.lower() for name in known if name}:
            return (
                "This server does not answer under that host name. "
                "If it is yours, add it to review: hosts: in the home's platform.yaml."
            )
        origins = {f"http://{host}", f"https://{host}"}
        # A proxy may leave its port out of Host, or put another name there.
        origins |= {f"{url.scheme}://{url.netloc}" for url in proxied}
        is_followed_link = (
            scope.get("method") in READING
            and headers.get("sec-fetch-mode") == "navigate"
            and headers.get("sec-fetch-dest") == "document"
        )
        is_own = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if not (is_own or is_followed_link) or not origins.issuperset(headers.getlist("origin")):
            return "Only this server's own pages may ask for this."
        return None


class ReviewGuard:
    """Stands before every route of the review server."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in ON_EVERY_ANSWER.items():
                    headers.setdefault(name, value)
            await send(message)

        await _unless_refused(self._app, scope, self._refusal)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> str | None:
        if reason := self._gate.why_foreign(scope):
            return reason
        if self._gate.settings.user_header and not self._gate.user_in(Headers(scope=scope)):
            return "The proxy named no user. Open the review pages at its address, and log in."
        return None


class DagsterGuard:
    """Dagster's web server has the reports and the job `decide`, so it is closed likewise."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await _unless_refused(self._app, scope, self._refusal)(scope, receive, send)

    def _refusal(self, scope: Scope) -> str | None:
        # Dagster would run even a mutation from there, and any page can load an address.
        if scope["path"].endswith("/graphql") and "query" in QueryParams(scope["query_string"]):
            return "Send the query in the body of a POST."
        return self._gate.why_foreign(scope)


def _unless_refused(app: ASGIApp, scope: Scope, refusal: Callable[[Scope], str | None]) -> ASGIApp:
    if scope["type"] == "lifespan" or not (reason := refusal(scope)):
        return app
    return PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose()


def _host_name(host: str) -> str:
    """Without its port, which a tunnel or a proxy may change."""
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdecimal() else host).removeprefix("[").removesuffix("]")
