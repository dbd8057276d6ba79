"""Fit each curve in the way that its assay asks for, and put the estimates in a frame."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from screen_platform.analysis.dose_response import diagnostics, potency
from screen_platform.analysis.dose_response.classes import (
    WELL_FITTED,
    misses_potency,
    with_activity,
    without_needless_refits,
)
from screen_platform.analysis.dose_response.intervals import Errors, Plates
from screen_platform.analysis.dose_response.noise import (
    ENOUGH_CURVES,
    Noise,
    baseline_noise,
    own_noise,
    rough_noise,
)
from screen_platform.analysis.dose_response.peers import Peers, Pool
from screen_platform.analysis.dose_response.potency import HALF
from screen_platform.analysis.dose_response.rules import LIMIT_COLUMNS, Rules
from screen_platform.analysis.dose_response.series import DoseSeries
from screen_platform.analysis.dose_response.shapes import NOTABLE_SHARE, choose_models
from screen_platform.analysis.dose_response.trials import Bools, Trials
from screen_platform.analysis.fitting import Floats, Ints
from screen_platform.analysis.fitting.frames import from_arrays
from screen_platform.analysis.fitting.sigmoid import Limits
from screen_platform.analysis.fitting.two_phases import Phases

VEHICLE_WELLS = 2.0
"""The vehicle counts as this many wells, however many it has: they lie elsewhere on the plate."""
CUTOFF_IN_SD = 3.0
DSS_THRESHOLD_PCT = 10.0
WELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Batch:
    series: DoseSeries
    wells: pl.DataFrame
    """For each well of `series`: its `row`, `plate_id`, `is_put_back` and controls' errors."""
    design: pl.DataFrame
    """For each curve: its vehicle, limits, `second_phase` and `screen_id`."""
    pool: Pool
    stage: str = ""
    """Curves pool their estimates only with those that are fitted in the same way."""

    def where(self, is_chosen: Bools) -> Self:
        is_kept = is_chosen[self.series.wells.owner]
        parts = (
            self.series.where(is_kept),
            self.wells.filter(is_kept),
            self.design.filter(is_chosen),
        )
        return type(self)(*parts, self.pool, self.stage)

    def __getitem__(self, name: str) -> Floats:
        return self.design[name].cast(pl.Float64).to_numpy()

    @property
    def screen(self) -> Ints:
        return self.design["screen_id"].to_numpy()

    @property
    def peers(self) -> Peers:
        return Peers(self.screen, self.design, self.pool, self.stage)

    def trials(self, vehicle_weight: Floats | float) -> Trials:
        stated = np.stack([self[name] for name in LIMIT_COLUMNS]).reshape(4, 2, -1)
        weight = np.where(np.isnan(self["vehicle"]), 0.0, vehicle_weight)
        is_put_back = self.wells["is_put_back"].to_numpy()
        return Trials.of(
            self.series,
            self["vehicle"],
            weight,
            stated,
            self["full_effect"],
            is_put_back,
            self["second_phase"],
        )

    def of_wells(self, name: str, missing: int) -> np.ndarray:
        """Laid out as in `Trials`."""
        values = self.wells[name].fill_null(missing).to_numpy()
        return np.insert(values, self.series.wells.first, missing)


def estimates(batch: Batch, rules: Rules) -> pl.DataFrame:
    """One row for each curve of `batch`, all of which have three doses or more."""
    is_free, part = batch.design["is_free"].to_numpy(), _parts(batch)
    frames = [
        fit(replace(batch.where(chosen), stage=fit.__name__), rules)
        for number in np.unique(part)
        for fit, of_kind in ((_from_the_vehicle, ~is_free), (_with_four_parameters, is_free))
        if (chosen := of_kind & (part == number)).any()
    ]
    return pl.concat(frames, how="diagonal_relaxed")


