"""`read`: print what we see in one file, as CSV."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import polars as pl

from screen_platform.commands.console import errors, plain, print_problems
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem, counted, listing
from screen_platform.delivery.spreadsheets import write_csv
from screen_platform.readers.instruments import Addition
from screen_platform.readers.unread import HOW_TO_DESCRIBE, line_ranges
from screen_platform.screen.files.inventory import Lineage, find_files
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.files.sorting import RecognisedFile, recognise_file
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.dispensing import FAILURE
from screen_platform.screen.layout.plate_list import PlateList
from screen_platform.screen.layout.plate_maps import overlay_maps, read_plate_maps
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.descriptions import report_dated_genes
from screen_platform.screen.parsing.identity import stated_above
from screen_platform.screen.parsing.names import FIELD, OUR_NAME_FOR, WELL_DESCRIPTION
from screen_platform.screen.parsing.stacking import BOOKKEEPING, stack
from screen_platform.screen.parsing.usual_names import usual_meaning
from screen_platform.screen.parsing.wells import stored_well
from screen_platform.screen.readings.raw import read_raw, readings_of
from screen_platform.screen.readings.truncation import report_early_ends
from screen_platform.settings import Settings, Source

READING = ["plate", "well", "readout", "value", "flag"]
ADDITION = [
    *("plate", "well", "treatment", "dose", "dose_unit"),
    *("volume_nl", "stock", "stock_unit", "source_plate", "source_well", "failure"),
]


def print_file(path: Path, screen: Path | None, decimal: str | None, by_well: bool) -> int:
    """Returns 0, or 1 if some rows were refused."""
    lineage = Lineage.of(screen.resolve()) if screen else None
    settings = lineage.settings if lineage else Settings()
    if decimal:
        settings = settings.model_copy(update={"decimal": decimal})
    inputs = find_files(lineage)[0] if lineage else []
    findings = Findings()
    found, rows = read_file(path, settings, findings, inputs, by_well=by_well)
    findings.problems += _repeats(rows, path.name) if found.exports else ()
    text = pl.col(pl.String).str.replace_all(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ")
    write_csv(rows.with_columns(text).rename(plain), sys.stdout.buffer)
    sys.stdout.flush()
    errors.print(plain(f"{path.name}: {found.format}, {_summary(found, rows)}."), style="dim")
    for line in _skipped(found):
        errors.print(plain(line), style="dim")
    print_problems(list(dict.fromkeys(findings.problems)), errors)
    has_errors = any(problem.severity == "error" for problem in findings.problems)
    if has_errors and found.file.kind == "raw" and not found.exports:
        errors.print(HOW_TO_DESCRIBE, style="dim")
    return int(has_errors)


def read_file(
    path: Path,
    settings: Settings,
    findings: Findings,
    inputs: Sequence[InputFile] = (),
    *,
    by_well: bool = False,
) -> tuple[RecognisedFile, pl.DataFrame]:
    """A row per value or per addition to a well; `by_well`, the rows that a run starts from.

    If the file is among a screen's `inputs`, it is read with the settings that it has there.
    """
    own = next((file for file in inputs if file.path.resolve() == path.resolve()), None)
    found = recognise_file(
        own or InputFile("raw", path, path.name, Source(path=str(path))), settings
    )
    file = replace(found.file, kind=own.kind) if own else found.file
    if file.kind == "raw":
        rows = _readings(found, settings, findings, by_well)
    elif found.exports and not by_well:
        findings.problems += [note for export in found.exports for note in export.notes]
        rows = _additions([one for export in found.exports for one in export.additions])
    elif (
        found.exports or file.kind == "plate_maps" or {"gene", "well"} <= {*found.tables[0].columns}
    ):
        stocks = [other for other in inputs if other.source in settings.dispensing.stocks]
        rows = _map([*stocks, file], settings, findings)
    else:
        rows = stack(found.tables, settings.missing)
        report_dated_genes(rows, findings)
        findings.take_errors(rows.with_columns(plate=pl.lit(None, pl.String)))
        rows = rows.drop(BOOKKEEPING)
    if rows.is_empty():
        raise InputError(*findings.problems or [Problem("the file holds no values.", file.name)])
    return found, rows


def _readings(
    found: RecognisedFile, settings: Settings, findings: Findings, by_well: bool
) -> pl.DataFrame:
    if found.exports and not by_well:
        rows = readings_of(found.file, found.exports, settings, findings)
    else:
        rows = read_raw([found.file], settings, PlateList(), (), findings)
        if not settings.partial_plates:
            report_early_ends(rows, findings)
    rows = rows.rename({FIELD: "field"}, strict=False)
    further = [name for name in ("time_h", "timepoint", "field", "object") if name in rows.columns]
    if not found.exports:
        rows = rows.filter(pl.col("flag").ne_missing("missing"))
    rows = rows[[*READING, *further]]
    return rows.cast({"time_h": pl.Float64}) if "time_h" in further else rows


def _additions(additions: list[Addition]) -> pl.DataFrame:
    columns = dict(
        zip(ADDITION, zip(*map(attrgetter(*ADDITION), additions), strict=True), strict=False)
    )
    for name in ("well", "source_well"):
        columns[name] = tuple(map(stored_well, columns[name]))
    for name in dict.fromkeys(name for one in additions for name in one.described):
        columns[name] = tuple(one.described.get(name, "") for one in additions)
    return pl.DataFrame(
        [
            pl.Series(name, [None if cell == "" else cell for cell in cells], _type_of(name))
            for name, cells in columns.items()
            if name in ADDITION[:3] or set(cells) - {"", None}
        ]
    )


def _type_of(column: str) -> type[pl.DataType]:
    return pl.Float64 if column in ("dose", "volume_nl", "stock") else pl.String


def _map(files: list[InputFile], settings: Settings, findings: Findings) -> pl.DataFrame:
    maps = read_plate_maps(files, settings, findings)
    if maps.unreadable:
        raise maps.unreadable[0][1]
    names = {*maps.plates, *maps.layouts, *filter(None, map(_named_for, maps.tables))} or {""}
    plates = pl.DataFrame({"plate": sorted(names), "layout": sorted(names)})
    rows = overlay_maps(maps, plates, settings, findings).rename({FAILURE: "failure"}, strict=False)
    filled = [c.name for c in rows if c.null_count() < rows.height and not c.name.startswith("_")]
    return rows.select(filled).with_columns(pl.col("plate").replace("", None)) if filled else rows


def _named_for(table: Table) -> str | None:
    """With no plates to compare it with, a sheet's title is a plate's unless it is a column's."""
    stated, title = stated_above(table), table.block.sheet.title
    is_column = OUR_NAME_FOR.get(name := column_name(title or ""), name) in WELL_DESCRIPTION
    is_column = is_column or bool(usual_meaning(name))
    is_own = table.columns.keys() & {"plate", "layout"} or "plate" in table.constants
    return stated.get("plate") or stated.get("layout") or (None if is_column or is_own else title)


