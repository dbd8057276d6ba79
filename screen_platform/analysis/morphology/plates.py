"""One plate's profiles against its controls, and many plates' as one matrix."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from screen_platform.analysis.imaging.images import CONTROL_GROUP, why_not_in_export
from screen_platform.analysis.morphology.normalise import (
    Normalised,
    robust_z,
    without_position_effects,
)
from screen_platform.analysis.morphology.profiles import Profiles, group_numbers, members
from screen_platform.analysis.plates.normalise import ENOUGH_NEGATIVES
from screen_platform.analysis.robust import Floats

TOO_FEW_NEGATIVES = f"fewer than {ENOUGH_NEGATIVES} usable negative controls on the plate"


def normalise_plate(
    plate: Profiles,
    *,
    min_cells: int = 1,
    position_correction: bool = False,
    is_normalised: bool = False,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its wells, with lists of values and of robust Z, and each feature's centre and scale.

    A well with a `note` enters nothing further.
    """
    plate = plate.keep(np.isfinite(plate.values).sum(axis=0) > 0)
    values, n_cells = plate.values, pl.col("n_cells")
    rows = plate.rows.with_columns(
        note=pl.when("is_masked")
        .then(pl.lit("masked"))
        .when(pl.col("role").is_in(["empty", "blank"]))
        .then(pl.format("{} well", "role"))
        .when(why_not_in_export().is_not_null())
        .then(why_not_in_export())
        .when(pl.Series(np.isfinite(values).sum(axis=1) == 0))
        .then(pl.lit("no cells in a kept image"))
        .when(n_cells < min_cells)
        .then(pl.lit(f"fewer than {min_cells} cells"))
    )
    is_usable = pl.col("note").is_null()
    rows = rows.with_columns(_is_control=is_usable & pl.col("is_reference"))
    rows = rows.with_columns(n_control_wells=pl.col("_is_control").sum().over(CONTROL_GROUP))
    groups = group_numbers(rows, CONTROL_GROUP)
    if position_correction:
        values = values.copy()
        is_fitted = (
            rows.select(is_usable & pl.col("role").is_in(["sample", "negative"]))
            .to_series()
            .to_numpy()
        )
        row, column = rows["row"].to_numpy() - 1, rows["col"].to_numpy() - 1
        for own in members(groups):
            values[own] = without_position_effects(
                values[own], row[own], column[own], is_fitted[own]
            )
    found = robust_z(values, groups, rows["_is_control"].to_numpy())
    if is_normalised:
        found = Normalised(values.copy(), np.zeros_like(found.centre), np.ones_like(found.scale))
    found.robust_z[rows["is_masked"].to_numpy()] = np.nan
    has_too_few = pl.col("n_control_wells") < ENOUGH_NEGATIVES
    wells = rows.with_columns(
        value=as_lists(values),
        robust_z=as_lists(found.robust_z),
        note=pl.coalesce("note", pl.when(has_too_few).then(pl.lit(TOO_FEW_NEGATIVES))),
    )
    n_groups, n_features = found.centre.shape
    firsts = np.repeat([own[0] for own in members(groups)], n_features)
    scales = rows.select(*CONTROL_GROUP, "n_control_wells")[firsts].with_columns(
        feature=pl.Series(plate.features * n_groups, dtype=pl.String),
        position=np.tile(np.arange(1, n_features + 1), n_groups),
        centre=pl.Series(found.centre.ravel(), nan_to_null=True),
        scale=pl.Series(found.scale.ravel(), nan_to_null=True),
    )
    return wells, scales


def differing_features(scales: pl.DataFrame) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each plate that is unlike most, with the features that it lacks and those that it adds."""
    listed = scales.select("plate", "feature").unique(maintain_order=True)
    is_usual = pl.len().over("feature") >= listed["plate"].n_unique() / 2
    usual = listed.filter(is_usual)["feature"].unique(maintain_order=True)
    for (plate,), own in listed.group_by("plate", maintain_order=True):
        lacked = usual.filter(~usual.is_in(own["feature"].implode())).to_list()
        added = own["feature"].filter(~own["feature"].is_in(usual.implode())).to_list()
        if lacked or added:
            yield plate, lacked, added


def as_lists(values: Floats) -> pl.Series:
    if not values.size:
        return pl.Series([[]] * len(values), dtype=pl.List(pl.Float64))
    return pl.Series(values.ravel(), nan_to_null=True).reshape(values.shape).arr.to_list()
