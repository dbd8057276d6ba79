"""One curve as the page shows it: as it stands, or as it would after further decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from screen_platform.analysis.dose_response.decisions.names import (
    GR,
    RESPONSE,
    Key,
    curve_name,
    point_name,
)
from screen_platform.analysis.dose_response.decisions.rulings import Ruling, as_rows
from screen_platform.common.problems import InputError, Problem
from screen_platform.engine.curve_bench import CurveBench, Rows
from screen_platform.features.dose_response.sections.curves import or_bound
from screen_platform.screen.decisions.log import as_proposed
from screen_platform.screen.decisions.reading import malformed
from screen_platform.screen.decisions.rows import Decision, as_row


@dataclass(frozen=True)
class CurveInHand:
    bench: CurveBench
    key: Key
    fit: str
    decisions: Rows
    """Those on any fit of it."""

    @property
    def name(self) -> str:
        return curve_name(self.key, GR if self.fit == GR else None)

    def after(self, proposed: Sequence[Decision]) -> tuple["CurveInHand", list[Decision]]:
        """Also gives the decisions as they are to be recorded."""
        rows, completed = list(self.decisions), []
        for decision in (as_proposed(replace(one, curve=self.name)) for one in proposed):
            if fault := malformed(decision):
                raise InputError(Problem(fault))
            if decision.action == "revoke":
                if not (revoked := [row for row in rows if row["id"] == decision.value]):
                    raise InputError(Problem(f"the curve has no decision {decision.value}."))
                rows = [row for row in rows if row not in revoked]
                decision = replace(decision, curve=revoked[0]["curve"], point=None)
            else:
                decision = self.bench.completed(rows, decision)
                rows.append(as_row(decision))
            completed.append(decision)
        return replace(self, decisions=rows), completed

    def changes(self, seal: str, ids: Sequence[str]) -> list[str]:
        """In sentences, since a view of it that had this `seal` and these decisions."""
        told = [
            f"{row['by'] or 'Someone'} decided: {_in_words(row)} ({row['reason'] or 'no reason'})."
            for row in self.decisions
            if row["id"] not in ids
        ]
        if set(ids) - {row["id"] for row in self.decisions}:
            told.append("A decision on it was revoked.")
        try:
            is_same = self._undecided.seal.matches(seal)
        except ValueError:
            is_same = False
        return told if is_same else [*told, "Its data, or the settings of its fit, have changed."]

    @property
    def _undecided(self) -> Ruling:
        return self.bench.rulings([]).on(self.key, self.fit)

    def view(self) -> dict[str, Any]:
        """`fit` is the row that a run would publish."""
        rulings = self.bench.rulings(self.decisions)
        ruling = rulings.on(self.key, self.fit)
        curve = self.bench.fits(self.fit).only(as_rows([ruling]))
        potencies = ("ic50", "ec50") if self.fit == RESPONSE else ("gr50",)
        fit = curve.with_columns(map(or_bound, potencies)).row(0, named=True)
        in_force = ruling.in_force
        return {
            "name": self.name,
            "seal": str(self._undecided.seal),
            "fit": fit,
            "points": _points(ruling, fit.pop("set_aside") or []),
            "parameters": ruling.parameters,
            "statedClass": ruling.stated_class,
            "classifiedBy": [
                one.row["id"]
                for one in rulings.placed
                if one.row["action"] == "classify" and (one.fit or RESPONSE) == self.fit
            ],
            "contradiction": ruling.contradiction(fit),
            "decisions": [
                {name: one.row[name] for name in ("id", "by", "date", "reason")}
                | {"words": _in_words(one.row), "mistake": one.mistake, "holds": one in in_force}
                for one in rulings.placed
            ],
        }


def _points(ruling: Ruling, outliers: list[int]) -> list[dict[str, Any]]:
    """Those that can be drawn. Each is `fitted`, an `outlier`, `left out` or `failed`."""

    def state(point: dict[str, Any]) -> str:
        if point["is_failed"]:
            return "failed"
        if ruling.action_on(point) == "leave_out":
            return "left out"
        return "outlier" if point["point"] in outliers else "fitted"

    drawn = [p for p in ruling.points if p[ruling.fit] is not None and (p["dose"] or 0) > 0]
    return [
        {
            "name": point_name(point, ruling.points),
            "dose": point["dose"],
            "value": point[ruling.fit],
            "isBound": point["bound"] is not None,
            "state": state(point),
        }
        for point in sorted(drawn, key=lambda point: (point["dose"], -point[ruling.fit]))
    ]


def _in_words(decision: Any) -> str:
    action = decision["action"]
    what = {"classify": decision["value"], "fix": decision["value"]}.get(action, decision["point"])
    on_growth = "in GR" if decision["curve"].endswith(f"fit={GR}") else None
    return " ".join(filter(None, [action.replace("_", " "), what, on_growth]))
