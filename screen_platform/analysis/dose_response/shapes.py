"""Choose each curve's model: one sigmoid, with or without its constraints or some wells, or two.

Every departure from the plain sigmoid has a price, in units of chi-square, and the model with the
least misfit plus price wins. So a shape and an outlier compete, and neither hides the other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from screen_platform.analysis.dose_response.noise import (
    ENOUGH_CURVES,
    Noise,
    rough_noise,
    screen_noise,
    vehicle_weights,
)
from screen_platform.analysis.dose_response.peers import Peers
from screen_platform.analysis.dose_response.trials import Bools, Trials
from screen_platform.analysis.fitting import Floats, Ints
from screen_platform.analysis.fitting.two_phases import Phases

PRICE_OF_OUTLIER, FEW_WELLS = 8.0, 12
"""Noise puts one well in two hundred this far out. Among more wells the price is higher."""
PRICE_OF_PHASE, PRICE_AMONG_FEW = 4.0, 4.0
PRICE_OF_SPIKE = 9.0
"""Besides, for a bell whose peak is low or has only one or two wells, as outliers would make it."""
PRICE_OF_RELEASE = 11.0
"""Of the default limits, or of the vehicle as the baseline."""
TYPICAL_HILL, HILL_SPREAD = 1.4, 0.5
"""The centre of the slopes that are to be expected, and their SD in natural logarithms."""
MOST_OUTLIERS, WELLS_PER_OUTLIER = 3, 4
NOTABLE_SHARE = 0.15
"""A smaller outlier or phase, as a share of the curve's range, changes nothing that matters."""
PHASE_IN_SD = STEP_BACK_IN_SD = 3.0
LEAST_SEPARATION = 20.0
"""Fold. Steps that are closer together are one shallow curve, with noise."""
SHOULDER = 1.32
"""Two sigmoids show a shoulder if each midpoint is this many times 1 / slope from it."""
ROUNDS = 3


@dataclass(frozen=True)
class Candidate:
    """One model of some of the curves."""

    is_tried: Bools
    trials: Trials
    fits: Phases
    price: Floats
    is_constrained: bool = True


@dataclass(frozen=True)
class Choice:
    trials: Trials
    """Without weight on the wells that are set aside."""
    fits: Phases
    is_constrained: Bools
    noise: Noise


def choose_models(trials: Trials, peers: Peers, *, outliers: bool) -> Choice:
    """The choice needs the noise, and the noise the choice, so the two take turns."""
    plain = trials.sigmoids()
    sd = rough_noise(trials, plain, peers)
    if (trust := vehicle_weights(trials, plain, sd, peers)) is not None:
        trials = trials.with_weights(trials.wells.first, trust)
        plain = trials.sigmoids()
    everything = np.ones(len(sd), bool)
    candidates = [Candidate(everything, trials, plain, 0 * sd)]
    if (is_poor := _could_gain(trials, plain, sd) | trials.needs_two_phases).any():
        candidates += _alternatives(trials, plain, sd, is_poor, outliers)
    is_few = peers.count() < ENOUGH_CURVES
    noise = Noise(sd[trials.wells.owner], sd, np.where(is_few, 0.0, ENOUGH_CURVES))
    squares = [each.trials.weight * each.trials.misses(each.fits) ** 2 for each in candidates]
    before = None
    for _ in range(ROUNDS):
        costs = np.full((len(candidates), len(sd)), np.inf)
        for cost, each, misfit in zip(costs, candidates, squares, strict=True):
            cost[each.is_tried] = _cost(each, misfit, trials, noise, is_few)
        best = np.nan_to_num(costs, nan=np.inf).argmin(axis=0)
        # Refits take every round, so that none depends on those that are made with it.
        if before is not None and (best == before).all() and not peers.pool.is_closed:
            break
        chosen, fits = _gathered(candidates, before := best)
        noise = screen_noise(chosen.binding(fits), fits, peers, noise.usual_sd)
    return Choice(chosen, fits, np.array([each.is_constrained for each in candidates])[best], noise)


def _could_gain(trials: Trials, fits: Phases, sd: Floats) -> Bools:
    """Spares the search where the wells are about as near the curve as noise lets them be."""
    freedom = trials.n_points - trials.n_parameters(fits)
    misfit = fits.rss / sd**2 + _may_hide_outlier(trials, fits, sd) * _price_of_slopes(fits)
    return misfit > 0.7 * PRICE_OF_OUTLIER + 0.5 * np.minimum(freedom, 30)


def _may_hide_outlier(trials: Trials, fits: Phases, sd: Floats) -> Bools:
    """A curve steepens to meet an outlier on its slope. But some drugs are steep, so it is doubted
    only if its response also steps back from one dose to the next, as no sigmoid does."""
    doses, mean = trials.doses, _dose_means(trials, fits)
    back = np.sign(fits.start - fits.end)[doses.owner] * np.diff(mean, prepend=0)
    back[doses.first] = 0
    return (fits.hill > TYPICAL_HILL) & (doses.max(back) > STEP_BACK_IN_SD * sd)


