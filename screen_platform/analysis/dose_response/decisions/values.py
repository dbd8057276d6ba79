"""The values of `fix` and `classify`."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

from screen_platform.analysis.dose_response.classes import CLASSES
from screen_platform.analysis.dose_response.decisions.names import (
    GR,
    Point,
    UnclearDecisionError,
    number_in,
)
from screen_platform.analysis.dose_response.potency import LEAST_EFFECT
from screen_platform.analysis.dose_response.rules import STATED
from screen_platform.analysis.dose_response.scales import EFFECT, RELATIVE, SIGNAL
from screen_platform.analysis.fitting import EC50_REACH
from screen_platform.common.names import column_name
from screen_platform.common.problems import did_you_mean, listing

FREE = "free"
OTHER_NAMES = {"slope": "hill", "hill_slope": "hill", "gec50": "ec50", "gr_inf": "plateau"}
ENDS = ("bottom", "top")
SLOPES = (0.1, 20.0)
LARGEST_LEVEL = {RELATIVE: 10.0, EFFECT: 1000.0, SIGNAL: 1e20}
"""Beyond this a level is on another scale, as a percentage among relative counts is."""
NOTABLE_RISE = {RELATIVE: LEAST_EFFECT, EFFECT: -100 * LEAST_EFFECT, SIGNAL: 0.0}
"""Short of a clear change the other way, a count is taken to fall and an effect to rise."""


def stated_class(value: str) -> str:
    if (name := column_name(value)) not in CLASSES:
        hint = did_you_mean(name, CLASSES) or f" Use {listing(list(CLASSES))}."
        raise UnclearDecisionError(f"{value} is not a class.{hint}")
    return name


def fixed_parameters(
    value: str, points: Sequence[Point], fit: str, unit: str | None
) -> dict[str, float | None]:
    """Of `hill=1; bottom=0`, by the names of `STATED`. None frees a parameter."""
    scale = RELATIVE if fit == GR else points[0]["response_scale"]
    fixed: dict[str, float | None] = {}
    for part in filter(str.strip, re.split(r"[;,](?=[^;,]*=)|;", value)):
        typed, _, number = map(str.strip, part.partition("="))
        name = OTHER_NAMES.get(column_name(typed), column_name(typed))
        if name in ENDS:
            name = "plateau" if (name == "top") == _rises(points, fit, scale) else "baseline"
        if name not in STATED or name in fixed:
            raise UnclearDecisionError(
                f"{part.strip()} fixes no parameter, or one twice. Write it as hill=1, with "
                f"{listing([*STATED, *ENDS])}."
            )
        fixed[name] = None
        if number.casefold() != FREE:
            units = {"ec50": unit, "hill": None}.get(name, "%" if scale == EFFECT else None)
            fixed[name] = _in_range(name, number_in(number, units), points, scale)
    if not fixed:
        raise UnclearDecisionError("fix names no parameter. Write its value as hill=1.")
    return fixed


def fixed_text(fixed: dict[str, float | None]) -> str:
    return "; ".join(
        f"{name}={FREE if fixed[name] is None else format(fixed[name], '.12g')}"
        for name in STATED
        if name in fixed
    )


def _in_range(name: str, value: float, points: Sequence[Point], scale: str) -> float:
    doses = [point["dose"] for point in points if (point["dose"] or 0) > 0] or [1.0]
    reach = math.exp(EC50_REACH)
    low, high, note = {
        "hill": (*SLOPES, "It is positive for a falling curve too."),
        "ec50": (min(doses) / reach, max(doses) * reach, "It is in the curve's dose_unit."),
    }.get(name, (-LARGEST_LEVEL[scale], LARGEST_LEVEL[scale], f"It is a {scale}."))
    if not low <= value <= high:
        raise UnclearDecisionError(f"{name} must lie between {low:.3g} and {high:.3g}. {note}")
    return value


def _rises(points: Sequence[Point], fit: str, scale: str) -> bool:
    values = [p[fit] for p in sorted(points, key=lambda p: p["dose"] or 0) if p[fit] is not None]
    third = max(len(values) // 3, 1)
    rise = fmean(values[-third:]) - fmean(values[:third]) if values else 0.0
    return rise > NOTABLE_RISE[scale]
