"""The sections on the quality of plates, controls and replicates."""

import polars as pl

from screen_platform.analysis.groups import group_ids, looked_up
from screen_platform.analysis.keys import CONDITION, CONTEXT, PLATE_GROUP, READING, TREATMENT
from screen_platform.analysis.labels import treatment_name
from screen_platform.analysis.plates.assays import VIABILITY, kinds_in
from screen_platform.analysis.plates.controls import without_cv_limit
from screen_platform.analysis.plates.effects import with_poolable
from screen_platform.analysis.plates.replicates import replicate_pairs
from screen_platform.analysis.plates.time_courses import compared_wells
from screen_platform.features.plates.delivered import delivered_assays, delivered_wells
from screen_platform.features.plates.readouts import qc_limits
from screen_platform.report.crowds import uncovered
from screen_platform.report.delivery import Delivery
from screen_platform.report.listings import Listing
from screen_platform.report.section import Content, PageTable, lightened, table
from screen_platform.report.wording import heading


def _plate_verdicts(delivery: Delivery) -> pl.DataFrame:
    verdict = pl.col("verdict")
    rows = delivery.rows("plate_qc").sort(verdict != "fail", verdict != "warn", maintain_order=True)
    return rows.select(
        *PLATE_GROUP, "verdict", "accepted", pl.exclude(*PLATE_GROUP, "verdict", "accepted")
    )


PLATE_QC = Listing("Plate verdicts", ("plate_qc",), _plate_verdicts)
MASKING = Listing("Masking effects", ("masking_effects",))
PLATE_CONTROLS = Listing("Plate controls", ("plate_controls",))
CONTROL_PAIRS = Listing("Plate control pairs", ("plate_control_pairs",))
SCREEN_QC = Listing("Screen QC", ("screen_qc",))
SCREEN_CONTROLS = Listing("Screen controls", ("screen_controls",))
DISTRIBUTIONS = Listing("Fold distributions", ("fold_distributions",))
AGREEMENT = Listing("Replicate agreement", ("replicate_agreement",))
OUTLIERS = Listing(
    "Outlier wells",
    ("well_outliers",),
    lambda delivery: delivery.rows("well_outliers").filter("is_outlier").drop("is_outlier"),
    about="One row per sample well that robust PCA flags.",
)
DETAILS = {
    PLATE_QC: [
        *("flags", "is_used", "robust_z_prime", "ssmd", "z_prime_grade", "positive_direction"),
        *("n_negative", "n_positive", "n_sample", "n_masked"),
    ],
    MASKING: ["negative_cv_pct_before", "negative_cv_pct_after", "reasons_before"],
    PLATE_CONTROLS: ["is_top_dose", "n_masked", "median", "mad"],
    CONTROL_PAIRS: ["is_top_dose"],
    SCREEN_QC: ["is_top_dose"],
    SCREEN_CONTROLS: ["is_top_dose", "n_masked", "median", "mad"],
}
ASSAYS = Listing("Assays", ("readout_assays",))
CORRECTIONS = Listing("Position corrections", ("position_corrections",))
CORRECTED_PLATES = Listing(
    "Corrected for position",
    ("position_corrections",),
    lambda delivery: (
        delivery.rows("position_corrections")
        .group_by("plate", "readout", "time_h", "effects", "estimated_from", maintain_order=True)
        .agg(lowest_factor=pl.min("factor"), highest_factor=pl.max("factor"))
    ),
    about="Dose plates whose vehicle wells prove a pattern. Hits and curves are corrected for it.",
    further="What the signal of a well was divided by.",
)
LISTINGS = [ASSAYS, *DETAILS, CORRECTIONS, DISTRIBUTIONS, AGREEMENT, OUTLIERS]


def verdicts(delivery: Delivery) -> Content | None:
    tables: dict[str, PageTable] = {}
    for listing, details in DETAILS.items():
        tables |= table(delivery, listing, details=details)
    tables |= table(delivery, CORRECTED_PLATES)
    plates = delivery.rows("plate_qc")
    limits = _limits(delivery)
    measures = [
        {"name": name, "title": heading(name), "limits": levels}
        for name, levels in limits.items()
        if plates[name].count() and plates["plate"].n_unique() > 1
    ]
    text = {
        "failed": plates.filter(verdict="fail").to_dicts(),
        "measures": measures,
    }
    return Content(text, tables=tables) if tables else None


