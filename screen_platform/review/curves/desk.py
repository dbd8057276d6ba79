"""A screen's curves and the decisions on them, as its files are now.

A decision on a curve changes nothing but that curve. So when only such decisions have been added,
the screen is neither read nor fitted again.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import polars as pl

from screen_platform.analysis.dose_response.decisions.names import Key, UnclearDecisionError
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.stamps import file_stamp
from screen_platform.engine.curve_bench import CurveBench, Rows
from screen_platform.review.curves.order import CurveOrder
from screen_platform.review.warm import WarmScreen
from screen_platform.screen.decisions.curves import standing_on_curves
from screen_platform.screen.decisions.reading import read_decisions
from screen_platform.screen.decisions.rows import as_frame
from screen_platform.screen.files.inventory import Lineage, find_files
from screen_platform.screen.findings import Findings
from screen_platform.screen.load import Screen


@dataclass(frozen=True)
class Fitted:
    """What lasts for as long as the points and the settings do."""

    bench: CurveBench
    orders: dict[str, CurveOrder] = field(default_factory=dict)
    keys: dict[str, Key | None] = field(default_factory=dict)
    """The curve behind each name that a decision has used."""

    def key_of(self, name: str) -> Key | None:
        if name not in self.keys:
            try:
                self.keys[name] = self.bench.index.find(name)[0]
            except UnclearDecisionError:
                self.keys[name] = None
        return self.keys[name]


@dataclass(frozen=True)
class CurvesNow:
    screen: Screen
    """Its `files` are up to date, but its frames may lack the latest decisions on curves."""
    fitted: Fitted
    standing: pl.DataFrame

    @cached_property
    def decisions(self) -> dict[Key, Rows]:
        """By curve. One that names no curve is the run's to report."""
        found: dict[Key, list[dict[str, Any]]] = defaultdict(list)
        for row in self.standing.to_dicts():
            if key := self.fitted.key_of(row["curve"]):
                found[key].append(row)
        return dict(found)

    def find(self, name: str) -> tuple[Key, str | None]:
        try:
            return self.fitted.bench.index.find(name)
        except UnclearDecisionError:
            raise InputError(Problem(f"there is no curve {name}. Reload the page.")) from None

    def listed(self, fit: str) -> pl.DataFrame:
        """A row for each curve, the doubtful ones first."""
        order = self.fitted.orders.setdefault(fit, CurveOrder(self.fitted.bench, fit))
        return order.rows(self.decisions)


class CurveDesk:
    def __init__(self) -> None:
        self._now: CurvesNow | None = None
        self._stamps: list[tuple[str, str, str | None]] = []
        self._behind_points: object = None
        self._lock = Lock()

    def now(self, warm: WarmScreen) -> CurvesNow:
        with self._lock:
            lineage = Lineage.of(warm.store.folder())
            files, _ = find_files(lineage)
            stamps = [(file.kind, file.name, file_stamp(file.path)) for file in files]
            if self._now and stamps == self._stamps:
                return self._now
            findings, own = Findings(), [file for file in files if file.kind == "decisions"]
            decisions = read_decisions(own, lineage.settings, findings)
            behind_points = (
                [stamp for stamp in stamps if stamp[0] != "decisions"],
                [d.id for d in decisions if not (d.curve or d.revoked_by or d.action == "revoke")],
                findings.held_back,
            )
            if self._now and behind_points == self._behind_points:
                screen, fitted = self._now.screen, self._now.fitted
            else:
                screen, fitted = self._fitted(warm)
            standing = standing_on_curves(as_frame(decisions), screen.settings)
            self._now = CurvesNow(replace(screen, files=files), fitted, standing)
            self._stamps, self._behind_points = stamps, behind_points
            return self._now

    def _fitted(self, warm: WarmScreen) -> tuple[Screen, Fitted]:
        trial = warm.present().trial
        points, settings = trial["dose_points"], trial.screen.settings.dose_response
        if points.is_empty():
            raise InputError(Problem("the screen's files no longer give any dose series."))
        bench = self._now.fitted.bench if self._now else None
        if self._now and bench and bench.settings == settings and bench.points.equals(points):
            return trial.screen, self._now.fitted
        return trial.screen, Fitted(CurveBench(points, settings))


_DESKS: WeakKeyDictionary[WarmScreen, CurveDesk] = WeakKeyDictionary()


def curves_now(warm: WarmScreen) -> CurvesNow:
    """They stay in memory for as long as the screen is warm."""
    return _DESKS.setdefault(warm, CurveDesk()).now(warm)
