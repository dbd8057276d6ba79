"""Do the readings, the maps and the plate list agree about which wells and plates exist?"""

from collections.abc import Collection

import polars as pl

from screen_platform.analysis.groups import has_repeats
from screen_platform.analysis.keys import DRUG_SLOTS, READING
from screen_platform.common.flags import flag
from screen_platform.common.names import loose_id
from screen_platform.common.problems import Problem, Severity, counted, listing
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.wells import well_ranges


def report_unmatched(
    plates: pl.DataFrame,
    matched: Collection[str],
    named: Collection[str],
    what: str,
    findings: Findings,
    severity: Severity = "error",
) -> None:
    """Plates that were read but are not in `what`. A near miss is suggested, and never merged."""
    near = {loose_id(name): name for name in named}
    for plate, layout, file, line in plates.select("plate", "layout", "_file", "_line").rows():
        if plate not in matched and plate not in findings.held_back:
            meant = near.get(loose_id(plate)) or near.get(loose_id(layout))
            hint = f"Is it {meant}? Spell it the same way in both." if meant else "Add it there."
            if named and not meant:
                hint += f" Found there: {listing(list(named), 4)}."
            of_layout = f" (layout {layout})" if layout != plate else ""
            message = f"this plate{of_layout} is not in {what}. {hint}"
            problem = Problem(message, file, line, plate, severity, "unmatched_plate")
            findings.add(problem, status="waiting")


def reject_duplicates(wells: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    if not has_repeats(wells, READING):
        return wells
    message = pl.format(
        "well {} has a second '{}' value; the first is in '{}', line {}. Remove one, "
        "or tell them apart with a plate, time_h or readout column.",
        "well",
        "readout",
        pl.col("_file").first().over(READING),
        pl.col("_line").first().over(READING),
    )
    is_repeat = ~pl.struct(READING).is_first_distinct() & pl.col("_is_read")
    return findings.take_errors(wells.with_columns(flag(is_repeat, message)))


def report_gaps(wells: pl.DataFrame, findings: Findings) -> None:
    """Wells read but not mapped, and wells mapped but not read."""
    is_read, is_used = pl.col("_is_read"), pl.col("role") != "empty"
    has_value = pl.any_horizontal(pl.col("^(value|_bound)$").is_not_null())
    gaps = wells.filter((pl.col("_is_unmapped") & has_value) | (~is_read & is_used))
    if gaps.is_empty():
        return
    gaps = gaps.group_by("plate", "_is_read", maintain_order=True).agg(
        pl.col("well").unique(),
        pl.coalesce("_file", "_map_file").first(),
        pl.coalesce("_line", "_map_line").first(),
    )
    for plate, was_read, names, file, line in gaps.rows():
        if was_read:
            message = (
                "with a value but no role or treatment, left out as empty: {}. "
                "Add them to the plate map."
            )
        else:
            message = "in the plate map but not read: {}. Check that the export is whole."
        message = (
            f"{counted(len(names), 'well')} {message.format(listing(well_ranges(names), 100))}"
        )
        findings.add(Problem(message, file, line, plate, "warning"))


def report_missing_units(wells: pl.DataFrame, findings: Findings) -> None:
    lacks_unit = pl.any_horizontal(
        (pl.col(dose) > 0) & pl.col(unit).is_null() for _, dose, unit in DRUG_SLOTS
    )
    if n := wells.select(lacks_unit.sum()).item():
        message = (
            f"{counted(n, 'reading')} with a dose but no unit, kept without one. "
            "Add a dose_unit column, or constants: {dose_unit: nM} to screen.yaml."
        )
        findings.add(Problem(message, severity="warning"))
