"""Edge effects and stripes, by rank tests on the wells that should look alike.

Ranks keep false alarms rare whatever the noise looks like and however many hits there are.
"""

from statistics import NormalDist

import polars as pl

from screen_platform.analysis.geometry import ROW_NAMES
from screen_platform.analysis.labels import rounded

FALSE_ALARM_RATE = 0.004
"""Per plate, for all of its stripes together; the edge test gets as much again."""
FEWEST_TREATMENTS = 4
ENOUGH_REPLICATE_PLATES = 3


def with_level(wells: pl.DataFrame) -> pl.DataFrame:
    """Adds `_level`: signal over what is expected there, for wells with such an expectation.

    On most plates these are the samples. On a dilution plate position stands for dose, so they are
    the negatives, the lowest doses, and conditions that other plates show to leave cells alive.
    """
    is_sample, signal = pl.col("role") == "sample", pl.col("signal")
    if not wells["_is_dilution"].any():
        return wells.with_columns(
            _level=pl.when(is_sample).then(signal), _is_inactive=is_sample | pl.col("is_reference")
        )
    lowest = pl.col("dose").filter(is_sample).min().over("_group", "treatment", "treatment_2")
    is_lowest = is_sample & (pl.col("dose") == lowest) & pl.col("treatment_2").is_null()
    is_known = pl.col("plate").n_unique().over("_condition") >= ENOUGH_REPLICATE_PLATES
    usual = pl.col("fold").median().over("_condition")
    is_dilution = pl.col("_is_dilution")
    return wells.with_columns(
        _level=pl.when(~is_dilution)
        .then(pl.when(is_sample).then(signal))
        .when("is_reference")
        .then("fold")
        .when(is_sample & is_known)
        .then(pl.when(usual > 0.5).then(pl.col("fold") / usual))
        .when(is_lowest)
        .then("fold"),
        _is_inactive=pl.col("is_reference")
        | pl.when(is_dilution).then(is_lowest).otherwise(is_sample),
    )


def find_patterns(wells: pl.DataFrame, *, smallest_effect: float) -> pl.DataFrame:
    """`_group`, `flag` and `reason` of each pattern that shifts wells by `smallest_effect` or more."""
    row, col, level = pl.col("row"), pl.col("col"), pl.col("_level")
    is_used = pl.col("role") != "empty"
    bounds = (
        wells.filter(is_used)
        .group_by("plate")
        .agg(_top=row.min(), _bottom=row.max(), _left=col.min(), _right=col.max())
    )
    gaps = [
        row - pl.col("_top"),
        pl.col("_bottom") - row,
        col - pl.col("_left"),
        pl.col("_right") - col,
    ]
    evidence = (
        wells.select(
            "_group",
            "plate",
            "row",
            "col",
            "_level",
            # Replicates of one treatment are one piece of evidence; control wells are one each.
            _unit=pl.when(pl.col("role") == "sample")
            .then("_condition")
            .otherwise(pl.int_range(pl.len()) + pl.len()),
        )
        .drop_nulls("_level")
        .with_columns(_typical=level.median().over("_group"))
        .filter(pl.col("_typical") > 0)
        .join(bounds, on="plate", maintain_order="left")
        .with_columns(_level=level / pl.col("_typical"), _depth=pl.min_horizontal(gaps))
    )
    evidence = _ranked(evidence)
    edges = _find_edges(evidence, gaps, smallest_effect)
    if edges.height:
        # An edge effect must not be reported again as stripes along the edges.
        has_edge = pl.col("_group").is_in(edges["_group"].implode())
        ring_level = level.median().over("_group", "_depth")
        flattened = evidence.filter(has_edge).with_columns(_level=level - ring_level + 1)
        evidence = pl.concat([evidence.filter(~has_edge), _ranked(flattened)])
    return pl.concat(
        [edges, *(_find_stripes(evidence, axis, smallest_effect) for axis in ("row", "col"))]
    )


