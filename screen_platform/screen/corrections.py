"""Put right what went wrong at the bench: a barcode, a plate's way round, a plate repeated."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from screen_platform.analysis.geometry import PLATE_SHAPES, smallest_plate, well_name
from screen_platform.analysis.groups import has_repeats
from screen_platform.problems import Problem, did_you_mean, listing
from screen_platform.screen.decisions import Decision, standing
from screen_platform.screen.findings import Findings
from screen_platform.screen.names import loose_id
from screen_platform.screen.plate_list import PlateList
from screen_platform.screen.reads import is_from
from screen_platform.screen.settings import Settings
from screen_platform.screen.wells import with_position

MEASURED = ["value", "flag", "read_as"]


def _as_read(is_moved: pl.Expr) -> pl.Expr:
    return pl.coalesce("read_as", pl.when(is_moved).then(pl.format("{} {}", "plate", "well")))


def correct_barcodes(
    readings: pl.DataFrame, decisions: Sequence[Decision], findings: Findings
) -> pl.DataFrame:
    """All at once, so that two plates can swap. Adds `read_as`: the plate and well in the file."""
    readings = readings.with_columns(read_as=pl.lit(None, pl.String))
    corrected = []
    for decision in reversed(standing(decisions, "correct_barcode")):
        wrong, right = str(decision.plate), str(decision.value)
        is_meant = (pl.col("plate") == wrong) & (is_from(decision.read) if decision.read else True)
        if readings.select(is_meant.any()).item():
            corrected.append(pl.when(is_meant).then(pl.lit(right)))
            findings.notes[right].append(f"barcode corrected from {wrong}")
            if wrong in findings.held_back:
                findings.held_back.setdefault(right, findings.held_back[wrong])
        else:
            message = (
                f"no raw file holds {wrong}{f' in {decision.read}' if decision.read else ''}, "
                "so this does nothing."
            )
            findings.add(Problem(message, decision.file, decision.line, severity="warning"))
    if not corrected:
        return readings
    barcode = pl.coalesce(corrected)
    return readings.with_columns(
        read_as=_as_read(barcode.is_not_null()), plate=pl.coalesce(barcode, "plate")
    )


def rotate_plates(
    readings: pl.DataFrame, decisions: Sequence[Decision], settings: Settings, findings: Findings
) -> pl.DataFrame:
    """By 180 degrees, once however often it is decided. Only measurements move, not
    descriptions."""
    for plate in dict.fromkeys(str(d.plate) for d in standing(decisions, "rotate")):
        rows = with_position(readings.filter(plate=plate))
        if rows.is_empty():
            continue
        size = settings.plate_size or smallest_plate(
            *rows.select(pl.col("row", "col").max()).row(0)
        )
        n_rows, n_columns = PLATE_SHAPES[size]
        opposite = {
            well: well_name(n_rows + 1 - row, n_columns + 1 - col)
            for well, row, col in rows["well", "row", "col"].rows()
        }
        reading = [
            name for name in ("plate", "well", "readout", "time_h", "_file") if name in rows.columns
        ]
        moved = rows.with_columns(
            read_as=_as_read(pl.lit(True)), well=pl.col("well").replace_strict(opposite)
        )
        measured = [*MEASURED, *(n for n in rows.columns if n.startswith("_") and n != "_file")]
        described = rows.drop(*measured, "row", "col").unique(reading, maintain_order=True)
        turned = moved.select(*reading, *measured).join(
            described, on=reading, how="left", nulls_equal=True, maintain_order="left"
        )
        readings = pl.concat(
            [
                readings.filter(pl.col("plate") != plate),
                turned,
            ],
            how="diagonal",
        )
        findings.notes[plate].append("rotated by 180°")
    return readings


def replacements(decisions: Sequence[Decision], findings: Findings) -> dict[str, Decision]:
    """By the plate that repeats another."""
    repeats = {}
    for decision in standing(decisions, "replace"):
        if decision.value == decision.plate:
            findings.add(
                decision.mistake(
                    "a plate cannot replace itself. For a second read of it, use choose_read."
                )
            )
        else:
            repeats[str(decision.value)] = decision
            findings.notes[str(decision.value)].append(f"replaces {decision.plate}")
    return repeats


def with_repeats(
    plate_list: PlateList, repeats: dict[str, Decision], mapped: Collection[str]
) -> tuple[PlateList, dict[str, str]]:
    """A repeat without a row in the plate list, or a map, takes those of the plate that it
    replaces.

    Also gives the plate whose map each such repeat follows.
    """
    listed, stand_ins = plate_list.plates, dict[str, str]()
    for repeat, decision in repeats.items():
        failed = str(decision.plate)
        if repeat not in listed["plate"]:
            listed = pl.concat(
                [listed, listed.filter(plate=failed).with_columns(plate=pl.lit(repeat))]
            )
        if repeat not in mapped:
            stand_ins[repeat] = stand_ins.get(failed, failed)
    return replace(plate_list, plates=listed), stand_ins


def excluded_plates(decisions: Sequence[Decision]) -> dict[str, str]:
    """Each with its reason."""
    excluded = {
        str(d.plate): d.why for d in standing(decisions, "exclude") if not d.well and not d.readout
    }
    return excluded | {
        str(d.plate): f"replaced by {d.value}: {d.why}"
        for d in standing(decisions, "replace")
        if d.value != d.plate
    }


def report_unknown_plates(
    decisions: Sequence[Decision], known: Collection[str], findings: Findings
) -> None:
    """A near miss holds back the plate that was probably meant; it is never applied to it."""
    near = {loose_id(plate): plate for plate in known}
    for decision in decisions:
        plate = decision.plate
        if (
            plate is None
            or plate in known
            or decision.revoked_by
            or decision.action in ("correct_barcode", "revoke")
        ):
            continue
        if meant := near.get(loose_id(plate)):
            findings.add(
                decision.mistake(
                    f"there is no plate {plate}. Write {meant} if that is meant.", meant
                )
            )
        else:
            message = (
                f"there is no plate {plate}, so this does nothing.{did_you_mean(plate, known)}"
            )
            findings.add(Problem(message, decision.file, decision.line, severity="warning"))


def report_undeclared_repeats(
    listed: pl.DataFrame, analysed: Collection[str], findings: Findings
) -> None:
    """Plates that the list describes alike in everything, replicate included, may be one
    repeated."""
    described = listed.drop("plate").columns
    if not {"layout", "replicate"} <= set(described):
        return
    rows = listed.filter(pl.col("plate").is_in(list(analysed))).drop_nulls(["layout", "replicate"])
    if has_repeats(rows, described):
        for plates in rows.group_by(described, maintain_order=True).agg("plate")["plate"].to_list():
            if len(plates) > 1:
                message = (
                    f"{listing(plates)} have the same layout and replicate, and are pooled. "
                    "If one repeats another, decide replace."
                )
                findings.add(Problem(message, severity="warning"))
