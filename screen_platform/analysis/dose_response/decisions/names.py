"""Curves and their points, by names that a person can type.

A name is a bare word, then terms: `Nutlin; cell_line=A549`, or `dose=0.1; replicate=2`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

import polars as pl

from screen_platform.analysis.dose_response.curves import CURVE, IS_SINGLE_AGENT
from screen_platform.common.names import column_name, loose_id
from screen_platform.common.problems import did_you_mean, listing
from screen_platform.common.units import standard_dose

RESPONSE, GR = FITS = ("response", "gr")
"""The columns of dose_points whose curves can be decided on."""
CURVE_TERMS = [*CURVE, "fit"]
POINT_TERMS = ["plate", "well", "dose", "batch", "replicate", "response", "nth"]
OF_ONE_POINT = {"well", "replicate", "response"}
SAME_TIME, SAME_DOSE = 0.03, 0.005
"""Shares. A curve's time is the median of its plates', and a dose is typed to three digits."""
NUMBER_AND_UNIT = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?)\s*([^\d\s.,].*)?")

Key = tuple[Any, ...]
"""The values of `CURVE`."""
Point = dict[str, Any]
"""A row of dose_points, and its position there as `point`."""


class UnclearDecisionError(ValueError):
    """A decision cannot be followed. The message says why, and what to do."""


class AmbiguousNameError(UnclearDecisionError):
    """It fits several curves or points."""


def terms_of(name: str, known: Collection[str], bare: str) -> dict[str, str]:
    """A semicolon that no known term follows is part of a value, and so is `\\;`."""
    terms, last = dict[str, str](), bare
    for part in re.split(r"(?<!\\);", name.strip().rstrip(";") if "\\;" not in name else name):
        term, equals, value = part.partition("=")
        if equals and column_name(term) in known:
            if (last := column_name(term)) in terms:
                raise UnclearDecisionError(f"{name} gives {last} twice. Write a row for each.")
            terms[last] = value
        else:
            terms[last] = f"{terms[last]};{part}" if last in terms else part
    return {term: value.strip().replace("\\;", ";") for term, value in terms.items()}


def curve_terms(name: str) -> dict[str, str]:
    return terms_of(name, CURVE_TERMS, "treatment")


def _written(terms: Mapping[str, Any], bare: str) -> str:
    def text(term: str, value: Any) -> str:
        shown = f"{value:.6g}" if isinstance(value, float) else str(value).replace(";", "\\;")
        shown += " " * shown.endswith("\\")
        return shown if term == bare and "=" not in shown else f"{term}={shown}"

    return "; ".join(text(term, value) for term, value in terms.items() if value is not None)


def curve_name(key: Key, fit: str | None = None) -> str:
    """In full, so that it stays clear when the screen grows."""
    terms = dict(zip(CURVE, key, strict=True))
    return _written({"treatment": terms.pop("treatment"), **terms, "fit": fit}, "treatment")


def folded(text: object) -> str:
    return " ".join(str(text).casefold().replace("μ", "u").split())


def number_in(text: str, unit: str | None = None) -> float:
    """A dose may come with another unit than `unit`, if that converts."""
    if not (found := NUMBER_AND_UNIT.fullmatch(text.replace("−", "-"))):
        raise UnclearDecisionError(f"{text or 'nothing'} is not a number. Write it as 0.5.")
    value, its_unit = standard_dose(float(found[1]), found[2])
    if its_unit is not None and folded(its_unit) != folded(unit or ""):
        remedy = f"Give it in {unit}." if unit else "Leave the unit out."
        raise UnclearDecisionError(f"{text} has a unit that does not fit. {remedy}")
    return value


class CurveIndex:
    """The curves of a screen's dose_points."""

    def __init__(self, points: pl.DataFrame) -> None:
        described = ["response_scale", "bound", "reason", "gr_reason", "is_failed"]
        self._points = points.with_row_index("point").select(
            "point", *POINT_TERMS[:-1], GR, *described
        )
        curves = (
            points.with_row_index("point")
            .filter(IS_SINGLE_AGENT)
            .group_by(CURVE, maintain_order=True)
            .agg("point", pl.col("is_endpoint").any())
        )
        self._members = curves["point"]
        self._places = {key: at for at, key in enumerate(curves.select(CURVE).rows())}
        self._is_endpoint = curves["is_endpoint"].to_list()
        self._of_treatment: dict[str, list[Key]] = defaultdict(list)
        for key, treatment in zip(self._places, curves["treatment"], strict=True):
            self._of_treatment[folded(treatment)].append(key)

    def points(self, key: Key) -> list[Point]:
        return self._points[self._members[self._places[key]]].to_dicts()

    def find(self, name: str) -> tuple[Key, str | None]:
        """The one curve, and its fit if that is named. What the name leaves out is taken to be
        absent, or else the endpoint, where that decides."""
        terms = curve_terms(name)
        fit = folded(terms.pop("fit")) if "fit" in terms else None
        if fit not in (None, *FITS):
            raise UnclearDecisionError(f"there is no fit {fit}. Write fit=response or fit=gr.")
        keys = self._of(terms.pop("treatment", ""))
        for term, typed in terms.items():
            keys = self._with(keys, term, typed)
        unnamed = [at for at, term in enumerate(CURVE) if term not in (*terms, "treatment")]
        keys = [key for key in keys if all(key[at] is None for at in unnamed)] or keys
        if "time_h" not in terms:
            keys = [key for key in keys if self._is_endpoint[self._places[key]]] or keys
        if len(keys) > 1:
            differing = [term for at, term in enumerate(CURVE) if len({k[at] for k in keys}) > 1]
            raise AmbiguousNameError(
                f"{name} names {len(keys):,} curves. Add {' and '.join(differing)}, as in "
                f'"{curve_name(keys[0], fit)}".'
            )
        return keys[0], fit

    def has(self, curve: str, point: str | None) -> bool:
        """Whether anything here goes by these names. Without a point, several curves may."""
        try:
            key, _ = self.find(curve)
            if point:
                named_points(point, self.points(key), key[CURVE.index("dose_unit")])
        except UnclearDecisionError as error:
            return isinstance(error, AmbiguousNameError) and not point
        return True

    def _of(self, treatment: str) -> list[Key]:
        at = CURVE.index("treatment")
        if keys := self._of_treatment.get(folded(treatment)):
            return [key for key in keys if key[at] == treatment] or keys
        known = [keys[0][at] for keys in list(self._of_treatment.values())[:5000]]
        hint = did_you_mean(treatment, known)
        if ";" in treatment or not treatment:
            hint = f" Name the treatment, then any of {listing(CURVE_TERMS)}, as in Nutlin; fit=gr."
        raise UnclearDecisionError(
            f"there is no curve of {treatment or 'that name'}.{hint} "
            "Correct the decision, or revoke it."
        )

    def _with(self, keys: list[Key], term: str, typed: str) -> list[Key]:
        at = CURVE.index(term)
        known = sorted({key[at] for key in keys} - {None})
        same: list[Any]
        if term == "time_h":
            same = _nearest(number_in(typed, "h"), known, SAME_TIME)
        else:
            spelt = folded(standard_dose(1, typed)[1] if term == "dose_unit" else typed)
            same = [typed] if typed in known else [one for one in known if folded(one) == spelt]
        if not same:
            raise UnclearDecisionError(
                f"no curve of {keys[0][CURVE.index('treatment')]} has {typed} as its {term}. "
                f"There is {listing(known) or 'none'}. Correct the decision, or revoke it."
            )
        return [key for key in keys if key[at] in same]


