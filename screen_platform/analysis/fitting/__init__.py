"""The curve-fitting engine behind dose-response, GR and synergy."""

from screen_platform.analysis.fitting.segments import Floats, Ints, Segments
from screen_platform.analysis.fitting.sigmoid import EC50_REACH, Sigmoids, fit_sigmoids

__all__ = ["EC50_REACH", "Floats", "Ints", "Segments", "Sigmoids", "fit_sigmoids"]
