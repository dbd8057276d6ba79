"""The front page's routes."""

from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from screen_platform.review.facility.overview import edition, overview
from screen_platform.review.facility.search import search
from screen_platform.review.pages import render
from screen_platform.review.web import Extension, Visit, get

LONGEST_QUERY = 200


def _front_page(visit: Visit) -> Response:
    return render(visit, "facility.html", scripts=["facility"], longest_query=LONGEST_QUERY)


def _overview(visit: Visit) -> dict[str, Any] | None:
    """None if the reader has the present edition."""
    home = visit.site.home
    return None if visit.request.query_params.get("known") == edition(home) else overview(home)


def _search(visit: Visit) -> dict[str, Any]:
    query = visit.request.query_params.get("q", "")
    if len(query) > LONGEST_QUERY:
        raise HTTPException(400, f"A search may have {LONGEST_QUERY} characters at most.")
    try:
        return search(visit.site.home, query)
    except FileNotFoundError:
        # A run has just replaced a table.
        return search(visit.site.home, query)


EXTENSION = Extension(
    Path(__file__).parent / "assets",
    routes=[get("/", _front_page), get("/overview", _overview), get("/search", _search)],
)
