"""The methods, written from the settings and from what the analysis did with them."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import polars as pl

from screen_platform.analysis.groups import is_constant
from screen_platform.analysis.labels import control_name
from screen_platform.analysis.plates.assays import VIABILITY, kinds_in
from screen_platform.analysis.plates.controls import Thresholds, without_cv_limit
from screen_platform.analysis.plates.normalise import ENOUGH_NEGATIVES
from screen_platform.analysis.plates.verdicts import NOT_THE_ENDPOINT
from screen_platform.analysis.viability.bins import bin_labels
from screen_platform.common.problems import counted, listing
from screen_platform.features.plates.assay_methods import describe_assays, describe_corrections
from screen_platform.features.plates.delivered import delivered_assays
from screen_platform.features.plates.readouts import binned_readout, qc_limits
from screen_platform.features.plates.reasons import why_undefined
from screen_platform.report.delivery import Delivery
from screen_platform.report.wording import heading, readout_labels

SCORE_NAMES = {
    "z_samples": "the robust Z-score to the samples",
    "z_negative": "the robust Z-score to the plate's negative control",
    "b_score": "the B-score",
}


Step = tuple[str, str, Callable[[Delivery], Iterator[str]]]
"""Its title, the table that it fills, and its sentences."""


def plate_methods(delivery: Delivery) -> dict[str, str]:
    return paragraphs(
        delivery,
        ("Data", "normalised_wells", _data),
        ("Assay", "readout_assays", describe_assays),
        ("Normalisation", "normalised_wells", _normalisation),
        ("Quality control", "plate_qc", _quality),
        ("Position effects", "position_corrections", describe_corrections),
        ("Replicates", "replicate_agreement", _replicates),
        ("Outliers", "well_outliers", _outliers),
        ("Viability bins", "well_scores", _viability),
        ("Scores", "well_scores", _scores),
    )


def paragraphs(delivery: Delivery, *steps: Step) -> dict[str, str]:
    """A step that left no rows is not described."""
    said = {title: " ".join(say(delivery)) for title, table, say in steps if delivery.has(table)}
    return {title: text for title, text in said.items() if text}


def distinct(values: pl.Series) -> list[str]:
    found = (values.head(1) if is_constant(values) else values).drop_nulls().unique().sort()
    return [f"{value:g}" if isinstance(value, float) else str(value) for value in found]


def _controls(wells: pl.DataFrame) -> str:
    name = pl.when(pl.col("treatment").is_null()).then(pl.lit("unnamed")).otherwise(control_name())
    return listing(distinct(wells.select(name).to_series()))


def _data(delivery: Delivery) -> Iterator[str]:
    wells = delivery.rows("normalised_wells")
    yield (
        f"The analysis covers {counted(wells['plate'].n_unique(), 'plate')} of "
        f"{' or '.join(distinct(wells['plate_size']))} wells, with "
        f"{counted(wells['value'].count(), 'reading')}."
    )
    labels = readout_labels(delivery)
    for column, title in (
        ("readout", "Readouts"),
        ("cell_line", "Cell lines"),
        ("time_h", "Hours of treatment"),
        ("split", "Kept apart"),
    ):
        if values := distinct(wells[column]):
            values = (
                [labels.get(value, value) for value in values] if column == "readout" else values
            )
            yield f"{title}: {listing(values)}."
    for role in ("negative", "positive"):
        yield f"{role.capitalize()} controls: {_controls(wells.filter(role=role)) or 'none'}."
    if n := int(wells["is_masked"].sum()):
        yield f"Masks removed {counted(n, 'reading')} from every calculation."


def _normalisation(delivery: Delivery) -> Iterator[str]:
    wells = delivery.rows("normalised_wells")
    groups = [name for name in ("cell_line", "time_h") if wells[name].count()]
    within = [{"cell_line": "cell line", "time_h": "time"}[name] for name in groups]
    yield f"Wells were normalised within each {', '.join(['plate', *within])} and readout."
    if n := wells.filter(pl.col("signal").is_not_null(), role="blank")["plate"].n_unique():
        yield f"The median of the blank wells was subtracted first, on {counted(n, 'plate')}."
    folded = wells.lazy().drop_nulls("fold").select("plate", "normalised_to").unique().collect()
    baselines = {
        "negative": f"reference negative control ({_controls(wells.filter('is_reference'))})",
        "samples": "sample wells",
    }
    for method, baseline in baselines.items():
        if n := folded.filter(normalised_to=method).height:
            yield f"On {counted(n, 'plate')}, fold is the signal over the median of the {baseline}."
            if method == "samples" and delivery.settings.normalise == "auto":
                yield (
                    "The samples serve where a library plate has fewer than "
                    f"{ENOUGH_NEGATIVES} negative control wells."
                )
    if n := wells["plate"].n_unique() - folded["plate"].n_unique():
        yield f"Fold is undefined on {counted(n, 'plate')} without a baseline above zero."
    if not _has_viability(delivery):
        return
    if wells["inhibition_pct"].count():
        yield (
            "Percent inhibition runs from 0 at that baseline to 100 at the median of the strongest "
            "positive control, or else at the blanks."
        )
    if reason := why_undefined(delivery).get("inhibition_pct"):
        yield f"Percent inhibition is {_extent(wells['inhibition_pct'])}: {reason}."


def _has_viability(delivery: Delivery) -> bool:
    return VIABILITY in delivered_assays(delivery)["assay"]


def _extent(values: pl.Series) -> str:
    return "undefined for some wells" if values.count() else "not given"


def _quality(delivery: Delivery) -> Iterator[str]:
    yield (
        "Plate statistics use raw values; screen statistics use fold, pooled over plates. "
        "Z′ = 1 − 3 (SD negative + SD positive) / |mean negative − mean positive|; robust Z′ uses "
        "medians and MADs; SSMD is the difference in means over the root of the summed variances."
    )
    limits = qc_limits(delivery.settings.qc, delivery.settings.readouts)
    kinds = kinds_in(delivered_assays(delivery))
    exempt = without_cv_limit(kinds, limits)
    yield from by_readout(
        delivery,
        lambda name: _limits(limits.of(name), kinds[name].assay, has_cv_limit=name not in exempt),
    )
    yield (
        "A positive control is judged only in the readouts that it moves. Plates were also checked "
        "for controls that changed places, a level far from the other plates' or no higher than "
        "the blanks, rotation, a lack of dosing, and a control well that is dead throughout."
    )
    if delivery.rows("plate_qc").filter(verdict="fail", is_used=True).height:
        yield "Failed plates that were accepted or kept are in the results; no others are."
    else:
        yield "A plate that fails enters no pooled result."
    if delivery.rows("plate_qc")["reasons"].str.contains(NOT_THE_ENDPOINT, literal=True).any():
        yield "Away from the endpoint, a fault that most plates share counts against none."


def by_readout(delivery: Delivery, say: Callable[[str], str]) -> Iterator[str]:
    """What is said of the plates' readouts: once, and with their labels only where it differs."""
    labels, alike = readout_labels(delivery), defaultdict(list)
    for readout in distinct(delivery.rows("plate_qc")["readout"]):
        alike[say(readout)].append(labels.get(readout, readout))
    for text, names in alike.items():
        yield f"{listing(names)}: {text}" if len(alike) > 1 else text