def _limits(delivery: Delivery) -> dict[str, dict[str, list[float]]]:
    """By measure and readout, those that bear on the verdict."""
    limits = qc_limits(delivery.settings.qc, delivery.settings.readouts)
    kinds = kinds_in(delivered_assays(delivery))
    own = {readout: limits.of(readout) for readout in kinds}
    exempt, has_z_prime = (
        without_cv_limit(kinds, limits),
        delivery.rows("plate_qc")["z_prime"].count(),
    )
    return {
        "z_prime": {name: [qc.z_prime_fail, qc.z_prime_warn] for name, qc in own.items()},
        "positive_fold": {
            name: [qc.failed_positive_fold]
            if kinds[name].assay == VIABILITY and not has_z_prime
            else []
            for name, qc in own.items()
        },
        "negative_cv_pct": {
            name: [] if name in exempt else [qc.cv_warn_pct, qc.cv_fail_pct]
            for name, qc in own.items()
        },
    }


def distributions(delivery: Delivery) -> Content | None:
    tables = table(delivery, DISTRIBUTIONS, details=["notch_low", "notch_high"])
    return Content(tables=tables) if tables else None


def replicates(delivery: Delivery) -> Content | None:
    tables = table(delivery, AGREEMENT)
    if not tables:
        return None
    wells = with_poolable(delivered_wells(delivery))
    without_fold = wells.filter("_is_background")["readout"].unique().implode()
    wells = compared_wells(wells, delivery.rows("plate_qc"), delivery.settings.endpoint_h)
    pairs = replicate_pairs(_slim(wells))
    pair = [*CONTEXT, "replicate", "replicate_2"]
    pairs = pairs.filter(uncovered(pairs, "fold", "fold_2", by=pair, grid=(130, 130)))
    names = wells.select(TREATMENT)[pairs["treatment"]].select(treatment_name()).to_series()
    pairs = (
        pairs.select(*pair, pl.col("fold", "fold_2").round_sig_figs(4), treatment=names)
        .group_by(pair, maintain_order=True)
        .agg("treatment", "fold", "fold_2")
        .with_columns(has_fold=~pl.col("readout").is_in(without_fold))
    )
    return Content(data={"replicate_pairs": pairs}, tables=tables)


def _slim(wells: pl.DataFrame) -> pl.DataFrame:
    """For pairing in a fraction of the memory: `treatment` is the first row that holds it."""
    unused = [name for name in CONDITION if name not in CONTEXT or not wells[name].count()]
    nothing = {name: pl.lit(None) for name in ("plate", "well", *unused) if name != "readout"}
    return wells.select(*CONTEXT, "role", "replicate", fold="_poolable").with_columns(
        **nothing | {"treatment": pl.Series(group_ids(wells, CONDITION))}
    )


def outliers(delivery: Delivery) -> Content | None:
    assessed = (
        delivery.rows("well_outliers").drop("screen", "score_distance").drop_nulls("is_outlier")
    )
    if assessed.is_empty():
        return None
    same_well = [key for key in READING if key != "readout"]
    second = pl.coalesce("pc2", "orthogonal_distance")
    placed = assessed.with_columns(_second=second)
    drawn = assessed.filter(
        uncovered(placed, "pc1", "_second", by=[*CONTEXT, "is_outlier"], grid=(120, 50))
    )
    wells = delivery.rows("normalised_wells").select(*dict.fromkeys([*same_well, *TREATMENT]))
    contents = looked_up(drawn, wells, same_well).select(treatment=treatment_name())
    figures = pl.col("pc1", "pc2", "orthogonal_distance").round_sig_figs(4)
    points = (
        drawn.hstack(contents)
        .group_by(CONTEXT, maintain_order=True)
        .agg("plate", "well", "treatment", "is_outlier", figures)
    )
    text = {
        "over": assessed["compared_over"][0],
        "n_assessed": assessed.height,
        "n_flagged": assessed["is_outlier"].sum(),
        "n_unassessed": delivery.rows("well_outliers").height - assessed.height,
    }
    flagged = lightened(table(delivery, OUTLIERS, details=["compared_over"]))
    return Content(text, {"pca_points": points}, flagged)
