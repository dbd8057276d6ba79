"""Dose-response and growth-rate metrics; see docs/methods/dose-response.md."""

from screen_platform.analysis.dose_response.classes import CLASSES
from screen_platform.analysis.dose_response.flags import FLAGS
from screen_platform.analysis.dose_response.metrics import (
    dose_response_metrics,
    gr_metrics,
    growth_fits,
    response_fits,
    set_aside_wells,
    static_toxic_metrics,
    withheld_potencies,
)
from screen_platform.analysis.dose_response.points import dose_points
from screen_platform.analysis.dose_response.potency import TOO_FEW
from screen_platform.analysis.dose_response.reads import align_reads, endpoint_reads

__all__ = [
    "CLASSES",
    "FLAGS",
    "TOO_FEW",
    "align_reads",
    "dose_points",
    "dose_response_metrics",
    "endpoint_reads",
    "gr_metrics",
    "growth_fits",
    "response_fits",
    "set_aside_wells",
    "static_toxic_metrics",
    "withheld_potencies",
]
