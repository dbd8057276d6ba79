"""Well names as people write them, stored as B07."""

import re

import polars as pl

from screen_platform.analysis.geometry import (
    MAX_COLUMNS,
    MAX_ROWS,
    PLATE_SHAPES,
    ROW_NAMES,
    well_name,
)
from screen_platform.screen.settings import Settings

ROW_NUMBERS = {
    spelling: number
    for number, name in enumerate(ROW_NAMES, 1)
    for spelling in (name, name.lower())
}
WELL_NAMES = dict.fromkeys(
    well_name(r + 1, c + 1) for r in range(MAX_ROWS) for c in range(MAX_COLUMNS)
)
ALL_WELLS = pl.Enum(list(WELL_NAMES))
WHOLE = r"0*([0-9]{1,4})(?:\.0+)?"
LETTERED = re.compile(rf"([A-Za-z]{{1,2}})[\s_:-]*{WHOLE}")
PAIRED = re.compile(rf"[rR]{WHOLE}\s*[cC]{WHOLE}")
NUMBERED = re.compile(WHOLE)


def locate(text: str, settings: Settings) -> tuple[int, int]:
    """Row and column, from 1. The ValueError's text is the message for the user."""
    size = settings.plate_size
    n_rows, n_columns = PLATE_SHAPES[size] if size else (MAX_ROWS, MAX_COLUMNS)
    if (match := LETTERED.fullmatch(text)) and match[1] in ROW_NUMBERS:
        row, column = ROW_NUMBERS[match[1]], int(match[2])
    elif match := PAIRED.fullmatch(text):
        row, column = int(match[1]), int(match[2])
    elif match := NUMBERED.fullmatch(text):
        if not size:
            raise ValueError(f"well {text} is a number. Set plate_size in screen.yaml.")
        index = int(match[1]) - 1
        if settings.well_order == "rows":
            row, column = index // n_columns + 1, index % n_columns + 1
        else:
            row, column = index % n_rows + 1, index // n_rows + 1
    else:
        raise ValueError(f"{text!r} is not a well. Write it as B07, or remove the row.")
    if not (1 <= row <= n_rows and 1 <= column <= n_columns):
        plate = f"a {size}-well plate" if size else "any plate"
        remedy = ", or change plate_size in screen.yaml" if size else ""
        raise ValueError(f"well {text} is not on {plate}. Correct the well{remedy}.")
    return row, column


def parse_wells(rows: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Rewrites `well`, from itself or from `row` and `column`, and fills `_error` where it
    cannot."""
    spellings = [pl.col("well")] if "well" in rows.columns else []
    if {"row", "column"} <= set(rows.columns):
        is_numbered = pl.col("row").str.contains(r"^\d")
        spellings.append(
            pl.when(is_numbered)
            .then(pl.format("r{}c{}", "row", "column"))
            .otherwise(pl.col("row") + pl.col("column"))
        )
    rows = rows.with_columns(well=pl.coalesce(spellings).fill_null(""))
    names, errors = {}, {}
    canonical = {} if settings.plate_size else WELL_NAMES
    for text in rows["well"].unique().to_list():
        try:
            names[text] = text if text in canonical else well_name(*locate(text, settings))
        except ValueError as error:
            errors[text] = (
                str(error) if text else "the well is empty. Fill it in, or remove the row."
            )
    well = pl.col("well")
    if errors:
        message = well.replace_strict(errors, default=None, return_dtype=pl.String)
        rows = rows.with_columns(_error=pl.coalesce(message, "_error"))
    if errors or list(names) != list(names.values()):
        rows = rows.with_columns(well.replace_strict(names, default=None, return_dtype=pl.String))
    return rows.drop("row", "column", strict=False)


def with_position(wells: pl.DataFrame) -> pl.DataFrame:
    index = wells["well"].cast(ALL_WELLS).to_physical().cast(pl.Int32)
    return wells.with_columns(row=index // MAX_COLUMNS + 1, col=index % MAX_COLUMNS + 1)


def expand_wells(text: str, settings: Settings) -> list[str]:
    """The wells of `B07`, a row `B`, a block `A01-B12`, or several of these."""
    wells = []
    for part in re.split(r"[,;\s]+", re.sub(r"\s*([-:])\s*", r"\1", text).strip(",; ")):
        ends = re.fullmatch(r"([A-Za-z]+[0-9]+)[-:]([A-Za-z]+[0-9]+)", part)
        if part in ROW_NUMBERS:
            corners = [(ROW_NUMBERS[part], 1), (ROW_NUMBERS[part], MAX_COLUMNS)]
        else:
            corners = [locate(end, settings) for end in (ends.groups() if ends else [part])]
        rows, columns = zip(*corners, strict=True)
        wells += [
            well_name(row, column)
            for row in range(min(rows), max(rows) + 1)
            for column in range(min(columns), max(columns) + 1)
        ]
    return wells
