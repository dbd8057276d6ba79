"""The methods text of the curves, in the terms of the screen's assays."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.dose_response.rules import SELECTORS, STATED
from screen_platform.analysis.dose_response.scales import EFFECT, RELATIVE, SIGNAL
from screen_platform.analysis.plates.assays import INHIBITION, VIABILITY
from screen_platform.report.delivery import Delivery
from screen_platform.settings.doses import DoseResponse

TREATED_APART = {
    "bounded": "Readings beyond the instrument's range were censored in the fit.",
    "free_baseline": (
        "Where the wells disagreed with a curve from the vehicle, its baseline was fitted."
    ),
    "outlier_left_out": (
        "Wells far from the curve through the others were set aside, and are marked."
    ),
    "points_": "Some wells were left out or put back by a reviewer; the decisions list them.",
    "parameter_fixed": "Where a reviewer fixed one of four parameters, the curve is flagged.",
    "class_overruled": "Some classes were set by a reviewer, and are flagged.",
}


def _of_curves(delivery: Delivery, curves: pl.DataFrame) -> Iterator[str]:
    settings, scales = delivery.settings.dose_response, curves["response_scale"]
    if RELATIVE in scales:
        yield (
            "Each well's signal was divided by the 50%-trimmed mean of its plate's vehicle wells."
            if delivery.has("normalised_wells")
            else "Responses were taken relative to the untreated control."
        )
    if EFFECT in scales:
        yield "The percent effect runs from 0 at the negative control to 100 at the positive."
    if SIGNAL in scales:
        yield "Signals without a positive control were fitted in their own unit."
    is_count = (curves["assay"] == VIABILITY) & (scales == RELATIVE) & settings.constraints
    if is_count.any():
        if settings.cap:
            yield "Values above 1 were set to 1."
        yield (
            "A log-logistic curve falling from 1 was fitted to all wells of each drug by least "
            "squares, within the limits of GRmetrics (Clark et al. "
            "2017). It was replaced by a flat "
            f"line unless an F-test gave p < {settings.p_cutoff:g}. E max is the lower mean of the "
            "two highest doses, and DSS is DSS2 above 10% inhibition (Yadav et al. 2014)."
        )
    if not is_count.all():
        yield "A rising or falling four-parameter logistic curve was fitted by least squares."
        if settings.constraints:
            yield (
                "The vehicle counted as up to two wells. Unless the wells rejected these limits, "
                "EC50 was at most the top dose, and each plateau within "
                "a quarter of the responses' "
                "range beyond them. A second phase was added where it explained the wells better "
                "than noise or outliers did. An active curve moves by over three SDs of the "
                "screen's baseline."
            )
        if INHIBITION in curves["assay"]:
            yield "IC50 is the dose with 50% effect."
        yield "The 95% intervals of a sigmoid's EC50 follow the profile likelihood."
    yield from _stated_limits(settings)
    others = "" if is_count.all() else "other "
    yield (
        f"A potency outside the tested doses is given as a bound; {others}95% intervals are by the "
        "delta method."
    )
    if delivery.has("normalised_wells") and curves["curve_class"].count():
        yield "Intervals include the error that a plate's wells share."
    flags = curves["flags"]
    yield from (text for flag, text in TREATED_APART.items() if flags.str.contains(flag).any())


def _stated_limits(settings: DoseResponse) -> Iterator[str]:
    for entry in (settings.model_dump(), *(each.model_dump() for each in settings.curves)):
        limits = [
            _limit(name, *entry[name])
            for name in STATED
            if any(v is not None for v in entry[name] or ())
        ]
        chosen = ", ".join(entry[name] for name in SELECTORS if entry.get(name))
        if limits:
            yield f"For {chosen or 'every curve'}, with four parameters, {' and '.join(limits)}."


def _limit(name: str, low: float | None, high: float | None) -> str:
    if low == high:
        return f"{name} was fixed at {low:g}"
    sides = (
        f"at {word} {limit:g}"
        for word, limit in (("least", low), ("most", high))
        if limit is not None
    )
    return f"{name} was {' and '.join(sides)}"


def methods(delivery: Delivery) -> dict[str, str]:
    settings, points = delivery.settings, delivery.rows("dose_points")
    curves = delivery.rows("dose_response_metrics").filter(pl.col("fit") != "none")
    if curves.is_empty():
        return {}
    texts = {"Dose-response": " ".join(_of_curves(delivery, curves))}
    if baselines := points.drop_nulls("gr")["gr_baseline"].unique().sort().to_list():
        texts["Growth rate"] = (
            "GR = 2^(log2(x / x0) / log2(x_control / x0)) − 1 (Hafner et al. 2016) was fitted in "
            f"the same way. The growth of the controls came from the {' or the '.join(baselines)}. "
            f"Controls that doubled less than {settings.gr.min_doublings:g} times gave no GR."
        )
    if points["gr_static"].count():
        texts["Static and toxic"] = (
            "Live and dead counts split GR into slower division and death per day "
            "(Hafner et al. 2019), and each part was fitted."
        )
    if not points["is_endpoint"].all():
        times = points.filter("is_endpoint")["time_h"].unique().sort().drop_nulls()
        texts["Time course"] = (
            "Reads were matched across plates, and each was fitted. The summary counts "
            f"the read at {' or '.join(f'{time:g}' for time in times)} h."
        )
    return texts
