"""What every screen on plates has: their verdicts, heat maps and quality control."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.plates.assays import VIABILITY
from screen_platform.common.problems import counted, listing
from screen_platform.features.plates.assay_methods import assay_statements
from screen_platform.features.plates.methods import plate_methods
from screen_platform.features.plates.problems import plates_of
from screen_platform.features.plates.sections import quality, wells
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import MOST_NAMED, Feature, Finding, Overview, Tile, Tone
from screen_platform.report.section import Section
from screen_platform.report.wording import context_name, readout_labels, verb
from screen_platform.tables.columns import VERDICTS

NOT_ANALYSED: dict[str, tuple[Tone, str]] = {
    "rejected": ("fail", "rejected"),
    "waiting": ("warn", "waiting for input or a decision"),
    "expected": ("warn", "expected but not yet read"),
    "excluded": ("info", "excluded by a decision"),
}


def _overview(delivery: Delivery) -> Overview:
    unusual = delivery.rows("readout_assays").filter(pl.col("assay") != VIABILITY)
    assays = [Finding("info", text, "methods") for text in assay_statements(unusual)]
    status = delivery.rows("plate_status")
    if status.is_empty():
        return Overview(findings=assays)
    plates = _by_verdict(delivery.rows("plate_qc"))
    n_analysed = status.filter(status="analysed").height
    tiles = [Tile("Plates analysed", f"{n_analysed:,} of {status.height:,}")]
    if any(plates.values()):
        labels = {"pass": "Passed", "warn": "With a warning", "fail": "Failed"}
        tiles += [Tile(labels[v], len(names), v if names else "") for v, names in plates.items()]
    findings = [*assays, *_not_analysed(status), *_on_quality(delivery, plates)]
    if delivery.has("normalised_wells") and not any(plates.values()):
        findings.append(Finding("fail", "The plates have no quality verdict.", "problems"))
    headline = _headline(plates, n_analysed, status.filter(status="rejected").height)
    return Overview(headline, findings, tiles)


def _by_verdict(plate_qc: pl.DataFrame) -> dict[str, list[str]]:
    """Each plate under its worst verdict."""
    verdict = pl.col("verdict").cast(pl.Enum(VERDICTS))
    worst = plate_qc.group_by("plate", maintain_order=True).agg(verdict.max())
    return {name: worst.filter(verdict=name)["plate"].to_list() for name in VERDICTS}


def _headline(plates: dict[str, list[str]], n: int, n_rejected: int) -> str:
    if failed := len(plates["fail"]):
        quality = f"{failed:,} of {counted(n, 'plate')} failed quality control."
    elif warned := len(plates["warn"]):
        quality = f"{warned:,} of {counted(n, 'plate')} {verb(warned, 'has', 'have')} a warning."
    elif plates["pass"]:
        every = verb(n, "The", "Every") + (" analysed" if n_rejected else "")
        quality = f"{every} plate passed quality control."
    else:
        quality = ""
    rejected = f"{counted(n_rejected, 'plate')} rejected." if n_rejected else ""
    return f"{quality} {rejected}".strip()


def _not_analysed(status: pl.DataFrame) -> Iterator[Finding]:
    for state, (tone, wording) in NOT_ANALYSED.items():
        if names := status.filter(status=state)["plate"].to_list():
            shown = ", ".join(names) if tone == "fail" else listing(names)
            text = f"{counted(len(names), 'plate')} {wording}, and in no result: {shown}."
            yield Finding(tone, text, "problems")


def _on_quality(delivery: Delivery, plates: dict[str, list[str]]) -> Iterator[Finding]:
    verdicts = delivery.rows("plate_qc")
    for is_used, fate in ((False, "in no pooled result"), (True, "accepted or kept")):
        failed = verdicts.filter(verdict="fail", is_used=is_used)["plate"]
        if names := failed.unique(maintain_order=True).to_list():
            text = f"{counted(len(names), 'plate')} failed, and {fate}: "
            yield Finding("fail", f"{text}{', '.join(names)}.", "heat_maps", names)
    if names := plates["warn"]:
        text = f"{counted(len(names), 'plate')} with a warning: {listing(names)}."
        yield Finding("warn", text, "heat_maps", names[:MOST_NAMED])
    # Where no plate has a grade for want of a positive that moves it, there is nothing to separate.
    is_judged = pl.col("readout").is_in(
        verdicts.filter(pl.col("z_prime_grade").is_not_null() | (pl.col("n_positive") == 1))[
            "readout"
        ].implode()
    )
    pooled = delivery.rows("screen_qc").filter(
        "is_top_dose", is_judged, z_prime_grade="unacceptable"
    )
    named = context_name("score_group", labels=readout_labels(delivery))
    if groups := pooled.select(named).to_series().unique().sort().to_list():
        text = f"Pooled over plates, the controls do not separate for {listing(groups)}."
        yield Finding("warn", text, "quality")
    if n := delivery.rows("plate_qc").filter(pl.col("z_prime").is_null())["plate"].n_unique():
        text = f"Z′ is undefined on {counted(n, 'plate')}, whose verdict rests on the other checks."
        yield Finding("info", text, "quality")
    if names := delivery.rows("masking_effects").filter("is_improved")["plate"].unique().to_list():
        text = f"Masking improved the verdict on {counted(len(names), 'plate')}: "
        yield Finding("info", f"{text}{listing(sorted(names))}.", "quality")
    if names := plates_of(delivery.rows("position_corrections")):
        text = f"{counted(len(names), 'dose plate')} corrected for row, column or edge effects: "
        yield Finding("info", f"{text}{listing(names)}.", "quality")
    changed = delivery.rows("plate_status").filter(status="analysed").drop_nulls("reason")
    if names := changed["plate"].to_list():
        text = f"{counted(len(names), 'plate')} accepted or corrected by a decision: "
        yield Finding("info", f"{text}{listing(names)}.", "decisions")
    masked = delivery.rows("normalised_wells").select("plate", "well", "is_masked")
    if n := masked.filter("is_masked").n_unique():
        yield Finding("info", f"{counted(n, 'well')} masked by a decision.", "decisions")


FEATURE = Feature(
    ("plate_status", "readout_assays"),
    [
        Section("heat_maps", "Heat maps", wells.heat_maps, is_quality=True),
        Section("quality", "Quality control", quality.verdicts, is_quality=True),
        Section("distributions", "Distributions", quality.distributions, is_quality=True),
        Section("dot_plots", "Values by plate", wells.dot_plots, is_quality=True),
        Section("replicates", "Replicates", quality.replicates, is_quality=True),
        Section("outliers", "Outliers", quality.outliers, is_quality=True),
    ],
    [wells.ANALYSED_WELLS, *quality.LISTINGS],
    plate_methods,
    _overview,
)