def _limits(qc: Thresholds, assay: str, *, has_cv_limit: bool) -> str:
    lone_positive = (
        f"a killing control with fold above {qc.failed_positive_fold:g}"
        if assay == VIABILITY
        else "a positive control within the noise or with under half its usual effect"
    )
    cv_fails = f"a negative control CV above {qc.cv_fail_pct:g}%, " * has_cv_limit
    cv_warns = f"a negative control CV of {qc.cv_warn_pct:g}% or more, " * has_cv_limit
    return (
        f"Z′ is excellent from {qc.z_prime_excellent:g}, good from {qc.z_prime_warn:g} and "
        f"acceptable from {qc.z_prime_fail:g}. A plate fails on Z′ below {qc.z_prime_fail:g}, "
        f"{cv_fails}no usable baseline or, where there are too few wells for Z′, {lone_positive}. "
        f"It has a warning on Z′ below {qc.z_prime_warn:g}, {cv_warns}a positive control CV above "
        f"{qc.cv_fail_pct:g}% unless its fold is below {qc.lethal_fold:g}, or an edge effect or "
        f"stripe of at least {100 * qc.spatial_effect:g}%."
    ) + " The negatives may lie at the background, so their CV has no limit." * (not has_cv_limit)


def _scores(delivery: Delivery) -> Iterator[str]:
    scores, columns = delivery.rows("well_scores"), delivery.rows("normalised_wells").columns
    groups = [name for name in delivery.settings.scores.group_by if name in columns]
    groups = [name for name in groups if delivery.rows("normalised_wells")[name].count()]
    within = ", ".join(heading(name).lower() for name in ("readout", *groups))
    within = ", ".join([within, *delivery.settings.split_by])
    definitions = {
        "z_samples": f"Z to samples takes both from all sample wells, by {within}.",
        "z_negative": "Z to negatives takes both from the plate's reference negative control.",
        "b_score": "The B-score is the residual of a median polish of the plate's raw sample "
        "values, in MADs of those residuals.",
        "loess": "The LOESS value is the raw value less a local quadratic surface through the "
        "plate's samples; it does not enter the hit calls.",
    }
    yield "A robust Z-score is (fold − median) / MAD, with the MAD scaled by 1.4826."
    if (delivered_assays(delivery)["assay"] != VIABILITY).any():
        yield (
            "In an inhibition or activation the effect takes the place of the fold, and the score "
            "has the sign of the change in signal."
        )
    yield from (text for name, text in definitions.items() if scores[name].count())
    for name, reason in why_undefined(delivery).items():
        if name in SCORE_NAMES:
            yield f"T{SCORE_NAMES[name][1:]} is {_extent(scores[name])}: {reason}."
    if delivery.settings.scores.b_score == "always":
        yield (
            "B-scores were asked for on every layout. They assume that most wells are inactive and "
            "that position is unrelated to treatment, so on dilution plates they remove real "
            "effects."
        )


