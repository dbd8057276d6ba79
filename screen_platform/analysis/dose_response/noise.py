"""The noise of a screen and readout, from all of its curves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from screen_platform.analysis.dose_response.peers import Peers
from screen_platform.analysis.dose_response.trials import Bools, Trials
from screen_platform.analysis.fitting import Floats
from screen_platform.analysis.fitting.two_phases import Phases

MAD_TO_SD = 1.4826
QUANTILE, QUANTILE_IN_SD = 0.6, 0.8416
"""Of the deviations. It shrinks less than their median where many responses are the same."""
LEAST_NOISE = 1e-5
"""Of the range of the responses. Less is rounding."""
MOST_LEVERAGE = 0.8
WILD = 3.0
WELLS_PER_LEVEL, MOST_LEVELS = 8, 4
MOST_PRIOR_FREEDOM = 60.0
ENOUGH_CURVES, ENOUGH_LOW_WELLS = 10, 30
POTENT_ALLOWANCE = 3.0
"""Lowest doses that scatter this many times more than the residuals show effects, not noise."""


@dataclass(frozen=True)
class Noise:
    sd: Floats
    """What the screen expects of each well, at its level of response."""
    usual_sd: Floats
    """The same for each curve, over all levels."""
    prior_freedom: Floats
    """For each curve: the degrees of freedom that this is worth beside the curve's own wells."""
    knows_slopes: bool = True
    """Whether the limits of the slope may stand in where the wells say nothing about it."""


def own_noise(trials: Trials, vehicle_sd: Floats | float = np.nan) -> Noise:
    """Every curve is left to its own residuals, and to the scatter of its rows at dose 0."""
    freedom = np.maximum(trials.weight[trials.wells.first] - 1, 0)
    sd = np.where(freedom > 0, np.fmax(vehicle_sd, 1e-12), 1.0)
    return Noise(sd[trials.wells.owner], sd, freedom, knows_slopes=False)


def rough_noise(trials: Trials, fits: Phases, peers: Peers) -> Floats:
    """For each curve, its screen's SD: too low rather than too high, whatever the shapes are.

    It is the less of two: from the residuals, and from neighbours at the two lowest doses. Few
    curves give only the first, which their shapes may have swollen, so a third of it is taken.
    """
    wells = trials.wells
    freedom = np.maximum(trials.n_points - trials.n_parameters(fits), 1)
    scaled = trials.misses(fits) * np.sqrt(trials.n_points / freedom)[wells.owner]
    is_value = trials.is_dosed & (trials.side == 0)
    # Replicates are in order of response, so of each dose only the first is like the next dose's.
    second = trials.replicates.first[trials.doses.first + 2]
    steps = (trials.response[second] - trials.response[wells.first + 1]) / np.sqrt(2)
    sd = np.empty(len(wells))
    for curves, members in _screens(trials, peers):
        rough = _sd(scaled[members & is_value])
        if curves.sum() >= ENOUGH_CURVES:
            rough = min(rough, _sd(steps[curves]) or np.inf)
        else:
            rough /= 3
        sd[curves] = peers.agreed("rough", curves, rough)
    return np.maximum(sd, _least(trials, peers))


def vehicle_weights(trials: Trials, fits: Phases, sd: Floats, peers: Peers) -> Floats | None:
    """Lower where a screen's curves begin away from the vehicle; None if no screen's do.

    Only low doses on the far side of the vehicle from their curve's effect are evidence of that,
    since a potent drug explains the others.
    """
    wells = trials.wells
    weight, is_changed = trials.weight[wells.first], False
    change, is_low = _low_doses(trials)
    is_behind = is_low & (change * (fits.end - fits.start)[wells.owner] < 0)
    for curves, members in _screens(trials, peers):
        behind = change[members & is_behind & (weight > 0)[wells.owner]]
        excess = (_sd(behind) / sd[curves][0]) ** 2 - 1
        # About three standard errors.
        is_shown = len(behind) >= ENOUGH_LOW_WELLS and excess > 10 / np.sqrt(len(behind))
        if excess := peers.agreed("offset", curves, excess if is_shown else 0.0):
            weight[curves] /= 1 + excess * weight[curves]
            is_changed = True
    return weight if is_changed else None


def _low_doses(trials: Trials) -> tuple[Floats, Bools]:
    """Each well's distance from its vehicle, and whether it is a value at the two lowest doses."""
    wells = trials.wells
    rank = trials.replicates.owner - trials.doses.first[wells.owner]
    is_low = (rank >= 1) & (rank <= 2) & (trials.side == 0)
    return trials.response - trials.response[wells.first][wells.owner], is_low


