"""The images of all exports of a plate as one checked table, with the well of each."""

import polars as pl

from screen_platform.analysis.imaging.cell_counts import CELLS_IN_A_FULL_FIELD
from screen_platform.analysis.imaging.images import IMAGED_WELL, agreed
from screen_platform.common.flags import flag
from screen_platform.common.problems import Problem
from screen_platform.screen.cells.naming import SET
from screen_platform.screen.cells.survey import VARIES, Survey
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.descriptions import parse_descriptions
from screen_platform.screen.parsing.names import WELL_DESCRIPTION
from screen_platform.screen.parsing.wells import parse_wells
from screen_platform.settings import Settings


def place_images(surveys: list[Survey], settings: Settings, findings: Findings) -> pl.DataFrame:
    """A row per image, with its `_export` and its position `_at` there. Those in error are left
    out."""
    sizes = [survey.images.height for survey in surveys]
    of_export = pl.DataFrame(
        {
            "_export": range(len(surveys)),
            "_lists_empty": [survey.lists_empty for survey in surveys],
            "_is_profile": [survey.kind != "cells" for survey in surveys],
            "_last_at": pl.Series([survey.last_image for survey in surveys], dtype=pl.Int64),
            "_at": [list(range(size)) for size in sizes],
        }
    ).explode("_at")
    images = pl.concat([survey.images for survey in surveys], how="diagonal_relaxed").hstack(
        of_export
    )
    images = images.with_columns(
        *(
            pl.lit(None, pl.String).alias(n)
            for n in ("time_h", "timepoint", "_error")
            if n not in images.columns
        ),
        *([] if "_n_rows" in images.columns else [pl.lit(1).alias("_n_rows")]),
        _separator=pl.lit(""),
    )
    images = _with_time(parse_wells(images, settings), settings)
    images = images.with_columns(
        flag(pl.col("plate").is_null(), pl.lit("the plate is empty. Fill it in on every row."))
    )
    images = images.with_columns(pl.col("plate").forward_fill().backward_fill())
    for name in _descriptions(images):
        column = pl.col(name)
        varies = ((column == VARIES).any() | (column.drop_nulls().n_unique() > 1)).over(IMAGED_WELL)
        varies &= pl.col("well").is_not_null()
        if name == SET:
            message = pl.format(
                "well {} is in several measurement sets, which would count its cells again. "
                "Export one set.",
                "well",
            )
            images = images.with_columns(flag(varies, message)).drop(name)
        elif name in (*WELL_DESCRIPTION, *settings.split_by):
            message = pl.format(
                f"the cells of well {{}} differ in {name}. A well can have only one.", "well"
            )
            images = images.with_columns(flag(varies, message), pl.when(~varies).then(column))
        elif images.select(varies.any()).item() or images[name].null_count() == images.height:
            images = images.drop(name)
    images = parse_descriptions(images, settings).with_columns(pl.col("time_h").cast(pl.Float64))
    images = findings.take_errors(_flag_repeats(findings.take_errors(images)))
    planes = images.drop_nulls("_field")
    if planes.height:
        note = "cells were found in several planes. Only each field's fullest plane is used."
        findings.add(Problem(note, planes["_file"][0], severity="info"))
    return _with_ends(images).filter(~pl.col("plate").is_in(list(findings.held_back)))


def _with_ends(images: pl.DataFrame) -> pl.DataFrame:
    """`_ends_export` marks the image in which a text file of cells ends.

    If an image table goes on from there to further wells, it does not show that they were empty,
    so they are left out like any that an export omits. A file of one well shows by its fields
    alone whether it is whole.
    """
    at, last = pl.col("_at"), pl.col("_last_at")
    images = images.with_columns(
        _has_wells=pl.struct(IMAGED_WELL).n_unique().over("_export") > 1,
        _is_beyond=(pl.col("_lists_empty") & (at > last)).fill_null(False),
    )
    images = images.with_columns(pl.col("_is_beyond") & pl.col("_has_wells"))
    is_full = pl.col("_n_cells") >= CELLS_IN_A_FULL_FIELD
    has_fields = pl.len().over("plate", "time_h") > pl.col("well").n_unique().over(
        "plate", "time_h"
    )
    is_own_file = (pl.col("_export").n_unique().over(IMAGED_WELL) == 1) & ~pl.col("_lists_empty")
    may_end = pl.col("_has_wells") | (is_own_file & has_fields & is_full.any().over(IMAGED_WELL))
    return images.with_columns(
        _ends_export=((at == last) & may_end).fill_null(False),
        _stops_early=pl.col("_is_beyond").any().over("_export"),
    ).filter(~pl.col("_is_beyond"))


def _descriptions(images: pl.DataFrame) -> list[str]:
    return [name for name in images.columns if name not in IMAGED_WELL and not name.startswith("_")]


def _with_time(images: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Time points are numbered, not timed, and must never be pooled."""
    if hours := settings.imaging and settings.imaging.hours_per_timepoint:
        timed = (pl.col("timepoint").cast(pl.Float64, strict=False) * hours).round(9)
        images = images.with_columns(time_h=pl.coalesce("time_h", timed.cast(pl.String)))
    points = pl.col("timepoint").drop_nulls().n_unique().over("plate", "time_h")
    is_first = pl.struct("plate").is_first_distinct()
    message = pl.format(
        "the plate was imaged at {} time points. Give their spacing in screen.yaml, "
        "as in imaging: {{hours_per_timepoint: 1}}.",
        points,
    )
    images = images.with_columns(flag((points > 1) & is_first, message))
    return images.with_columns(_point=pl.col("timepoint")).drop("timepoint")


def _flag_repeats(images: pl.DataFrame) -> pl.DataFrame:
    keys = [*IMAGED_WELL, "_point", "_image"]
    in_two = pl.format(
        "well {} is also in {}. Keep one export or population of each plate under raw:, "
        "or tell them apart with a plate or time_h.",
        "well",
        pl.col("_file").first().over(keys),
    )
    twice = pl.format("well {} has a second profile. Remove one.", "well")
    is_repeat = ~pl.struct(keys).is_first_distinct()
    images = images.with_columns(_is_repeat=is_repeat, _message=in_two)
    is_first_repeat = (
        pl.col("_is_repeat") & pl.struct("plate", "_file", "_is_repeat").is_first_distinct()
    )
    images = images.with_columns(flag(is_first_repeat, pl.col("_message")))
    return images.with_columns(flag(pl.col("_is_profile") & (pl.col("_n_rows") > 1), twice)).drop(
        "_is_repeat", "_message"
    )


def describe_wells(images: pl.DataFrame) -> pl.DataFrame:
    """A row per well, with whatever the export says is in it."""
    return images.group_by(IMAGED_WELL, maintain_order=True).agg(
        *map(agreed, _descriptions(images)),
        pl.col("_file", "_line").first(),
        pl.col("_is_profile", "_lists_empty").all(),
        pl.col("_stops_early").any(),
    )