def _ranked(evidence: pl.DataFrame) -> pl.DataFrame:
    return evidence.with_columns(
        _rank=pl.col("_level").rank().over("_group"),
        _total=pl.len().over("_group").cast(pl.Float64),
        _plate_level=pl.col("_level").median().over("_group"),
    )


def _rank_z(is_inside: pl.Expr | None = None) -> pl.Expr:
    """Wilcoxon's rank-sum z of some wells against the rest of their plate."""
    rank, unit = (
        pl.col(c) if is_inside is None else pl.col(c).filter(is_inside) for c in ("_rank", "_unit")
    )
    total, n_units = pl.col("_total").first(), unit.n_unique()
    variance = (total + 1) * (total - rank.len()) / 12 / n_units
    return pl.when((n_units >= FEWEST_TREATMENTS) & (variance > 0)).then(
        (rank.mean() - (total + 1) / 2) / variance.sqrt()
    )


def _shifted(shift: pl.Expr) -> pl.Expr:
    direction = pl.when(shift < 0).then(pl.lit("lower")).otherwise(pl.lit("higher"))
    return pl.format("{}% {}", rounded(100 * shift.abs(), 0), direction)


def _find_edges(
    evidence: pl.DataFrame, gaps: list[pl.Expr], smallest_effect: float
) -> pl.DataFrame:
    level, is_edge = pl.col("_level"), pl.col("_depth") == 0
    inner = level.filter(~is_edge).median()
    rings = evidence.group_by("_group").agg(
        *(
            (level.filter(gap == 0).median() / inner - 1).alias(f"side_{i}")
            for i, gap in enumerate(gaps)
        ),
        z=_rank_z(is_edge),
        shift=level.filter(is_edge).median() / inner - 1,
    )
    shift = pl.col("shift")

    # One low side is a stripe or a gradient; an edge effect shows on opposite sides.
    def agree(a: int, b: int) -> pl.Expr:
        one, other = (pl.col(f"side_{i}") * shift.sign() for i in (a, b))
        weaker = pl.min_horizontal(one.fill_null(0), other.fill_null(0))
        return (weaker >= smallest_effect / 2) & (weaker >= pl.max_horizontal(one, other) / 3)

    return rings.filter(
        pl.col("z").abs() > NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / 2),
        shift.is_finite() & (shift.abs() >= smallest_effect),
        agree(0, 1) | agree(2, 3),
    ).select(
        "_group",
        flag=pl.lit("edge_effect"),
        reason=pl.format("edge effect: the outer wells are {} than the inner", _shifted(shift)),
    )


def _find_stripes(evidence: pl.DataFrame, axis: str, smallest_effect: float) -> pl.DataFrame:
    lines = (
        evidence.group_by("_group", axis)
        .agg(z=_rank_z(), shift=pl.col("_level").median() / pl.col("_plate_level").first() - 1)
        .with_columns(n_lines=pl.len().over("_group"))
    )
    cut_offs = {
        n: NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / 4 / n) for n in lines["n_lines"].unique()
    }
    shift, word = pl.col("shift"), "row" if axis == "row" else "column"
    name = (
        pl.col(axis).replace_strict(dict(enumerate(ROW_NAMES, 1)))
        if axis == "row"
        else pl.col(axis)
    )
    return (
        lines.filter(
            pl.col("z").abs() > pl.col("n_lines").replace_strict(cut_offs, return_dtype=pl.Float64),
            shift.is_finite() & (shift.abs() >= smallest_effect),
        )
        .sort("_group", axis)
        .with_columns(name=name.cast(pl.String))
        .group_by("_group", (shift < 0).alias("is_low"), maintain_order=True)
        .agg(shift.median(), names=pl.col("name").str.join(", "), n=pl.len())
        .select(
            "_group",
            flag=pl.lit(f"{word}_stripe"),
            reason=pl.format(
                f"{word} stripe: {word}{{}} {{}} {{}} {{}} than the plate",
                pl.when(pl.col("n") > 1).then(pl.lit("s")).otherwise(pl.lit("")),
                "names",
                pl.when(pl.col("n") > 1).then(pl.lit("are")).otherwise(pl.lit("is")),
                _shifted(shift),
            ),
        )
    )
