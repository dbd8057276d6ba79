"""The 95% intervals of potencies, with the error that a plate's wells share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from screen_platform.analysis.dose_response.noise import Noise
from screen_platform.analysis.dose_response.peers import Peers
from screen_platform.analysis.dose_response.trials import Bools, Trials
from screen_platform.analysis.fitting import EC50_REACH, Floats, Ints, Segments
from screen_platform.analysis.fitting.errors import t_quantile
from screen_platform.analysis.fitting.sigmoid import profile_limits
from screen_platform.analysis.fitting.two_phases import Phases

TAIL = 0.025
ENOUGH_FREEDOM = 30


@dataclass(frozen=True)
class Plates:
    """For each element of `Trials`: its plate, or -1, and the errors of that plate's controls."""

    plate: Ints
    vehicle_se: Floats
    positive_se: Floats

    def __getitem__(self, index: Bools) -> Self:
        return type(self)(*(column[index] for column in vars(self).values()))


@dataclass(frozen=True)
class Errors:
    """The fits, linearised. A parameter at a limit counts as free: a limit is not knowledge."""

    trials: Trials
    """With no weight to speak of on bounds that the fits honour."""
    fits: Phases
    noise: Noise
    plates: Plates
    peers: Peers

    @cached_property
    def freedom(self) -> Floats:
        own = np.maximum(self.trials.n_points - self.trials.n_parameters(self.fits), 0)
        return own + self.noise.prior_freedom

    @cached_property
    def misses(self) -> Floats:
        return self.trials.misses(self.fits)

    @cached_property
    def scale(self) -> Floats:
        """Each curve's variance, as a multiple of what the screen expects."""
        misfit = self.trials.wells.sum(self.trials.weight * (self.misses / self.noise.sd) ** 2)
        return (self.noise.prior_freedom + misfit) / np.where(
            self.freedom > 0, self.freedom, np.nan
        )

    @cached_property
    def linearised(self) -> tuple[Floats, Floats]:
        return self.trials.linearised(self.fits, self.noise.knows_slopes * self.noise.usual_sd**2)

    def plain_error(self, row: int) -> Floats:
        """As if the wells were independent and alike."""
        return np.sqrt(self.scale * self.linearised[1][row, row]) * self.noise.usual_sd

    def limits_of_dose(self, log_dose: Floats) -> tuple[Floats, Floats]:
        """Of the dose at which each curve has a given response, by the delta method."""
        gradient, covariance = self.linearised
        log_dose = np.where(np.isfinite(log_dose), log_dose, np.nan)
        there = self.fits.gradient(log_dose)
        with np.errstate(divide="ignore", invalid="ignore"):
            change = there[: len(gradient)] / (there[2] + there[5])
            error, freedom = self._of("potency", (covariance * change).sum(axis=1))
        half_width = t_quantile(np.round(freedom), TAIL) * error
        return log_dose - half_width, log_dose + half_width

    def limits_of_midpoint(
        self, best: Phases | None, is_wanted: Bools
    ) -> tuple[Floats, Floats, Floats]:
        """The limits of log EC50, and its standard error.

        A sigmoid's follow the profile likelihood about `best`, the optimum without the default
        constraints, which therefore narrow no interval. Without `best`, and for two phases, they
        are symmetrical.
        """
        error, freedom = self._of("midpoint", self.linearised[1][2])
        half_width = t_quantile(np.round(freedom), TAIL) * error
        low, high = self.fits.log_ec50 - half_width, self.fits.log_ec50 + half_width
        low[low < self.trials.lowest - EC50_REACH] = np.nan
        high[high > self.trials.top + EC50_REACH] = np.nan
        is_profiled = is_wanted & (self.fits.height_2 == 0) & (half_width > 0)
        if best is not None and is_profiled.any():
            trials, width = self.trials.where(is_profiled), half_width[is_profiled]
            low[is_profiled], high[is_profiled] = profile_limits(
                trials.doses,
                *trials.by_dose,
                best[is_profiled],
                width**2 / self.linearised[1][2, 2][is_profiled],
                width,
                **trials.limits(constrained=False),
            )
        return np.minimum(low, self.fits.log_ec50), np.maximum(high, self.fits.log_ec50), error

    def _of(self, name: str, direction: Floats) -> tuple[Floats, Floats]:
        """The error, and its freedom, of an estimate that each well moves along `direction`."""
        trials, wells = self.trials, self.trials.wells
        by_dose = sum(
            row * each[trials.doses.owner]
            for row, each in zip(self.linearised[0], direction, strict=True)
        )
        pull = np.nan_to_num(by_dose)[trials.replicates.owner]
        variance = self.scale * wells.sum(trials.weight * (pull * self.noise.sd) ** 2)
        is_little_known = self.noise.knows_slopes & (self.noise.prior_freedom < ENOUGH_FREEDOM / 2)
        if is_little_known.any():
            # Few curves do not tell how noise grows with the response, so the wells speak too.
            left = np.maximum(1 - trials.leverage(self.fits, self.noise.usual_sd**2), 0.2)
            own = wells.sum(trials.weight * (pull * self.misses) ** 2 / left)
            variance = np.where(is_little_known, np.maximum(variance, own), variance)
        if (self.plates.plate < 0).all():
            return np.sqrt(variance), self.freedom
        order, plates, curves = self._by_plate
        pull *= trials.weight
        # 0 at the vehicle and 1 at the positive: how much of each control's error a well takes on.
        towards = np.sign(trials.full_effect - 1)[wells.owner]
        level = trials.levels(self.fits)[trials.replicates.owner]
        share = np.nan_to_num((level - 1) * towards)
        of_controls = sum(
            curves.sum(plates.sum((pull * shift)[order]) ** 2)
            for shift in (self.plates.vehicle_se * (1 - share), self.plates.positive_se * share)
        )
        disagreement = curves.sum(plates.sum((pull * self.misses)[order]) ** 2)
        shrink, between, known_by = self._between_plates(name, variance, disagreement)
        total = shrink * variance + np.maximum(between, of_controls)
        with np.errstate(divide="ignore", invalid="ignore"):
            # Satterthwaite's degrees of freedom.
            freedom = total**2 / ((shrink * variance) ** 2 / self.freedom + between**2 / known_by)
        return np.sqrt(total), np.minimum(np.nan_to_num(freedom), 10 * self.freedom)

    @cached_property
    def _by_plate(self) -> tuple[Ints, Segments, Segments]:
        """The order of the dosed wells by plate, the wells of each, and each curve's plates."""
        owner, plate = self.trials.wells.owner, self.plates.plate
        order = np.lexsort((plate, owner))
        order = order[self.trials.is_dosed[order]]
        plates = Segments.of(owner[order], plate[order])
        return order, plates, Segments.of(owner[order][plates.first])

    def _between_plates(
        self, name: str, variance: Floats, disagreement: Floats
    ) -> tuple[Floats, ...]:
        """From the screen's curves that are repeated on several plates: a factor where those agree
        better than their wells suggest, a variance where they agree worse, and its freedom."""
        order, plates, curves = self._by_plate
        dose = self.trials.replicates.owner[order]
        n_doses = plates.sum(
            (np.diff(dose, prepend=-1) != 0) | (np.diff(plates.owner, prepend=-1) > 0)
        )
        is_repeated = (curves.size > 1) & (2 * curves.mean(n_doses) > self.trials.doses.size)
        span = np.abs(self.fits.end - self.fits.start)
        is_telling = (
            is_repeated & (span**2 > 9 * self.scale * self.noise.usual_sd**2) & (variance > 0)
        )
        shrink, between, known_by = np.ones(len(span)), np.zeros(len(span)), np.ones(len(span))
        for members in self.peers:
            telling, taking = members & is_telling, members & is_repeated
            own = _plate_effect(curves.size[telling], variance[telling], disagreement[telling])
            shrink[taking], of_plate, known_by[taking] = self.peers.agreed(name, members, own)
            between[taking] = of_plate / curves.size[taking]
        return shrink, between, known_by


def _plate_effect(size: Ints, own: Floats, disagreement: Floats) -> tuple[float, float, float]:
    """The factor, the variance of one plate and its freedom, from curves on `size` plates."""
    from scipy.special import chdtri  # slow to import

    seen, freedom = disagreement * size / (size - 1), (size - 1).sum()
    ratio = ((size - 1) * seen / own).sum()
    if freedom and ratio > chdtri(freedom, 0.05):
        of_plate = float(np.median(own * size))
        for _ in range(4):
            weight = (size - 1) / (own * size + of_plate) ** 2
            of_plate = max(np.average((seen - own) * size, weights=weight), 0.0)
        return 1.0, of_plate, freedom
    agrees_better = freedom >= ENOUGH_FREEDOM and ratio < chdtri(freedom, 0.95)
    return ratio / freedom if agrees_better else 1.0, 0.0, 1.0
