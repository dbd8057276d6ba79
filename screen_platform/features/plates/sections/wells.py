"""The sections that draw every well."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.groups import by_group, looked_up
from screen_platform.analysis.keys import DRUG_SLOTS, READING
from screen_platform.analysis.labels import joined, treatment_name
from screen_platform.analysis.plates.assays import DIRECTIONS, VIABILITY
from screen_platform.features.plates.delivered import delivered_wells
from screen_platform.report.delivery import Delivery
from screen_platform.report.listings import Abridgement, Listing
from screen_platform.report.packing import as_shown
from screen_platform.report.section import Content

READ = ["plate", "readout", "cell_line", "time_h"]
"""The wells of one thumbnail."""
WELLS_PER_PART = 16_000
"""The page unpacks, or fetches, only the parts that it shows."""
MANY_WELLS = 250_000
"""Of a screen with more, the page holds no more digits than it needs."""
MOST_DOTS = 60_000
"""Wells in one figure."""


def _analysed_wells(delivery: Delivery) -> pl.DataFrame:
    scores = delivery.rows("well_scores").drop("screen").rename({"note": "_score_note"})
    note, score_note = pl.col("note"), pl.col("_score_note")
    is_repeated = score_note.str.starts_with(note).fill_null(False)
    wells = delivery.rows("normalised_wells").drop("row", "col", "plate_size", "is_library")
    return (
        wells.hstack(looked_up(wells, scores, READING))
        .with_columns(note=joined(pl.when(~is_repeated).then(note), score_note))
        .select(pl.exclude("note", "_score_note"), "note")
    )


ANALYSED_WELLS = Listing(
    "Analysed data",
    ("normalised_wells", "well_scores"),
    _analysed_wells,
    about="One row per well and readout: its contents, annotation, value and every score.",
    descriptions={"note": "Why a figure is undefined."},
    if_huge=Abridgement(
        (pl.col("role") != "sample") | pl.col("is_masked"), "the controls and masked wells"
    ),
)


def heat_maps(delivery: Delivery) -> Content | None:
    if not delivery.has("normalised_wells"):
        return None
    wells = delivered_wells(delivery)
    scales, reads = _colour_scales(wells), _reads(wells)
    data = {
        "reads": reads.drop("rows"),
        "read_verdicts": delivery.rows("plate_qc").select(
            *READ, "plate_split", "verdict", "reasons", "accepted"
        ),
        "colour_scales": scales,
    }
    is_large = wells.height > MANY_WELLS
    parts = _parts(wells, reads, has_effects="effect_pct" in scales["measure"], is_large=is_large)
    text = {"measures": set(scales["measure"]), "is_rounded": is_large}
    return Content(text, data, parts=parts)


def dot_plots(delivery: Delivery) -> Content | None:
    """Draws the heat maps' wells, and where those are too many for one figure, their ranges."""
    if not delivery.has("normalised_wells"):
        return None
    sizes = by_group(delivery.rows("normalised_wells"), ["readout", "cell_line"], pl.len())
    crowded = sizes.filter(pl.col("len") > MOST_DOTS).drop("len")
    if crowded.is_empty():
        return Content({"has_ranges": False})
    figures = pl.when(~pl.col("is_masked")).then(pl.col("value", "fold", "effect_pct"))
    ranges = by_group(
        delivered_wells(delivery).with_columns(figures),
        [*READ, "role"],
        *(
            end(name).alias(f"{name}_{word}")
            for name in ("value", "fold", "effect_pct")
            for word, end in {"minimum": pl.min, "median": pl.median, "maximum": pl.max}.items()
        ),
    ).join(crowded, on=crowded.columns, how="semi", nulls_equal=True, maintain_order="left")
    return Content({"has_ranges": True}, {"read_ranges": ranges.filter(pl.col("role") != "empty")})