def _viability(delivery: Delivery) -> Iterator[str]:
    bins, readouts = delivery.settings.viability, distinct(delivery.rows("well_scores")["readout"])
    readout = binned_readout(delivered_assays(delivery))
    if readout is None:
        if _has_viability(delivery):
            yield "No readout was identified as viability, so there are no bins."
        return
    label = readout_labels(delivery).get(readout, readout)
    labels = bin_labels(bins.cuts, bins.labels)
    cuts = ", ".join(f"{cut:g}" for cut in bins.cuts)
    yield f"The fold of {label} was cut at {cuts} into the bins {', '.join(labels)}."
    if len(readouts) > 1:
        yield f"Other readouts are unreliable, and get no call, where it is below {bins.cuts[0]:g}."


def _replicates(delivery: Delivery) -> Iterator[str]:
    yield (
        "Agreement is the Pearson and Spearman correlation of fold over the treatments that two "
        "replicates share."
    )


def _outliers(delivery: Delivery) -> Iterator[str]:
    outliers = delivery.rows("well_outliers")
    if not outliers["is_outlier"].count():
        yield f"No well was assessed by robust PCA, which {outliers['note'][0]}."
        return
    yield (
        "Robust projection-pursuit PCA (Croux and Ruiz-Gazen), with up to "
        f"{counted(delivery.settings.outliers.components, 'component')}, compared the fold of "
        f"sample wells across {outliers['compared_over'][0]}. A well is flagged if its score "
        "distance or its orthogonal distance is beyond the 97.5% cut-off. No well is masked for it."
    )
