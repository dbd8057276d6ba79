"""Let no page of another site read or decide anything."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from screen_platform.review.site import Site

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


class Guard:
    """Stands before every route."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in ON_EVERY_ANSWER.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> str | None:
        headers, settings = Headers(scope=scope), self._site.settings
        host = headers.get("host", "").lower()
        # A name that is not ours may be another site's, pointed at this machine.
        known = {*LOOPBACK, self._site.addresses.host, scope["server"][0], *settings.hosts}
        origins = {f"http://{host}", f"https://{host}"}
        if settings.url:
            known.add(_host_name(urlsplit(str(settings.url)).netloc))
            origins.add("{}://{}".format(*urlsplit(str(settings.url))))
        if _host_name(host) not in {name.lower() for name in known if name}:
            return (
                "The review pages do not answer under this host name. "
                "If it is yours, add it to review: hosts: in the home's platform.yaml."
            )
        is_followed_link = (
            scope["method"] in READING
            and headers.get("sec-fetch-mode") == "navigate"
            and headers.get("sec-fetch-dest") == "document"
        )
        is_own = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if not (is_own or is_followed_link) or not origins.issuperset(headers.getlist("origin")):
            return "Only the review pages themselves may ask for this."
        if settings.user_header and not self._site.user_in(headers):
            return "The proxy named no user. Open the review pages at its address, and log in."
        return None


def _host_name(host: str) -> str:
    """Without its port, which a tunnel or a proxy may change."""
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdecimal() else host).removeprefix("[").removesuffix("]")
