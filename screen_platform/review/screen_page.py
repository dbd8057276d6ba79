"""A screen's page: its report from the report's own code, with the data fetched when needed."""

from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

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
MOST_EDITIONS, MOST_EARLIER_BYTES = 5, 200 * 2**20
"""Pages that are still open draw on the data of earlier results, as long as those are kept."""


class Editions:
    """One screen's page: the latest, and the blocks of data of the last few."""

    def __init__(self) -> None:
        self.variables: dict[str, Any] = {}
        self.blocks: dict[str, dict[str, pl.DataFrame]] = {}
        self.lock = Lock()

    def add(self, edition: str, variables: dict[str, Any], blocks: dict[str, pl.DataFrame]) -> None:
        self.blocks.pop(edition, None)
        while len(self.blocks) >= MOST_EDITIONS or self._size() > MOST_EARLIER_BYTES:
            del self.blocks[next(iter(self.blocks))]
        self.variables, self.blocks[edition] = variables, blocks

    def _size(self) -> float:
        return sum(r.estimated_size() for blocks in self.blocks.values() for r in blocks.values())


_editions: WeakKeyDictionary[WarmScreen, Editions] = WeakKeyDictionary()


def screen_page(visit: Visit) -> Response:
    warm = visit.screen
    scripts = ["run_status", *(name for extension in extensions() for name in extension.scripts)]
    if (published := warm.published()) is None:
        view = {"version": "", "edition": ""}
        scripts += ["waiting", "decided"]
        return render(visit, "no_results.html", scripts=scripts, screen=warm.store, view=view)
    variables, blocks = _laid_out(warm, published)
    version = warm.versions.remember(published.snapshot)
    names = [section.name for section, _ in variables["sections"]]
    return render(
        visit,
        "live.html",
        scripts=["live", *names, *scripts],
        screen=warm.store,
        view={"version": version, "shown": version, "edition": published.edition},
        kind="Review",
        n_pages={name: -(-rows.height // ROWS_PER_PAGE) or 1 for name, rows in blocks.items()},
        **variables,
    )


def block_page(visit: Visit) -> Response:
    warm, asked = visit.screen, visit.request.path_params
    blocks = _editions.get(warm, Editions()).blocks.get(asked["edition"])
    if blocks is None:
        if (published := warm.published()) is None or published.edition != asked["edition"]:
            raise HTTPException(410, "Newer results have been published. Reload the page.")
        _, blocks = _laid_out(warm, published)
    if (rows := blocks.get(asked["name"])) is None:
        raise HTTPException(404, "The page has no such data.")
    start = min(asked["page"] * ROWS_PER_PAGE, rows.height)
    return PlainTextResponse(pack(rows.slice(start, ROWS_PER_PAGE)))


def _laid_out(
    warm: WarmScreen, published: Published
) -> tuple[dict[str, Any], dict[str, pl.DataFrame]]:
    editions = _editions.setdefault(warm, Editions())
    with editions.lock:
        if next(reversed(editions.blocks), None) != published.edition:
            store, tables = warm.store, published.tables
            draft = Draft(store.screen, store.folder(), published.state, tables)
            settings = recorded_settings(tables["runs"]["settings"][-1])
            delivery = without_folders(delivery_of(draft, settings))
            sections = _with_added(sections_around(summary_of(delivery)))
            editions.add(published.edition, *lay_out(delivery, sections, lambda rows: rows))
        return editions.variables, editions.blocks[published.edition]


def _with_added(sections: list[Section]) -> list[Section]:
    for added in (section for extension in extensions() for section in extension.sections):
        names = [section.name for section in sections]
        if added.follows in names or not added.follows:
            sections.insert(names.index(added.follows) + 1 if added.follows else 0, added)
        else:
            sections.insert(names.index("summary") + 1, added)
    # The list of decisions as they are now stands in for that of the last run.
    return [section for section in sections if section.name != "decisions"]


ROUTES = [
    get("/screens/{screen}", screen_page),
    get("/screens/{screen}/blocks/{edition}/{page:int}/{name:path}", block_page),
]
