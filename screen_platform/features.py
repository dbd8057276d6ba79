"""The kinds of analysis. Each has a module of its name in the packages where it has a part."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

FEATURES = [
    "viability",
    "dose_response",
    "synergy",
    "imaging",
    "cell_cycle",
    "morphology",
    "matrix",
    "clustering",
    "prediction",
    "comparison",
]
"""Each comes after those that it builds on."""


def feature_modules(package: str) -> list[ModuleType]:
    names = (f"{package}.{feature}" for feature in FEATURES)
    return [import_module(name) for name in names if find_spec(name)]
