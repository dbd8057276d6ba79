"""A screen's page: its report from the report's own code, with the data fetched when needed."""

from dataclasses import dataclass
from threading import Lock
from typing import Any

import polars as pl
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from screen_platform.engine.deliverables import delivery_of
from screen_platform.features.reports import summary_of
from screen_platform.report.packing import pack
from screen_platform.report.page import lay_out
from screen_platform.report.privacy import without_folders
from screen_platform.report.section import Section
from screen_platform.report.sections.records import sections_around
from screen_platform.review.pages import extensions, render
from screen_platform.review.published import Published
from screen_platform.review.warm import Draft, WarmScreen
from screen_platform.review.web import Visit, get
from screen_platform.settings.recorded import recorded_settings

ROWS_PER_PAGE = 50_000


@dataclass(frozen=True)
class LaidOut:
    variables: dict[str, Any]
    blocks: dict[str, pl.DataFrame]


def screen_page(visit: Visit) -> Response:
    warm = visit.screen
    scripts = [name for extension in extensions() for name in extension.scripts]
    if (published := warm.published()) is None:
        view = {"version": "", "edition": ""}
        return render(visit, "no_results.html", scripts=scripts, screen=warm.store, view=view)
    page = _laid_out(warm, published)
    names = [section.name for section, _ in page.variables["sections"]]
    return render(
        visit,
        "live.html",
        scripts=["live", *names, *scripts],
        screen=warm.store,
        view={"version": warm.versions.remember(published.snapshot), "edition": published.edition},
        kind="Review",
        n_pages={name: -(-rows.height // ROWS_PER_PAGE) or 1 for name, rows in page.blocks.items()},
        **page.variables,
    )


def block_page(visit: Visit) -> Response:
    warm, asked = visit.screen, visit.request.path_params
    published = warm.published()
    if published is None or published.edition != asked["edition"]:
        raise HTTPException(410, "Newer results have been published. Reload the page.")
    if (rows := _laid_out(warm, published).blocks.get(asked["name"])) is None:
        raise HTTPException(404, "The page has no such data.")
    start = min(asked["page"] * ROWS_PER_PAGE, rows.height)
    return PlainTextResponse(pack(rows.slice(start, ROWS_PER_PAGE)))


def _laid_out(warm: WarmScreen, published: Published) -> LaidOut:
    with published.kept.setdefault("laying out", Lock()):
        if "page" not in published.kept:
            store, tables = warm.store, published.tables
            draft = Draft(store.screen, store.folder(), published.state, tables)
            settings = recorded_settings(tables["runs"]["settings"][-1])
            delivery = without_folders(delivery_of(draft, settings))
            sections = _with_added(sections_around(summary_of(delivery)))
            published.kept["page"] = LaidOut(*lay_out(delivery, sections, lambda rows: rows))
        return published.kept["page"]


def _with_added(sections: list[Section]) -> list[Section]:
    for added in (section for extension in extensions() for section in extension.sections):
        names = [section.name for section in sections]
        sections.insert(names.index(added.follows) + 1 if added.follows in names else 0, added)
    return sections


ROUTES = [
    get("/screens/{screen}", screen_page),
    get("/screens/{screen}/blocks/{edition}/{page:int}/{name:path}", block_page),
]
