"""One verdict per plate, from its controls, its patterns and its handling."""

import polars as pl

from screen_platform.analysis.groups import group_ids
from screen_platform.analysis.keys import CONDITION, PLATE_GROUP
from screen_platform.analysis.labels import rounded
from screen_platform.analysis.viability.controls import (
    Thresholds,
    compare_controls,
    summarise_controls,
)
from screen_platform.analysis.viability.design import is_dose_series
from screen_platform.analysis.viability.handling import find_dead_wells, find_rotations
from screen_platform.analysis.viability.patterns import find_patterns, with_level

VERDICTS = ["pass", "warn", "fail"]
PASS, WARN, FAIL = range(3)
ACTIVATOR_FOLD = 1.5
"""A positive control that usually reaches this fold is not expected to kill."""


def judge_plates(wells: pl.DataFrame, limits: Thresholds) -> pl.DataFrame:
    """A row per plate group. It takes the whole screen, as some faults show only across plates."""
    role, is_usable = pl.col("role"), pl.col("signal").is_not_null()
    wells = wells.with_columns(
        _group=group_ids(wells, PLATE_GROUP),
        _condition=group_ids(wells, CONDITION),
        _is_dilution=is_dose_series(wells, PLATE_GROUP),
    )
    groups = (
        wells.group_by("_group", maintain_order=True)
        .agg(
            pl.col(*PLATE_GROUP, "normalised_to").first(),
            *(
                (is_usable & (role == name)).sum().alias(f"n_{name}")
                for name in ("negative", "positive", "sample")
            ),
            n_masked=pl.col("is_masked").sum(),
            n_folds=pl.col("fold").count(),
            has_positive=(role == "positive").any(),
            # Blanks and empty wells belong to no cell line, and so can form a group of their own.
            has_cells=role.is_in(["blank", "empty"]).not_().any(),
            no_fold=pl.col("note").filter(is_usable).first(),
        )
        .filter("has_cells")
    )
    controls = summarise_controls(wells, by=["_group", "readout"], of="value", limits=limits)
    pairs = compare_controls(controls, by=["_group"], limits=limits).filter("is_top_dose")
    worst = pairs.sort(pl.col("z_prime_grade").is_null(), "z_prime", maintain_order=True).unique(
        "_group", keep="first"
    )
    wells = with_level(wells)
    rotations = find_rotations(wells)
    findings = pl.concat(
        [
            rotations.with_columns(severity=pl.when("is_failure").then(FAIL).otherwise(WARN)),
            *_control_findings(controls, worst, limits),
            find_dead_wells(wells).with_columns(severity=WARN),
            find_patterns(wells, smallest_effect=limits.spatial_effect).with_columns(severity=WARN),
            *_gaps(groups),
        ],
        how="diagonal_relaxed",
    )
    verdicts = (
        findings.sort("severity", descending=True, maintain_order=True)
        .group_by("_group")
        .agg(
            pl.col("severity").max(),
            reasons=pl.col("reason").unique(maintain_order=True).str.join("; "),
            flags=pl.col("flag").drop_nulls().unique(maintain_order=True).str.join(", "),
        )
    )
    summaries = controls.group_by("_group").agg(
        negative_cv_pct=pl.col("cv_pct").filter(role == "negative").max(),
        positive_fold=pl.col("fold").filter(role == "positive", "is_top_dose").min(),
    )
    for part in (
        verdicts,
        summaries,
        worst.select("_group", "z_prime", "robust_z_prime", "ssmd", "z_prime_grade"),
    ):
        groups = groups.join(part, on="_group", how="left", maintain_order="left")
    return groups.with_columns(
        pl.col("flags").replace("", None),
        verdict=pl.col("severity")
        .fill_null(PASS)
        .replace_strict(dict(enumerate(VERDICTS)), return_dtype=pl.String),
    )


