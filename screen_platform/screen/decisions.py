"""decisions.csv: masked wells and excluded plates."""

from collections.abc import Collection

import polars as pl

from screen_platform.analysis.groups import looked_up
from screen_platform.problems import Problem, did_you_mean, listing
from screen_platform.screen.columns import Needs, read_tables
from screen_platform.screen.files import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.names import loose_id
from screen_platform.screen.settings import Settings
from screen_platform.screen.stacking import stack
from screen_platform.screen.wells import expand_wells

NEEDS = Needs([{"plate", "action"}], "the columns plate and action")
ACTIONS = ["mask", "exclude", "accept", "note"]
COLUMNS = ["plate", "well", "readout", "action", "by", "date", "reason"]
MASKS = dict.fromkeys(["plate", "well", "readout", "mask_reason"], pl.String)


def read_decisions(files: list[InputFile], settings: Settings, findings: Findings) -> pl.DataFrame:
    """`COLUMNS` as typed, with each row's file and line."""
    tables = [table for file in files for table in read_tables(file, settings, NEEDS, findings.add)]
    rows = stack(tables, settings.missing)
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(c) for c in COLUMNS if c not in rows.columns
    )
    if "row" in rows.columns or "column" in rows.columns:
        message = pl.lit(
            "name wells in a well column, as B07, B or A01-P01, and not by row and column."
        )
        is_by_position = (
            pl.any_horizontal(pl.col("^(row|column)$").is_not_null()) & pl.col("well").is_null()
        )
        rows = rows.with_columns(_error=pl.when(is_by_position).then(message).otherwise("_error"))
    return (
        findings.take_errors(rows)
        .select(*COLUMNS, file="_file", line="_line")
        .with_columns(pl.col("action").str.to_lowercase())
    )


def excluded_plates(decisions: pl.DataFrame) -> dict[str, str]:
    """Each with its reason. To exclude one well or one readout is to mask it."""
    whole = decisions.filter(
        pl.col("well").is_null(), pl.col("readout").is_null(), action="exclude"
    )
    return dict(
        whole.select("plate", pl.col("reason").fill_null("no reason given")).drop_nulls().rows()
    )


def apply_masks(
    readings: pl.DataFrame,
    decisions: pl.DataFrame,
    known_plates: Collection[str],
    settings: Settings,
    findings: Findings,
) -> pl.DataFrame:
    """Adds `mask_reason`. A decision that cannot be followed holds back its plate."""
    is_decided = readings["plate"].is_in(decisions["plate"].implode())
    decided = readings["plate", "well", "readout"].filter(is_decided)
    by_plate = decided.group_by("plate").agg(pl.col("well", "readout").unique())
    read = {plate: (set(wells), readouts) for plate, wells, readouts in by_plate.rows()}
    near = {loose_id(plate): plate for plate in known_plates}
    masks = []
    for row in decisions.iter_rows(named=True):
        plate, action = row["plate"], row["action"]
        try:
            if action not in ACTIONS:
                raise ValueError(
                    f"{action or 'an empty cell'} is not an action. Use {listing(ACTIONS)}."
                )
            if plate not in known_plates:
                findings.add(_unknown_plate(row, near))
            elif plate in read and (
                action == "mask" or (action == "exclude" and (row["well"] or row["readout"]))
            ):
                masks += _masked_readings(row, *read[plate], settings)
        except ValueError as error:
            findings.add(Problem(str(error), row["file"], row["line"], plate))
    keys = ["plate", "well", "readout"]
    masked = pl.DataFrame(masks, schema=MASKS, orient="row").unique(keys, keep="last")
    reasons = pl.Series("mask_reason", dtype=pl.String).clear(readings.height)
    found = looked_up(decided, masked, keys)["mask_reason"]
    return readings.with_columns(reasons.scatter(is_decided.arg_true(), found))


def _unknown_plate(row: dict, near: dict[str, str]) -> Problem:
    plate, place = row["plate"], (row["file"], row["line"])
    if plate is None:
        is_binding = row["action"] in ("mask", "exclude")
        return Problem(
            "the plate is empty. Fill it in.", *place, severity="error" if is_binding else "info"
        )
    if meant := near.get(loose_id(plate)):
        return Problem(f"there is no plate {plate}. Write {meant} if that is meant.", *place, meant)
    hint = did_you_mean(plate, near.values())
    return Problem(
        f"there is no plate {plate}, so this does nothing.{hint}", *place, severity="warning"
    )


def _masked_readings(
    row: dict, wells: set[str], readouts: list[str], settings: Settings
) -> list[tuple[str, str, str, str]]:
    if row["well"]:
        wells = wells & set(expand_wells(row["well"], settings))
        if not wells:
            raise ValueError(f"well {row['well']} was not read on this plate. Correct the well.")
    if row["readout"]:
        named = [readout for readout in readouts if loose_id(readout) == loose_id(row["readout"])]
        if not named:
            raise ValueError(f"{row['readout']} is not a readout. Use {listing(sorted(readouts))}.")
        readouts = [row["readout"]] if row["readout"] in named else named
    reason = row["reason"] or "no reason given"
    return [(row["plate"], well, readout, reason) for well in wells for readout in readouts]
