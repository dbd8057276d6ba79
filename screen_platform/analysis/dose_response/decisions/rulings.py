"""From the decisions on curves, in their order, to what holds for each curve now."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.dose_response.decisions.names import (
    GR,
    RESPONSE,
    AmbiguousNameError,
    CurveIndex,
    Key,
    Point,
    UnclearDecisionError,
    named_points,
)
from screen_platform.analysis.dose_response.decisions.seals import Seal
from screen_platform.analysis.dose_response.decisions.values import (
    fixed_parameters,
    fixed_text,
    stated_class,
)
from screen_platform.analysis.dose_response.fits import RULINGS
from screen_platform.analysis.dose_response.overruling import (
    APPROVED,
    LAPSED,
    REJECTED,
)
from screen_platform.analysis.dose_response.rules import SELECTORS, STATED
from screen_platform.analysis.dose_response.trials import SECOND_PHASES
from screen_platform.analysis.fitting.frames import columns, key_columns

STANDING, SUPERSEDED, _, NOT_FOLLOWED = OUTCOMES = (
    "standing",
    "superseded",
    LAPSED,
    "not followed",
)
ON_EVERY_FIT = ("leave_out", "put_back", "reject")
"""Unless one is named. The others are then about the response alone."""
OF_GROWTH = {"p_cutoff", "cap", "outliers"}
"""The settings that bear on GR."""
LACKS = {
    "complete": "no midpoint within the doses",
    "bell": "no second phase that turns back",
    "biphasic": "no second step",
}
SAID = ["id", "curve", "point", "action", "value", "by", "date", "reason", "file"]


@dataclass(eq=False)
class Placed:
    """A decision, and the curve that it was found to be about."""

    row: Mapping[str, Any]
    key: Key | None = None
    fit: str | None = None
    """Only if it names one."""
    mistake: str | None = None


@dataclass
class Ruling:
    """What holds for one fit of one curve. A later decision wins over an earlier one."""

    key: Key
    fit: str
    points: list[Point]
    settings: Mapping[str, Any]
    """Those of `dose_response` that are not defaults."""
    on_points: dict[int, Placed] = field(default_factory=dict)
    fixed: dict[str, tuple[float | None, Placed]] = field(default_factory=dict)
    classed: tuple[str, Placed] | None = None
    verdicts: list[Placed] = field(default_factory=list)

    def take(self, decision: Placed) -> None:
        row, unit = decision.row, self.key[CURVE.index("dose_unit")]
        if row["action"] in ("leave_out", "put_back"):
            named = named_points(row["point"], self.points, unit)
            if row["action"] == "put_back" and all(point["reason"] for point in named):
                raise UnclearDecisionError(
                    f"{row['point']} cannot be put back, as it is unusable: {named[0]['reason']}. "
                    "Mend that, or revoke this decision."
                )
            self.on_points |= {point["point"]: decision for point in named}
        elif row["action"] == "fix":
            fixed = fixed_parameters(row["value"], self.points, self.fit, unit)
            self.fixed |= {name: (value, decision) for name, value in fixed.items()}
        elif row["action"] == "classify":
            self.classed = stated_class(row["value"]), decision
        else:
            self.verdicts.append(decision)

    def overturn(self, approval: Placed) -> None:
        """A verdict replaces those under the same name, also in the fits that it is not about."""
        self.verdicts = [one for one in self.verdicts if one.fit != approval.fit]

    def action_on(self, point: Point) -> str | None:
        decision = self.on_points.get(point["point"])
        return decision.row["action"] if decision else None

    @property
    def parameters(self) -> dict[str, float | None]:
        return {name: value for name, (value, _) in self.fixed.items() if value is not None}

    @property
    def stated_class(self) -> str | None:
        return self.classed[0] if self.classed else None

    @property
    def seal(self) -> Seal:
        """Of the points in the fit, and of the decisions and settings that shape it."""
        unusable = "gr_reason" if self.fit == GR else "reason"
        fitted = [
            (point["dose"], point[self.fit], (point["bound"] or "") + (self.action_on(point) or ""))
            for point in self.points
            if point[self.fit] is not None
            and not point[unusable]
            and self.action_on(point) != "leave_out"
        ]
        terms = [fixed_text(self.parameters), self.stated_class, self._own_settings()]
        return Seal.of(fitted, json.dumps(terms, sort_keys=True))

    def _own_settings(self) -> dict[str, Any]:
        if self.fit == GR:
            return {name: value for name, value in self.settings.items() if name in OF_GROWTH}
        own, keys = dict(self.settings), dict(zip(CURVE, self.key, strict=True))
        for entry in own.pop("curves", ()):
            chosen = (name for name in SELECTORS if name in entry)
            if all(entry[name].lower() == (keys[name] or "").lower() for name in chosen):
                own |= {name: entry[name] for name in STATED if name in entry}
        return own

    @property
    def review(self) -> str | None:
        if not self.verdicts:
            return None
        if (verdict := self.verdicts[-1].row)["action"] == "reject":
            return REJECTED
        return APPROVED if self.seal.matches(verdict["value"]) else LAPSED

    def contradiction(self, curve: Mapping[str, Any]) -> str | None:
        """Why its `curve`, as fitted under this ruling, does not have the stated class."""
        if self.stated_class in (None, curve["curve_class"]) or self.review == REJECTED:
            return None
        lack = LACKS.get(str(self.stated_class), "no change with dose")
        lack = lack if curve["curve_class"] else "too few usable wells"
        return (
            f"the curve cannot be {self.stated_class}, as its fit has {lack}. "
            "Choose another class, or fix a parameter."
        )

    @property
    def in_force(self) -> list[Placed]:
        of_fit = [*self.fixed.values(), *([self.classed] if self.classed else [])]
        return [*self.on_points.values(), *(one for _, one in of_fit), *self.verdicts[-1:]]

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row of `RULINGS` for each point."""
        verdict = self.verdicts[-1].row if self.verdicts else {}
        second_phase = None
        # A second phase would move the plateau from where it is fixed.
        if self.stated_class or "plateau" in self.parameters:
            second_phase = SECOND_PHASES.get(str(self.stated_class), 0)
        of_curve = {f"fixed_{name}": value for name, value in self.parameters.items()} | {
            "fixed": fixed_text(self.parameters) or None,
            "stated_class": self.stated_class,
            "second_phase": second_phase,
            "review": self.review,
            "reviewed_by": verdict.get("by"),
            "reviewed_at": verdict.get("date"),
            "review_reason": verdict.get("reason"),
        }
        for point in self.points:
            action, decision = self.action_on(point), self.on_points.get(point["point"])
            yield of_curve | {
                "point": point["point"],
                "is_left_out": action == "leave_out",
                "is_put_back": action == "put_back",
                "decision": decision.row["id"] if decision else None,
            }


