"""Try decisions on single curves, with the steps of a run, before they are recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import polars as pl
from filelock import FileLock

from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.dose_response.decisions.names import (
    GR,
    RESPONSE,
    CurveIndex,
    UnclearDecisionError,
    curve_name,
    named_points,
    point_name,
)
from screen_platform.analysis.dose_response.decisions.rulings import Rulings, as_rows
from screen_platform.analysis.dose_response.decisions.values import (
    fixed_parameters,
    fixed_text,
    stated_class,
)
from screen_platform.analysis.dose_response.fits import Fits
from screen_platform.common.problems import InputError, Problem
from screen_platform.engine.evaluator import Evaluator
from screen_platform.features.dose_response.results import growth_fits, response_fits, rulings_under
from screen_platform.screen.decisions import log
from screen_platform.screen.decisions.rows import CURVE_ACTIONS, Decision, as_row
from screen_platform.screen.load import load_screen
from screen_platform.screen.plates import LoadOptions
from screen_platform.settings.doses import DoseResponse

Rows = Sequence[Mapping[str, Any]]
"""Decisions on curves that stand, oldest first."""


class CurveBench:
    """A screen's curves as they are without decisions, which therefore never outdate it."""

    def __init__(self, dose_points: pl.DataFrame, settings: DoseResponse) -> None:
        self.points, self.settings = dose_points, settings
        self.index = CurveIndex(dose_points)
        self._fits: dict[str, Fits] = {}
        self._fitting = Lock()

    def fits(self, fit: str) -> Fits:
        """The first call fits the whole screen."""
        with self._fitting:
            if fit not in self._fits:
                step = {RESPONSE: response_fits, GR: growth_fits}[fit]
                self._fits[fit] = step.function(self.points, self.settings)
            return self._fits[fit]

    def rulings(self, decisions: Rows) -> Rulings:
        return rulings_under(self.settings, decisions, self.index)

    def completed(self, standing: Rows, decision: Decision) -> Decision:
        """With its names in full, and an approval with its seal. Raises InputError if it could not
        be followed after the `standing` ones."""
        try:
            decision = self._in_full(standing, decision)
        except UnclearDecisionError as error:
            raise InputError(Problem(str(error).replace(", or revoke it", ""))) from None
        if mistake := self.rulings([as_row(decision)]).placed[0].mistake:
            raise InputError(Problem(mistake))
        return decision

    def _in_full(self, standing: Rows, decision: Decision) -> Decision:
        key, fit = self.index.find(str(decision.curve))
        ruling = self.rulings(standing).on(key, fit or RESPONSE)
        points, unit = ruling.points, key[CURVE.index("dose_unit")]
        point, value = decision.point, decision.value
        if point and len(named := named_points(point, points, unit)) == 1:
            point = point_name(named[0], points)
        if decision.action == "fix":
            value = fixed_text(fixed_parameters(str(value), points, ruling.fit, unit))
        elif decision.action == "classify":
            value = stated_class(str(value))
        elif decision.action == "approve":
            value = str(ruling.seal)
        return replace(decision, curve=curve_name(key, fit), point=point, value=value)

    def require_borne_out(self, decisions: Rows) -> None:
        """That the last one leaves no curve with a class that its fit contradicts."""
        rulings = self.rulings(decisions)
        last = rulings.placed[-1]
        for fit in (RESPONSE, GR) if last.key else ():
            if (ruling := rulings.on(last.key or (), fit)).classed:
                curve = self.fits(fit).only(as_rows([ruling]))
                if mistake := ruling.contradiction(curve.row(0, named=True)):
                    raise InputError(Problem(mistake))


def record_any_decision(
    folder: Path, decision: Decision, lock: FileLock, cache: Path | None
) -> Decision:
    """As `record_decision`, which cannot see whether a curve or a point exists."""
    if log.as_proposed(decision).action not in CURVE_ACTIONS:
        return log.record_decision(folder, decision, lock, cache)
    log.require_open(folder)
    decision = log.signed(_with_place_in_names(decision))
    with lock:
        screen = load_screen(folder, LoadOptions(cache, proposed=[decision]))
        log.require_followed(screen)
        points = Evaluator.in_memory(screen, folder)["dose_points"]
        bench = CurveBench(points, screen.settings.dose_response)
        rows = screen.frames.get("curve_decision_rows", pl.DataFrame()).to_dicts()
        standing = [row for row in rows if row["file"] != log.PROPOSED]
        decision = bench.completed(standing, decision)
        if decision.action != "reject":
            bench.require_borne_out([*standing, as_row(decision)])
        log.append_decisions(folder, screen, [decision])
    return decision


def _with_place_in_names(decision: Decision) -> Decision:
    """Who knows `mask` gives a well as its plate and well, and a readout as such."""
    place = [decision.point, decision.plate and f"plate={decision.plate}"]
    place.append(decision.well and f"well={decision.well}")
    readout = decision.readout and f"readout={decision.readout}"
    return replace(
        decision,
        curve=decision.curve and "; ".join(filter(None, [decision.curve, readout])),
        point="; ".join(filter(None, place)) or None,
        plate=None,
        well=None,
        readout=None,
    )
