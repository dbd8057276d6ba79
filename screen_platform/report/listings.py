"""A table that a client gets: a sheet of the workbook, which a section can show as well."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from screen_platform.analysis.keys import CONDITION
from screen_platform.report.delivery import Delivery
from screen_platform.report.privacy import files_without_folders
from screen_platform.report.wording import heading
from screen_platform.tables import TABLES

LABELS = {*CONDITION, "line", "replicate", "replicate_2", "cluster"}
"""Numbers that name a row. Null there means that they do not apply, not that they are undefined."""
Pictures = Callable[[Delivery, pl.DataFrame, tuple[int, int]], Sequence[bytes | None]]
"""A PNG of this width and height for each row."""
MOST_LISTED = 1_000_000
"""Rows, about a sheet's worth. Beyond this a listing is abridged, if it says how."""


class Abridgement(NamedTuple):
    keep: pl.Expr
    """Rows of the listing's first source."""
    kept: str
    """The same in words."""


@dataclass(frozen=True, eq=False)
class Listing:
    title: str
    """Also the name of its sheet, so at most 26 characters."""
    sources: tuple[str, ...]
    """The tables whose schemas describe its columns."""
    build: Callable[[Delivery], pl.DataFrame] | None = None
    """By default, the rows of the first source."""
    first: tuple[str, ...] = ()
    """Columns to move to the front."""
    about: str = ""
    """By default, the description of the first source."""
    alias: str = ""
    """Its name in templates and scripts, if not that of the first source."""
    headings: Mapping[str, str] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """Of the columns that `build` adds."""
    further: str = "Annotation from the plate map, plate list or library."
    """Describes any other column."""
    pictures: Pictures | None = None
    """Draws a structure beside each of its first rows in the workbook."""
    if_huge: Abridgement | None = None

    @property
    def name(self) -> str:
        return self.alias or self.sources[0]

    @property
    def description(self) -> str:
        return self.about or str(TABLES[self.sources[0]].description)

    def abridgement(self, delivery: Delivery) -> Abridgement | None:
        """How the workbook shortens it for this screen, if it does."""
        return self.if_huge if delivery.rows(self.sources[0]).height > MOST_LISTED else None

    def heading(self, column: str) -> str:
        return self.headings.get(column) or heading(column)

    def distinct_headings(self, columns: Sequence[str]) -> dict[str, str]:
        """Of columns that would share a heading, all but the first go by their own names."""
        headings: dict[str, str] = {}
        for name in columns:
            wanted = self.heading(name)
            headings[name] = name if wanted in headings.values() else wanted
        return headings

    def describe(self, column: str) -> str:
        if column in self.descriptions:
            return self.descriptions[column]
        schemas = (TABLES[name].columns for name in self.sources)
        stated = (str(columns[column].description) for columns in schemas if column in columns)
        return next(stated, self.further)

    def rows(self, delivery: Delivery) -> pl.DataFrame:
        """Without the labels that no row has. A figure or a call that no row has stays."""
        is_built = self.build and any(map(delivery.has, self.sources))
        rows = self.build(delivery) if self.build and is_built else delivery.rows(self.sources[0])
        if rows.is_empty():
            return rows
        labels = [c for c in rows if not is_figure(c) and c.dtype != pl.Boolean]
        unused = [c.name for c in labels if c.null_count() == len(c)]
        rows = rows.select(*self.first, pl.exclude(self.first)) if self.first else rows
        return files_without_folders(rows.drop("screen", "run_id", *unused, strict=False))


def where_the_rest_is(delivery: Delivery, listing: Listing) -> str:
    if listing.abridgement(delivery):
        names = " and ".join(listing.sources)
        return f"Every row is in the facility's warehouse, and in a release, as {names}."
    return f"Every row is in the workbook, on the sheet “{listing.title}”."


def is_figure(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and column.name not in LABELS
