"""What a table's headers mean beyond their spelling: usual names, units and fields."""

import re
from dataclasses import replace

from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.units import HOURS_PER
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.screen.layout.spellings import is_same_value
from screen_platform.screen.parsing.columns import (
    Table,
)
from screen_platform.screen.parsing.names import FIELD, FIELD_SPELLINGS
from screen_platform.screen.parsing.usual_names import (
    BARE_UNIT,
    Meaning,
    are_durations,
    owner_of_unit,
    usual_meaning,
)
from screen_platform.settings import Settings

DOSE_WITH_UNIT = re.compile(r"(?:dose|concentration|conc)(_[23])?_([fpnum]?m|[pnum]g_[mu]?l)")
NO_TIME = ["NA", "N/A", "NaN", "-"]


def place_column(table: Table, name: str, positions: list[int]) -> None:
    """Under our name if it is a usual one: `dose_nm` is a dose column with a constant unit."""
    table.columns[name] = positions
    if (meaning := usual_meaning(name)) and _is_meant(table, name, meaning):
        _rename(table, name, meaning)
    elif BARE_UNIT.fullmatch(name):
        _place_unit(table, name)


def read_usual_names(table: Table, settings: Settings, units: dict[int, str]) -> None:
    """A column that screen.yaml names for another purpose keeps its name."""
    spoken_for = {*settings.split_by, *settings.pool_over, *settings.scores.group_by}
    spoken_for |= {column_name(one.column or name) for name, one in settings.readouts.items()}
    if "conc_r" in table.columns:  # synergyfinder's row and column, and not a third drug
        spoken_for |= {"conc_c", "conc_c_unit"}
    if "time_h" in settings.constants:  # then more likely the day of the run
        spoken_for.add("day")
    free = [name for name in table.own_columns if name not in spoken_for]
    meanings = {name: meaning for name in free if (meaning := usual_meaning(name))}
    for name in sorted(meanings, key=lambda name: (meanings[name].rank, "final" not in name)):
        meaning = meanings[name]
        if meaning.column == "time_h" and not meaning.unit:
            unit = units.get(table.columns[name][0], "").lower()
            meaning = meaning._replace(unit=unit if unit in HOURS_PER else None)
        if "final" in name and (at := table.columns.get(meaning.column)):
            # Beside a final concentration, a plain one is the stock's.
            plain = column_name(table.block.headers[at[0]])
            if re.fullmatch("conc(entration)?", plain) and "dose" not in (
                settings.columns | table.file.source.columns
            ):
                table.columns[plain] = table.columns.pop(meaning.column)
        if _is_meant(table, name, meaning):
            _rename(table, name, meaning)
    for name in filter(BARE_UNIT.fullmatch, free):
        _place_unit(table, name)


def take_units(table: Table, units: dict[int, str]) -> None:
    """From the row under the header, for the columns whose numbers are converted."""
    for name, [position, *_] in table.columns.items():
        if not (unit := units.get(position)):
            continue
        if name in ("dose", "dose_2", "dose_3", "time_h"):
            of_unit = Meaning(0, name, None).unit_column
            if not is_same_value(
                of_unit, stated := table.constants.setdefault(of_unit, unit), unit
            ):
                message = (
                    f"the row of units gives {table.block.headers[position]} in {unit}, but its "
                    f"header or screen.yaml in {stated}. Correct one."
                )
                raise InputError(Problem(message, table.block.sheet.file))
        elif unit.lower() in HOURS_PER and name in table.own_columns:
            # It may yet prove to be the clock of a kinetic read.
            table.block.headers[position] += f" ({unit})"