def _dose_means(trials: Trials, fits: Phases) -> Floats:
    """The curve stands in for a dose whose wells are set aside."""
    _, mean, weight = trials.by_dose
    return np.where(weight > 0, mean, trials.levels(fits))


def _alternatives(
    trials: Trials, plain: Phases, sd: Floats, is_poor: Bools, outliers: bool
) -> Iterator[Candidate]:
    poor = trials.where(is_poor)
    price = np.full(len(poor.wells), PRICE_OF_RELEASE)
    yield Candidate(is_poor, poor, poor.sigmoids(constrained=False), price, is_constrained=False)
    first = Candidate(is_poor, poor, plain[is_poor], 0 * price)
    yield from _trimmed(first, sd, MOST_OUTLIERS if outliers else 1, outliers)

    if (has_room := is_poor & (trials.doses.size > 5) & (trials.n_points > 6)).any():
        roomy = trials.where(has_room)
        two = Candidate(has_room, roomy, roomy.two_phases(), 0 * sd[has_room] + PRICE_OF_PHASE)
        yield two
        yield from _trimmed(two, sd, 1, outliers)


def _trimmed(model: Candidate, sd: Floats, most: int, outliers: bool) -> Iterator[Candidate]:
    """Leave out one well after another, or the vehicle: each time the one that gains most."""
    has_two = bool(model.fits.height_2.any())
    for count in range(1, most + 1):
        trials, fits = model.trials, model.fits
        goes_on = _could_gain(trials, fits, sd[model.is_tried])
        goes_on &= trials.n_points > np.maximum(
            trials.n_parameters(fits) + 1, WELLS_PER_OUTLIER * count - count + 1
        )
        if not goes_on.any():
            return
        is_tried = model.is_tried.copy()
        is_tried[is_tried] = goes_on
        trials, fits = trials.where(goes_on), fits[goes_on]
        best, least, left_out = fits, np.full(len(fits.rss), np.inf), trials.wells.first.copy()
        for suspect, is_new in _suspects(trials, fits, sd[is_tried], outliers, has_two):
            without = trials.with_weights(suspect, 0.0).where(is_new)
            refits = without.two_phases() if has_two else without.sigmoids()
            is_better = is_new.copy()
            cost = refits.rss / sd[is_tried][is_new] ** 2 + _price_of_slopes(refits)
            is_better[is_new] = gains = cost < least[is_new]
            least[is_better] = cost[gains]
            best = best.replaced(is_better, refits[gains])
            left_out[is_better] = suspect[is_better]
        among_many = 4 * np.log(np.maximum(trials.wells.size / FEW_WELLS, 1))
        price = model.price[goes_on] + PRICE_OF_OUTLIER + among_many
        model = Candidate(is_tried, trials.with_weights(left_out, 0.0), best, price)
        yield model


def _suspects(
    trials: Trials, fits: Phases, sd: Floats, outliers: bool, has_two: bool
) -> Iterator[tuple[Ints, Bools]]:
    """A well of each curve, and whether it is new: the farthest above and below the curve and,
    as a curve bends to an outlier, the farthest from its neighbouring doses, and the nearest on
    each side of a doubtful midpoint."""
    wells, doses = trials.wells, trials.doses
    miss = trials.misses(fits) * np.sqrt(trials.weight)
    if not outliers:
        yield wells.first, np.ones(len(wells), bool)
        return
    if has_two:
        yield (
            wells.argmax(np.where(trials.is_put_back, -np.inf, np.abs(miss))),
            np.ones(len(wells), bool),
        )
        return
    mean = _dose_means(trials, fits)
    below, above = np.roll(mean, 1), np.roll(mean, -1)
    below[doses.first], above[doses.last] = above[doses.first], below[doses.last]
    low, high = (each(below, above)[trials.replicates.owner] for each in (np.minimum, np.maximum))
    spike = np.abs(trials.response - np.clip(trials.response, low, high))
    past = trials.log_dose - fits.log_ec50[wells.owner]
    is_doubted = _may_hide_outlier(trials, fits, sd)[wells.owner] & trials.is_dosed
    beside = (np.where(is_doubted & side, -np.abs(past), -np.inf) for side in (past > 0, past <= 0))
    tried: list[Ints] = []
    for distance in (miss, -miss, spike, *beside):
        weighed = np.where((trials.weight > 0) & ~trials.is_put_back, distance, -np.inf)
        suspect = wells.argmax(weighed)
        is_new = np.all([weighed[suspect] > -np.inf, *(suspect != each for each in tried)], axis=0)
        tried.append(suspect)
        if is_new.any():
            yield suspect, is_new


