"""The wiring of morphology profiles."""

from concurrent.futures import Executor
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from screen_platform.analysis.imaging.images import IMAGED_WELL
from screen_platform.common.problems import InputError, Problem, counted, did_you_mean
from screen_platform.features.imaging.results import user_annotation, with_failures
from screen_platform.features.morphology import problems
from screen_platform.graph import result, shared
from screen_platform.screen.layout.joining import annotation_name
from screen_platform.settings.file import FILE_NAME
from screen_platform.settings.imaging import Morphology
from screen_platform.tables import morphology as schemas
from screen_platform.tables.columns import empty

if TYPE_CHECKING:
    from screen_platform.analysis.morphology.distances import Distances
    from screen_platform.analysis.morphology.profiles import TreatmentProfiles
    from screen_platform.analysis.morphology.screen import ProfiledScreen


class NormalisedProfiles(NamedTuple):
    wells: pl.DataFrame
    scales: pl.DataFrame


@shared
def normalised_profiles(
    imaged_wells: pl.DataFrame, morphology: Morphology
) -> NormalisedProfiles | None:
    from screen_platform.analysis.fitting.threads import on_all_cores
    from screen_platform.analysis.morphology.plates import normalise_plate
    from screen_platform.screen.cells.cache import plate_profiles

    def normalised(wells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame] | None:
        if not (plate := plate_profiles(wells)).features:
            return None
        return normalise_plate(
            plate,
            min_cells=morphology.min_cells,
            position_correction=morphology.position_correction,
            is_normalised=morphology.is_normalised,
        )

    plates = imaged_wells.with_columns(n_cells=pl.col("_n_used").round()).partition_by("plate")
    parts = list(filter(None, on_all_cores([partial(normalised, wells) for wells in plates])))
    return NormalisedProfiles(*map(pl.concat, zip(*parts, strict=True))) if parts else None


@result(
    schemas.PROFILE_SCALES,
    group="morphology",
    grain="plate",
    after=("image_qc",),
    find_problems=problems.on_scales,
)
def profile_scales(normalised_profiles: NormalisedProfiles) -> pl.DataFrame:
    return normalised_profiles.scales


@result(
    schemas.WELL_PROFILES,
    group="morphology",
    grain="plate",
    after=("profile_scales",),
    find_problems=problems.on_wells,
    headline=(
        "Profiles",
        lambda wells: f"{wells['note'].null_count():,} usable of {counted(wells.height, 'well')}",
    ),
)
def well_profiles(normalised_profiles: NormalisedProfiles) -> pl.DataFrame:
    return normalised_profiles.wells


@shared
def sound_scales(profile_scales: pl.DataFrame, plate_qc: pl.DataFrame | None) -> pl.DataFrame:
    return with_failures(profile_scales, plate_qc).filter(~pl.col("_is_failed"))


def _usable(well_profiles: pl.DataFrame, wells: pl.DataFrame, *, failed: bool) -> pl.DataFrame:
    """The described wells of sound or of failed plates, with their `_row` in `well_profiles`."""
    usable = (
        well_profiles.select(*IMAGED_WELL, "note")
        .with_row_index("_row")
        .filter(pl.col("note").is_null())
    )
    described = wells.filter(_is_failed=failed).rename({"value": "cell_count"})
    return usable.drop("note").join(
        described, on=IMAGED_WELL, nulls_equal=True, maintain_order="left"
    )


@shared
def profiled_screen(
    well_profiles: pl.DataFrame,
    sound_scales: pl.DataFrame,
    judged_wells: pl.DataFrame,
    morphology: Morphology,
) -> "ProfiledScreen | None":
    from screen_platform.analysis.morphology.screen import profile_screen
    from screen_platform.analysis.morphology.selection import Limits

    wells = _usable(well_profiles, judged_wells, failed=False)
    if not wells.height:
        return None
    if morphology.cell_count_regression and not wells["cell_count"].count():
        message = "morphology.cell_count_regression: the profiles have no cell count. Turn it off."
        raise InputError(Problem(message, FILE_NAME))
    limits = Limits(
        **morphology.model_dump(
            include={"max_missing", "max_abs_z", "min_replicate_r", "max_correlation"}
        )
    )
    return profile_screen(
        wells,
        well_profiles,
        sound_scales,
        limits,
        regress_cell_count=morphology.cell_count_regression,
        sphering=(morphology.sphering_regularisation,) if morphology.sphering else None,
    )


@result(
    schemas.MORPHOLOGY_FEATURES,
    group="morphology",
    find_problems=problems.on_features,
    pictured="replicate_r",
)
def morphology_features(
    profiled_screen: "ProfiledScreen",
    sound_scales: pl.DataFrame,
    bookkeeping_features: pl.DataFrame,
) -> pl.DataFrame:
    return profiled_screen.feature_table(sound_scales, bookkeeping_features)


@shared
def treatment_morphology(
    profiled_screen: "ProfiledScreen", imaged_wells: pl.DataFrame, morphology: Morphology
) -> "TreatmentProfiles | None":
    if not profiled_screen.selection.is_reduced.any() or profiled_screen.treatments.max() < 0:
        return None
    return profiled_screen.by_treatment(morphology.consensus, user_annotation(imaged_wells))


