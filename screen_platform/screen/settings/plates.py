"""Where a screen's plates are, and how to read them."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import field_validator

from screen_platform.analysis.geometry import PLATE_SHAPES
from screen_platform.screen.settings.base import (
    ColumnMapping,
    Keys,
    OneOrMany,
    OurColumn,
    Section,
    Source,
    Sources,
    as_list,
    shorthand,
)


class Readout(Section):
    column: str | None = None


class Control(Section):
    treatment: str
    dose: str | None = None


ControlList = Annotated[list[Annotated[Control, shorthand("treatment")]], OneOrMany]


class Controls(Section):
    negative: ControlList = []
    reference: ControlList = []
    positive: ControlList = []
    blank: ControlList = []
    empty: ControlList = []
    other: ControlList = []


class PlateKeys(Keys):
    raw: Sources = [Source(path="raw")]
    plate_maps: Sources = [Source(path="plate_maps")]
    plates: Sources = [Source(path="plates.csv")]
    annotations: Sources = [Source(path="library.csv")]
    decisions: Sources = [Source(path="decisions.csv")]
    columns: ColumnMapping = {}
    constants: dict[OurColumn, str] = {}
    missing: Annotated[list[str], OneOrMany] = []
    decimal: Literal["auto", "point", "comma"] = "auto"
    plate_size: int | None = None
    well_order: Literal["rows", "columns"] = "rows"
    readouts: dict[str, Annotated[Readout, shorthand("column")]] = {}
    controls: Controls = Controls()
    split_by: Annotated[list[OurColumn], OneOrMany] = []

    def sources(self) -> Iterator[tuple[str, Source]]:
        # Raw files come last: a file that something else names is not also one of them.
        yield from super().sources()
        for kind in ("plates", "plate_maps", "annotations", "decisions", "raw"):
            yield from ((kind, source) for source in getattr(self, kind))

    @field_validator("readouts", mode="before")
    @classmethod
    def _readouts_by_name(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: readout or {} for name, readout in value.items()}
        return {str(name): {} for name in as_list(value)}

    @field_validator("plate_size")
    @classmethod
    def _standard_size(cls, value: int | None) -> int | None:
        if value is not None and value not in PLATE_SHAPES:
            raise ValueError(f"use one of {', '.join(map(str, PLATE_SHAPES))}")
        return value
