"""Faults of handling: a plate put in rotated, and a control well that fails on every plate."""

import polars as pl

from screen_platform.analysis.geometry import PLATE_SHAPES
from screen_platform.analysis.keys import CONTEXT

CLEAR_RESPONSE = 0.35
"""How far from live cells, as a share of them, a control must be to be recognised elsewhere."""
FEWEST_SHARED_WELLS = 30
DEAD_WELL_GAP = 0.5
DEAD_WELL_SHARE = 0.8


def _opposite() -> list[pl.Expr]:
    """Where a well ends up when its plate is turned by 180 degrees."""
    return [
        pl.col("plate_size")
        .replace_strict(
            {size: shape[i] + 1 for size, shape in PLATE_SHAPES.items()}, return_dtype=pl.Int64
        )
        .sub(pl.col(axis))
        .alias(axis)
        for i, axis in enumerate(("row", "col"))
    ]


def find_rotations(wells: pl.DataFrame) -> pl.DataFrame:
    """`_group`, `flag`, `reason` and `is_failure` of plates that read better turned round."""
    read = pl.struct("plate", "readout", "time_h").hash()
    wells = wells.select(
        "_group",
        "_condition",
        "_is_inactive",
        "role",
        "plate_size",
        "plate",
        pl.col("row", "col").cast(pl.Int64),
        _read=read,
        # Raw and relative to the live wells, as the negatives of a turned plate may be dead.
        _own=pl.when(~pl.col("is_masked")).then("value"),
    ).with_columns(
        _live=pl.col("_own").filter(pl.col("role") != "empty").quantile(0.75).over("_group")
    )
    wells = wells.filter(pl.col("_live") > 0).with_columns(pl.col("_own") / pl.col("_live"))
    turned = wells.select(
        "_read", *_opposite(), _turned="_own", _is_opposite_inactive="_is_inactive"
    )
    wells = wells.join(turned, on=["_read", "row", "col"], maintain_order="left")

    by_controls = _by_controls(wells)
    by_replicates = _by_replicates(
        wells.filter(~pl.col("_group").is_in(by_controls["_group"].implode()))
    )
    return pl.concat([by_controls, by_replicates]).select(
        "_group", pl.lit("rotated").alias("flag"), "reason", "is_failure"
    )


def _by_controls(wells: pl.DataFrame) -> pl.DataFrame:
    """The response of the positives or blanks is missing, and shows in the wells opposite."""
    here, opposite = ((pl.col(name).median() - 1).abs() for name in ("_own", "_turned"))
    markers = wells.filter(pl.col("role").is_in(["positive", "blank"]), "_is_opposite_inactive")
    return (
        markers.group_by("_group", "_condition")
        .agg(
            is_turned=(opposite > CLEAR_RESPONSE) & (here < opposite / 2),
            is_in_place=(here > CLEAR_RESPONSE) & (opposite < here / 2),
        )
        .group_by("_group")
        .agg(pl.col("is_turned", "is_in_place").any())
        .filter("is_turned", ~pl.col("is_in_place"))
        .select(
            "_group",
            reason=pl.lit(
                "plate seems rotated by 180°: its controls' response is in the opposite wells"
            ),
            is_failure=True,
        )
    )


def _by_replicates(wells: pl.DataFrame) -> pl.DataFrame:
    """Turned round, the samples follow the same wells of other plates; as they are, they do not."""
    own, place = pl.col("_own"), ["_condition", "row", "col"]
    samples = wells.filter(role="sample").select("_group", *place, "_own", "_turned").drop_nulls()
    totals = samples.group_by(place).agg(_sum=own.sum(), _n=pl.len()).filter(pl.col("_n") > 1)
    return (
        samples.join(totals, on=place, maintain_order="left")
        .with_columns(_others=(pl.col("_sum") - own) / (pl.col("_n") - 1))
        .group_by("_group")
        .agg(
            as_is=pl.corr("_own", "_others"),
            turned=pl.corr("_turned", "_others"),
            n=pl.len(),
            n_plates=pl.col("_n").median(),
        )
        .fill_nan(None)
        .filter(
            pl.col("n") >= FEWEST_SHARED_WELLS,
            pl.col("turned") > 0.7,
            pl.col("turned") - pl.col("as_is") > 0.4,
        )
        .select(
            "_group",
            reason=pl.when(pl.col("n_plates") > 2)
            .then(pl.lit("plate seems rotated by 180°: it matches its replicates only when turned"))
            .otherwise(
                pl.lit(
                    "this plate or its replicate seems rotated by 180°: they match only when one is turned"
                )
            ),
            is_failure=pl.col("n_plates") > 2,
        )
    )


def find_dead_wells(wells: pl.DataFrame) -> pl.DataFrame:
    """`_group`, `flag` and `reason` where one control position is far off on nearly every plate."""
    role, signal = pl.col("role"), pl.col("signal")
    sample_levels = (
        wells.filter(role == "sample", ~pl.col("_is_dilution"))
        .group_by("_group")
        .agg(_samples=signal.median())
    )
    is_negative, peers = role == "negative", ["_group", "_condition", "role"]
    has_peers = signal.count().over(peers) >= 3
    negative_level = signal.filter(is_negative).quantile(0.75, "higher").over("_group")
    controls = (
        wells.filter(role.is_in(["negative", "positive"]), signal.is_not_null())
        .join(sample_levels, on="_group", how="left")
        .with_columns(_live=pl.max_horizontal(negative_level, pl.when(~has_peers).then("_samples")))
        .with_columns(
            _usual=pl.when(has_peers)
            .then(signal.median().over(peers))
            .when(is_negative)
            .then("_live")
        )
        .with_columns(_gap=(signal - pl.col("_usual")) / pl.col("_live"))
        .filter(pl.col("_live") > 0)
        .with_columns(
            _is_off=pl.when(is_negative).then(-pl.col("_gap")).otherwise(pl.col("_gap").abs())
            > DEAD_WELL_GAP
        )
        .drop_nulls("_is_off")
    )
    place = [*CONTEXT, "well", "role"]
    n_off, n_plates = pl.col("_is_off").sum().over(place), pl.len().over(place)
    return (
        controls.with_columns(_n_off=n_off, _n_plates=n_plates)
        .filter(
            "_is_off",
            pl.col("_n_off") >= 2,
            pl.col("_n_off") >= DEAD_WELL_SHARE * pl.col("_n_plates"),
        )
        .sort("_group", "well")
        .select(
            "_group",
            flag=pl.lit("dead_control_well"),
            reason=pl.format(
                "{} control well {} {} on {} of {} plates: check its source or dispenser tip",
                "role",
                "well",
                pl.when(is_negative)
                .then(pl.lit("is dead"))
                .otherwise(pl.lit("does not respond like the others")),
                "_n_off",
                "_n_plates",
            ),
        )
    )