def as_rows(rulings: Iterable[Ruling]) -> pl.DataFrame:
    """As `Fits` takes them."""
    return pl.DataFrame([row for ruling in rulings for row in ruling.rows()], RULINGS)


class Rulings:
    """`decisions` are rows of the decisions table that stand, oldest first. `absent` has the wells
    of plates that are not analysed: a decision on those is no mistake, and waits for them."""

    def __init__(
        self,
        decisions: Iterable[Mapping[str, Any]],
        index: CurveIndex,
        settings: Mapping[str, Any],
        absent: CurveIndex | None = None,
    ) -> None:
        self._index, self._settings, self._absent = index, settings, absent
        self._rulings: dict[tuple[Key, str], Ruling] = {}
        self._frames: dict[str, pl.DataFrame] = {}
        self.placed = [self._place(row) for row in decisions]

    def on(self, key: Key, fit: str) -> Ruling:
        """Also of a curve without decisions."""
        if ruling := self._rulings.get((key, fit)):
            return ruling
        return Ruling(key, fit, self._index.points(key), self._settings)

    def _place(self, row: Mapping[str, Any]) -> Placed:
        decision = Placed(row)
        try:
            decision.key, decision.fit = self._index.find(row["curve"])
            self._follow(decision, decision.key)
        except UnclearDecisionError as error:
            if isinstance(error, AmbiguousNameError) or not self._is_of_absent_wells(decision):
                decision.mistake = str(error)
        return decision

    def _is_of_absent_wells(self, decision: Placed) -> bool:
        absent, curve, point = self._absent, decision.row["curve"], decision.row["point"]
        return absent is not None and absent.has(curve, point) and not self._index.has(curve, point)

    def _follow(self, decision: Placed, key: Key) -> None:
        action, first = decision.row["action"], self.on(key, decision.fit or RESPONSE)
        has_growth = any(point[GR] is not None for point in first.points)
        if decision.fit == GR and not has_growth:
            raise UnclearDecisionError("the curve has no GR values. Leave fit=gr out, or revoke.")
        if action == "approve":
            _require_seal(decision.row["value"], first.seal)
            if (key, GR) in self._rulings:
                self._rulings[key, GR].overturn(decision)
        rulings = [first]
        if has_growth and not decision.fit and action in ON_EVERY_FIT:
            rulings.append(self.on(key, GR))
        for ruling in rulings:
            ruling.take(decision)
            self._rulings[key, ruling.fit] = ruling

    def of(self, fit: str) -> pl.DataFrame:
        if fit not in self._frames:
            self._frames[fit] = as_rows(one for one in self._rulings.values() if one.fit == fit)
        return self._frames[fit]

    def outcomes(self, fitted: Mapping[str, pl.DataFrame | None]) -> pl.DataFrame:
        """A row per decision. `fitted` has, for each fit, the curves under these rulings."""
        outcomes: dict[Placed, str] = {}
        mistakes = {one: one.mistake for one in self.placed if one.mistake}
        overruled = {
            fit: _overruled(curves) for fit, curves in fitted.items() if curves is not None
        }
        for (key, fit), ruling in self._rulings.items():
            outcomes |= dict.fromkeys(ruling.in_force, STANDING)
            if ruling.review == LAPSED:
                outcomes[ruling.verdicts[-1]] = LAPSED
            if ruling.classed and (mistake := ruling.contradiction(overruled[fit][key])):
                mistakes[ruling.classed[1]] = mistake
        rows = [
            {name: one.row[name] for name in (*SAID, "line")}
            | dict(zip(CURVE, one.key or (), strict=False))
            | {
                "fit": one.fit or (None if one.row["action"] in ON_EVERY_FIT else RESPONSE),
                "outcome": NOT_FOLLOWED if one in mistakes else outcomes.get(one, SUPERSEDED),
                "mistake": mistakes.get(one),
            }
            for one in self.placed
        ]
        texts = columns(pl.String, f"{' '.join(SAID)} fit outcome mistake")
        return pl.DataFrame(rows, {**key_columns(CURVE), **texts, "line": pl.Int64})


def _overruled(curves: pl.DataFrame) -> dict[Key, dict[str, Any]]:
    rows = curves.filter(pl.col("flags").str.contains("class_overruled", literal=True))
    return dict(zip(rows.select(CURVE).rows(), rows["curve_class",].to_dicts(), strict=True))


def _require_seal(value: str | None, seal: Seal) -> None:
    try:
        seal.matches(value or "")
    except ValueError:
        raise UnclearDecisionError(
            "approve needs the seal of the data that were seen, or it could never lapse. "
            f'Use screen-platform decide, or write "{seal}" as its value.'
        ) from None
