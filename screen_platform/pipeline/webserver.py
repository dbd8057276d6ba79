"""Dagster's web server, which also hands out the home's reports. It takes the same options."""

from pathlib import Path

from dagster_webserver import app, cli
from dagster_webserver.webserver import DagsterWebserver
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from screen_platform.review.addresses import Addresses, screen_path
from screen_platform.review.guard import DagsterGuard, Gate
from screen_platform.settings.home import home_settings
from screen_platform.warehouse.home import Home

HEADERS = {
    # An origin of its own, so that no script in a report can act in Dagster's name.
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads allow-modals allow-popups",
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
}


def send_report(request: Request) -> Response:
    home, name = Home.at(), Path(request.path_params["name"])
    path = home.reports / name
    is_deliverable = path in home.deliverables(name.stem).values() and not name.match(".*")
    if is_deliverable and path.is_file() and not path.is_symlink():
        return FileResponse(path, headers=HEADERS)
    return PlainTextResponse("There is no such report. Run its screen.", 404)


def to_review(request: Request) -> Response:
    """Metadata links here, so that what is stored outlasts a change of port."""
    settings = home_settings(Home.at().root).review
    pages = Addresses.as_told().review(settings, request.url.hostname or "")
    return RedirectResponse(f"{pages}/{screen_path(request.path_params['screen'])}")


class WebserverWithReports(DagsterWebserver):
    def build_middleware(self) -> list[Middleware]:
        gate = Gate(Home.at(), Addresses.as_told())
        return [Middleware(DagsterGuard, gate), *super().build_middleware()]

    def build_static_routes(self) -> list[Route]:
        ours = [Route("/reports/{name}", send_report), Route("/review/{screen}", to_review)]
        return [*ours, *super().build_static_routes()]


if __name__ == "__main__":
    app.DagsterWebserver = WebserverWithReports  # type: ignore[misc]
    cli.main()
