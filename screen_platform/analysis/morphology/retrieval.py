"""Mean average precision of a screen's treatments and mechanisms, within each cell line and
time."""

import numpy as np
import polars as pl

from screen_platform.analysis.imaging.images import IMAGED_CONDITION
from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.analysis.labels import treatment_name
from screen_platform.analysis.morphology import precision
from screen_platform.analysis.morphology.profiles import Indices, Profiles, group_numbers, members
from screen_platform.analysis.morphology.screen import CONTEXT, ProfiledScreen, treatment_numbers

COMPOUND = [*CONTEXT, *(name for name, _, _ in DRUG_SLOTS)]


def activity(screen: ProfiledScreen, *, pool_doses: bool, fdr: float, seed: int) -> pl.DataFrame:
    """A row per treatment; null without replicates.

    Features are not chosen by how well their replicates agree, which is the very thing tested.
    """
    scores = screen.reduced(screen.selection.is_reduced_blind)
    groups = treatment_numbers(screen.wells, COMPOUND if pool_doses else IMAGED_CONDITION)
    contexts = group_numbers(screen.wells, CONTEXT)
    queries = pl.concat(
        precision.activity_precision(scores, np.where(is_in, groups, -1), screen.is_control & is_in)
        for is_in in (contexts == context for context in range(contexts.max() + 1))
    )
    asked = pl.DataFrame(
        {"group": [groups[rows[0]] for rows in members(screen.treatments)]}, {"group": pl.Int64}
    )
    scored = precision.mean_average_precision(queries, seed=seed)
    scored = scored.with_columns(is_active=pl.col("map_p_adjusted") < fdr)
    return asked.join(scored, on="group", how="left", maintain_order="left").drop("group")


def _mechanisms(rows: pl.DataFrame, column: str) -> Indices:
    is_annotated = rows[column].is_not_null().to_numpy()
    annotated = rows.filter(is_annotated).with_columns(pl.col(column).str.to_lowercase())
    numbers = np.full(rows.height, -1)
    numbers[is_annotated] = group_numbers(annotated, [*CONTEXT, column])
    return numbers


def nearest_neighbours(treatments: Profiles, column: str | None) -> pl.DataFrame:
    """Each treatment's most similar one of another compound; an annotated one, where there are
    any."""
    rows = treatments.rows
    compounds = group_numbers(rows, COMPOUND)
    mechanisms = _mechanisms(rows, column) if column else np.full(rows.height, -1)
    nearest = np.full(rows.height, -1)
    for own in members(group_numbers(rows, CONTEXT)):
        is_eligible = mechanisms >= (0 if mechanisms[own].max() >= 0 else -1)
        nearest[own] = precision.nearest_other_compound(
            treatments.values, own, compounds, is_eligible
        )
    at = pl.Series(nearest).replace(-1, None)
    named = rows.select(
        name=treatment_name(), own=pl.col(column) if column else pl.lit(None, pl.String)
    )
    # A mechanism with one compound cannot be retrieved, and is not counted as missed.
    has_partner = pl.lit(pl.Series(compounds)).n_unique().over(pl.lit(pl.Series(mechanisms))) > 1
    return named.select(
        nearest_treatment=pl.col("name").gather(at),
        nearest_mechanism=pl.col("own").gather(at),
        is_mechanism_matched=pl.when(has_partner).then(
            pl.col("own").str.to_lowercase() == pl.col("own").gather(at).str.to_lowercase()
        ),
    )


def mechanism_retrieval(
    treatments: Profiles, column: str, nearest: pl.DataFrame, *, seed: int
) -> pl.DataFrame:
    """A row per annotated mechanism; null where it has one compound, or is the only one.

    `nearest` has the treatments' nearest neighbours.
    """
    rows = treatments.rows
    compounds, mechanisms = group_numbers(rows, COMPOUND), _mechanisms(rows, column)
    contexts = group_numbers(rows, CONTEXT)
    queries = pl.concat(
        precision.mechanism_precision(treatments.values, np.where(is_in, mechanisms, -1), compounds)
        for is_in in (contexts == context for context in range(contexts.max() + 1))
    )
    described = (
        rows.select(*CONTEXT, mechanism=column)
        .with_columns(
            group=mechanisms,
            compound=compounds,
            is_matched=nearest["is_mechanism_matched"],
        )
        .filter(pl.col("group") >= 0)
        .group_by("group", maintain_order=True)
        .agg(
            pl.col(CONTEXT).first(),
            pl.col("mechanism").min(),
            n_compounds=pl.col("compound").n_unique(),
            n_treatments=pl.len(),
            n_matched=pl.when(pl.col("is_matched").is_not_null().any()).then(
                pl.col("is_matched").sum()
            ),
        )
    )
    scored = precision.mean_average_precision(queries, seed=seed)
    return described.join(scored, on="group", how="left", maintain_order="left").with_columns(
        note=pl.when(pl.col("n_compounds") == 1)
        .then(pl.lit("only one compound has this mechanism"))
        .when(pl.col("map").is_null())
        .then(pl.lit("there is no other mechanism to tell it from"))
    )
