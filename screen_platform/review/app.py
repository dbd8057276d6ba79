"""The review server's routes, and how it words a refusal."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.types import ASGIApp

from screen_platform.common.problems import InputError
from screen_platform.report.page import plotly_file
from screen_platform.review import progress, screen_page
from screen_platform.review.addresses import Addresses, screen_path
from screen_platform.review.guard import ReviewGuard
from screen_platform.review.pages import extensions, plotly_path, render
from screen_platform.review.saving import Signed, save
from screen_platform.review.site import Site
from screen_platform.review.versions import StaleViewError
from screen_platform.review.web import Visit, as_response, get, post
from screen_platform.warehouse.home import Home

STALE = "Not saved: the screen has changed since you last saw it."
UNEXPECTED = "The review server failed. Its log, the output of serve, has the cause."


def review_app(home: Home, addresses: Addresses) -> ASGIApp:
    routes = [
        get(f"/{plotly_path()}", _plotly),
        post("/screens/{screen}/decisions", save, Signed),
        get("/screens/{screen}/progress", progress.progress_of),
        *screen_page.ROUTES,
        *(route for extension in extensions() for route in extension.routes),
        get("/{screen}", _to_screen),
    ]
    faults = (HTTPException, InputError, StaleViewError, Exception)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(faults, _refuse))
    # A redirect would lose a proxy's prefix.
    app.router.redirect_slashes = False
    app.state.site = Site(home, addresses)
    return ReviewGuard(app, app.state.site.gate)


def _to_screen(visit: Visit) -> Response:
    """Dagster links to /review/NAME, which ends here if a proxy gives these pages that prefix."""
    return RedirectResponse(
        screen_path(visit.site.store(visit.request.path_params["screen"]).screen)
    )


def _plotly(_: Visit) -> Response:
    return FileResponse(plotly_file(), headers={"Cache-Control": "max-age=31536000, immutable"})


def _refuse(request: Request, error: Exception) -> Response:
    """As a page for a person, and as JSON for a script."""
    if isinstance(error, StaleViewError):
        stale = {"message": STALE, "changes": error.changes, "version": error.version}
        return as_response(stale, 409)
    status, message = 500, UNEXPECTED
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, InputError):
        status, message = 422, str(error)
    if "text/html" not in request.headers.get("accept", ""):
        return as_response({"message": message}, status)
    visit = Visit(request, request.app.state.site)
    return render(visit, "refused.html", status=status, message=message)
