"""Which raw file counts: not one still arriving, not a copy, and one read of each plate."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl

from screen_platform.analysis.groups import has_repeats, looked_up
from screen_platform.common.problems import Problem, Severity, listing
from screen_platform.screen.decisions.rows import Decision, standing
from screen_platform.screen.files.paths import InputFile, natural_order
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.plate_list import PlateList
from screen_platform.screen.parsing.identity import plate_from_name


def settled_originals(
    files: list[InputFile],
    arriving: Collection[Path],
    plate_list: PlateList,
    known: Collection[str],
    findings: Findings,
) -> list[InputFile]:
    def plates_in(file: InputFile) -> list[str]:
        return plate_list.plates_in(file) or [plate_from_name(file.stem, known)]

    by_size = defaultdict(list)
    for file in files:
        if file.path in arriving:
            problem = Problem(
                "the file is still being written. It counts once it stops changing.", file.name
            )
            findings.reject(plates_in(file), problem, status="waiting")
        else:
            by_size[file.size].append(file)

    copies = set()
    for size, alike in by_size.items():
        originals: dict[tuple[str | None, str], InputFile] = {}
        # The original is the one that the plate list or a map knows, or else the shortest name.
        for file in (
            sorted(alike, key=lambda f: (plates_in(f)[0] not in known, len(f.name)))
            if size and len(alike) > 1
            else []
        ):
            content = (file.checksum() or file.name, file.source.model_dump_json(exclude={"path"}))
            if (original := originals.setdefault(content, file)) is not file:
                copies.add(file.path)
                # Under the name of another plate, a copy stands where that plate's data should be.
                is_misnamed = plates_in(file)[0] in known and plates_in(file) != plates_in(original)
                message = f"ignored, as it is an identical copy of {original.name}."
                severity: Severity = "warning" if is_misnamed else "info"
                findings.add(Problem(message, file.name, severity=severity, code="identical_copy"))
    return [file for file in files if file.path not in arriving and file.path not in copies]


def is_from(read: str) -> pl.Expr:
    """Is the reading from this file, named by its path or the end of it?"""
    name, file = (
        read.replace("\\", "/").casefold(),
        pl.lit("/") + pl.col("_file").str.to_lowercase(),
    )
    return file.str.ends_with(f"/{name}") | file.str.contains(f"/{name} [", literal=True)


def choose_reads(
    readings: pl.DataFrame,
    decisions: Sequence[Decision],
    findings: Findings,
    traces: Collection[str] = (),
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The readings to analyse, and those of other reads. A plate read twice waits for a choice."""
    one_read: list[str] = [
        name for name in ("plate", "readout", "time_h") if name in readings.columns
    ]
    choices = standing(decisions, "choose_read")
    marks = ["_is_reread", "_choice", "_is_open", "_is_other"]
    if traces and "time_h" in one_read and (is_rerun := _is_rerun(readings, traces)).any():
        readings = readings.with_columns(_time=pl.when(~is_rerun).then("time_h"))
        one_read[-1] = "_time"
        marks.append("_time")
    elif not choices and not has_repeats(readings, [*one_read, "well"]):
        return readings, readings.clear()
    # Files may share a plate by halves; they are two reads only if they share a well.
    is_reread = pl.col("_file").n_unique().over(*one_read, "well") > 1
    readings = readings.with_columns(_is_reread=is_reread).with_columns(
        pl.col("_is_reread").any().over(one_read), _choice=pl.lit(0)
    )
    for number, choice in enumerate(choices, 1):
        is_plate = pl.col("plate") == choice.plate
        files = readings.filter(is_plate)["_file"].unique().sort().to_list()
        n_named = readings.filter(is_plate, is_from(str(choice.read)))["_file"].n_unique()
        if n_named == 1:
            is_chosen = is_plate & is_from(str(choice.read))
            readings = readings.with_columns(
                _choice=pl.when(is_chosen).then(number).otherwise("_choice")
            )
            findings.notes[str(choice.plate)].append(f"read chosen: {choice.read}")
        elif files:
            findings.add(
                choice.mistake(
                    f"{choice.read} does not name one read of this plate. Use {listing(files)}."
                )
            )

    latest = pl.col("_choice").max().over(one_read)
    readings = readings.with_columns(
        _is_open=pl.col("_is_reread") & (latest == 0),
        _is_other=pl.col("_is_reread") & (pl.col("_choice") < latest),
    )
    for plate, files in (
        readings.filter("_is_open")
        .group_by("plate", maintain_order=True)
        .agg(pl.col("_file").unique())
        .rows()
    ):
        message = (
            f"it was read more than once, in {listing(sorted(files, key=natural_order))}. "
            "Decide choose_read for one of them, "
            "or correct_barcode if they are different plates. "
            "If they are different times, give each its time_h."
        )
        findings.add(Problem(message, plate=plate, code="second_read"), status="waiting")
    # Until then one read stands in, so that the plate's treatments show as not tested.
    is_other = pl.col("_is_other") | (
        pl.col("_is_open") & (pl.col("_file") != pl.col("_file").first().over(one_read))
    )
    return readings.filter(~is_other).drop(marks), readings.filter(is_other).drop(marks)


def _is_rerun(readings: pl.DataFrame, traces: Collection[str]) -> pl.Series:
    """Two kinetic runs need share no time exactly. Files that continue one run do not overlap."""
    files = readings.group_by("plate").agg(n=pl.col("_file").n_unique())
    if not (files["n"] > 1).any():
        return pl.Series([False])
    trace, time = ["plate", "readout", "well"], pl.col("time_h").cast(pl.Float64)
    runs = (
        readings.filter(pl.col("readout").is_in(list(traces)))
        .group_by(*trace, "_file")
        .agg(start=time.min(), end=time.max())
        .sort("start")
        .group_by(trace)
        .agg(is_rerun=(pl.col("start") < pl.col("end").cum_max().shift()).any())
    )
    return looked_up(readings, runs, trace)["is_rerun"].fill_null(False)
