"""What the settings say about fitting, and the limits that they give each curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from screen_platform.analysis.dose_response.potency import LEAST_EFFECT

STATED = {"baseline": "start", "plateau": "end", "ec50": "midpoint", "hill": "slope"}
"""The user's name for each parameter, and that of its limits."""
LIMIT_COLUMNS = [f"{name}_{side}" for name in STATED.values() for side in ("low", "high")]
SET_ASIDE = "set aside"
SELECTORS = ("treatment", "readout", "cell_line")


@dataclass(frozen=True)
class Rules:
    p_cutoff: float = 0.05
    constraints: bool = True
    outliers: str = SET_ASIDE
    floor: float = 0.0
    """The lowest plateau of a curve that falls from the vehicle."""
    least_effect: float = LEAST_EFFECT
    is_growth: bool = False

    @property
    def sets_aside(self) -> bool:
        return self.outliers == SET_ASIDE


def is_selected(entry: Mapping[str, Any]) -> pl.Expr:
    """The curves that an entry of `dose_response.curves` is about."""
    return pl.all_horizontal(
        pl.lit(True),
        *(
            pl.col(name).str.to_lowercase().eq_missing(entry[name].lower())
            for name in SELECTORS
            if entry.get(name) is not None
        ),
    )


def with_limits(curves: pl.DataFrame, entries: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Adds `LIMIT_COLUMNS`, on the scale that is fitted: (response - `origin`) / `unit`.

    A parameter's entry is a value or a pair of limits, and later entries win. The value that a
    person has fixed, in a column such as `fixed_hill`, wins over them all.
    """
    limits = {name: pl.lit(None, pl.Float64) for name in LIMIT_COLUMNS}
    for parameter, name in STATED.items():
        low, high = limits[f"{name}_low"], limits[f"{name}_high"]
        for entry in entries:
            if (given := entry.get(parameter)) is not None:
                least, most = given if isinstance(given, list | tuple) else (given, given)
                low = pl.when(is_selected(entry)).then(pl.lit(least, pl.Float64)).otherwise(low)
                high = pl.when(is_selected(entry)).then(pl.lit(most, pl.Float64)).otherwise(high)
        low, high = (pl.coalesce(f"fixed_{parameter}", each) for each in (low, high))
        if parameter == "ec50":
            low, high = low.log(), high.log()
        elif parameter != "hill":
            low, high = ((each - pl.col("origin")) / pl.col("unit") for each in (low, high))
            is_reversed = pl.col("unit") < 0
            low, high = (
                pl.when(is_reversed).then(a).otherwise(b) for a, b in ((high, low), (low, high))
            )
        limits |= {f"{name}_low": low, f"{name}_high": high}
    return curves.with_columns(**limits)
