"""Where a screen's plates are, and how to read them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

from pydantic import PositiveFloat, field_validator

from screen_platform.common.wells import PLATE_SHAPES
from screen_platform.settings.base import (
    ColumnMapping,
    Keys,
    OneOrMany,
    OurColumn,
    SettingsSection,
    Source,
    Sources,
    shorthand,
)


class Control(SettingsSection):
    treatment: str
    """Its name in the plate maps, in any letter case."""
    dose: str | None = None
    """As the map writes it, or with a unit, as `10 uM`. By default any dose."""

    @cached_property
    def line(self) -> int | None:
        """Where screen.yaml names it. Not a field, as it bears on no result."""
        return None


ControlList = Annotated[list[Annotated[Control, shorthand("treatment")]], OneOrMany]


class Controls(SettingsSection):
    negative: ControlList = []
    """Treatments without an effect, such as DMSO."""
    reference: ControlList = []
    """The negative control that normalises, or those to pool. Needed where there are several."""
    positive: ControlList = []
    """Treatments with a known effect."""
    blank: ControlList = []
    """Wells without cells. Their median is subtracted first."""
    empty: ControlList = []
    """Wells that enter nothing."""
    other: ControlList = []
    """Wells that are shown, but are neither samples nor controls."""

    @property
    def names(self) -> set[str]:
        return {control.treatment for _, listed in self for control in listed}


class Dispensing(SettingsSection):
    assay_volume_ul: PositiveFloat | None = None
    """The final volume in an assay well, in µL."""
    stock: str | None = None
    """The concentration in every source well for which nothing else gives one, as `10 mM`."""
    stocks: Sources = []
    """Tables of the source plates, with plate, well, treatment and concentration."""


class PlateKeys(Keys):
    raw: Sources = [Source(path="raw")]
    """Instrument exports, long tables or grids: files, folders or globs."""
    plate_maps: Sources = [Source(path="plate_maps")]
    """Long tables, grids, Echo reports, D300 protocols or Incucyte maps. Later ones overlay."""
    plates: Sources = [Source(path="plates.csv")]
    """The plate list: plate, file, layout, and anything that is constant over a plate."""
    annotations: Sources = [Source(path="library.csv")]
    """Gene, target and so on, by treatment or by layout and well."""
    decisions: Sources = [Source(path="decisions.csv")]
    """Decisions on wells, plates and curves."""
    columns: ColumnMapping = {}
    """Our name for a column, and the files' name or position. Several are joined."""
    constants: dict[OurColumn, str] = {}
    """Values for columns that the files lack, such as `dose_unit: nM`."""
    missing: Annotated[list[str], OneOrMany] = []
    """Placeholders in text columns that stand for an empty cell, such as NA."""
    decimal: Literal["auto", "point", "comma"] = "auto"
    """The decimal mark, for files whose numbers all look like 1,234."""
    plate_size: int | None = None
    """Wells per plate. Needed only where wells are numbered."""
    well_order: Literal["rows", "columns"] = "rows"
    """The direction in which numbered wells are counted."""
    partial_plates: bool = False
    """Accept a text file whose last plate lacks its last wells, which else counts as truncated."""
    controls: Controls = Controls()
    """Controls by treatment, for maps without a role column."""
    dispensing: Dispensing = Dispensing()
    """What turns the volumes of an Echo report into doses."""
    split_by: Annotated[list[OurColumn], OneOrMany] = []
    """Further columns that keep results apart."""
    pool_over: Annotated[list[OurColumn], OneOrMany] = []
    """Columns across which wells are replicates, even though they explain the response."""

    def sources(self) -> Iterator[tuple[str, Source]]:
        # Raw files come last: a file that something else names is not also one of them.
        yield from super().sources()
        yield from (("plate_maps", source) for source in self.dispensing.stocks)
        for kind in ("plates", "plate_maps", "annotations", "decisions", "raw"):
            yield from ((kind, source) for source in getattr(self, kind))

    @field_validator("plate_size")
    @classmethod
    def _standard_size(cls, value: int | None) -> int | None:
        if value is not None and value not in PLATE_SHAPES:
            raise ValueError(f"use one of {', '.join(map(str, PLATE_SHAPES))}")
        return value
