"""What a section of the report is made of."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from screen_platform.analysis.groups import group_ids
from screen_platform.report.delivery import Delivery
from screen_platform.report.listings import Listing, is_figure
from screen_platform.report.packing import with_figures_as_shown

FILTERED = ("is_unreliable", "method", "cluster")
MANY_ROWS = 2_000
FIRST_ROWS = 120
"""As many as a table prints."""


@dataclass(frozen=True)
class PageTable:
    """A searchable, sortable, paged table. Its rows are the data block of the same name."""

    title: str
    description: str
    columns: list[dict[str, Any]]
    rows: pl.DataFrame
    first: pl.DataFrame | None = None
    """The rows that a large table opens with, each with the `_n_rows` of its group."""


@dataclass(frozen=True)
class Content:
    text: dict[str, Any] = field(default_factory=dict)
    """Variables of the template."""
    data: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Blocks that any script can `load` by name."""
    tables: dict[str, PageTable] = field(default_factory=dict)
    parts: Iterable[tuple[str, pl.DataFrame]] = ()
    """Further blocks, which are made and packed one at a time."""
    left_out: str = ""
    """What a very large screen has that the section lacks, and where to find it."""

    def blocks(self) -> Iterator[tuple[str, pl.DataFrame]]:
        yield from self.data.items()
        for name, one in self.tables.items():
            yield name, one.rows
            if one.first is not None:
                yield f"{name}-first", one.first
        yield from self.parts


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
            "choices": _choices(column),
        }
        for column in rows
    ]
    return (
        {listing.name: PageTable(listing.title, listing.description, columns, rows)}
        if rows.height
        else {}
    )


def _choices(column: pl.Series) -> list[Any] | None:
    """The values to filter by, if that would tell some rows from others and leave several."""
    if column.name not in FILTERED:
        return None
    values = column.drop_nulls().unique().sort()
    return values.to_list() if 1 < len(values) < len(column) else None


def lightened(tables: dict[str, PageTable], by: Sequence[str] = ()) -> dict[str, PageTable]:
    """Makes large tables small and quick to open. They are shown in groups that agree in `by`.

    Only for tables whose figures are shown as they are, and never enter a calculation.
    """

    def light(one: PageTable) -> PageTable:
        rows = with_figures_as_shown(one.rows)
        keys = [key for key in by if key in rows.columns]
        group = group_ids(rows, keys) if keys else pl.lit(0)
        first = (
            rows.with_columns(_n_rows=group)
            .with_columns(
                _n_rows=pl.len().over("_n_rows"), _at=pl.int_range(pl.len()).over("_n_rows")
            )
            .filter(pl.col("_at") < FIRST_ROWS)
        )
        return replace(one, rows=rows, first=first.drop("_at"))

    return {name: light(t) if t.rows.height > MANY_ROWS else t for name, t in tables.items()}
