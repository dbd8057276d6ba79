"""Curves as they are tried with one model after another: wells, vehicle, weights and limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from screen_platform.analysis.dose_response.series import DoseSeries
from screen_platform.analysis.fitting import EC50_REACH, Floats, Ints, Segments, fit_sigmoids
from screen_platform.analysis.fitting.censored import SLACK_WEIGHT, fit_censored, residuals
from screen_platform.analysis.fitting.errors import unit_covariance
from screen_platform.analysis.fitting.sigmoid import HILL_LIMITS, Fits, Limits, Sigmoids
from screen_platform.analysis.fitting.two_phases import SECOND_HILL, Phases, fit_two_phases

Bools = NDArray[np.bool_]

PARAMETERS = ("start", "end", "log_ec50", "hill")
USUAL_HILL = (0.3, 5.0)
HEADROOM = 0.25
"""How far a plateau may lie beyond the responses, as a share of their range."""
SECOND_PHASES = {"bell": -1, "biphasic": 1}
"""Which way each goes, beside the first phase. Any other class has none, which is 0."""
LOG_HILL_SD = 1.0
"""What the limits of a slope amount to, where the wells say nothing about it."""


@dataclass(frozen=True)
class Trials:
    """Each curve's first element is its vehicle, at dose 0, whose weight may be 0."""

    log_dose: Floats
    response: Floats
    side: Ints
    weight: Floats
    """0 for a well that is set aside."""
    is_put_back: Bools
    """A person has decided that the well is no outlier."""
    wells: Segments
    replicates: Segments
    doses: Segments
    stated: Floats
    """The user's limits: `PARAMETERS` x (low, high) x curves; NaN where there is none."""
    full_effect: Floats
    """The level of the positive control, which a plateau may always reach; or NaN."""
    second_phase: Floats
    """What a person has decided, as in `SECOND_PHASES`; or NaN."""

    @classmethod
    def of(
        cls,
        series: DoseSeries,
        vehicle: Floats,
        vehicle_weight: Floats,
        stated: Floats,
        full_effect: Floats,
        is_put_back: Bools,
        second_phase: Floats,
    ) -> Self:
        first = series.wells.first
        return cls(
            np.insert(series.log_dose, first, -np.inf),
            np.insert(series.response, first, np.nan_to_num(vehicle)),
            np.insert(series.side, first, 0),
            np.insert(np.ones(len(series.response)), first, vehicle_weight),
            np.insert(is_put_back, first, False),
            Segments.sized(series.wells.size + 1),
            Segments.sized(np.insert(series.replicates.size, series.doses.first, 1)),
            Segments.sized(series.doses.size + 1),
            stated,
            full_effect,
            second_phase,
        )

    def where(self, is_chosen: Bools) -> Self:
        """Those curves."""
        if is_chosen.all():
            return self
        is_kept = is_chosen[self.wells.owner]
        return type(self)(
            self.log_dose[is_kept],
            self.response[is_kept],
            self.side[is_kept],
            self.weight[is_kept],
            self.is_put_back[is_kept],
            Segments.sized(self.wells.size[is_chosen]),
            Segments.sized(self.replicates.size[is_chosen[self.doses.owner]]),
            Segments.sized(self.doses.size[is_chosen]),
            self.stated[..., is_chosen],
            self.full_effect[is_chosen],
            self.second_phase[is_chosen],
        )

    def with_weights(self, wells: Ints, weights: Floats | float) -> Self:
        weight = self.weight.copy()
        weight[wells] = weights
        return replace(self, weight=weight)

    def binding(self, fits: Phases) -> Self:
        """With next to no weight on the bounds that the fits honour."""
        if not self.side.any():
            return self
        is_slack = (self.side != 0) & (self.misses(fits) == 0)
        return replace(self, weight=self.weight * np.where(is_slack, SLACK_WEIGHT, 1.0))

    @cached_property
    def is_dosed(self) -> Bools:
        return np.isfinite(self.log_dose)

    @cached_property
    def by_dose(self) -> tuple[Floats, Floats, Floats]:
        """Log dose, mean response and weight."""
        weight = self.replicates.sum(self.weight)
        mean = self.replicates.sum(self.weight * self.response) / np.where(weight > 0, weight, 1)
        return self.log_dose[self.replicates.first], mean, weight

    @cached_property
    def n_points(self) -> Floats:
        """The wells that are values and have weight, and the vehicle."""
        return self.wells.sum((self.weight > 0) & (self.side == 0))

    @property
    def lowest(self) -> Floats:
        return self.log_dose[self.wells.first + 1]

    @property
    def top(self) -> Floats:
        return self.log_dose[self.wells.last]

    @cached_property
    def extent(self) -> tuple[Floats, Floats]:
        """The least and the greatest dose mean, with the vehicle."""
        _, mean, weight = self.by_dose
        mean = np.where(weight > 0, mean, np.nan)
        return self.doses.min(mean), self.doses.max(mean)

    def levels(self, fits: Sigmoids) -> Floats:
        """The fitted response of each dose."""
        return fits[self.doses.owner].at(self.log_dose[self.replicates.first])

    def misses(self, fits: Sigmoids) -> Floats:
        """How far each well lies above its curve."""
        return -residuals(self.levels(fits)[self.replicates.owner], self.response, self.side)

    def limits(self, *, constrained: bool, hill: Limits | None = None) -> dict[str, Any]:
        """By parameter, the user's limits; and on each side where there is none, the default."""
        low, high = self.extent
        room = HEADROOM * (high - low) if constrained else np.inf
        low, high = low - room, high + room
        defaults = [
            (low, high),
            (np.fmin(low, self.full_effect), np.fmax(high, self.full_effect)),
            (self.lowest - EC50_REACH, self.top + (0.0 if constrained else EC50_REACH)),
            hill or (USUAL_HILL if constrained else HILL_LIMITS),
        ]
        return {
            name: (
                np.where(np.isnan(least), np.fmin(usual[0], most), least),
                np.where(np.isnan(most), np.fmax(usual[1], least), most),
            )
            for name, (least, most), usual in zip(PARAMETERS, self.stated, defaults, strict=True)
        }

    def sigmoids(self, *, constrained: bool = True) -> Phases:
        return Phases.of(self._fit(partial(fit_sigmoids, **self.limits(constrained=constrained))))

    def two_phases(self) -> Phases:
        most = (1 + 2 * HEADROOM) * (self.extent[1] - self.extent[0])
        limits = self.limits(constrained=True, hill=SECOND_HILL)
        way = self.second_phase * self._first_way() if self.needs_two_phases.any() else 0.0
        height_2 = np.where(way > 0, 0.0, -most), np.where(way < 0, 0.0, most)
        return self._fit(partial(fit_two_phases, **limits, height_2=height_2))

    @property
    def needs_two_phases(self) -> Bools:
        return np.abs(self.second_phase) == 1

    def _first_way(self) -> Floats:
        """1 or -1: where the dose means first move by a third of their range."""
        doses, (_, mean, weight) = self.doses, self.by_dose
        start = mean[doses.argmax(np.sign(weight))]
        change = np.where(weight > 0, mean - start[doses.owner], 0.0)
        is_far = 3 * np.abs(change) > (self.extent[1] - self.extent[0])[doses.owner]
        return np.sign(change[doses.argmax(is_far.astype(np.float64))])

    def _fit(self, fit: Callable[..., Fits]) -> Fits:
        def weighted(trials: Trials) -> Fits:
            return fit(trials.doses, *trials.by_dose)

        if self.side.any():
            points = self.wells, self.log_dose, self.response, self.side, self.weight
            return fit_censored(lambda weight: weighted(replace(self, weight=weight)), *points)
        fits = weighted(self)
        scatter = self.weight * (self.response - self.by_dose[1][self.replicates.owner]) ** 2
        return replace(fits, rss=fits.rss + self.wells.sum(scatter))

    def n_parameters(self, fits: Phases) -> Floats:
        return (self.stated[:, 0] != self.stated[:, 1]).sum(axis=0) + 3.0 * (fits.height_2 != 0)

    def linearised(self, fits: Phases, variance: Floats | float) -> tuple[Floats, Floats]:
        """The gradient at each dose, and the parameters' covariance at unit noise.

        A `variance` above 0, the wells', lets the limits of the slopes count as knowledge.
        """
        log_dose, _, weight = self.by_dose
        has_two, by_dose = fits.height_2 != 0, fits[self.doses.owner]
        gradient = (Phases if has_two.any() else Sigmoids).gradient(by_dose, log_dose)
        prior = np.zeros((7, len(self.wells)))
        prior[[3, 6]] = variance / LOG_HILL_SD**2
        prior[:4][self.stated[:, 0] == self.stated[:, 1]] = np.inf
        prior[4:, ~has_two] = np.inf
        return gradient, unit_covariance(self.doses, gradient, weight, prior[: len(gradient)])

    def leverage(self, fits: Phases, variance: Floats) -> Floats:
        """The share of its own error by which each well moves the curve towards itself."""
        gradient, covariance = self.linearised(fits, variance)
        at_dose = sum(
            (1 + (row != column)) * gradient[row] * gradient[column] * each[self.doses.owner]
            for row in range(len(gradient))
            for column, each in enumerate(covariance[row, : row + 1])
        )
        return np.clip(self.weight * np.asarray(at_dose)[self.replicates.owner], 0.0, 1.0)
