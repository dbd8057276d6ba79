"""What each reference model expects of a combination, in percent inhibition."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from screen_platform.analysis.fitting import Floats, Segments, Sigmoids, fit_sigmoids
from screen_platform.analysis.synergy.layout import Layout

MODEL_NAMES = {"hsa": "HSA", "bliss": "Bliss", "loewe": "Loewe", "zip": "ZIP"}
MODELS = tuple(MODEL_NAMES)

HILL_LIMITS = (0.1, 10.0)
MIN_ACTIVITY_PCT = 5.0
"""A drug whose curve rises less than this over its tested doses is inactive."""
MAX_BASELINE_PCT = 90.0
BISECTIONS = 36


@dataclass(frozen=True)
class Surfaces:
    """Arrays over the cells of a layout, NaN where undefined, and the curves behind them."""

    response: Floats
    expected: dict[str, Floats]
    zip_fitted: Floats
    agents: Sigmoids
    is_active: NDArray[np.bool_]
    slices: Sigmoids
    baseline: Floats
    """Per block: the response that was rescaled to 0; NaN if none was."""

    def excess(self, model: str) -> Floats:
        return (self.zip_fitted if model == "zip" else self.response) - self.expected[model]


def fit_inhibition(
    curves: Segments, log_dose: Floats, response: Floats, anchor: Floats | None = None
) -> Sigmoids:
    """Asymptotes lie in [-100, 100], or as low as the data; `anchor` fixes those at dose 0."""
    floor = np.minimum(curves.min(response), -100.0)
    anchor = np.full(len(curves), np.nan) if anchor is None else anchor
    is_free = np.isnan(anchor)
    start = np.where(is_free, floor, anchor), np.where(is_free, 100.0, anchor)
    return fit_sigmoids(curves, log_dose, response, start=start, end=(floor, 100), hill=HILL_LIMITS)


def surfaces(layout: Layout, observed: Floats, *, correct_baseline: bool) -> Surfaces:
    """Apply the four models to `observed`, which has a value for each measured cell."""
    lines, slices = layout.agents, layout.slices
    response = observed.copy()
    agents = fit_inhibition(lines.points, lines.log_dose, response[lines.cell])
    baseline = np.full(len(layout.agent), np.nan)
    if correct_baseline:
        ends = np.minimum(agents.start, agents.at(lines.log_dose[lines.points.last]))
        np.fmin.at(baseline, lines.block, ends)
        baseline[baseline > MAX_BASELINE_PCT] = np.nan
        shift = np.nan_to_num(baseline)[layout.block]
        response = 100 * (response - shift) / (100 - shift)
        agents = fit_inhibition(lines.points, lines.log_dose, response[lines.cell])
    is_active = agents.at(lines.log_dose[lines.points.last]) - agents.start >= MIN_ACTIVITY_PCT

    gap, axis = layout.interpolated, layout.interpolated_axis
    response[gap] = agents[layout.agent[layout.block[gap], axis]].at(layout.log_dose[gap, axis])

    expected = {model: np.full(len(response), np.nan) for model in MODELS}
    alone = np.where(layout.alone >= 0, response[layout.alone], np.nan)
    expected["hsa"][layout.scored] = np.fmax.reduce(alone, axis=1)
    expected["bliss"][layout.scored] = bliss(alone)

    log_dose = layout.log_dose[layout.modelled]
    is_present = np.isfinite(log_dose)
    agent = layout.agent[layout.block[layout.modelled]]
    curves = agents[agent]
    expected["zip"][layout.modelled] = bliss(np.where(is_present, curves.at(log_dose), np.nan))
    expected["loewe"][layout.modelled] = loewe(curves, log_dose, is_present & is_active[agent])

    anchor = np.where(layout.anchor >= 0, response[layout.anchor], np.nan)
    fits = fit_inhibition(slices.points, slices.log_dose, response[slices.cell], anchor)
    total = np.bincount(slices.cell, fits[slices.points.owner].at(slices.log_dose), len(response))
    zip_fitted = np.full(len(response), np.nan)
    zip_fitted[layout.modelled] = total[layout.modelled] / is_present.sum(axis=1)
    return Surfaces(response, expected, zip_fitted, agents, is_active, fits, baseline)


def bliss(alone: Floats) -> Floats:
    """Independent action of the drugs in each row; NaN is an absent drug."""
    return 100 * (1 - np.nanprod(1 - alone / 100, axis=1))


def loewe(curves: Sigmoids, log_dose: Floats, is_acting: NDArray[np.bool_]) -> Floats:
    """The effect at which the doses of a row, as shares of their equally effective doses, sum to 1.

    No dose of a drug reaches an effect above its plateau, so its share there is 0. An inactive
    drug is the limit of that; with no active drug the untreated response is expected.
    """
    is_present = np.isfinite(log_dose)
    untreated = (curves.start * is_present).sum(axis=1) / is_present.sum(axis=1)
    has_active = is_acting.any(axis=1)
    low = np.where(has_active, np.where(is_acting, curves.start, -np.inf).max(axis=1), untreated)
    high = np.where(has_active, np.where(is_acting, curves.end, -np.inf).max(axis=1), untreated)

    drugs = [
        (
            curves.start[:, axis].copy(),
            np.where(is_acting[:, axis], curves.end[:, axis], -np.inf),
            np.exp(log_dose[:, axis] - curves.log_ec50[:, axis]),
            1 / curves.hill[:, axis],
        )
        for axis in np.flatnonzero(is_acting.any(axis=0))
    ]
    effect, step = (low + high) / 2, (high - low) / 4
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        for _ in range(BISECTIONS):
            shares = sum(
                np.where(
                    effect < end, ratio * np.abs((end - effect) / (effect - start)) ** power, 0
                )
                for start, end, ratio, power in drugs
            )
            effect = effect + np.where(shares > 1, step, -step)
            step = step / 2
    return effect
