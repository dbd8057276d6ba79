"""From the normalised wells of a whole screen to its treatments."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import polars as pl

from screen_platform.analysis.comparison.multiple_testing import adjust_p
from screen_platform.analysis.imaging.images import (
    CONTROL_GROUP,
    IMAGED_CONDITION,
    MEASURED,
    NOT_MEASURED,
    ONLY_FAILED,
    agreed,
)
from screen_platform.analysis.labels import joined
from screen_platform.analysis.morphology.consensus import consensus
from screen_platform.analysis.morphology.normalise import sphere, without_cell_count
from screen_platform.analysis.morphology.profiles import (
    Indices,
    Mask,
    Profiles,
    TreatmentProfiles,
    group_numbers,
    members,
)
from screen_platform.analysis.morphology.selection import STEPS, Limits, Selection, select_features
from screen_platform.analysis.morphology.well_values import StackedPlates, WellValues, of_features
from screen_platform.analysis.plates.normalise import ENOUGH_NEGATIVES
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.analysis.robust import Floats

CONTEXT = ["cell_line", "time_h", "split"]
TREATED_ROLES = ["sample", "positive"]
FEATURES_AT_ONCE = 64


@dataclass(frozen=True)
class ProfiledScreen:
    wells: pl.DataFrame
    """The usable ones, with `is_reference`, `role` and `cell_count`."""
    scores: WellValues
    features: list[str]
    selection: Selection
    treatments: Indices
    """Each well's treatment, from 0; -1 for a negative or other control."""
    sphering: tuple[float | None] | None
    """The regularisation, if profiles are to be sphered."""

    @property
    def is_control(self) -> Mask:
        return self.wells["is_reference"].to_numpy()

    def reduced(self, is_kept: Mask) -> WellValues:
        kept = of_features(self.scores, is_kept)
        if not (self.sphering and is_kept.any()):
            return kept
        sphered = kept[:]
        for wells in members(group_numbers(self.wells, CONTEXT)):
            if self.is_control[wells].sum() >= ENOUGH_NEGATIVES:
                sphered[wells] = sphere(sphered[wells], self.is_control[wells], *self.sphering)
        return sphered

    def by_treatment(self, method: str, annotation: Sequence[str]) -> TreatmentProfiles:
        replicates, found = members(self.treatments), self.selection
        rows = describe_treatments(self.wells.filter(self.treatments >= 0), annotation)

        def combined(scores: WellValues, is_kept: Mask) -> Profiles:
            names = list(compress(self.features, is_kept))
            return Profiles(rows, consensus(scores, replicates, method), names)

        cleaned = combined(of_features(self.scores, found.is_cleaned), found.is_cleaned)
        if method == "median" and not self.sphering:
            return TreatmentProfiles(cleaned, cleaned.keep(found.is_reduced[found.is_cleaned]))
        return TreatmentProfiles(
            cleaned, combined(self.reduced(found.is_reduced), found.is_reduced)
        )

    def feature_table(self, scales: pl.DataFrame, bookkeeping: pl.DataFrame) -> pl.DataFrame:
        """With the `bookkeeping` features, which were never read."""
        found = self.selection
        read = pl.DataFrame(
            {
                "feature": self.features,
                "is_kept": found.is_reduced,
                "reason": pl.Series(found.reasons, dtype=pl.String),
                "is_cleaned": found.is_cleaned,
                "is_in_distances": found.is_sound,
                "replicate_r": pl.Series(found.replicate_r, nan_to_null=True),
            }
        )
        lacking = scales.group_by("feature").agg(
            n_plates_lacking=scales["plate"].n_unique() - pl.col("plate").n_unique()
        )
        read = read.join(lacking, on="feature", maintain_order="left").with_columns(
            position=pl.when("is_kept").then(pl.col("is_kept").cum_sum()),
            note=pl.lit(
                found.skipped and f"features were not chosen by replicates, as {found.skipped}",
                pl.String,
            ),
        )
        unread = bookkeeping.with_columns(reason=pl.lit(STEPS[0]))
        return pl.concat([read, unread], how="diagonal_relaxed").with_columns(
            pl.col(pl.Boolean).fill_null(False)
        )


def treatment_numbers(rows: pl.DataFrame, keys: Sequence[str] = IMAGED_CONDITION) -> Indices:
    is_treated = rows["role"].is_in(TREATED_ROLES).to_numpy()
    numbers = np.full(rows.height, -1)
    numbers[is_treated] = group_numbers(rows.filter(is_treated), keys)
    return numbers