@result(schemas.TREATMENT_PROFILES, group="morphology")
def treatment_profiles(treatment_morphology: "TreatmentProfiles") -> pl.DataFrame:
    from screen_platform.analysis.morphology.plates import as_lists

    reduced = treatment_morphology.reduced
    return reduced.rows.with_columns(robust_z=as_lists(reduced.values))


def _distances(
    wells: pl.DataFrame,
    profiles: pl.DataFrame,
    scales: pl.DataFrame,
    screen: "ProfiledScreen",
    morphology: Morphology,
    workers: Executor | None,
) -> "Distances":
    from screen_platform.analysis.morphology.distances import Distances
    from screen_platform.analysis.morphology.well_values import StackedPlates

    sound = list(compress(screen.features, screen.selection.is_sound))
    column = "robust_z" if morphology.distance_on == "robust_z" else "value"
    values = StackedPlates.of(profiles, column, scales, sound).of_wells(wells["_row"].to_numpy())
    return Distances(wells, values, morphology.distance_on, workers)


@shared
def control_distances(
    profiled_screen: "ProfiledScreen",
    well_profiles: pl.DataFrame,
    profile_scales: pl.DataFrame,
    morphology: Morphology,
    workers: Executor | None,
) -> "Distances":
    wells = profiled_screen.wells
    return _distances(wells, well_profiles, profile_scales, profiled_screen, morphology, workers)


def _mechanism_column(wells: pl.DataFrame, morphology: Morphology) -> str | None:
    annotation = ["gene", *user_annotation(wells)]
    if not morphology.mechanism:
        usual = map(annotation_name, ("moa", "mechanism", "mechanism_of_action"))
        return next((name for name in usual if name in annotation), None)
    if (name := annotation_name(morphology.mechanism)) not in annotation:
        hint = did_you_mean(name, annotation) or " Add it to a plate map or the annotations."
        raise InputError(
            Problem(f"morphology.mechanism: there is no column {name}.{hint}", FILE_NAME)
        )
    return name


@shared
def nearest_treatments(
    treatment_morphology: "TreatmentProfiles", imaged_wells: pl.DataFrame, morphology: Morphology
) -> pl.DataFrame:
    from screen_platform.analysis.morphology.retrieval import nearest_neighbours

    column = _mechanism_column(imaged_wells, morphology)
    return nearest_neighbours(treatment_morphology.reduced, column)


@shared
def phenotype_figures(
    profiled_screen: "ProfiledScreen",
    treatment_morphology: "TreatmentProfiles",
    control_distances: "Distances",
    nearest_treatments: pl.DataFrame,
    morphology: Morphology,
    seed: int,
) -> pl.DataFrame:
    from screen_platform.analysis.morphology import retrieval

    figures = [
        treatment_morphology.reduced.rows,
        control_distances.of_treatments(
            profiled_screen.treatments, permutations=morphology.permutations, seed=seed
        ),
        retrieval.activity(
            profiled_screen, pool_doses=morphology.pool_doses, fdr=morphology.fdr, seed=seed
        ),
        nearest_treatments,
    ]
    return pl.concat(figures, how="horizontal").drop("n_profiles")


@result(
    schemas.PHENOTYPE_DISTANCES,
    group="morphology",
    pictured="m_dist",
    headline=("Morphology", problems.headline),
)
def phenotype_distances(
    phenotype_figures: pl.DataFrame | None,
    well_profiles: pl.DataFrame,
    imaged_wells: pl.DataFrame,
    judged_wells: pl.DataFrame,
) -> pl.DataFrame | None:
    from screen_platform.analysis.morphology.screen import every_treatment

    if phenotype_figures is None:
        if not (well_profiles.height and judged_wells["_is_failed"].any()):
            return None
        phenotype_figures = empty(schemas.PHENOTYPE_DISTANCES).drop("cell_count_fold")
    return every_treatment(phenotype_figures, judged_wells, user_annotation(imaged_wells))


@result(schemas.WELL_DISTANCES, group="morphology", pictured="m_dist")
def well_distances(
    profiled_screen: "ProfiledScreen",
    control_distances: "Distances",
    well_profiles: pl.DataFrame,
    profile_scales: pl.DataFrame,
    judged_wells: pl.DataFrame,
    morphology: Morphology,
    workers: Executor | None,
) -> pl.DataFrame:
    """The wells of a failed plate keep theirs, in the features that the sound plates chose."""
    parts = [(profiled_screen.wells, control_distances.of_wells())]
    if (failed := _usable(well_profiles, judged_wells, failed=True)).height:
        own = _distances(
            failed, well_profiles, profile_scales, profiled_screen, morphology, workers
        )
        parts.append((failed, own.of_wells()))
    return pl.concat(rows.drop(found.columns, strict=False).hstack(found) for rows, found in parts)


@result(schemas.MECHANISM_RETRIEVAL, group="morphology", pictured="map")
def mechanism_retrieval(
    treatment_morphology: "TreatmentProfiles",
    nearest_treatments: pl.DataFrame,
    imaged_wells: pl.DataFrame,
    morphology: Morphology,
    seed: int,
) -> pl.DataFrame | None:
    from screen_platform.analysis.morphology import retrieval

    column = _mechanism_column(imaged_wells, morphology)
    return (
        retrieval.mechanism_retrieval(
            treatment_morphology.reduced, column, nearest_treatments, seed=seed
        )
        if column
        else None
    )
