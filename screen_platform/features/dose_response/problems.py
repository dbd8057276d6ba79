"""What the dose response results have to tell the user, as rows of `problems` and headlines."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis import dose_response as curves
from screen_platform.analysis.dose_response.growth import (
    BOUND_BASELINE,
    FAILED_BASELINE,
    NO_BASELINE,
    NO_MATCH,
)
from screen_platform.analysis.dose_response.overruling import LAPSED, REJECTED
from screen_platform.analysis.dose_response.points import NO_DOSE
from screen_platform.analysis.dose_response.rules import SELECTORS, is_selected
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.common.problems import Problem, counted, did_you_mean, listing
from screen_platform.settings import Settings
from screen_platform.settings.file import FILE_NAME


def on_points(points: pl.DataFrame, settings: Settings) -> Iterator[Problem]:
    if not points["treatment"].count():
        yield Problem(
            "no row of the responses has a drug at a dose above 0. Check the dose column."
        )
    if drugs := points.filter(reason=NO_DOSE)["treatment"].to_list():
        message = (
            f"{counted(len(drugs), 'row')} left out, as a drug has no dose: "
            f"{listing(sorted(set(drugs)), 4)}. Write 0 where the drug is absent, "
            "and name a vehicle under controls.negative."
        )
        yield Problem(message, severity="warning")
    # A misspelt name in the settings would otherwise only leave GR null.
    stated, lines = settings.gr.doubling_time_h, points["cell_line"].drop_nulls().unique()
    for line in stated if isinstance(stated, dict) else ():
        if line.lower() not in lines.str.to_lowercase():
            message = f"gr.doubling_time_h: no curve is of {line}.{did_you_mean(line, lines)}"
            yield Problem(message, FILE_NAME, severity="warning")
    for live, dead in (settings.gr.dead_readouts or {}).items():
        if not points.filter(readout=live)["dead_count"].count():
            readouts = listing(points["readout"].unique().sort().to_list())
            message = f"gr.dead_readouts: no well has both {live} and {dead}. There is {readouts}."
            yield Problem(message, FILE_NAME, severity="warning")


def unfitted(metrics: pl.DataFrame, lacking: str) -> Iterator[Problem]:
    """What a person has decided is no problem."""
    is_overruled = pl.col("automatic_class").is_not_null()
    is_lacking = ~pl.col("status").is_in(["ok", REJECTED]) & ~is_overruled
    groups = metrics.filter("is_endpoint", is_lacking).group_by("reason", maintain_order=True)
    for reason, n, drugs in groups.agg(pl.len(), pl.col("treatment").unique().sort()).rows():
        message = f"{counted(n, 'curve')} without {lacking} ({listing(drugs, 4)}): {reason}."
        yield Problem(message, severity="info" if reason == curves.TOO_FEW else "warning")


def on_curves(metrics: pl.DataFrame, settings: Settings) -> Iterator[Problem]:
    for name in ("ic50", "ec50"):
        yield from unfitted(metrics.filter(lead_potency=name), f"an {name.upper()} or a bound")
    for entry in settings.dose_response.curves:
        chosen = entry.model_dump(include=set(SELECTORS), exclude_none=True)
        if metrics.filter(is_selected(chosen)).is_empty():
            hints = (
                did_you_mean(value, known)
                for name, value in chosen.items()
                if value not in (known := metrics[name].drop_nulls().unique())
            )
            message = f"dose_response.curves: no curve is of {' and '.join(chosen.values())}."
            yield Problem(message + "".join(hints), FILE_NAME, severity="warning")


def on_decisions(decisions: pl.DataFrame, _: Settings) -> Iterator[Problem]:
    for mistake, file, line in decisions.drop_nulls("mistake")["mistake", "file", "line"].rows():
        yield Problem(mistake, file, line)
    if (lapsed := decisions.filter(outcome=LAPSED)).height:
        drugs = listing(lapsed["treatment"].unique().sort().to_list(), 4)
        message = (
            f"{counted(lapsed.height, 'approval')} lapsed, as the data or the fit of the curve "
            f"changed ({drugs}). Review again."
        )
        yield Problem(message, lapsed["file"][0], lapsed["line"][0], severity="warning")


def on_growth(metrics: pl.DataFrame, _: Settings) -> Iterator[Problem]:
    """Most screens are not run for GR, so only one that has some baseline is told of a lack."""
    reason = pl.col("reason")
    has_baseline = pl.col("gr_baseline").is_not_null()
    is_of_growth = (
        has_baseline
        | reason.is_in([NO_MATCH, FAILED_BASELINE, BOUND_BASELINE])
        | ((reason == NO_BASELINE) & has_baseline.any())
    )
    return unfitted(metrics.filter(is_of_growth, reason != curves.TOO_FEW), "GR")


def sum_up_responses(metrics: pl.DataFrame) -> str:
    led = metrics.sort("lead_potency", descending=True).group_by(
        "lead_potency", maintain_order=True
    )
    return "; ".join(sum_up(part, str(name or "ic50")) for (name,), part in led)


def sum_up(metrics: pl.DataFrame, potency: str) -> str:
    ends = metrics.filter("is_endpoint")
    if (ends["fit"] == "none").all():
        return f"no fit: {ends['reason'].mode().min()!s}"
    statuses = ends["status"]
    flat = ends.filter(pl.col("direction").is_null(), status="ok", fit="flat")
    unfitted = "".join(
        f", {n:,} {status}"
        for status in (FAILED_QC, REJECTED, "undefined")
        if (n := (statuses == status).sum())
    )
    others = f"; {n:,} more at other reads" if (n := metrics.height - ends.height) else ""
    return (
        f"{counted(ends.height, 'curve')}: {ends[potency].count():,} with {potency.upper()} "
        f"in the tested range, {flat.height:,} flat{unfitted}{others}"
    )