def screen_noise(trials: Trials, fits: Phases, peers: Peers, sd_so_far: Floats) -> Noise:
    """The SD as a function of the response, and how much the curves differ in it.

    The second is Smyth's (2004) empirical Bayes: the more alike the curves' variances are, the
    more the screen's counts for each.
    """
    wells, miss = trials.wells, trials.misses(fits)
    leverage = trials.leverage(fits, sd_so_far**2)
    is_telling = trials.is_dosed & (trials.side == 0) & (leverage < MOST_LEVERAGE)
    scaled = miss / np.sqrt(1 - np.minimum(leverage, MOST_LEVERAGE))
    effect = trials.levels(fits)[trials.replicates.owner] - fits.start[wells.owner]
    least = _least(trials, peers)
    scatter = np.sqrt(fits.rss / trials.n_points.clip(1))
    sd, usual = np.empty(len(miss)), np.empty(len(wells))
    for curves, members in _screens(trials, peers):
        known = members & is_telling
        overall = max(_sd(scaled[known]), least[curves][0])
        # A curve of wild wells gets a flat fit, and would pass its scatter off as the baseline's.
        is_wild = (scatter > WILD * np.median(scatter[curves]))[wells.owner]
        known &= ~is_wild | (np.abs(effect) > 3 * overall)
        levels = _by_level(effect[known], scaled[known], overall)
        usual[curves], levels = peers.agreed("levels", curves, (overall, levels))
        sd[members] = np.interp(effect[members], *levels)

    is_counted = trials.is_dosed & (trials.side == 0) & (trials.weight > 0)
    half = np.maximum(wells.sum(is_counted * (1 - leverage)), 1e-3) / 2
    variance = wells.sum(is_counted * (miss / sd) ** 2) / (2 * half)
    prior = np.zeros(len(wells))
    for curves, members in _screens(trials, peers):
        known = curves & (half >= 0.5)
        prior[curves], scale = peers.agreed("prior", curves, _prior(variance[known], half[known]))
        sd[members] *= scale
        usual[curves] *= scale
    return Noise(np.maximum(sd, least[wells.owner]), np.maximum(usual, least), prior)


def _prior(variance: Floats, half: Floats) -> tuple[float, float]:
    """Its degrees of freedom and its SD, from variances that each have twice `half` of them."""
    from scipy.special import digamma, polygamma  # slow to import

    if len(variance) < 2:
        return 0.0, 1.0
    logs = np.log(np.maximum(variance, 1e-4)) - digamma(half) + np.log(half)
    excess = logs.var(ddof=1) - polygamma(1, np.round(half, 1)).mean()
    # Nearly the inverse of the trigamma function.
    freedom = min(2 / max(excess, 1e-9) + 1, MOST_PRIOR_FREEDOM, 2 * (len(variance) - 1))
    return freedom, np.exp((logs.mean() + digamma(freedom / 2) - np.log(freedom / 2)) / 2)


def baseline_noise(trials: Trials, noise: Noise, peers: Peers) -> tuple[Floats, Floats]:
    """For each curve, the SD of its screen's baseline: within a curve, and between curves.

    As in tcpl, it is the scatter at the two lowest doses. What that has beyond the residuals'
    lies between the curves, as when they have rows or plates of their own.
    """
    change, is_low = _low_doses(trials)
    residual = noise.sd[trials.wells.first]
    seen = residual.copy()
    for curves, members in _screens(trials, peers):
        scatter = None
        if len(low := change[members & is_low]) >= ENOUGH_LOW_WELLS:
            scatter = np.quantile(np.abs(low - np.median(low)), QUANTILE) / QUANTILE_IN_SD
        if (scatter := peers.agreed("baseline", curves, scatter)) is not None:
            seen[curves] = scatter
    within = np.clip(seen, residual / 2, 1.15 * residual)
    return within, np.clip(seen, within, POTENT_ALLOWANCE * residual)


def _by_level(effect: Floats, miss: Floats, overall: float) -> tuple[list[float], list[float]]:
    """The SD at the baseline, and at a few levels on each side that has enough wells."""
    is_near = np.abs(effect) <= 3 * overall
    knots = []
    for part in (is_near, ~is_near & (effect < 0), ~is_near & (effect > 0)):
        order = np.flatnonzero(part)[np.argsort(effect[part])]
        count = min(
            int(np.sqrt(len(order) / WELLS_PER_LEVEL)), 1 if part is is_near else MOST_LEVELS
        )
        for wells in np.array_split(order, count) if count else ():
            sd = (len(wells) * _sd(miss[wells]) + WELLS_PER_LEVEL * overall) / (
                len(wells) + WELLS_PER_LEVEL
            )
            knots.append((float(effect[wells[len(wells) // 2]]), max(sd, overall / 5)))
    if is_near.sum() < WELLS_PER_LEVEL:
        knots.append((0.0, overall))
    knots.sort()
    return [level for level, _ in knots], [sd for _, sd in knots]


def _screens(trials: Trials, peers: Peers) -> Iterator[tuple[Bools, Bools]]:
    """The curves, and the wells, of each screen and readout."""
    return ((curves, curves[trials.wells.owner]) for curves in peers)


def _least(trials: Trials, peers: Peers) -> Floats:
    """From the screen's usual range of response, which one mistyped number does not move."""
    span, usual = trials.extent[1] - trials.extent[0], np.empty(len(trials.wells))
    for curves in peers:
        spans = span[curves & (span > 0)]
        middle = np.quantile(spans, 0.5, method="lower") if len(spans) else 1.0
        usual[curves] = peers.agreed("span", curves, middle)
    return LEAST_NOISE * np.maximum(usual, LEAST_NOISE)


def _sd(deviations: Floats) -> float:
    return MAD_TO_SD * float(np.median(np.abs(deviations))) if len(deviations) else 0.0