def _nearest(value: float, known: Collection[float], share: float) -> list[float]:
    near = [one for one in known if abs(one - value) <= share * abs(one)]
    return sorted(near, key=lambda one: abs(one - value))[:1]


def named_points(name: str, points: Sequence[Point], unit: str | None) -> list[Point]:
    """A dose, a plate or a batch stands for all of its points. Any other name is of one."""
    terms = terms_of(name, POINT_TERMS, "well")
    found = list(points)
    for term in (term for term in POINT_TERMS if term in terms):
        if not (narrowed := _points_with(found, term, terms[term], unit)):
            raise UnclearDecisionError(
                f"the curve has no point {name}. It has {_examples(found, points)}. "
                "Correct the decision, or revoke it."
            )
        found = narrowed
    if len(found) > 1 and OF_ONE_POINT.intersection(terms):
        raise AmbiguousNameError(
            f"{name} names {len(found)} points. Name one: {_examples(found, points)}."
        )
    return found


def _points_with(points: list[Point], term: str, typed: str, unit: str | None) -> list[Point]:
    if term == "nth":
        return points[int(typed) - 1 : int(typed)] if typed.isdecimal() else []
    points = [point for point in points if point[term] is not None]
    if term == "dose":
        dose = _nearest(number_in(typed, unit), {point[term] for point in points}, SAME_DOSE)
        return [point for point in points if point[term] in dose]
    if term == "response":
        value = number_in(typed)
        last_digit = 10.0 ** int(Decimal(typed.replace("−", "-")).as_tuple().exponent)
        return [point for point in points if abs(point[term] - value) <= 0.501 * last_digit]
    if term == "well":
        plate, _, well = typed.rpartition(" ")
        points = _points_with(points, "plate", plate, unit) if plate else points
        return [point for point in points if loose_id(point[term]) == loose_id(well)]
    return [point for point in points if folded(point[term]) == folded(typed)]


def point_name(point: Point, points: Sequence[Point]) -> str:
    """The well, or else what tells the point from the others at its dose."""
    labels = ["plate", "dose", "batch", "replicate"]
    for terms in (["plate", "well"], labels, [*labels, "response"]):
        alike = [other for other in points if all(_is_alike(other, point, term) for term in terms)]
        if len(alike) == 1 and point[terms[-1]] is not None:
            break
    shown = {term: point[term] for term in terms}
    if "well" in shown:
        return _written({"well": " ".join(filter(None, shown.values()))}, "well")
    if point["response"] is not None and "response" in shown:
        shown["response"] = _response_text(point)
    return _written(shown | {"nth": alike.index(point) + 1 if len(alike) > 1 else None}, "")


def _response_text(point: Point) -> str:
    """With its last zeros, which say how near a match must be."""
    return f"{point['response']:#.6g}"


def _is_alike(other: Point, point: Point, term: str) -> bool:
    """As the point's name would have it, which lacks what the point lacks."""
    if point[term] is None:
        return True
    if term == "response":
        return bool(_points_with([other], term, _response_text(point), None))
    return folded(other[term]) == folded(point[term])


def _examples(some: Sequence[Point], points: Sequence[Point]) -> str:
    names = ", ".join(f'"{point_name(point, points)}"' for point in some[:4])
    return names if len(some) <= 4 else f"{names} and {len(some) - 4} more"
