"""The compiled search for one curve's best parameters.

For a given midpoint and slope the two asymptotes have a closed form, so the search is in two
dimensions (variable projection): a grid finds the basins and Newton's method descends them.
"""

import math

import numpy as np
from numba import njit

from screen_platform.analysis.fitting.segments import Floats, Ints

compiled = njit(cache=True, nogil=True, error_model="numpy")

Limits = tuple[float, float, float, float, float, float, float, float]
"""Lower and upper limits of start, end, log EC50 and log slope."""

GRID_SLOPES = 6
MINIMA_PER_SLOPE = 2
WORTH_DESCENDING = 1.5
"""A grid minimum is descended unless its cost is this many times the best grid cost."""
MAX_STEPS = 100


@compiled
def clip(value: float, low: float, high: float) -> float:
    return low if value < low else (high if value > high else value)


@compiled
def asymptotes(
    progress: Floats, y: Floats, w: Floats, limits: Limits
) -> tuple[float, float, float]:
    """The best start and end within their limits, and the residual sum of squares."""
    aa = ab = bb = ay = by = 0.0
    for i in range(len(y)):
        b = progress[i]
        a = 1.0 - b
        aa += w[i] * a * a
        ab += w[i] * a * b
        bb += w[i] * b * b
        ay += w[i] * a * y[i]
        by += w[i] * b * y[i]
    aa += 1e-200
    bb += 1e-200
    start = limits[0]
    if limits[0] < limits[1]:
        determinant = aa * bb - ab * ab
        is_solvable = determinant > 1e-12 * aa * bb
        free_end = (by * aa - ay * ab) / determinant if is_solvable else by / (ab + bb)
        # The cost is convex: the best end for the clipped start of the clipped end is optimal.
        start = clip((ay - clip(free_end, limits[2], limits[3]) * ab) / aa, limits[0], limits[1])
    end = clip((by - start * ab) / bb, limits[2], limits[3])
    rss = 0.0
    for i in range(len(y)):
        residual = start + (end - start) * progress[i] - y[i]
        rss += w[i] * residual * residual
    return start, end, rss


@compiled
def evaluate(
    mid: float, log_hill: float, x: Floats, y: Floats, w: Floats, limits: Limits, progress: Floats
) -> tuple[float, float, float]:
    hill = math.exp(log_hill)
    for i in range(len(y)):
        progress[i] = 1.0 / (1.0 + math.exp(hill * (mid - x[i])))
    return asymptotes(progress, y, w, limits)


@compiled
def derivatives(
    fit: tuple[float, float, float, float],
    x: Floats,
    y: Floats,
    w: Floats,
    limits: Limits,
    progress: Floats,
) -> tuple[float, float, float, float, float]:
    """Gradient and Hessian of half the cost in m (midpoint x slope) and t (log slope)."""
    start, end, mid, hill = fit
    span = end - start
    gm = gt = mm = mt = tt = aa = ab = bb = am = at = bm = bt = 0.0
    for i in range(len(y)):
        b = progress[i]
        a = 1.0 - b
        aa += w[i] * a * a
        if b == 0.0:
            continue
        z = hill * (x[i] - mid)
        residual = start + span * b - y[i]
        first = w[i] * a * b
        bend = span * first * (span * a * b + residual * (a - b))
        pull = span * first * residual
        with_start, with_end = first * (span * a - residual), first * (span * b + residual)
        gm -= pull
        gt += pull * z
        mm += bend
        mt -= bend * z + pull
        tt += (bend * z + pull) * z
        ab += first
        bb += w[i] * b * b
        am -= with_start
        at += with_start * z
        bm -= with_end
        bt += with_end * z
    # An asymptote that is not at a limit follows m and t, so it is eliminated from the Hessian.
    if limits[0] < start < limits[1] and aa > 0.0:
        mm, mt, tt = mm - am * am / aa, mt - am * at / aa, tt - at * at / aa
        bb, bm, bt = bb - ab * ab / aa, bm - ab * am / aa, bt - ab * at / aa
    if limits[2] < end < limits[3] and bb > 0.0:
        mm, mt, tt = mm - bm * bm / bb, mt - bm * bt / bb, tt - bt * bt / bb
    return gm, gt, mm, mt, tt


