"""A module per kind of analysis, each with a `FEATURE`."""

from importlib import import_module
from importlib.util import find_spec

from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature

NAMES = [
    *("viability", "dose_response", "synergy", "imaging", "cell_cycle", "morphology"),
    *("matrix", "clustering", "prediction", "comparison", "plates"),
]
"""In the order in which they are read."""


def features_of(delivery: Delivery) -> dict[str, Feature]:
    """By name, those that have something to show."""
    modules = {name: f"{__name__}.{name}" for name in NAMES}
    known = {name: import_module(path).FEATURE for name, path in modules.items() if find_spec(path)}
    return {name: one for name, one in known.items() if any(map(delivery.has, one.tables))}
