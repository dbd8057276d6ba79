"""Mean potency over runs, and the minimum significant ratio (MSR)."""

import numpy as np
import polars as pl

from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.dose_response.overruling import REJECTED
from screen_platform.analysis.fitting.errors import t_quantile
from screen_platform.analysis.fitting.frames import first_reason, without_nan
from screen_platform.analysis.keys import CONTEXT
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.analysis.potency.runs import ABOVE, BELOW, INACTIVE, MEASURED, UNDEFINED

MSR_IN_SDS = 2.0
"""Two potencies differ when they are this many SDs of a difference apart."""
GOOD_MSR = 3.0
SETTLED_RUNS = 6
LEAST_COMPOUNDS = 5
COUNTED = {
    "n_runs": [MEASURED],
    "n_inactive": [INACTIVE],
    "n_bounded": [ABOVE, BELOW],
    "n_failed": [FAILED_QC],
    "n_undefined": [UNDEFINED, REJECTED],
}


def potency_summary(runs: pl.DataFrame) -> pl.DataFrame:
    """A row per curve: the geometric mean of its runs' EC50s, its t interval, and the MSR.

    Runs that were inactive or beyond the doses would pull the mean their way, so it is then a
    bound, and the scatter of the rest is not the curve's.
    """
    log_ec50, outcome, n = pl.col("ec50").log(), pl.col("outcome"), pl.col("n_runs")
    curves = runs.group_by(CURVE, maintain_order=True).agg(
        pl.col("run_by", "is_reference_compound").first(),
        **{name: outcome.is_in(outcomes).sum() for name, outcomes in COUNTED.items()},
        n_tested=pl.len(),
        mean=log_ec50.mean(),
        sd=log_ec50.std(),
        ec50_min=pl.col("ec50").min(),
        ec50_max=pl.col("ec50").max(),
        is_rejected=(outcome == REJECTED).any(),
        is_weaker=outcome.is_in([INACTIVE, ABOVE]).any(),
        is_stronger=(outcome == BELOW).any(),
        is_two_way=pl.col("direction").drop_nulls().n_unique() > 1,
    )
    weaker, stronger = pl.col("is_weaker"), pl.col("is_stronger")
    no_mean = first_reason(
        (pl.col("is_rejected"), REJECTED),
        (pl.col("n_failed") == pl.col("n_tested"), FAILED_QC),
        (n == 0, "no run gave an EC50"),
        (pl.col("is_two_way"), "the response rises in one run and falls in another"),
        (n <= pl.col("n_inactive") + pl.col("n_bounded"), "too many runs gave no EC50"),
        (weaker & stronger, "runs lie both above and below the doses"),
    )
    no_spread = pl.coalesce(
        no_mean,
        first_reason(
            (weaker | stronger, "a run was inactive or beyond the doses, so the mean is a bound"),
            (n == 1, "one run has no scatter"),
        ),
    )
    mean = pl.when(no_mean.is_null()).then("mean")
    sd = pl.when(no_spread.is_null()).then("sd")
    t = pl.Series(t_quantile(curves["n_runs"].cast(pl.Int64).to_numpy() - 1, 0.025))
    margin = sd / n.sqrt() * t
    return without_nan(
        curves.with_columns(
            ec50=mean.exp(),
            ec50_bound=pl.when(no_mean.is_null()).then(
                first_reason((weaker, ">"), (stronger, "<"))
            ),
            ec50_low=(mean - margin).exp(),
            ec50_high=(mean + margin).exp(),
            msr=(sd * MSR_IN_SDS * np.sqrt(2)).exp(),
            reason=no_spread,
        )
    )


def run_agreement(runs: pl.DataFrame) -> pl.DataFrame | None:
    """The replicate-experiment study of Eastwood et al. (2006), for each two successive runs."""
    after = {f"{name}_2": pl.col(name).shift(-1).over(CURVE) for name in ("run", "ec50")}
    sound = runs.filter(pl.col("outcome") != FAILED_QC)
    pairs = sound.with_columns(**after).drop_nulls("run_2")
    change = (pl.col("ec50_2") / pl.col("ec50")).log()
    mean, reach = change.mean(), MSR_IN_SDS * change.std()
    key = [*CONTEXT, "run_by", "run", "run_2"]
    agreement = pairs.group_by(key).agg(
        pl.col("run_number").min(),
        n_treatments=change.count(),
        n_unpaired=change.null_count(),
        mean_ratio=mean.exp(),
        msr=reach.exp(),
        agreement_low=(mean - reach).exp(),
        agreement_high=(mean + reach).exp(),
    )
    agreement = agreement.filter(pl.col("n_treatments") >= LEAST_COMPOUNDS)
    if agreement.is_empty():
        return None
    is_close = (pl.col("agreement_low") > 1 / GOOD_MSR) & (pl.col("agreement_high") < GOOD_MSR)
    return agreement.sort(*CONTEXT, "run_number", *key[-3:]).with_columns(is_reproducible=is_close)