def _finding(
    rows: pl.DataFrame, condition: pl.Expr, severity: int, flag: str | None, reason: pl.Expr
) -> pl.DataFrame:
    return rows.filter(condition).select(
        "_group", flag=pl.lit(flag, pl.String), reason=reason, severity=severity
    )


def _control_findings(
    controls: pl.DataFrame, worst: pl.DataFrame, limits: Thresholds
) -> list[pl.DataFrame]:
    role, grade, fold = pl.col("role"), pl.col("cv_grade"), pl.col("fold")
    is_negative, is_positive = role == "negative", (role == "positive") & pl.col("is_top_dose")
    controls = controls.with_columns(
        lacks_z_prime=(pl.col("n") < 2)
        | (pl.col("n").filter(is_negative).max().over("_group").fill_null(0) < 2),
        is_activator=fold.median().over("readout", "role", "control") >= ACTIVATOR_FOLD,
        named=pl.when(pl.col("control") == role)
        .then(pl.lit(""))
        .otherwise(pl.format(" {}", "control")),
    )
    is_lone = is_positive & pl.col("lacks_z_prime")
    has_failed = (
        pl.when("is_activator")
        .then(fold < (1 + ACTIVATOR_FOLD) / 2)
        .otherwise(fold > limits.failed_positive_fold)
    )

    def cv(limit: str) -> pl.Expr:
        return pl.format(
            f"{{}} control{{}} has CV {{}}% ({limit})", role, "named", rounded(pl.col("cv_pct"), 1)
        )

    def z_prime(limit: float) -> pl.Expr:
        stated = pl.format(
            f"Z' is {{}} for {{}} against {{}} (below {limit:g})",
            rounded(pl.col("z_prime"), 2),
            "positive",
            "negative",
        )
        return pl.coalesce(stated, "note")

    z_grade = pl.col("z_prime_grade")
    return [
        _finding(
            controls,
            is_lone & has_failed,
            FAIL,
            "failed_positive",
            pl.format("positive control{} failed: its fold is {}", "named", rounded(fold, 2)),
        ),
        _finding(worst, z_grade == "unacceptable", FAIL, "z_prime", z_prime(limits.z_prime_fail)),
        _finding(worst, z_grade == "acceptable", WARN, "z_prime", z_prime(limits.z_prime_warn)),
        _finding(
            controls,
            is_negative & (grade == "unacceptable"),
            FAIL,
            "negative_cv",
            cv(f"above {limits.cv_fail_pct:g}%"),
        ),
        _finding(
            controls,
            is_negative & (grade == "high"),
            WARN,
            "negative_cv",
            cv(f"{limits.cv_warn_pct:g}% or more"),
        ),
        _finding(
            controls,
            is_positive & (grade == "unacceptable"),
            WARN,
            "positive_cv",
            cv(f"above {limits.cv_fail_pct:g}%"),
        ),
        _finding(worst, z_grade.is_null(), PASS, None, pl.col("note")),
    ]


def _gaps(groups: pl.DataFrame) -> list[pl.DataFrame]:
    """What the plate lacks. A control that it was meant to have is missed more than one it was not."""
    lacks_positive = pl.col("n_positive") == 0
    return [
        _finding(
            groups,
            pl.col("n_folds") == 0,
            FAIL,
            "no_baseline",
            pl.col("no_fold").fill_null("no usable well"),
        ),
        _finding(
            groups,
            lacks_positive & pl.col("has_positive"),
            WARN,
            "no_positive",
            pl.lit("no positive control well is usable"),
        ),
        _finding(
            groups,
            ~pl.col("has_positive"),
            PASS,
            None,
            pl.lit("Z' is undefined without a positive control"),
        ),
        _finding(
            groups,
            (pl.col("n_negative") == 0) & (pl.col("n_folds") > 0),
            PASS,
            None,
            pl.lit("negative CV is undefined without a usable negative control"),
        ),
        _finding(
            groups,
            pl.col("normalised_to") == "samples",
            PASS,
            None,
            pl.lit("normalised to the sample median"),
        ),
    ]
