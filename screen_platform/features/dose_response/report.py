"""Dose-response and growth-rate curves."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.dose_response.overruling import APPROVED, LAPSED, REJECTED
from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.analysis.plates.assays import VIABILITY
from screen_platform.common.problems import counted
from screen_platform.features.dose_response.methods import methods
from screen_platform.features.dose_response.sections.curves import (
    IS_STANDING,
    Curves,
    plates_to_repeat,
    without_idle_columns,
)
from screen_platform.features.dose_response.sections.headings import HEADINGS
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile, Tone
from screen_platform.report.listings import Listing
from screen_platform.report.section import Section

IS_OVERRULED = pl.col("automatic_class").is_not_null()
GR_COLUMNS = ("gr50", "gec50", "gr_inf", "gr_max", "gr_aoc")
RELATIVE = Curves(
    "Dose-response",
    "dose_response_metrics",
    "response",
    *("ic50", "ec50", "e_inf", "e_max", "auc"),
)
GROWTH = Curves("Growth rate", "gr_metrics", "gr", *GR_COLUMNS)
PARTS = Curves("Static and toxic", "static_toxic_metrics", None, *GR_COLUMNS)
SECTIONS = {"dose_response": RELATIVE, "growth_rate": GROWTH, "static_toxic": PARTS}
DOUBTS = {
    "failed_plate": "with wells on a plate that failed QC, which count only if it was accepted",
    "outlier": "with an outlying well",
}
BY_DECISION = {
    "points_": "with points left out or put back",
    "parameter_fixed": "with a fixed parameter",
    "class_overruled": "with its class overruled",
}


def _points(delivery: Delivery) -> pl.DataFrame:
    points = without_idle_columns(delivery.rows("dose_points"))
    unused = [column.name for column in points if not column.count()]
    if points["response"].count() and points["response"].equals(points["relative_count"]):
        unused += ["response", "response_scale", "vehicle_response"]
    return points.drop(*unused, *([] if points["gr_baseline"].count() else ["gr_reason"]))


POINTS = Listing("Dose points", ("dose_points",), _points, headings=HEADINGS)
SET_ASIDE = Listing("Wells set aside", ("set_aside_wells",))
DECIDED = Listing("Curve decisions", ("curve_decisions",), first=("treatment", "action", "outcome"))


def _is_purpose(delivery: Delivery, fitted: pl.DataFrame) -> bool:
    """Not where the curves are only of a titrated control, or of the edges of matrices."""
    is_combined = pl.lit(False)
    for name, *_ in DRUG_SLOTS:
        drugs = delivery.rows("synergy_scores")[name].implode()
        is_combined |= pl.col("treatment").is_in(drugs)
    alone = fitted.filter(~is_combined)["treatment"].n_unique()
    tested = max(delivery.rows("hits")["treatment"].n_unique(), fitted["treatment"].n_unique())
    return 2 * alone > tested


def _findings(curves: pl.DataFrame, growth: pl.DataFrame) -> Iterator[Finding]:
    standing = curves.filter(IS_STANDING)
    for flag, doubt in DOUBTS.items():
        if n := standing["flags"].str.contains(flag).sum():
            tone: Tone = "warn" if flag == "failed_plate" else "info"
            yield Finding(tone, f"{counted(int(n), 'curve')} {doubt}.", "dose_response")
    if n := standing.filter(fit="none").height:
        yield Finding("info", f"{n:,} dose series could not be fitted.", "dose_response")
    if n := standing.filter(pl.col("fit") != "none", ~IS_OVERRULED, status="undefined").height:
        text = f"{counted(n, 'curve')} with neither a potency nor a bound that the wells bear out."
        yield Finding("info", text, "dose_response")
    for shape, name in (("bell", "bell-shaped"), ("biphasic", "biphasic")):
        if n := standing.filter(curve_class=shape).height:
            text = f"{counted(n, name + ' curve')}: EC50 is that of the first phase."
            yield Finding("info", text, "dose_response")
    if VIABILITY in curves["assay"] and not growth["n_wells"].sum():
        text = f"There are no growth-rate (GR) metrics: {growth['reason'].mode().min()!s}."
        yield Finding("info", text, "dose_response")


def _reviews(delivery: Delivery) -> Iterator[Finding]:
    for section, curves in (("dose_response", RELATIVE), ("growth_rate", GROWTH)):
        rows, noun = delivery.rows(curves.source), "curve" if curves is RELATIVE else "GR curve"
        if n := rows.filter(review=LAPSED).height:
            text = f"The approval of {counted(n, noun)} has lapsed, as the data or the fit changed."
            yield Finding("warn", text, section)
        counts = {
            **{review: rows["review"] == review for review in (APPROVED, REJECTED)},
            **{words: rows["flags"].str.contains(flag) for flag, words in BY_DECISION.items()},
        }
        told = [f"{counted(int(of.sum()), noun)} {what}" for what, of in counts.items() if of.any()]
        if told:
            yield Finding("info", f"By decision: {', '.join(told)}.", section)


def _plates_to_repeat(delivery: Delivery) -> Iterator[Finding]:
    ends = delivery.rows("withheld_potencies").filter("is_endpoint")
    for section, curves in (("dose_response", RELATIVE), ("growth_rate", GROWTH)):
        for potency in curves.potencies:
            if (lost := ends.filter(metric=potency)).height:
                what = f"{counted(lost.height, 'curve')} without {HEADINGS[potency]}"
                yield plates_to_repeat(lost, what, section)


def _overview(delivery: Delivery) -> Overview:
    curves, growth = (delivery.rows(c.source).filter("is_endpoint") for c in (RELATIVE, GROWTH))
    fitted = curves.filter(pl.col("fit") != "none", IS_STANDING)
    to_tell = [*_plates_to_repeat(delivery), *_reviews(delivery)]
    if fitted.is_empty():
        is_all = not (delivery.has("hits") or delivery.has("synergy_scores"))
        nothing = Finding("fail", "No dose series could be fitted.", "problems")
        return Overview(findings=[nothing, *to_tell] if is_all else to_tell)
    n_potent = {
        HEADINGS[name]: led[name].count()
        for name in RELATIVE.potencies
        if (led := fitted.filter(lead_potency=name)).height
    }
    potent = " and ".join(f"{n:,} with an {name}" for name, n in n_potent.items())
    counts = [("Curves", f"{fitted.height:,} fitted, {potent} in range")]
    if not _is_purpose(delivery, fitted):
        return Overview(findings=to_tell, counts=counts)
    tiles = [
        Tile("Curves", fitted.height),
        *(Tile(f"{name} in range", n) for name, n in n_potent.items()),
    ]
    if growth["n_wells"].sum():
        tiles.append(Tile("GR50 in range", growth["gr50"].count()))
    headline = f"{counted(fitted.height, 'curve')}, {potent} in the tested range."
    return Overview(headline, [*to_tell, *_findings(curves, growth)], tiles, counts, leads=True)


FEATURE = Feature(
    ("dose_points",),
    [Section(name, curves.title, curves.content) for name, curves in SECTIONS.items()],
    [
        *(curves.listing for curves in SECTIONS.values()),
        *(each.withheld(name) for each in (RELATIVE, GROWTH) for name in each.potencies),
        SET_ASIDE,
        DECIDED,
        POINTS,
    ],
    methods,
    _overview,
)