def _cost(model: Candidate, squares: Floats, whole: Trials, noise: Noise, is_few: Bools) -> Floats:
    """Twice the negative log likelihood, with the curve's own variance integrated out, plus the
    price; infinite where what the model adds is too slight to be meant."""
    trials, fits, is_tried = model.trials, model.fits, model.is_tried
    usual, prior = noise.usual_sd[is_tried], noise.prior_freedom[is_tried]
    members = is_tried[whole.wells.owner]
    # The fits are unweighted, so quiet wells are no nearer to them than the usual ones.
    sd = np.maximum(noise.sd[members], usual[trials.wells.owner])
    misfit = trials.wells.sum(squares / sd**2)
    freedom = np.maximum(prior + whole.n_points[is_tried] - 6, 0.5)
    cost = freedom * np.log(prior + misfit + 0.01) + model.price + _price_of_slopes(fits)
    second_phase = np.sign(fits.height_2 * (fits.end - fits.start))
    cost[np.abs(second_phase - trials.second_phase) > 0] = np.inf
    if not model.price.any():
        return cost

    span = trials.extent[1] - trials.extent[0]
    is_aside = (trials.weight == 0) & (whole.weight[members] > 0)
    nearest = trials.wells.min(np.where(is_aside, np.abs(trials.misses(fits)), np.inf))
    is_meant = nearest > NOTABLE_SHARE * span
    if fits.height_2.any():
        least = np.maximum(
            NOTABLE_SHARE * span, PHASE_IN_SD * noise.sd[whole.wells.first[is_tried]]
        )
        # A person may see a phase that is half as large, but none that the wells do not show.
        least[trials.needs_two_phases] /= 2
        # Few curves make much of the noise that they are judged by, which favours the richer model.
        cost += _price_of_phases(trials, fits, least) + PRICE_AMONG_FEW * is_few[is_tried]
    return np.where(is_meant, cost, np.inf)


def _price_of_slopes(fits: Phases) -> Floats:
    """A step between two doses can pass through almost any well, but is seldom the truth."""
    first, second = (np.log(hill / TYPICAL_HILL) ** 2 for hill in (fits.hill, fits.hill_2))
    return (first + second * (fits.height_2 != 0)) / HILL_SPREAD**2


def _price_of_phases(trials: Trials, fits: Phases, least: Floats) -> Floats:
    """Infinite unless each moves the response by `least`, and two wells show the first.

    The first must lie within the doses, or it might be an offset from the vehicle. But low doses
    that are off the vehicle, where high ones come back to it, are the top of a bell.
    """
    doses, (log_dose, _, weight) = trials.doses, trials.by_dose
    level = np.where(np.isfinite(log_dose), trials.levels(fits), np.nan)
    way, first, last = np.sign(fits.end - fits.start), level[doses.first + 1], level[doses.last]
    turns = way * fits.height_2 < 0
    height = doses.max(way[doses.owner] * (level - fits.start[doses.owner]))
    comes_back = turns & (weight[doses.first] > 0) & (way * (last - fits.start) > -height / 2)
    first = np.where(comes_back, fits.start, first)
    ahead = way[doses.owner] * (level - first[doses.owner])
    peak = doses.max(ahead)

    def n_beyond(share: float) -> Floats:
        return doses.sum(weight * (ahead > share * peak[doses.owner]))

    is_bell = (peak > least) & (peak - way * (last - first) > least) & (n_beyond(0.5) > 1)
    is_between = (log_dose > fits.log_ec50[doses.owner]) & (log_dose < fits.log_ec50_2[doses.owner])
    is_biphasic = (
        (fits.log_ec50 + SHOULDER / fits.hill < fits.log_ec50_2 - SHOULDER / fits.hill_2)
        & (way * (fits.end - first) > least)
        & (way * (last - fits.end) > least)
        & (doses.sum(weight * is_between) > 1)
        & (fits.log_ec50_2 - fits.log_ec50 > np.log(LEAST_SEPARATION))
    )
    is_in_order = ((trials.lowest < fits.log_ec50) | comes_back) & (fits.log_ec50 < fits.log_ec50_2)
    is_spike = turns & ((n_beyond(0.75) <= 2) | (3 * peak < trials.extent[1] - trials.extent[0]))
    is_shown = is_in_order & np.where(turns, is_bell, is_biphasic)
    return np.where(is_shown, PRICE_OF_SPIKE * is_spike, np.inf)


def _gathered(candidates: list[Candidate], best: Ints) -> tuple[Trials, Phases]:
    trials, fits = candidates[0].trials, candidates[0].fits
    weight = trials.weight.copy()
    for number, each in enumerate(candidates[1:], 1):
        if (wins := best == number).any():
            among = wins[each.is_tried]
            fits = fits.replaced(wins, each.fits[among])
            weight[wins[trials.wells.owner]] = each.trials.weight[among[each.trials.wells.owner]]
    return replace(trials, weight=weight), fits