def _repeats(rows: pl.DataFrame, name: str) -> Iterator[Problem]:
    """A run would find them; here they show that two blocks were taken for one readout."""
    if "readout" in rows.columns and (
        n_repeated := rows.drop("value", "flag").is_duplicated().sum()
    ):
        message = (
            f"{counted(int(n_repeated), 'value')} share their plate, well, readout and time with "
            "another. Give each read a name of its own, and export again."
        )
        yield Problem(message, name, severity="warning")


def _skipped(found: RecognisedFile) -> Iterator[str]:
    """What the format knows to be no readings. Anything else that it left is among the problems."""
    for export in found.exports:
        of_sheet = f" of {export.sheet.title}" if export.sheet.title else ""
        lines: dict[str, list[int]] = defaultdict(list)
        for one in filter(attrgetter("what"), export.skipped):
            lines[one.what] += one.lines
        for what, own in lines.items():
            yield f"  skipped: {what} ({line_ranges(own)}{of_sheet})"
        yield from (f"  skipped: {what}" for what in export.other_sheets)


def _summary(found: RecognisedFile, rows: pl.DataFrame) -> str:
    parts = [counted(rows.height, "row")]
    if "plate" in rows.columns and (n_plates := rows["plate"].drop_nulls().n_unique()):
        parts.append(counted(n_plates, "plate"))
    if "readout" in rows.columns:
        readouts = rows["readout"].unique(maintain_order=True).to_list()
        parts.append(f"{counted(len(readouts), 'readout')} ({listing(readouts, 6)})")
    if "time_h" in rows.columns and (times := rows["time_h"].drop_nulls()).dtype.is_float():
        parts.append(f"{counted(times.n_unique(), 'time')} up to {max(times, default=0):.4g} h")
    calculated = {r.readout: 0 for export in found.exports for r in export.reads if r.is_calculated}
    if calculated:
        parts.append(f"calculated by the reader's software: {listing(list(calculated))}")
    return ", ".join(parts)
