"""What every group of keys is built from."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from screen_platform.common.names import column_name
from screen_platform.common.wells import ROW_NAMES


def as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


def shorthand(key: str) -> BeforeValidator:
    """Lets `x` stand for `{key: x}`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


OneOrMany = BeforeValidator(as_list)
OurColumn = Annotated[str, AfterValidator(column_name)]
ColumnMapping = dict[OurColumn, Annotated[list[str], OneOrMany]]


class SettingsSection(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _default_for_empty_keys(cls, keys: Any) -> Any:
        """An empty key takes its default, unless null is one of its values."""
        if not isinstance(keys, dict):
            return keys
        return {
            key: value
            for key, value in keys.items()
            if value is not None
            or key not in cls.model_fields
            or type(None) in get_args(cls.model_fields[key].annotation)
        }


class DescribedFormat(SettingsSection):
    """The layout of an export that no reader knows."""

    shape: Literal["grid", "list", "across"]
    """A grid as on the plate, a line for each well, or a column for each well."""
    after: str | None = None
    """Text in the line above each block of values. By default, every block is read."""
    until: str | None = None
    """Text in the line below a block."""
    skip: NonNegativeInt = 0
    """Lines to pass over after that line, or at the top. Empty lines do not count."""
    wells: str | None = None
    """The corners of a block that names no wells, as `A01:H12`."""
    order: Literal["rows", "columns"] = "rows"
    """The direction in which a list or a line runs through those wells."""
    first_column: PositiveInt | None = None
    """The column, from 1, in which the values start."""
    well: str | None = None
    """A list's column of wells, by name or position."""
    values: Annotated[list[str], OneOrMany] = []
    """A list's columns of values. By default, all with numbers."""
    plate: str | None = None
    """The column with the barcode, or the text before it in a line above the block."""
    readout: str | None = None
    """Likewise, for the readout's name."""
    time: str | None = None
    """Likewise, for the elapsed time."""
    heading: Literal["plate", "readout", "time"] | None = None
    """What a line of one cell above a block gives."""
    time_unit: Literal["ms", "s", "min", "h", "d"] | None = None
    """Of times that are bare numbers. Numbers that head a list's columns are then times too."""
    separator: str | None = Field(None, min_length=1)
    """What divides the cells, if it is no comma, semicolon or tab: a character, or `spaces`."""

    @property
    def corners(self) -> tuple[int, int, int, int] | None:
        """Of `wells`: the first row and column, from 1, and the numbers of rows and columns."""
        match = re.fullmatch(r"([A-Z]+)(\d\d?) *[:-] *([A-Z]+)(\d\d?)", (self.wells or "").upper())
        if not match or not {match[1], match[3]} <= set(ROW_NAMES):
            return None
        top, left = ROW_NAMES.index(match[1]) + 1, int(match[2])
        n_rows, n_columns = ROW_NAMES.index(match[3]) + 2 - top, int(match[4]) + 1 - left
        return (top, left, n_rows, n_columns) if min(left, n_rows, n_columns) > 0 else None

    @model_validator(mode="after")
    def _places_its_values(self) -> Self:
        if self.wells and not self.corners:
            raise ValueError("write wells as the first and the last well, such as A01:H12")
        if self.shape == "list" and bool(self.well) == bool(self.wells):
            raise ValueError("a list needs either well, its column of wells, or wells, as A01:H12")
        return self


class Source(SettingsSection):
    """A file, folder or glob, with what is particular to those files."""

    path: str = Field(validation_alias=AliasChoices("path", "file"))
    """Relative to screen.yaml. Also spelled `file`."""
    columns: ColumnMapping = {}
    """Our name for each of their columns, by name or position."""
    constants: dict[OurColumn, str] = {}
    """Columns that have one value throughout."""
    header: bool = True
    """False for a table without a header row."""
    sheet: str | None = None
    """The one sheet of a workbook to read."""
    plate_columns: Annotated[list[str], OneOrMany] = []
    """Names or globs of the columns that each hold one plate."""
    format: DescribedFormat | None = None
    """Where the values stand, in raw files of an instrument that no reader knows."""


Sources = Annotated[list[Annotated[Source, shorthand("path")]], OneOrMany]


class Keys(SettingsSection):
    """Some of screen.yaml's top-level keys."""

    def sources(self) -> Iterator[tuple[str, Source]]:
        """The input that they name, by kind. An override also yields those of `super()`."""
        yield from ()