def _reads(wells: pl.DataFrame) -> pl.DataFrame:
    """A row per thumbnail: the `rows` of its wells, their `part`, and its `place` in that.

    A part holds neighbours on the wall, and all the reads of a plate in one readout.
    """
    role, plate = pl.col("role"), ["readout", "plate"]
    padded = (
        pl.col("plate").str.replace_all(r"(\d+)", "00000000$1").str.replace_all(r"0*(\d{9})", "$1")
    )
    size = pl.col("rows").list.len()
    return (
        by_group(
            wells.with_row_index("rows").with_columns(
                has_cells=~role.is_in(["blank", "empty"]), is_empty=role == "empty"
            ),
            [*READ, "plate_size"],
            pl.col("rows"),
            pl.col("has_cells").any(),
            pl.col("is_empty").all(),
        )
        .sort("readout", padded, "plate", "cell_line", "time_h")
        .with_columns(part=(size.cum_sum() - size) // WELLS_PER_PART)
        .with_columns(pl.col("part").min().over(plate))
        .with_columns(place=pl.int_range(pl.len()).over("part"))
    )


def _parts(
    wells: pl.DataFrame, reads: pl.DataFrame, *, has_effects: bool, is_large: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    """A row per read, with a list for each property of its wells. Thumbnails need only values."""
    value, fold = pl.col("value"), pl.col("fold")
    if is_large:
        value = pl.when(value.abs() < 1e6).then(value.round_sig_figs(7)).otherwise(value.round())
    values = {
        **{name: pl.col(name) for name in ("well", "role", "is_masked")},
        "value": value,
        "fold": as_shown(fold) if is_large else fold.round_sig_figs(5),
        **({"effect_pct": pl.col("effect_pct").round(1)} if has_effects else {}),
    }
    remark = pl.when("is_masked").then("mask_reason").otherwise(pl.coalesce("flag", "note"))
    # Where a label holds more than a name, the bare names tie a well to its compound.
    slots = [name for name, *_ in DRUG_SLOTS if wells[name].count()]
    has_labels = wells["dose"].count() or slots != ["treatment"]
    contents = {
        "treatment": treatment_name() if has_labels else pl.col("treatment"),
        "gene": pl.col("gene"),
        "remark": pl.when(fold.is_null()).then(remark),
        **{name.replace("treatment", "drug"): pl.col(name) for name in slots if has_labels},
        **({"bound": pl.col("bound")} if wells["bound"].count() else {}),
    }
    columns = values | contents
    needed = wells.select({name for one in columns.values() for name in one.meta.root_names()})
    for (part,), its in reads.group_by("part", maintain_order=True):
        places = its.select("place", "rows").explode("rows")
        lists = (
            needed[places["rows"]]
            .select(places["place"], **columns)
            .group_by("place", maintain_order=True)
            .all()
        )
        yield f"read_values-{part}", lists.select(list(values))
        yield f"read_contents-{part}", lists.select(list(contents))


def _colour_scales(wells: pl.DataFrame) -> pl.DataFrame:
    """White is the median of the samples, or of all wells where there is no sample.

    Only a viability assay ends at 0. `measure` is the normalised figure that suits the assay.
    """
    wells = wells.with_columns(_is_sample=pl.col("role") == "sample")
    kind = pl.col("assay_kind").first()
    ends = [
        pl.when(kind.is_in(list(DIRECTIONS)), pl.col("effect_pct").count() > 0)
        .then(pl.lit("effect_pct"))
        .when(pl.col("_is_background").any())
        .then(pl.lit("value"))
        .otherwise(pl.lit("fold"))
        .alias("measure")
    ]
    for name in ("fold", "value"):
        usable = pl.when(pl.col("signal").is_not_null()).then(name)
        of_samples = usable.filter("_is_sample").median()
        ends += [
            pl.coalesce(of_samples, usable.median()).alias(f"{name}_median"),
            pl.when(kind == VIABILITY).then(0).otherwise(usable.min()).alias(f"{name}_minimum"),
            usable.max().alias(f"{name}_maximum"),
        ]
    return by_group(wells, ["readout", "cell_line"], *ends)