def describe_treatments(wells: pl.DataFrame, annotation: Sequence[str]) -> pl.DataFrame:
    """A compound that is the positive control anywhere, and a sample elsewhere, is a positive."""
    return wells.group_by(IMAGED_CONDITION, maintain_order=True).agg(
        pl.col("role").min(), agreed("gene"), pl.len().alias("n_wells"), *map(agreed, annotation)
    )


def every_treatment(
    figures: pl.DataFrame, wells: pl.DataFrame, annotation: Sequence[str]
) -> pl.DataFrame:
    """Adds the cell count, and a row for each treatment that has no usable well.

    It may have killed, or lie only on plates with `_is_failed`; then it keeps their cell count.
    """
    count, is_failed = pl.when(~pl.col("is_masked")).then("value"), pl.col("_is_failed")
    baseline = count.filter("is_reference").median().over(CONTROL_GROUP)
    is_sound = ~is_failed & ~pl.col("is_masked") & ~pl.col("_is_omitted")
    treated = (
        wells.with_columns(_fold=count / pl.when(baseline > 0).then(baseline))
        .filter(pl.col("role").is_in(TREATED_ROLES))
        .filter(~(is_failed & is_sound.any().over(IMAGED_CONDITION)))
    )
    pooled = treated.group_by(IMAGED_CONDITION, maintain_order=True).agg(
        cell_count_fold=pl.col("_fold").median(), _has_failed=is_failed.any()
    )
    described = describe_treatments(treated, annotation).drop("n_wells")
    rows = described.hstack(pooled.drop(IMAGED_CONDITION)).join(
        figures.drop("role", "gene", *annotation, strict=False),
        on=IMAGED_CONDITION,
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    has_no_well = pl.col("n_wells").is_null()
    return rows.with_columns(
        pl.col("n_wells").fill_null(0),
        mp_adjusted=pl.Series(adjust_p(rows["mp_value"].to_numpy()), nan_to_null=True),
        status=pl.when("_has_failed")
        .then(pl.lit(FAILED_QC))
        .when(has_no_well)
        .then(pl.lit(NOT_MEASURED))
        .otherwise(pl.lit(MEASURED)),
        note=pl.when("_has_failed")
        .then(pl.lit(ONLY_FAILED))
        .when(has_no_well)
        .then(pl.lit("no usable well: see well_profiles"))
        .otherwise(
            joined(
                pl.col("note"),
                pl.when(pl.col("map").is_null()).then(pl.lit("no mAP without replicates")),
            )
        ),
    ).drop("_has_failed")


def profile_screen(
    wells: pl.DataFrame,
    profiles: pl.DataFrame,
    scales: pl.DataFrame,
    limits: Limits,
    *,
    regress_cell_count: bool = False,
    sphering: tuple[float | None] | None = None,
) -> ProfiledScreen:
    """`wells` are the usable ones, each with its `_row` in `profiles`, which has lists of
    `robust_z` in the order of their `scales`."""
    features = scales["feature"].unique(maintain_order=True)
    has_zero_mad = features.is_in(scales.filter(scale=0)["feature"].implode()).to_numpy()
    names, treatments = features.to_list(), treatment_numbers(wells)
    stacked = StackedPlates.of(profiles, "robust_z", scales, names)
    scores: WellValues = stacked.of_wells(wells["_row"].to_numpy())
    if regress_cell_count:
        scores = _less_cell_count(wells, scores)
    selection = select_features(scores, names, has_zero_mad, treatments, limits)
    return ProfiledScreen(wells, scores, names, selection, treatments, sphering)


def _less_cell_count(wells: pl.DataFrame, scores: WellValues) -> Floats:
    corrected = np.empty(scores.shape)
    counts, is_control = wells["cell_count"].to_numpy(), wells["is_reference"].to_numpy()
    for own in members(group_numbers(wells, CONTEXT)):
        plates = group_numbers(wells[own], CONTROL_GROUP)
        for first in range(0, scores.shape[1], FEATURES_AT_ONCE):
            block = slice(first, first + FEATURES_AT_ONCE)
            corrected[own, block] = without_cell_count(
                of_features(scores, block)[own], counts[own], plates, is_control[own]
            )
    return corrected
