"""The section on curves of a screen's page, and what it asks of the server."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field
from starlette.exceptions import HTTPException

from screen_platform.analysis.dose_response import CLASSES
from screen_platform.analysis.dose_response.decisions.names import FITS, GR, RESPONSE
from screen_platform.analysis.dose_response.doubts import DOUBTS
from screen_platform.common.problems import InputError, Problem
from screen_platform.report.delivery import Delivery
from screen_platform.report.section import Content, Section
from screen_platform.review.curves.desk import CurvesNow, curves_now
from screen_platform.review.curves.order import SHOWN, page_of, place_of, tally
from screen_platform.review.curves.views import CurveInHand
from screen_platform.review.saving import Cell, unwritable
from screen_platform.review.versions import StaleViewError
from screen_platform.review.web import Body, Extension, Visit, get, post
from screen_platform.screen.decisions.log import append_decisions, require_open, signed
from screen_platform.screen.decisions.rows import Decision

RUN_DELAY_S = 10
"""A run waits for a pause this long in the reviewing."""
MOST_STEPS = 200


class CurveStep(Body):
    action: Literal["leave_out", "put_back", "fix", "classify", "approve", "reject", "revoke"]
    point: Cell | None = None
    value: Cell | None = None


class CurveProposal(Body):
    curve: Cell
    decisions: Annotated[list[CurveStep], Field(min_length=1, max_length=MOST_STEPS)]

    def as_decisions(self) -> list[Decision]:
        return [Decision(**step.model_dump()) for step in self.decisions]


class SignedCurveProposal(CurveProposal):
    seal: Cell
    """Of the data that the person was looking at."""
    seen: list[str]
    """The ids of the decisions that the curve then had."""
    by: Cell = ""
    reason: Cell = ""


def in_hand(now: CurvesNow, name: str) -> CurveInHand:
    key, fit = now.find(name)
    if fit == GR and not any(p[GR] is not None for p in now.fitted.bench.index.points(key)):
        raise InputError(Problem(f"{name} has no GR values."))
    return CurveInHand(now.fitted.bench, key, fit or RESPONSE, now.decisions.get(key, []))


def list_curves(visit: Visit) -> dict[str, Any]:
    asked, now = visit.request.query_params, curves_now(visit.screen)
    fit, show = asked.get("fit", RESPONSE), asked.get("show", "all")
    if fit not in FITS or show not in SHOWN:
        raise HTTPException(400, "There is no such list of curves.")
    if fit == GR and not now.fitted.bench.points[GR].count():
        raise InputError(Problem("the screen has no GR values."))
    curves, beside = now.listed(fit), asked.get("after") or asked.get("before")
    place = place_of(curves, now.find(beside)[0]) if beside else None
    return page_of(curves, fit, show, asked.get("search", ""), place, is_after="after" in asked)


def show_curve(visit: Visit) -> dict[str, Any]:
    return in_hand(curves_now(visit.screen), visit.request.query_params.get("curve", "")).view()


def preview_curve(visit: Visit, said: CurveProposal) -> dict[str, Any]:
    curve, _ = in_hand(curves_now(visit.screen), said.curve).after(said.as_decisions())
    return curve.view()


def decide_curve(visit: Visit, said: SignedCurveProposal) -> dict[str, Any]:
    """All or none. Only a change to this very curve makes a view stale."""
    warm, by = visit.screen, visit.user or said.by
    require_open(warm.store.folder())
    proposed = [signed(replace(one, by=by, reason=said.reason)) for one in said.as_decisions()]
    with warm.store.decision_lock():
        now = curves_now(warm)
        curve = in_hand(now, said.curve)
        if changes := curve.changes(said.seal, said.seen):
            raise StaleViewError("", changes)
        curve, decisions = curve.after(proposed)
        view = curve.view()
        if view["contradiction"]:
            raise InputError(Problem(view["contradiction"]))
        try:
            append_decisions(warm.store.folder(), now.screen, decisions)
        except OSError as error:
            raise unwritable("decisions.csv", error) from None
    visit.site.runs.soon(warm.store, RUN_DELAY_S)
    ids = [decision.id for decision in decisions]
    return {"ids": ids, "curve": view, "tally": tally(curves_now(warm).listed(curve.fit))}


def _content(delivery: Delivery) -> Content | None:
    if not (delivery.rows("dose_response_metrics")["fit"] != "none").any():
        return None
    has_growth = bool(delivery.rows("gr_metrics")["n_wells"].sum())
    return Content({"has_growth": has_growth, "classes": CLASSES, "doubts": DOUBTS})


EXTENSION = Extension(
    Path(__file__).parent / "assets",
    routes=[
        get("/screens/{screen}/curves", list_curves),
        get("/screens/{screen}/curves/one", show_curve),
        post("/screens/{screen}/curves/preview", preview_curve, CurveProposal),
        post("/screens/{screen}/curves/decisions", decide_curve, SignedCurveProposal),
    ],
    sections=[Section("review_curves", "Review curves", _content, follows="dose_response")],
)
