"""The curves of one response: as the rules fit them, and as people have decided."""

from collections.abc import Callable

import polars as pl

from screen_platform.analysis.dose_response.curves import CURVE, OF_REFITS
from screen_platform.analysis.dose_response.doubts import with_doubts
from screen_platform.analysis.dose_response.overruling import LAPSED, without_rejected
from screen_platform.analysis.dose_response.peers import Pool
from screen_platform.analysis.fitting.frames import Schema, columns, flag_list
from screen_platform.analysis.labels import joined

OF_REVIEWS = columns(pl.String, "fixed review reviewed_by reviewed_at review_reason")
RULINGS: Schema = {
    "point": pl.UInt32,
    **columns(pl.Boolean, "is_left_out is_put_back"),
    "decision": pl.String,
    **OF_REFITS,
    **OF_REVIEWS,
}
"""A row for every point of each curve that has decisions. `decision` is the id of the point's."""
NO_RULINGS = pl.DataFrame(schema=RULINGS)
REFITS_AT_ONCE = 500


class Fits:
    """Every curve is first fitted as if nothing were decided, which gives the screen's noise. One
    that has decisions is fitted again beside that noise, and so alone is the same as in its screen.

    `describe` gives the neutral columns of `describe_curves`, and `name` gives them their names.
    """

    def __init__(
        self,
        points: pl.DataFrame,
        describe: Callable[[pl.DataFrame, Pool], pl.DataFrame],
        name: Callable[[pl.DataFrame], pl.DataFrame],
    ) -> None:
        self._points = points if "point" in points.columns else points.with_row_index("point")
        self._describe, self._name, pool = describe, name, Pool()
        self._automatic = describe(self._points, pool)
        self._pool = pool.closed()

    def table(self, rulings: pl.DataFrame | None = None) -> pl.DataFrame:
        """Every curve."""
        curves = self._unreviewed(self._automatic)
        if rulings is not None and (decided := self._decided(rulings)) is not None:
            others = curves.join(decided, on=CURVE, how="anti", nulls_equal=True)
            curves = pl.concat([others, decided], how="diagonal_relaxed").sort(CURVE)
        return self._name(with_doubts(curves))

    def only(self, rulings: pl.DataFrame) -> pl.DataFrame:
        """The rows of `table` that these rulings are about."""
        decided = self._decided(rulings)
        if decided is None:
            decided = self._unreviewed(self._automatic.clear())
        return self._name(with_doubts(decided))

    @staticmethod
    def _unreviewed(curves: pl.DataFrame) -> pl.DataFrame:
        absent = (pl.lit(None, pl.String).alias(name) for name in (*OF_REVIEWS, "automatic_class"))
        return curves.with_columns(*absent, n_left_out=pl.lit(0, pl.Int64))

    def _decided(self, rulings: pl.DataFrame) -> pl.DataFrame | None:
        points = self._points.filter(pl.col("point").is_in(rulings["point"].implode()))
        if points.is_empty():
            return None
        points = points.join(rulings, on="point", maintain_order="left")
        decided = points.group_by(CURVE, maintain_order=True).agg(
            pl.col(*OF_REVIEWS, "stated_class").first(),
            n_left_out=pl.col("is_left_out").sum().cast(pl.Int64),
            has_put_back=pl.col("is_put_back").any(),
            needs_refit=pl.any_horizontal(
                "is_left_out", "is_put_back", pl.col(*OF_REFITS).is_not_null()
            ).any(),
        )
        named = pl.col("treatment").is_in(decided["treatment"].implode())
        automatic = _among(self._automatic.filter(named), decided)
        to_refit = decided.filter("needs_refit")
        parts = [automatic.join(to_refit, on=CURVE, how="anti", nulls_equal=True)]
        for some in to_refit.iter_slices(REFITS_AT_ONCE):
            parts.append(self._describe(_among(points, some), self._pool))
        before = automatic.select(*CURVE, automatic_class="curve_class")
        curves = (
            pl.concat(parts, how="vertical_relaxed")
            .join(decided.join(before, on=CURVE, nulls_equal=True), on=CURVE, nulls_equal=True)
            .sort(CURVE)
        )
        is_overruled = pl.col("stated_class").is_not_null()
        flags = {
            "points_left_out": pl.col("n_left_out") > 0,
            "points_put_back": pl.col("has_put_back"),
            "parameter_fixed": pl.col("fixed").is_not_null(),
            "class_overruled": is_overruled,
            "approval_lapsed": pl.col("review") == LAPSED,
        }
        curves = curves.with_columns(
            pl.when(is_overruled).then("automatic_class"),
            flags=joined(pl.col("flags"), flag_list(flags)),
        )
        return without_rejected(curves.drop("stated_class", "has_put_back", "needs_refit"))


def _among(rows: pl.DataFrame, curves: pl.DataFrame) -> pl.DataFrame:
    return rows.join(curves, on=CURVE, how="semi", nulls_equal=True, maintain_order="left")
