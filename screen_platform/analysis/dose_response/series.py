"""The wells of many dose series, as flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from screen_platform.analysis.fitting import Floats, Ints, Segments, Sigmoids, fit_sigmoids

HILL_LIMITS = (0.1, 5.0)


@dataclass(frozen=True)
class DoseSeries:
    """Wells sorted by curve, dose and response, and their means per dose."""

    curve_id: Ints
    dose: Floats
    log_dose: Floats
    response: Floats
    wells: Segments
    """The wells of each curve."""
    replicates: Segments
    """The wells of each dose."""
    doses: Segments
    """The doses of each curve; it indexes `mean_log_dose` and `mean`."""
    mean_log_dose: Floats
    mean: Floats
    pure_error: Floats
    """Each curve's sum of squares between replicates, which no fit can lower."""

    @classmethod
    def of(cls, curve_id: Ints, dose: Floats, response: Floats) -> Self:
        replicates = Segments.of(curve_id, dose)
        doses = Segments.of(curve_id[replicates.first])
        log_dose = np.log(dose)
        return cls(
            curve_id,
            dose,
            log_dose,
            response,
            wells=Segments.of(curve_id),
            replicates=replicates,
            doses=doses,
            mean_log_dose=log_dose[replicates.first],
            mean=replicates.mean(response),
            pure_error=doses.sum(replicates.squares_about_mean(response)),
        )

    def where(self, is_kept: np.ndarray) -> Self:
        if is_kept.all():
            return self
        return self.of(self.curve_id[is_kept], self.dose[is_kept], self.response[is_kept])

    def fit(self, floor: float) -> Sigmoids:
        """Least squares on all wells, from 1 towards a plateau between `floor` and 1."""
        fits = fit_sigmoids(
            self.doses,
            self.mean_log_dose,
            self.mean,
            self.replicates.size.astype(np.float64),
            start=(1.0, 1.0),
            end=(floor, 1.0),
            hill=HILL_LIMITS,
        )
        return Sigmoids(fits.start, fits.end, fits.log_ec50, fits.hill, fits.rss + self.pure_error)

    def observed_area(self) -> Floats:
        """Trapezoid of the dose means over log dose, per unit of range; NaN for one dose."""
        width = np.diff(self.mean_log_dose, prepend=0.0)
        width[self.doses.first] = 0.0
        span = self.doses.sum(width)
        area = self.doses.sum(width * (self.mean + np.roll(self.mean, 1)) / 2)
        return area / np.where(span > 0, span, np.nan)
