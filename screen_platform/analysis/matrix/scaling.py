"""Each scaling is a shift and a divisor per feature, taken past missing values."""

import numpy as np

from screen_platform.analysis.matrix.recipe import Scaling
from screen_platform.analysis.robust import ROUNDING, Floats, gapped_mad, gapped_median


def shift_and_divisor(values: Floats, scaling: Scaling) -> tuple[Floats, Floats]:
    """For columns of at least two values. The divisor is NaN where it would be zero."""
    zeros, ones = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if scaling == "none":
        return zeros, ones
    if scaling == "robust_z":
        median = gapped_median(values.T)
        return median, _beyond_rounding(gapped_mad(values.T), median)
    mean, sd = np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1)
    level, sd = _beyond_rounding(mean, sd), _beyond_rounding(sd, mean)
    span = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    return {
        "auto": (mean, sd),
        "center": (mean, ones),
        "scale": (zeros, sd),
        "range": (mean, _beyond_rounding(span, mean)),
        "pareto": (mean, np.sqrt(sd)),
        "vast": (mean, sd**2 / level),
        "level": (mean, level),
    }[scaling]


def _beyond_rounding(divisor: Floats, beside: Floats) -> Floats:
    return np.where(np.abs(divisor) > ROUNDING * np.abs(beside), divisor, np.nan)
