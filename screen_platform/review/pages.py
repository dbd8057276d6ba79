"""The pages around the report's toolkit: one header, one script and one policy each."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from getpass import getuser
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.responses import HTMLResponse

from screen_platform.common.run_names import screen_key
from screen_platform.features.reports import SECTION_FOLDERS
from screen_platform.report.page import bundle, policy_hash, templates
from screen_platform.review.addresses import screen_path
from screen_platform.review.guard import CLOSED_POLICY, LOOPBACK
from screen_platform.review.warm import is_archived
from screen_platform.review.web import Extension, Visit
from screen_platform.screen.decisions.log import ARCHIVED, why_closed
from screen_platform.warehouse.store import ScreenStore

HERE = Path(__file__).parent
ALLOWED = "style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self'"


@cache
def extensions() -> list[Extension]:
    packages = (found.name for found in pkgutil.iter_modules([str(HERE)]) if found.ispkg)
    return [
        import_module(f"{__package__}.{name}.extension").EXTENSION
        for name in packages
        if (HERE / name / "extension.py").exists()
    ]


def _folders() -> tuple[Path, ...]:
    return (*SECTION_FOLDERS, HERE / "assets", *(extension.folder for extension in extensions()))


@cache
def _bundle(scripts: tuple[str, ...]) -> tuple[str, str]:
    return bundle(_folders(), scripts, first=("server",))


@cache
def plotly_path() -> str:
    return f"plotly-{version('plotly')}.js"


def render(
    visit: Visit,
    template: str,
    *,
    scripts: Sequence[str] = (),
    screen: ScreenStore | None = None,
    view: dict[str, Any] | None = None,
    status: int = 200,
    **variables: Any,
) -> HTMLResponse:
    """A template that extends served.html. `view` adds to what server.js exports by that name."""
    script, styles = _bundle(tuple(scripts))
    known: dict[str, Any] = {"root": visit.root, "dagster": visit.dagster_url, "user": visit.user}
    known |= {"suggestedUser": _account(visit), "screen": screen and screen.screen}
    if screen:
        closed = ARCHIVED if is_archived(screen) else why_closed(screen.folder())
        known |= {"path": screen_path(screen.screen), "closed": closed}
    page = (
        templates(_folders())
        .get_template(template)
        .render(
            variables,
            view=known | (view or {}),
            links=_links(visit, screen),
            script=script,
            styles=styles,
            plotly_url=visit.root + plotly_path(),
        )
    )
    policy = f"{CLOSED_POLICY}; script-src 'self' {policy_hash(script)}; {ALLOWED}"
    return HTMLResponse(page, status, {"Content-Security-Policy": policy})


def _account(visit: Visit) -> str:
    """Whoever comes from another machine is not the one who started the server."""
    try:
        return getuser() if visit.request.url.hostname in LOOPBACK else ""
    except (KeyError, OSError):
        return ""


def _links(visit: Visit, screen: ScreenStore | None) -> dict[str, str]:
    if screen is None:
        return {"Dagster": f"{visit.dagster_url}/"}
    partition = quote(screen_key(screen.screen), safe="")
    files = {
        kind.capitalize(): f"{visit.dagster_url}/reports/{quote(path.name, safe='')}"
        for kind, path in screen.home.deliverables(screen.screen).items()
        if path.exists()
    }
    runs = f"{visit.dagster_url}/assets/report?view=partitions&partition={partition}"
    return {"Dagster": runs} | files