@compiled
def descend(
    mid: float, log_hill: float, x: Floats, y: Floats, w: Floats, limits: Limits, progress: Floats
) -> tuple[float, float, float, float, float]:
    """Damped Newton steps to the nearest minimum: start, end, midpoint, slope and cost."""
    start, end, rss = evaluate(mid, log_hill, x, y, w, limits, progress)
    damping = 1e-3
    for _ in range(MAX_STEPS):
        hill = math.exp(log_hill)
        gm, gt, mm, mt, tt = derivatives((start, end, mid, hill), x, y, w, limits, progress)
        if (mid <= limits[4] and gm > 0.0) or (mid >= limits[5] and gm < 0.0):
            gm = mm = mt = 0.0
        if (log_hill <= limits[6] and gt > 0.0) or (log_hill >= limits[7] and gt < 0.0):
            gt = tt = mt = 0.0
        slope = abs(gm) + abs(gt)
        if not slope > 1e-10 * rss:
            break
        least_curvature = 0.5 * (mm + tt - math.sqrt((mm - tt) ** 2 + 4.0 * mt * mt))
        gain = 0.0
        while damping < 1e6:
            shift = max(0.0, -1.5 * least_curvature) + damping * slope
            determinant = (mm + shift) * (tt + shift) - mt * mt
            dm = (mt * gt - (tt + shift) * gm) / determinant
            dt = (mt * gm - (mm + shift) * gt) / determinant
            shorten = max(1.0, 0.5 * abs(dm), abs(dt))
            next_mid = clip(mid + dm / shorten / hill, limits[4], limits[5])
            next_log_hill = clip(log_hill + dt / shorten, limits[6], limits[7])
            trial = evaluate(next_mid, next_log_hill, x, y, w, limits, progress)
            if trial[2] <= rss:
                gain = rss - trial[2]
                mid, log_hill = next_mid, next_log_hill
                start, end, rss = trial
                damping = max(0.2 * damping, 1e-6)
                break
            damping = max(8.0 * damping, 0.5)
        if gain <= 1e-10 * rss + 1e-22:
            break
    return start, end, mid, math.exp(log_hill), rss


@compiled
def scan(
    log_hill: float, x: Floats, y: Floats, w: Floats, limits: Limits, work: Floats, minima: Floats
) -> None:
    """Walk the midpoint at one slope; keep the lowest minima as rows of cost, midpoint, slope."""
    hill = math.exp(log_hill)
    # Further than 4 / slope from the doses, a curve no longer changes its shape over them.
    overshoot = max(0.0, limits[5] - 4.0 / hill)
    low, high = limits[4] + overshoot, limits[5] - overshoot
    steps = int(clip((high - low) * max(hill, 1.0) / 0.9, 4.0, 400.0))
    stride = (high - low) / steps
    growth = math.exp(hill * stride)
    progress, odds = work[0], work[1]
    for i in range(len(y)):
        odds[i] = math.exp(max(hill * (low - x[i]), -700.0))
    for rank in range(MINIMA_PER_SLOPE):
        minima[rank, 0] = math.inf
    before = previous = math.inf
    for step in range(steps + 2):
        cost = math.inf
        if step <= steps:
            for i in range(len(y)):
                progress[i] = 1.0 / (1.0 + odds[i])
                odds[i] *= growth
            cost = asymptotes(progress, y, w, limits)[2]
        if previous < before and previous <= cost:
            worst = 0
            for rank in range(MINIMA_PER_SLOPE):
                if minima[rank, 0] > minima[worst, 0]:
                    worst = rank
            if previous < minima[worst, 0]:
                minima[worst, 0] = previous
                minima[worst, 1] = min(low + (step - 1) * stride, high)
                minima[worst, 2] = log_hill
        before, previous = previous, cost


@compiled
def fit_curves(
    first: int, stop: int, edges: Ints, xs: Floats, ys: Floats, ws: Floats, box: Floats, out: Floats
) -> None:
    """Fit curves `first` to `stop` into the columns of `out`, which keep NaN on failure."""
    longest = 0
    for curve in range(first, stop):
        longest = max(longest, edges[curve + 1] - edges[curve])
    work = np.empty((2, longest))
    minima = np.empty((GRID_SLOPES * MINIMA_PER_SLOPE, 3))
    for curve in range(first, stop):
        low, high = edges[curve], edges[curve + 1]
        x, y, w, b = xs[low:high], ys[low:high], ws[low:high], box[curve]
        limits = (b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7])
        for row in range(GRID_SLOPES):
            # Steep curves have more local minima, so the slopes crowd at the steep end.
            log_hill = b[7] + (b[6] - b[7]) * (row / (GRID_SLOPES - 1)) ** 1.4
            scan(log_hill, x, y, w, limits, work, minima[row * MINIMA_PER_SLOPE :])
        best_on_grid = best = math.inf
        for row in range(len(minima)):
            best_on_grid = min(best_on_grid, minima[row, 0])
        for row in range(len(minima) - 1, -1, -1):
            if minima[row, 0] <= WORTH_DESCENDING * best_on_grid < math.inf:
                fit = descend(minima[row, 1], minima[row, 2], x, y, w, limits, work[0])
                # Of equally good curves the shallowest, which comes first, claims the least.
                if fit[4] < best * (1.0 - 1e-9) - 1e-18:
                    best = fit[4]
                    for parameter in range(5):
                        out[parameter, curve] = fit[parameter]