def _parts(batch: Batch) -> Ints:
    """Bounds the memory. A huge screen is divided into like samples, which each tell its noise."""
    screen, sizes = batch.screen, batch.series.wells.size
    n_of_screen = 1 + np.bincount(screen, sizes).astype(np.int64) // WELLS_AT_ONCE
    rank = batch.design.select(pl.int_range(pl.len()).over("screen_id")).to_series().to_numpy()
    return (screen + rank % n_of_screen[screen]) % (1 + sizes.sum() // WELLS_AT_ONCE)


def _from_the_vehicle(batch: Batch, rules: Rules) -> pl.DataFrame:
    """The fit of GRmetrics; and where the wells disagree with that, one with a free baseline."""
    series, floor = batch.series, rules.floor
    best = series.fit(floor)
    outliers = diagnostics.outlying_wells(series, best, floor)
    may_go = ~batch.wells["is_put_back"].to_numpy()[outliers] & rules.sets_aside
    decisive = np.where(may_go, outliers, -1)
    sigmoids, is_kept = diagnostics.without_decisive_outliers(series, best, decisive, floor, HALF)
    fits, trials = Phases.of(sigmoids), batch.trials(0.0)
    trials.stated[:2] = np.array([[1.0, 1.0], [floor, 1.0]])[..., None]
    trials.weight[trials.is_dosed] = is_kept
    rows = batch.wells["row"].to_numpy()
    held = _described(batch, trials, fits, None, own_noise(trials)).hstack(
        from_arrays(
            {
                "rss": best.rss,
                "noise": np.sqrt(fits.rss / np.maximum(series.wells.sum(is_kept) - 3, 1)),
                "outlier_row": np.where(outliers >= 0, rows[outliers], -1),
            }
        )
    )
    held = held.with_columns(is_refitted=False, is_constrained=False)
    is_doubted = _disagrees(batch, trials, fits, best.rss, rules) | trials.needs_two_phases
    if not is_doubted.any():
        return held
    doubted = batch.where(is_doubted)
    doses, mean = doubted.series.doses, doubted.series.mean
    # No potency explains low doses above the vehicle, in a curve that ends below it.
    begins_above = np.minimum(mean[doses.first], mean[doses.first + 1]) > 1 + NOTABLE_SHARE
    design = doubted.design.with_columns(
        end_low=pl.lit(floor, pl.Float64),
        n_vehicle=pl.Series(np.where(begins_above & (mean[doses.last] < 1), 0.0, VEHICLE_WELLS)),
    )
    refits = _chosen(replace(doubted, design=design, stage="refit"), rules)
    refits = refits.with_columns(rss=best.rss[is_doubted], is_refitted=True)
    hinted = refits.filter(pl.col("fit_height_2") != 0, "is_active")["curve_id"].implode()
    held = held.with_columns(hints_at_phase=pl.col("curve_id").is_in(hinted))
    refits = without_needless_refits(
        refits, doubted.series, fits[is_doubted], rules, trials.needs_two_phases[is_doubted]
    )
    kept = held.join(refits, on="curve_id", how="anti")
    return pl.concat([kept, refits], how="diagonal_relaxed")


def _disagrees(batch: Batch, trials: Trials, fits: Phases, rss: Floats, rules: Rules) -> Bools:
    """Whether a dose is off the curve by more than noise, or a potency is missed."""
    series = batch.series
    doses, level = series.doses, fits[series.doses.owner].at(series.mean_log_dose)
    n_wells, total = series.wells.size, series.total_squares()
    is_poor, sd = rss > (1 - WELL_FITTED) * total, rough_noise(trials, fits, batch.peers)
    sd[batch.peers.count() < ENOUGH_CURVES] = 0.0  # they may be all misfit
    is_exact = ~(series.may_be_lower | series.may_be_higher)
    farthest = doses.max(np.where(is_exact, np.abs(series.mean - level), 0.0))
    # A second step hides in a shallow sigmoid, which stays near every dose.
    notable = np.where(
        is_poor,
        np.maximum(NOTABLE_SHARE, 4 * sd * np.sqrt(doses.size / n_wells)),
        NOTABLE_SHARE / 3,
    )
    freedom = np.maximum(n_wells - 3, 1)
    is_off = (farthest > notable) & (rss > sd**2 * (freedom + 4 * np.sqrt(2 * freedom)))
    return (n_wells >= potency.MIN_WELLS_TO_TEST) & (
        is_off | misses_potency(series, fits, rss, rules)
    )


def _with_four_parameters(batch: Batch, rules: Rules) -> pl.DataFrame:
    """`rss` is that of the best sigmoid through every well, with only the user's limits."""
    n_vehicle = np.nan_to_num(batch["n_vehicle"]) * (not rules.constraints)
    plain = batch.trials(n_vehicle)
    best = plain.sigmoids(constrained=False)
    if rules.constraints:
        found = _chosen(batch, rules)
    else:
        noise = own_noise(plain, batch["vehicle_error"] * np.sqrt(n_vehicle))
        found = _described(batch, plain, best, best, noise).with_columns(is_constrained=False)
    # The rows at dose 0 are points like any other here.
    among_vehicles = np.nan_to_num(batch["vehicle_error"] ** 2 * n_vehicle * (n_vehicle - 1))
    n_wells, wells = batch.series.wells.size, batch.series.wells
    gap = np.nan_to_num(batch["vehicle"] - wells.mean(batch.series.response))
    return found.with_columns(
        rss=best.rss + among_vehicles,
        vehicle_squares=among_vehicles + gap**2 * n_wells * n_vehicle / (n_wells + n_vehicle),
        freedom=n_wells + n_vehicle - plain.n_parameters(best),
        n_parameters=plain.n_parameters(best),
        is_refitted=False,
    )


def _chosen(batch: Batch, rules: Rules) -> pl.DataFrame:
    from scipy.special import fdtrc  # slow to import

    whole = batch.trials(np.fmin(batch["n_vehicle"], VEHICLE_WELLS))
    choice = choose_models(whole, batch.peers, outliers=rules.sets_aside)
    trials, fits, noise = choice.trials, choice.fits, choice.noise
    within, between = baseline_noise(whole, noise, batch.peers)
    wells, misses = trials.wells, trials.misses(fits)
    mean = wells.sum(trials.weight * trials.response) / wells.sum(trials.weight)
    total = wells.sum(trials.weight * (trials.response - mean[wells.owner]) ** 2)
    sd = np.maximum(noise.sd, noise.usual_sd[wells.owner])
    freedom = noise.prior_freedom + np.maximum(trials.n_points - trials.n_parameters(fits), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = (noise.prior_freedom + wells.sum(trials.weight * (misses / sd) ** 2)) / freedom
        variance = np.maximum(scale, 1e-6) * wells.mean(sd**2)
        p_effect = fdtrc(2, freedom, np.maximum(total - fits.rss, 0) / 2 / variance)
    is_beyond = np.abs(np.where(trials.weight > 0, 0, misses)) * trials.is_dosed
    worst = wells.argmax(is_beyond)
    found = {
        "cutoff": CUTOFF_IN_SD * within,
        "offset_cutoff": CUTOFF_IN_SD * between,
        "from_vehicle": np.abs(fits.at(trials.top) - batch["vehicle"]),
        "least_from_vehicle": batch.series.doses.min(
            np.abs(batch.series.mean - batch["vehicle"][batch.series.doses.owner])
        ),
        "p_effect": p_effect,
        "is_constrained": choice.is_constrained,
        "is_vehicle_released": (trials.weight[wells.first] == 0) & ~np.isnan(batch["vehicle"]),
        "outlier_row": np.where(is_beyond[worst] > 0, batch.of_wells("row", -1)[worst], -1),
    }
    best = trials.sigmoids(constrained=False) if batch.design["is_free"].any() else None
    return (
        _described(batch, trials, fits, best, noise)
        .hstack(from_arrays(found))
        .pipe(with_activity, rules)
    )


def _described(
    batch: Batch, trials: Trials, fits: Phases, best: Phases | None, noise: Noise
) -> pl.DataFrame:
    """`best` is the sigmoid without the default constraints, for profiled intervals."""
    series, doses = batch.series, trials.doses
    plates = Plates(
        batch.of_wells("plate_id", -1),
        *(batch.of_wells(f"{c}_se", 0) for c in ("vehicle", "positive")),
    )
    errors = Errors(trials.binding(fits), fits, noise, plates, batch.peers)
    log_dose, _, weight = trials.by_dose
    level, lowest, top = trials.levels(fits), trials.lowest, trials.top
    # Without a vehicle, nothing is known of the response below the lowest dose.
    origin = np.where(weight[doses.first] > 0, fits.start, level[doses.first + 1])
    origin = np.where(trials.stated[0, 0] == trials.stated[0, 1], fits.start, origin)
    change = np.where(np.isfinite(log_dose), np.abs(level - origin[doses.owner]), 0.0)
    effect, dosed_level = doses.max(change), np.where(np.isfinite(log_dose), level, np.nan)
    log_x50 = fits.log_dose_falling_to(HALF, lowest, top)
    is_within = np.abs(fits.log_ec50 - (lowest + top) / 2) <= (top - lowest) / 2 + potency.ROUNDING
    is_wanted = is_within & (effect**2 > errors.scale * noise.usual_sd**2)
    low, high, error = errors.limits_of_midpoint(best, is_wanted)
    x50_low, x50_high = errors.limits_of_dose(log_x50)
    is_aside = (trials.weight == 0) & trials.is_dosed
    limits, loose = (trials.limits(constrained=each) for each in (True, False))
    has_potency = batch.design["has_potency"].to_numpy()
    found = from_arrays(
        {
            "curve_id": series.curve_id[series.wells.first],
            "fit_baseline": fits.start,
            "fit_plateau": fits.end,
            "fit_slope": fits.hill,
            "fit_midpoint": fits.log_ec50,
            "fit_height_2": fits.height_2,
            "fit_slope_2": fits.hill_2,
            "fit_midpoint_2": fits.log_ec50_2,
            "fit_rss": fits.rss,
            "effect": effect,
            "swing": doses.max(dosed_level) - doses.min(dosed_level),
            "effect_below_top": change[doses.last - 1],
            "progress_lowest": fits.progress(lowest),
            "progress_below_top": fits.progress(log_dose[doses.last - 1]),
            "progress_top": fits.progress(top),
            "has_baseline": origin == fits.start,
            "is_determined": doses.sum(weight > 0)
            >= trials.n_parameters(fits) - 3 * (fits.height_2 != 0),
            "is_slope_at_limit": _is_at_limit(fits.hill, limits["hill"], loose["hill"]),
            "is_plateau_at_limit": _is_at_limit(fits.end, limits["end"], loose["end"]),
            "x50": log_x50,
            "x50_low": x50_low,
            "x50_high": x50_high,
            "ec50_low": low,
            "ec50_high": high,
            "log10_ec50_se": error / np.log(10),
            "baseline_se": errors.plain_error(0),
            "plateau_se": errors.plain_error(1),
            "hill_se": errors.plain_error(3) * fits.hill,
            **potency.brackets(
                series,
                np.where(has_potency, log_x50, fits.log_ec50),
                ~is_aside[trials.is_dosed] | noise.knows_slopes,
                has_potency,
            ),
            "dss": drug_sensitivity_score(fits, lowest, top),
            "n_set_aside": trials.wells.sum(is_aside),
        }
    ).with_columns(pl.col("^(fit_midpoint.*|x50.*|ec50_.*)$").clip(-700, 700).exp())
    aside = pl.DataFrame(
        {
            "curve_id": series.curve_id[is_aside[trials.is_dosed]],
            "set_aside_rows": batch.of_wells("row", -1)[is_aside],
        }
    )
    return found.join(
        aside.group_by("curve_id").agg("set_aside_rows"),
        on="curve_id",
        how="left",
        maintain_order="left",
    )


def _is_at_limit(value: Floats, *limits: Limits) -> Bools:
    """A parameter that is fixed is not."""
    return np.any(
        [(np.abs(value - end) < 1e-6) & (pair[0] < pair[1]) for pair in limits for end in pair],
        axis=0,
    )


def drug_sensitivity_score(fits: Phases, log_low: Floats, log_high: Floats) -> Floats:
    """DSS2, from 0 to 50: the share of the tested range's area above 10% inhibition that the
    curve fills, in percent, divided by log10 of its plateau inhibition."""
    level = 1 - DSS_THRESHOLD_PCT / 100
    onset = np.clip(np.nan_to_num(fits.log_dose_at(level), nan=np.inf), log_low, log_high)
    area = np.maximum(level * (log_high - onset) - fits.area(onset, log_high), 0)
    plateau = fits.end.copy()
    if (is_other := (fits.start != 1) | (fits.end > 1) | (fits.height_2 != 0)).any():
        low, high = log_low[is_other], log_high[is_other]
        levels = np.maximum(fits[is_other].at(np.linspace(low, high, 101)), 0.0)
        area[is_other] = np.trapezoid(np.maximum(level - levels, 0), dx=0.01, axis=0) * (high - low)
        ends = np.minimum(fits.end, fits.end + fits.height_2)[is_other]
        plateau[is_other] = np.clip(ends, 0.0, levels.min(axis=0))
    plateau_pct = np.maximum(100 * (1 - plateau), DSS_THRESHOLD_PCT)
    return 100 * area / (level * (log_high - log_low)) / np.log10(plateau_pct)
