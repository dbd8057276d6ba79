"""Do the readings, the maps and the plate list agree about which wells and plates exist?"""

from collections.abc import Collection

import polars as pl

from screen_platform.analysis.groups import has_repeats
from screen_platform.analysis.keys import DRUG_SLOTS, READING
from screen_platform.problems import Problem, Severity, counted, listing
from screen_platform.screen.findings import Findings, flag
from screen_platform.screen.names import loose_id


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
    for plate, layout, file in plates.select("plate", "layout", "_file").rows():
        if plate not in matched and plate not in findings.held_back:
            meant = near.get(loose_id(plate)) or near.get(loose_id(layout))
            hint = f"Is it {meant}? Spell it the same way in both." if meant else "Add it there."
            if named and not meant:
                hint += f" Found there: {listing(list(named), 4)}."
            of_layout = f" (layout {layout})" if layout != plate else ""
            problem = Problem(
                f"this plate{of_layout} is not in {what}. {hint}", file, None, plate, severity
            )
            findings.add(problem, status="waiting")


def reject_duplicates(wells: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    if not has_repeats(wells, READING):
        return wells
    message = pl.format(
        "well {} has a second {} value; the first is in {}, line {}. Remove one, "
        "or tell them apart with a plate, time_h or readout column.",
        "well",
        "readout",
        pl.col("_file").first().over(READING),
        pl.col("_line").first().over(READING),
    )
    is_repeat = ~pl.struct(READING).is_first_distinct() & pl.col("_is_read")
    return findings.take_errors(wells.with_columns(flag(is_repeat, message)))


def report_gaps(wells: pl.DataFrame, findings: Findings) -> None:
    """Wells read but not mapped, wells mapped but not read, and files that were cut short."""
    is_read, is_used = pl.col("_is_read"), pl.col("role") != "empty"
    gaps = (
        wells.filter(
            (pl.col("_is_unmapped") & pl.col("value").is_not_null()) | (~is_read & is_used)
        )
        .group_by("plate", "_is_read", maintain_order=True)
        .agg(pl.col("well").unique(maintain_order=True), pl.col("_file").first())
    )
    for plate, was_read, names, file in gaps.rows():
        if was_read:
            message = (
                "with a value but no role or treatment, left out as empty: {}. "
                "Add them to the plate map."
            )
        else:
            message = "in the plate map but not read: {}. Check that the export is whole."
        findings.add(
            Problem(
                f"{counted(len(names), 'well')} {message.format(listing(names))}",
                file,
                None,
                plate,
                "warning",
            )
        )
    if wells["_ends_file"].any():
        _reject_truncated(wells, findings)


def _reject_truncated(wells: pl.DataFrame, findings: Findings) -> None:
    """Without a final line end, a short last plate may have lost half a number too."""
    well, plate, size = pl.col("well"), pl.col("plate"), pl.col("len")
    sizes = (
        wells.filter("_is_read")
        .group_by("plate", "readout", "time_h")
        .agg(
            pl.len(),
            pl.col("_file", "_line").filter("_ends_file").first(),
            is_rectangle=well.str.head(-2).n_unique() * well.str.tail(2).n_unique() == pl.len(),
        )
    )
    lacks_mapped = plate.is_in(
        wells.filter(~pl.col("_is_read"), pl.col("role") != "empty")["plate"].implode()
    )
    is_smaller = size < size.quantile(0.5, "higher")
    if wells.filter("_is_mapped", role="sample").height:
        # Leaving the outer ring unread is common, and gives a rectangle.
        is_short = lacks_mapped & (is_smaller | ~pl.col("is_rectangle"))
    else:
        is_short = is_smaller
    message = (
        "the file stops in this line, and the plate lacks wells. "
        "Copy it again, or end it with a line break if it is whole."
    )
    cut = (
        sizes.filter(is_short)
        .drop_nulls("_line")
        .select("_file", "_line", "plate")
        .unique()
        .sort("plate")
    )
    for place in cut.rows():
        findings.add(Problem(message, *place))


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
