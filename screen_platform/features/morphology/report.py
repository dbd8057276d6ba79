"""Morphology: which treatments differ from the controls, how, and which look alike."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.groups import by_group
from screen_platform.analysis.plates.soundness import FAILED_QC
from screen_platform.common.problems import counted, listing
from screen_platform.features.imaging.report import failed_treatments
from screen_platform.features.morphology.sections import profiles
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature, Finding, Overview, Tile
from screen_platform.report.listings import Listing
from screen_platform.report.section import Content, Section, table

HEADINGS = {
    "m_dist": "M-dist",
    "mp_value": "mp-value",
    "mp_adjusted": "mp FDR",
    "map": "mAP",
    "map_normalised": "Normalised mAP",
    "map_p_value": "mAP p",
    "map_p_adjusted": "mAP FDR",
    "n_wells": "Wells",
    "n_control_wells": "Control wells",
    "n_components": "Components",
    "n_compounds": "Compounds",
    "n_treatments": "Treatments",
    "n_matched": "Matched",
    "n_plates_lacking": "Plates lacking",
}
DETAILS = ["role", "smallest_p", "n_control_wells", "n_components", "is_exact", "mp_adjusted"]
DETAILS += ["map_normalised", "map_p_value", "nearest_mechanism", "is_mechanism_matched", "note"]
MOST_COLUMNS = 16_000
"""Of a worksheet, less room for the labels."""


def _distances(delivery: Delivery) -> pl.DataFrame:
    return delivery.rows("phenotype_distances").sort(
        "m_dist", descending=True, nulls_last=True, maintain_order=True
    )


def _wide_profiles(delivery: Delivery) -> pl.DataFrame:
    rows, features = delivery.rows("treatment_profiles"), profiles.kept_features(delivery)
    names = [f"Z {name}" for name in features[:MOST_COLUMNS]]
    values = profiles.profile_values(delivery, rows)[:, :MOST_COLUMNS]
    return rows.drop("robust_z").hstack(pl.DataFrame(values, names, orient="row", nan_to_null=True))


DISTANCES = Listing("Phenotype distances", ("phenotype_distances",), _distances, headings=HEADINGS)
WELLS = Listing("Well distances", ("well_distances",), headings=HEADINGS)
MECHANISMS = Listing("Mechanisms", ("mechanism_retrieval",), headings=HEADINGS)
FEATURES = Listing("Morphology features", ("morphology_features",), headings=HEADINGS)
PROFILES = Listing(
    "Treatment profiles",
    ("treatment_profiles",),
    _wide_profiles,
    about="One row per treatment, and a column per kept feature: its wells' consensus robust Z.",
    further="The consensus robust Z of this feature.",
)


def _phenotypes(delivery: Delivery) -> Content | None:
    tables = table(delivery, DISTANCES, details=DETAILS) | table(delivery, MECHANISMS)
    smallest = delivery.rows("phenotype_distances")["smallest_p"].min()
    return Content({"smallest_p": smallest}, tables=tables) if tables else None


def _dropped(delivery: Delivery) -> str:
    counts = delivery.rows("morphology_features")["reason"].drop_nulls().value_counts()
    largest_first = counts.sort("count", "reason", descending=[True, False]).rows()
    return ", ".join(f"{reason} {n:,}" for reason, n in largest_first) or "none"


def _features(delivery: Delivery) -> Content | None:
    features = delivery.rows("morphology_features")
    if features.is_empty():
        return None
    text = {"n": features.height, "n_kept": features["is_kept"].sum(), "why": _dropped(delivery)}
    return Content(text, tables=table(delivery, FEATURES, details=["position", "note"]))


def _methods(delivery: Delivery) -> dict[str, str]:
    options, imaging = delivery.settings.morphology, delivery.settings.imaging
    features = delivery.rows("morphology_features")
    assert options is not None
    steps = [
        f"A well's profile is the {imaging.aggregate if imaging else 'median'} over its cells."
        if delivery.has("image_qc")
        else "Well profiles were taken as supplied.",
        "They were scores already, and were not normalised again."
        if options.is_normalised
        else "Each feature became a robust Z against its plate's negative controls.",
        "Row and column effects were removed." * options.position_correction,
        "Each feature's trend with cell count was removed." * options.cell_count_regression,
        f"{features['is_kept'].sum():,} of {counted(features.height, 'feature')} were kept "
        f"(dropped: {_dropped(delivery)}).",
        "Profiles were sphered on the negative controls." * options.sphering,
        "A treatment's profile is the "
        f"{'median' if options.consensus == 'median' else 'MODZ average'} of its wells.",
    ]
    taken_on = {
        "raw": "raw features",
        "raw_row_scaled": "raw features, scaled within each well",
        "robust_z": "robust Z",
    }
    return {
        "Morphology": " ".join(filter(None, steps)),
        "Phenotypes": (
            "M-dist is the Mahalanobis distance from the negative controls of the same plates, "
            f"in the principal components of the {taken_on[options.distance_on]}, and the "
            "mp-value its permutation test (Hutz et al. 2013), exact for small designs and "
            f"otherwise from {options.permutations:,} relabellings. A treatment is active if its "
            f"{'doses and ' * options.pool_doses}replicates rank above the controls by cosine "
            f"similarity (mean average precision) at an FDR of {options.fdr:g}."
        ),
    }


def _findings(rows: pl.DataFrame, wells: pl.DataFrame) -> Iterator[Finding]:
    unusable = by_group(wells["plate", "note"], ["plate"], pl.col("note").null_count())
    if plates := unusable.filter(note=0)["plate"].to_list():
        yield Finding("fail", f"No usable morphology profile on {listing(plates)}.", "problems")
    yield from failed_treatments(rows, "phenotypes")
    if n := rows.filter(pl.col("status").ne_missing(FAILED_QC), n_wells=0).height:
        text = f"{counted(n, 'treatment')} without a usable well, as when no cell is left."
        yield Finding("info", text, "phenotypes")
    if (matched := rows["is_mechanism_matched"]).count():
        text = (
            f"The nearest other compound has the same mechanism for {matched.sum():,} of "
            f"{counted(matched.count(), 'treatment')}."
        )
        yield Finding("info", text, "phenotypes")


def _overview(delivery: Delivery) -> Overview:
    rows = delivery.rows("phenotype_distances")
    active, tiles = rows["is_active"], []
    headline = f"{counted(rows['m_dist'].count(), 'treatment')} profiled."
    if active.count():
        headline = f"{active.sum():,} of {counted(active.count(), 'treatment')} changed morphology."
        tiles.append(Tile("Active", int(active.sum()), "up"))
    tiles.append(Tile("Features kept", len(profiles.kept_features(delivery))))
    findings = list(_findings(rows, delivery.rows("well_profiles")))
    return Overview(headline, findings, tiles, leads=True)


FEATURE = Feature(
    ("well_profiles",),
    [
        Section("phenotypes", "Phenotypes", _phenotypes),
        Section("signatures", "Signatures", profiles.signatures),
        Section("profile_correlations", "Correlations", profiles.correlations),
        Section("profile_features", "Features", _features, is_quality=True),
    ],
    [DISTANCES, MECHANISMS, PROFILES, WELLS, FEATURES],
    _methods,
    _overview,
)