def take_fields(table: Table, settings: Settings) -> None:
    """A raw table with a row per image has its images averaged, as an imager's export has."""
    name = next(filter(table.own_columns.__contains__, FIELD_SPELLINGS), None)
    if not name or table.file.kind != "raw" or name in (*settings.split_by, *settings.pool_over):
        return
    keys = table.columns.keys() & {"plate", "well", "row", "column", "readout", "time_h"}
    of_well = [at for key in keys for at in table.columns[key]]
    places = replace(table, columns={"well": of_well, "image": of_well + table.columns[name]})
    is_each_once = len(places.cells("well")) < len(places.cells("image")) == len(table.block.lines)
    if is_each_once and is_mostly_numbers([*table.cells(name)]):
        table.columns[FIELD] = table.columns.pop(name)


def _is_meant(table: Table, name: str, meaning: Meaning) -> bool:
    """Whether the kind of file and the cells bear the header out."""
    kind, column = table.file.kind, meaning.column
    if column in (*table.columns, "unit") or kind == "decisions":
        return False
    if DOSE_WITH_UNIT.fullmatch(name):
        return True
    # A table of cells is named before any of its rows is read.
    if (not table.block.records or kind == "annotations") and column != "treatment":
        return False
    if column.startswith("treatment"):
        # A column headed Drug A may hold that drug's doses.
        cells = table.cells(name)
        holds_doses = sum(bool(re.fullmatch(r"0|\d*[.,]\d+", c)) for c in cells) > len(cells) / 4
        return kind != "plates" and (not holds_doses or name.endswith("id"))
    if column != "time_h":
        # In a reader's file nm is a wavelength, and numbers that never repeat were measured.
        is_readout = kind == "raw" and (name == meaning.unit or _is_scattered(table, name))
        return not is_readout
    cells = table.cells(name)
    if kind == "raw":
        # A reader's clock ticks from well to well, or stamps the whole file with one number.
        is_stamp = len(cells) == 1 and (name == "time" or (meaning.unit or "").startswith("s"))
        if 4 * len(cells) > len(table.block.records) or (is_stamp and min(cells)[-1].isdigit()):
            return False
    has_unit_column = any(BARE_UNIT.fullmatch(n) or n == "time_unit" for n in table.columns)
    return are_durations(cells - set(NO_TIME), meaning.unit or ("h" if has_unit_column else None))


def _is_scattered(table: Table, name: str) -> bool:
    n_rows = len(table.block.records)
    return n_rows > 24 and len(table.cells(name)) > 0.75 * n_rows


def _rename(table: Table, name: str, meaning: Meaning) -> None:
    table.columns[meaning.column] = table.columns.pop(name)
    if meaning.unit:
        table.constants[meaning.unit_column] = meaning.unit


def _place_unit(table: Table, name: str) -> None:
    if table.file.kind in ("annotations", "decisions"):
        return
    left = [table.columns[name][0] - 1]
    before = next((other for other, at in table.columns.items() if at == left), None)
    ours = owner_of_unit(before, table.cells(name), table.columns)
    if ours and ours not in table.columns:
        table.columns[ours] = table.columns.pop(name)


def refuse_contradictions(table: Table, settings: Settings) -> None:
    """A source's constant, or a unit in a header, holds throughout the table."""
    stated = table.file.source.constants
    for name, value in table.constants.items():
        if name in ("plate", "layout", "readout", "role") or table.file.kind == "annotations":
            continue
        # The plate list's time for a file is only that of a file without times.
        if name == "time_h" and table.file.kind == "raw":
            continue
        cells = table.cells(name) - set(settings.missing)
        claims = [
            (cell, value, "the header of its numbers")
            for cell in sorted(cells)
            if name not in stated
        ]
        if name in stated:
            claims = [(cell, stated[name], "screen.yaml") for cell in sorted({*cells, value})]
        for cell, claimed, where in claims:
            if not is_same_value(name, cell, claimed):
                at = table.columns.get(name)
                header = table.block.headers[at[0]] if at else "a header"
                message = (
                    f"{header} gives the {name} {cell}, but {where} says {claimed}. "
                    "Correct one, or remove it."
                )
                raise InputError(Problem(message, table.block.sheet.file))
