"""Peer: a loop of bounded curve_fit, with the bounds and the one start of GRmetrics."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit


def sigmoid(log_dose, e_inf, log_ec50, hill):
    return e_inf + (1 - e_inf) / (1 + 10 ** (hill * (log_dose - log_ec50)))


def residual(curve):
    x, y = np.log10(curve["concentration"].to_numpy()), curve["viability"].to_numpy() / 100
    bounds = ([0, x.min() - 2, 0.1], [1, x.max() + 2, 5])
    try:
        best, _ = curve_fit(sigmoid, x, y, p0=[0.1, np.median(x), 2], bounds=bounds)
    except RuntimeError:
        return None
    return float(((y - sigmoid(x, *best)) ** 2).sum())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    points = pd.read_csv(sys.argv[1])
    start = time.perf_counter()
    rss = [residual(curve) for _, curve in points.groupby("curve_id")]
    print(json.dumps({"seconds": time.perf_counter() - start, "rss": rss}))
