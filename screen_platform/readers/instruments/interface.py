"""What a format provides: a way to recognise its files, and a reader that yields what they hold."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from screen_platform.common.problems import Problem
from screen_platform.readers.sheets import Sheet
from screen_platform.readers.unread import Skipped


@dataclass
class Read:
    """One readout of one plate at one time. Cells stay text, and an empty one is an unread well."""

    readout: str
    wells: Sequence[str]
    values: Sequence[str]
    lines: Sequence[int]
    plate: str = ""
    """Its barcode. Leave it empty, or write `Plate 2`, where the file gives none."""
    also_called: tuple[str, ...] = ()
    """Further names, by which plate maps or the plate list may know the plate."""
    time_h: float | None = None
    is_calculated: bool = False
    """Worked out by the vendor's software from other readouts, and analysed only on request."""
    described: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further columns, a cell per value. Values that differ only in `field` are averaged."""
    lacks_last_rows: bool = False
    """A grid that stops early. If it ends its file, the plate map must show it to be whole."""


@dataclass
class Addition:
    """Something put into a well. The additions to one well together make its row of a plate map."""

    plate: str
    well: str
    line: int
    treatment: str = ""
    dose: float | None = None
    """The concentration in the assay well."""
    dose_unit: str = ""
    volume_nl: float | None = None
    """With the stock's concentration it gives the dose, where none is stated."""
    stock: float | None = None
    stock_unit: str = ""
    source_plate: str = ""
    source_well: str = ""
    is_solvent: bool = False
    failure: str = ""
    """Why it did not arrive. The well is then masked."""
    planned_nl: float | None = None
    described: Mapping[str, str] = field(default_factory=dict)
    is_barcoded: bool = False
    """`plate` was scanned, so it is the same plate in every file, whatever it is called."""


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[str], bool]
    """Gets a sheet's first and last rows in lower case: a line each, with `|` between cells."""
    read: Callable[[Sheet], Iterable[Read | Addition | Skipped | Problem]]
    """Raises InputError for a damaged file. If it yields no data, the next format is tried.

    Numbers that it neither reads nor yields as `Skipped` are reported to the user.
    """
    sheets_are_plates: bool = True
    """False where a workbook's sheets are steps or views of the same plates."""
