"""What a section of the report is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from screen_platform.report.delivery import Delivery
from screen_platform.report.listings import Listing, is_figure


@dataclass(frozen=True)
class PageTable:
    """A searchable, sortable, paged table. Its rows are the data block of the same name."""

    title: str
    description: str
    columns: list[dict[str, Any]]
    rows: pl.DataFrame


@dataclass(frozen=True)
class Content:
    text: dict[str, Any] = field(default_factory=dict)
    """Variables of the template."""
    data: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Blocks that any script can `load` by name."""
    tables: dict[str, PageTable] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    """Its template is `sections/<name>.html`; its script and styles, if any, lie beside that."""

    name: str
    title: str
    content: Callable[[Delivery], Content | None]
    """None leaves the section out."""
    is_quality: bool = False
    """Quality control follows the results and the problems."""
    follows: str = ""
    """A section of another feature that it comes straight after, if the report has that one."""


def table(
    delivery: Delivery,
    listing: Listing,
    *,
    details: Sequence[str] = (),
    where: pl.Expr | None = None,
) -> dict[str, PageTable]:
    """By name; nothing if it has no rows. `details` show when a row is opened."""
    rows = listing.rows(delivery)
    if where is not None and rows.height:
        rows = rows.filter(where)
    headings = listing.distinct_headings(rows.columns)
    columns = [
        {
            "name": column.name,
            "heading": headings[column.name],
            "description": listing.describe(column.name),
            "isNumber": column.dtype.is_numeric(),
            "isFigure": is_figure(column),
            "isCount": column.dtype.is_integer(),
            "isDetail": column.name in details,
        }
        for column in rows
    ]
    return (
        {listing.name: PageTable(listing.title, listing.description, columns, rows)}
        if rows.height
        else {}
    )
