"""The sections that draw morphology profiles: signatures and correlations."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from screen_platform.analysis.imaging.images import IMAGED_CONDITION
from screen_platform.analysis.labels import joined, plain, treatment_name
from screen_platform.analysis.morphology.correlation import pearson, similar_together
from screen_platform.analysis.robust import Floats
from screen_platform.report.delivery import Delivery
from screen_platform.report.section import Content

MOST_SIGNATURES = 300
MOST_CORRELATED = 200
ROWS_AT_ONCE = 2048


def kept_features(delivery: Delivery) -> pl.Series:
    return delivery.rows("morphology_features").filter("is_kept").sort("position")["feature"]


def profile_values(delivery: Delivery, profiles: pl.DataFrame) -> Floats:
    """Treatments by kept features."""
    return profiles["robust_z"].list.to_array(len(kept_features(delivery))).to_numpy()


def _furthest_first(delivery: Delivery, most: int) -> pl.DataFrame:
    profiles = delivery.rows("treatment_profiles")
    distances = delivery.rows("phenotype_distances").select(*IMAGED_CONDITION, "m_dist")
    context = {
        "cell_line": pl.col("cell_line"),
        "time_h": plain(pl.col("time_h")) + " h",
        "split": pl.col("split"),
    }
    varying = [text for key, text in context.items() if profiles[key].n_unique() > 1]
    # Only the keys are joined and sorted, as the profiles are large.
    ranked = profiles.select(IMAGED_CONDITION).join(
        distances, on=IMAGED_CONDITION, how="left", nulls_equal=True, maintain_order="left"
    )
    order = pl.arg_sort_by("m_dist", descending=True, nulls_last=True, maintain_order=True)
    shown = profiles[ranked.select(order.head(most)).to_series()]
    return shown.select("robust_z", name=joined(treatment_name(), *varying, separator=" · "))


def signatures(delivery: Delivery) -> Content | None:
    if not delivery.has("treatment_profiles"):
        return None
    shown = _furthest_first(delivery, MOST_SIGNATURES).with_columns(
        pl.col("robust_z").list.eval(pl.element().round(2))
    )
    data = {"signatures": shown, "signature_features": kept_features(delivery).to_frame()}
    return Content({"n_shown": shown.height, "n": delivery.rows("treatment_profiles").height}, data)


def correlations(delivery: Delivery) -> Content | None:
    """Of the treatments furthest from the controls, and of the features that vary most."""
    if (profiles := delivery.rows("treatment_profiles")).height < 3:
        return None
    furthest, features = _furthest_first(delivery, MOST_CORRELATED), kept_features(delivery)

    def parts() -> Iterator[Floats]:
        return (profile_values(delivery, part) for part in profiles.iter_slices(ROWS_AT_ONCE))

    means = sum(np.nansum(part, axis=0) for part in parts()) / profiles.height
    squares = sum(((np.nan_to_num(part) - means) ** 2).sum(axis=0) for part in parts())
    varied = np.argsort(-np.asarray(squares), kind="stable")[:MOST_CORRELATED]
    return Content(
        {"most": MOST_CORRELATED, "is_cut": max(profiles.height, len(features)) > MOST_CORRELATED},
        {
            "sample_r": _grid(furthest["name"], profile_values(delivery, furthest)),
            "feature_r": _grid(features[varied], np.hstack([part.T[varied] for part in parts()])),
        },
    )


def _grid(names: pl.Series, variables: Floats) -> pl.DataFrame:
    r = pearson(variables)
    order = similar_together(r)
    return pl.DataFrame({"name": names[order], "r": r[np.ix_(order, order)].round(2)})
