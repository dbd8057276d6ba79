"""The table that `pick` leaves in a follow-up: what the first screen said of each pick."""

import polars as pl

from screen_platform.common.flags import flag
from screen_platform.common.problems import InputError, Problem
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.descriptions import parse_numbers
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import stack
from screen_platform.settings import Settings
from screen_platform.tables.triage import OF_THE_PICK

NEEDS = RequiredColumns(
    [{"treatment", "primary_screen"}], "the columns treatment and primary_screen"
)


def read_frames(
    of_kind: dict[str, list[InputFile]], settings: Settings, findings: Findings
) -> dict[str, pl.DataFrame]:
    """The screen's own column mapping is for its instrument's files, and does not apply."""
    plain, files = Settings(), of_kind["picked_from"]
    rows = stack([t for file in files for t in read_tables(file, plain, NEEDS, findings.add)], ())
    absent = [name for name in OF_THE_PICK if name not in rows.columns]
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    rows = rows.with_columns(pl.col("picked_as").fill_null("hit"))
    for name, column in OF_THE_PICK.items():
        cell = pl.col(name)
        if not column.nullable:
            rows = rows.with_columns(flag(cell.is_null(), pl.lit(f"{name} is empty. Fill it in.")))
        if column.dtype.type == pl.Float64:
            rows = parse_numbers(rows, rows[name], plain)
            is_text = cell.is_not_null() & pl.col("_number").is_null()
            mistake = flag(is_text, pl.lit(f"{name} is not a number. Correct it."))
            rows = rows.with_columns(mistake, pl.col("_number").alias(name))
            rows = rows.drop("_number", "_is_ambiguous")
        for check in column.checks:
            if allowed := check.statistics.get("allowed_values"):
                message = pl.lit(f"{name} must be one of {', '.join(allowed)}.")
                rows = rows.with_columns(flag(~cell.is_in(list(allowed)), message))
    is_repeat = ~pl.struct("primary_screen", "treatment").is_first_distinct()
    rows = rows.with_columns(flag(is_repeat, pl.lit("this pick is listed twice. Keep one row.")))
    if mistakes := rows.drop_nulls("_error")["_error", "_file", "_line"].rows():
        raise InputError(*(Problem(*mistake) for mistake in mistakes))
    return {"picked_rows": rows.select(*OF_THE_PICK)} if rows.height else {}
