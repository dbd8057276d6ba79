"""What differs between a screen's results as they are and as they would be."""

from collections.abc import Collection
from typing import Any

import polars as pl

from screen_platform.analysis.keys import CONDITION, CONTEXT, PLATE_GROUP
from screen_platform.analysis.viability.changes import changed_hits
from screen_platform.review.warm import TrialAnalysis

MOST_ROWS = 100
"""Of each list. The counts are of all."""
MOVED_FOLD = 1.05
"""A potency that changes by less has not moved."""
CURVE = [*CONTEXT, "treatment", "dose_unit"]


def effects(
    before: TrialAnalysis, after: TrialAnalysis, decided: Collection[str | None]
) -> dict[str, Any]:
    """`decided` are the plates that the decisions name. What a screen lacks is None."""
    plates = changed_plates(before["plate_qc"], after["plate_qc"], decided)
    curves = "dose_response_metrics"
    known = set(before.screen.problems)
    return {
        "contexts": [
            name
            for name in CONTEXT
            if any(after[table][name].n_unique() > 1 for table in ("hits", curves))
        ],
        "statuses": _changed_statuses(before.plates, after.plates)[:MOST_ROWS],
        "plates": _listed(plates),
        "hits": hit_effects(before["hits"], after["hits"]),
        "potencies": _listed(moved_potencies(before[curves], after[curves]))
        if before[curves].height or after[curves].height
        else None,
        "problems": [
            str(problem)
            for problem in after.screen.problems
            if problem not in known and problem.severity != "info"
        ][:MOST_ROWS],
    }


def _listed(rows: pl.DataFrame) -> dict[str, Any]:
    return {"count": rows.height, "rows": rows.head(MOST_ROWS)}


def _changed_statuses(
    before: dict[str, tuple[str, str | None]], after: dict[str, tuple[str, str | None]]
) -> list[dict[str, str | None]]:
    gone = (None, None)
    return [
        {"plate": plate, "before": was, "after": status, "reason": reason}
        for plate in after | before
        for (was, _), (status, reason) in [(before.get(plate, gone), after.get(plate, gone))]
        if was != status
    ]


def _side_by_side(before: pl.DataFrame, after: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Every other column ends in _before or _after."""
    one, other = (
        rows.select(*keys, pl.exclude(keys).name.suffix(suffix))
        for rows, suffix in ((before, "_before"), (after, "_after"))
    )
    return one.join(
        other, on=keys, how="full", coalesce=True, nulls_equal=True, maintain_order="left_right"
    )


def _differs(*names: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(f"{n}_before").ne_missing(pl.col(f"{n}_after")) for n in names)


def changed_plates(
    before: pl.DataFrame, after: pl.DataFrame, decided: Collection[str | None]
) -> pl.DataFrame:
    """The decided plates, and any other whose verdict follows from them. New verdicts lead."""
    shown = [*PLATE_GROUP, "verdict", "z_prime", "negative_cv_pct", "is_used", "reasons"]
    is_decided = pl.col("plate").is_in([plate for plate in decided if plate])
    is_judged_anew = _differs("verdict", "is_used")
    return (
        _side_by_side(before[shown], after[shown], PLATE_GROUP)
        .filter(is_decided | is_judged_anew | _differs("z_prime"))
        .sort(~is_decided, ~is_judged_anew, maintain_order=True)
    )


def hit_effects(before: pl.DataFrame, after: pl.DataFrame) -> dict[str, Any] | None:
    if before.is_empty() and after.is_empty():
        return None
    changes = changed_hits(before, after)
    strength = pl.max_horizontal(pl.col("score_before", "score_after").abs())
    lists = {
        change: _listed(
            changes.filter(change=change).sort(strength, descending=True, maintain_order=True)
        )
        for change in ("gained", "lost")
    }
    called_before, called_after = (
        rows.select(*CONDITION, "is_hit").drop_nulls("is_hit") for rows in (before, after)
    )
    uncalled = called_before.join(called_after, on=CONDITION, how="anti", nulls_equal=True)
    totals = {"before": before["is_hit"].sum(), "after": after["is_hit"].sum()}
    return lists | totals | {"n_uncalled": uncalled.height}


def moved_potencies(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """Those that came, went or changed their class first, then by how far they moved."""
    is_ic50 = pl.col("lead_potency") == "ic50"
    lead = {
        "potency": pl.when(is_ic50).then("ic50").otherwise("ec50"),
        "relation": pl.when(is_ic50).then("ic50_relation").otherwise("ec50_relation"),
    }
    one, other = (
        rows.select(*CURVE, "lead_potency", "curve_class", **lead) for rows in (before, after)
    )
    ratio = pl.col("potency_after") / pl.col("potency_before")
    fold = pl.max_horizontal(ratio, 1 / ratio)
    is_other_kind = _differs("relation", "curve_class", "lead_potency")
    is_other_kind |= pl.col("potency_before").is_null() != pl.col("potency_after").is_null()
    return (
        _side_by_side(one, other, CURVE)
        .filter(is_other_kind | (fold >= MOVED_FOLD))
        .sort(is_other_kind, fold, descending=True, maintain_order=True)
    )
