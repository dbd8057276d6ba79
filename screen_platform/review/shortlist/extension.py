"""The routes and the section of the shortlist."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from pydantic import Field
from starlette.responses import Response

from screen_platform.analysis.labels import joined
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.delivery.picking.choice import TABLES
from screen_platform.delivery.picking.files import write_follow_up
from screen_platform.delivery.picking.follow_up import plan_follow_up
from screen_platform.delivery.picking.order import Dosing, PickChoice, Plating
from screen_platform.delivery.quantities import typed_dose, typed_doses
from screen_platform.delivery.spreadsheets import write_csv
from screen_platform.delivery.stored import current_screen
from screen_platform.delivery.treatments import NAMES
from screen_platform.report.delivery import Delivery
from screen_platform.report.section import Content, Section
from screen_platform.review.addresses import screen_path
from screen_platform.review.paging import Paged, matching, page_of
from screen_platform.review.saving import unwritable
from screen_platform.review.shortlist.limits import (
    SEARCHED,
    LimitSet,
    as_keys,
    compared_calls,
    create_analysis,
    limits_in_force,
    settings_with,
)
from screen_platform.review.web import Body, Extension, Visit, get, post

IS_LISTED = {
    "hits": pl.col("direction").is_not_null(),
    "gained": pl.col("change") == "gained",
    "lost": pl.col("change") == "lost",
    "all": pl.lit(True),
}


class Limited(Body):
    limits: list[LimitSet] = []


class Listed(Limited, Paged):
    show: Literal["hits", "gained", "lost", "all"] = "hits"


class Named(Limited):
    name: str


class Ticked(Limited):
    treatments: list[str] = Field(min_length=1)


class PickOrder(Body):
    """As the options of `pick`."""

    treatments: list[str] = Field(min_length=1)
    volume_nl: float | None = Field(default=None, ge=0.1, le=10_000)
    doses: str = Field(default="", max_length=500)
    stock: str = Field(default="", max_length=50)
    assay_volume_ul: float | None = Field(default=None, ge=0.1, le=10_000)
    plate_size: int = Plating.plate_size
    replicates: int = Field(default=Plating.replicates, ge=1, le=50)
    stamped: bool = False


def _calls(visit: Visit, asked: Limited) -> pl.DataFrame:
    warm = visit.screen
    before = after = warm.present().trial
    if keys := as_keys(before, asked.limits):
        after = before.with_settings(settings_with(warm.store.folder(), keys))
    return compared_calls(before["hits"], after["hits"])


def limits(visit: Visit) -> list[LimitSet]:
    return limits_in_force(visit.screen.present().trial)


def listed(visit: Visit, asked: Listed) -> dict[str, Any]:
    calls = _calls(visit, asked)
    counts = {name: calls.filter(is_listed).height for name, is_listed in IS_LISTED.items()}
    # What a moved limit changes leads the hits, or the first page would never show it.
    is_changed = pl.col("change").is_not_null()
    shown = calls.filter(IS_LISTED[asked.show] | (is_changed & (asked.show == "hits")))
    shown = shown.sort(~is_changed, maintain_order=True)
    return page_of(shown, asked, SEARCHED) | {"counts": counts}


def listed_names(visit: Visit, asked: Listed) -> list[str]:
    """Of every page. Among the hits, those that were lost are only shown."""
    calls = matching(_calls(visit, asked).filter(IS_LISTED[asked.show]), asked.search, SEARCHED)
    return calls["name"].unique(maintain_order=True).to_list()


def save_analysis(visit: Visit, asked: Named) -> dict[str, str]:
    first = visit.screen
    if not (keys := as_keys(first.present().trial, asked.limits)):
        raise InputError(Problem("these are the limits in force. Move one first."))
    # It refuses limits that screen.yaml would not take.
    settings_with(first.store.folder(), keys)
    try:
        second = create_analysis(first.store, asked.name.strip(), keys)
    except OSError as error:
        raise unwritable("the home's screens folder", error) from None
    visit.site.runs.soon(second)
    return {"name": second.screen, "path": screen_path(second.screen)}


def ticked_table(visit: Visit, asked: Ticked) -> Response:
    """`pick --add` reads it."""
    rows = _calls(visit, asked).filter(pl.col("name").is_in(asked.treatments))
    rows = rows.select("treatment", pl.exclude("treatment", "name"))
    write_csv(rows.select(c for c in rows if c.count() or c.name == "treatment"), text := BytesIO())
    # The mark tells Excel that it is UTF-8.
    return Response(b"\xef\xbb\xbf" + text.getvalue(), media_type="text/csv")


def pick_list(visit: Visit, order: PickOrder) -> Response:
    """The folder that `pick` writes, zipped."""
    results = current_screen(visit.screen.store, TABLES)
    known = set(results.rows("hits").select(joined(pl.col(NAMES), separator=" + ")).to_series())
    if unknown := [name for name in order.treatments if name not in known]:
        raise InputError(
            Problem(f"the screen has no {listing(unknown, 3)}. Untick all, and retry.")
        )
    dosing = Dosing(
        volume_nl=order.volume_nl,
        doses=typed_doses(order.doses.strip()),
        stock=typed_dose(order.stock, "stock") if order.stock.strip() else None,
        assay_volume_ul=order.assay_volume_ul,
    )
    choice = PickChoice(only=order.treatments)
    plating = Plating(plate_size=order.plate_size, replicates=order.replicates)
    name = f"{results.screen}_follow_up"
    plan = plan_follow_up(results, name, (choice, dosing, plating), is_stamped=order.stamped)
    with TemporaryDirectory(prefix="screen-platform-") as scratch:
        write_follow_up(plan, Path(scratch, name))
        with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED) as archive:
            for path in sorted(Path(scratch).rglob("*")):
                archive.write(path, path.relative_to(scratch))
    unfilled = {"X-Unfilled": str(len(plan.unfilled))}
    return Response(packed.getvalue(), headers=unfilled, media_type="application/zip")


def _content(delivery: Delivery) -> Content | None:
    """An archived screen's files may be gone, and nothing can be tried without them."""
    is_archived = delivery.rows("screen_record")["is_archived"].any()
    return Content() if delivery.has("hits") and not is_archived else None


EXTENSION = Extension(
    Path(__file__).parent / "assets",
    routes=[
        get("/screens/{screen}/limits", limits),
        post("/screens/{screen}/shortlist", listed, Listed),
        post("/screens/{screen}/shortlist/names", listed_names, Listed),
        post("/screens/{screen}/shortlist/table", ticked_table, Ticked),
        post("/screens/{screen}/shortlist/picks", pick_list, PickOrder),
        post("/screens/{screen}/analyses", save_analysis, Named),
    ],
    sections=[Section("shortlist", "Limits and picks", _content, follows="hits")],
)
