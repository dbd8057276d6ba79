"""One verdict per plate, from its controls, its patterns and its handling."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain

import polars as pl

from screen_platform.analysis.dose_response.reads import align_reads
from screen_platform.analysis.groups import group_ids, looked_up
from screen_platform.analysis.keys import CONDITION, PLATE_GROUP
from screen_platform.analysis.viability.controls import (
    Thresholds,
    compare_controls,
    summarise_controls,
)
from screen_platform.analysis.viability.design import is_dose_series
from screen_platform.analysis.viability.findings import FAIL, PASS, VERDICTS, WARN, Finding, figure
from screen_platform.analysis.viability.handling import find_dead_wells, find_rotations
from screen_platform.analysis.viability.patterns import find_patterns, with_level
from screen_platform.analysis.viability.time_courses import other_reads

ACTIVATOR_FOLD = 1.5
"""A positive control that usually reaches this fold is not expected to kill."""


def judge_plates(
    wells: pl.DataFrame, limits: Thresholds, endpoint_h: float | None = None
) -> pl.DataFrame:
    """A row per plate group. It takes the whole screen, as some faults show only across plates."""
    role, is_usable = pl.col("role"), pl.col("signal").is_not_null()
    wells = wells.with_columns(
        _group=group_ids(wells, PLATE_GROUP),
        _plate=group_ids(wells, ["plate"]),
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
    findings = chain(
        find_rotations(wells),
        _failed_positives(controls, limits),
        _poor_separations(worst, limits),
        _noisy_controls(controls, limits),
        find_dead_wells(wells),
        find_patterns(wells, smallest_effect=limits.spatial_effect),
        _gaps(groups, worst),
    )
    rounds = other_reads(groups, align_reads(wells, endpoint_h=endpoint_h))
    summaries = controls.group_by("_group").agg(
        negative_cv_pct=pl.col("cv_pct").filter(role == "negative").max(),
        positive_fold=pl.col("fold").filter(role == "positive", "is_top_dose").min(),
    )
    separations = worst["_group", "z_prime", "robust_z_prime", "ssmd", "z_prime_grade"]
    return groups.with_columns(
        *looked_up(groups, summaries, ["_group"]),
        *looked_up(groups, separations, ["_group"]),
        *_verdicts(groups["_group"], _excused(list(findings), rounds)),
    )


def _excused(findings: list[Finding], rounds: Mapping[int, Hashable]) -> Iterator[Finding]:
    """Away from a time course's endpoint, what most plates show then is no fault of one.

    A positive control, above all, takes time to act.
    """
    n_groups = Counter(rounds.values())
    n_flagged = Counter(
        (rounds.get(group), flag) for group, flag in {(f.group, f.flag) for f in findings}
    )
    for finding in findings:
        read = rounds.get(finding.group)
        if read and finding.flag and n_flagged[read, finding.flag] > n_groups[read] / 2:
            yield Finding(
                finding.group, PASS, None, f"{finding.reason}, but this read is not the endpoint"
            )
        elif read and finding.flag == "no_baseline":
            yield Finding(finding.group, WARN, finding.flag, finding.reason)
        else:
            yield finding


def _verdicts(groups: Iterable[int], findings: Iterable[Finding]) -> pl.DataFrame:
    """The worst severity of each group, and its reasons and flags, worst first."""
    by_group = defaultdict(list)
    for finding in sorted(dict.fromkeys(findings), key=lambda finding: -finding.severity):
        by_group[finding.group].append(finding)
    rows = [
        (
            VERDICTS[found[0].severity if found else PASS],
            "; ".join(finding.reason for finding in found) or None,
            ", ".join(dict.fromkeys(finding.flag for finding in found if finding.flag)) or None,
        )
        for found in map(by_group.__getitem__, groups)
    ]
    return pl.DataFrame(
        rows, dict.fromkeys(["verdict", "reasons", "flags"], pl.String), orient="row"
    )


def _named(role: str, control: str) -> str:
    return f"{role} control" if control == role else f"{role} control {control}"


def _failed_positives(controls: pl.DataFrame, limits: Thresholds) -> Iterator[Finding]:
    """Where Z' is undefined, the fold of the positive control has to show that it worked."""
    role, fold, n = pl.col("role"), pl.col("fold"), pl.col("n")
    lacks_z_prime = (n < 2) | (n.filter(role == "negative").max().over("_group").fill_null(0) < 2)
    has_failed = (
        pl.when(fold.median().over("readout", "role", "control") >= ACTIVATOR_FOLD)
        .then(fold < (1 + ACTIVATOR_FOLD) / 2)
        .otherwise(fold > limits.failed_positive_fold)
    )
    failed = controls.filter(role == "positive", "is_top_dose", lacks_z_prime, has_failed)
    for group, control, its_fold in failed["_group", "control", "fold"].rows():
        reason = f"{_named('positive', control)} failed: its fold is {figure(its_fold, 2)}"
        yield Finding(group, FAIL, "failed_positive", reason)


def _poor_separations(worst: pl.DataFrame, limits: Thresholds) -> Iterator[Finding]:
    graded = {
        "unacceptable": (FAIL, limits.z_prime_fail),
        "acceptable": (WARN, limits.z_prime_warn),
    }
    columns = ["_group", "z_prime_grade", "z_prime", "positive", "negative", "note"]
    for group, grade, z_prime, positive, negative, reason in worst[columns].rows():
        if grade in graded:
            severity, limit = graded[grade]
            if z_prime is not None:
                reason = (
                    f"Z' is {figure(z_prime, 2)} for {positive} against {negative} (below "
                    f"{limit:g})"
                )
            yield Finding(group, severity, "z_prime", reason)


def _noisy_controls(controls: pl.DataFrame, limits: Thresholds) -> Iterator[Finding]:
    graded = {
        ("negative", "unacceptable"): (FAIL, f"above {limits.cv_fail_pct:g}%"),
        ("negative", "high"): (WARN, f"{limits.cv_warn_pct:g}% or more"),
        ("positive", "unacceptable"): (WARN, f"above {limits.cv_fail_pct:g}%"),
    }
    columns = ["_group", "role", "control", "cv_grade", "cv_pct", "is_top_dose"]
    for group, role, control, grade, cv, is_top_dose in controls[columns].rows():
        if (role, grade) in graded and (is_top_dose or role == "negative"):
            severity, limit = graded[role, grade]
            reason = f"{_named(role, control)} has CV {figure(cv, 1)}% ({limit})"
            yield Finding(group, severity, f"{role}_cv", reason)


def _gaps(groups: pl.DataFrame, worst: pl.DataFrame) -> Iterator[Finding]:
    """What a plate lacks. A control that it was meant to have is missed more than any other."""
    for group, grade, note in worst["_group", "z_prime_grade", "note"].rows():
        if grade is None:
            yield Finding(group, PASS, None, note)
    for plate in groups.iter_rows(named=True):
        group = plate["_group"]
        if not plate["n_folds"]:
            yield Finding(group, FAIL, "no_baseline", plate["no_fold"] or "no usable well")
        if not plate["has_positive"]:
            yield Finding(group, PASS, None, "Z' is undefined without a positive control")
        elif not plate["n_positive"]:
            yield Finding(group, WARN, "no_positive", "no positive control well is usable")
        if plate["n_folds"] and not plate["n_negative"]:
            yield Finding(
                group, PASS, None, "negative CV is undefined without a usable negative control"
            )
        if plate["normalised_to"] == "samples":
            yield Finding(group, PASS, None, "normalised to the sample median")
