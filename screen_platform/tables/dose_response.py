"""Tables of dose-response and growth-rate (GR) curves."""

from screen_platform.analysis.dose_response import CLASSES
from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.dose_response.decisions.names import FITS
from screen_platform.analysis.dose_response.decisions.rulings import OUTCOMES, SAID
from screen_platform.analysis.dose_response.doubts import DOUBTS
from screen_platform.analysis.dose_response.overruling import REJECTED, REVIEWS
from screen_platform.analysis.dose_response.scales import SCALES
from screen_platform.analysis.dose_response.terms import OF_POSITIVE
from screen_platform.analysis.fitting.status import STATUSES
from screen_platform.analysis.plates.assays import ASSAYS
from screen_platform.tables import columns as shared
from screen_platform.tables import records
from screen_platform.tables.columns import Columns, boolean, count, number, table, text

IS_ENDPOINT = {
    "is_endpoint": boolean("False for the reads of a time course other than endpoint_h.")
}

ASSAY = {
    "assay": text("The readout's kind of assay; see readout_assays.", values=ASSAYS),
    "response_scale": text(
        "What is fitted: the relative count for viability, the percent effect from the vehicle (0) "
        "to the positive (100) for inhibition and activation, or else the signal.",
        values=SCALES,
    ),
}

DOSE_POINTS = table(
    "dose_points",
    "One row per row of a responses table, and per reading of a titrated or combined drug: "
    "the values that curves and synergy are computed from.",
    shared.CONTEXT
    | {"time_h": number("Hours of treatment. Matching reads of time courses share one.", low=0)}
    | shared.TREATMENT
    | {
        "combination": text("The drugs that the row was listed with, those at dose 0 too."),
        "plate": text("Plate of the well, if there is one."),
        "well": text("Position of the well, if there is one."),
        "replicate": text("Replicate label."),
        "batch": text("Batch label."),
        "qc_verdict": text("Verdict of its plate.", values=shared.VERDICTS),
        "is_failed": boolean("Its plate failed QC and was not accepted, so it enters no result."),
        "bound": shared.bound(
            "< or > if the reading was beyond the instrument's range. cell_count, relative_count "
            "and gr are then limits on that side, and inhibition_pct on the other."
        ),
        "cell_count": number("The count, or the signal less the plate's blanks."),
        "control_count": number("Trimmed mean of the vehicle wells, unless it was given."),
        "time0_count": number(
            "Trimmed mean of the untreated wells at time 0, unless it was given."
        ),
        "dead_count": number("Dead cells, corrected for those lost or counted twice."),
        "control_dead_count": number("Dead cells in the vehicle wells."),
        "time0_dead_count": number("Dead cells at time 0."),
        "relative_count": number("cell_count over control_count, or viability as a fraction."),
        "inhibition_pct": number("100 times one minus relative_count."),
        **ASSAY,
        "response": number("The value that is fitted, on response_scale."),
        "effect_direction": text(
            "Where the signal goes as a percent effect grows.", values=["up", "down"]
        ),
        "vehicle_response": number("The vehicle's level on that scale, if it is known."),
        "vehicle_se": number("Its standard error, which the wells of a plate share.", low=0),
        "n_vehicle": count("The table's rows at dose 0 that it is the mean of.", required=False),
        "positive_se": number("The standard error of the plate's 100% effect.", low=0),
        "positive_fold": number(
            "What the plate's positive control leaves, if it lowers the signal."
        ),
        "reason": text("Why the row is in no curve or block."),
        "gr_baseline": text("Where control_doublings comes from."),
        "control_doublings": number("How often the vehicle wells doubled."),
        "gr": number("Growth rate: 1 is that of the controls, 0 no growth and -1 complete kill."),
        "gr_static": number("The part of GR that is slower division: from 1 to 0."),
        "gr_toxic": number("The part of GR that is death, per day: from 0 to -1."),
        "gr_reason": text("Why the row is in no GR curve."),
        "failed_baseline": text("The plates at time 0 whose failure left it without gr."),
        "failed_dead_count": text("The plates whose failure left it without a usable dead count."),
    }
    | IS_ENDPOINT,
)

ONE_CURVE = shared.CONTEXT | {
    "treatment": text("The drug, given alone.", required=True),
    "dose_unit": shared.TREATMENT["dose_unit"],
}
FAILED_PLATES = {"failed_plates": text("Plates that failed QC, whose wells were left out.")}
FIT = {
    "status": text(
        "ok; failed QC if a failed plate cost the curve its potency; rejected by a person; "
        "else undefined; see reason.",
        required=True,
        values=[*STATUSES, REJECTED],
    ),
    "fit": text(
        "sigmoid, flat, or none where reason says why. For counts and GR it is the F-test of the "
        "sigmoid from the vehicle, even with the flag free_baseline: go by curve_class.",
        required=True,
        values=["sigmoid", "flat", "none"],
    ),
    "curve_class": text(
        "complete has both plateaus within the doses, and partial one. Null without a fit.",
        values=list(CLASSES),
    ),
    "direction": text(
        "Where the signal of an active curve goes; of two phases, in the first.",
        values=["up", "down"],
    ),
}
EVIDENCE = {
    "baseline": number("The curve's response without drug."),
    "hill": number("Hill slope, which is always positive. Null unless the data determine it."),
    **{
        f"fit_{name}": number(
            f"For drawing only: the sigmoid's {name}, even where the data do not determine it."
        )
        for name in ("baseline", "plateau", "midpoint", "slope")
    },
    **{
        f"fit_{name}_2": number(f"For drawing only: the {name} of a second phase, which is added.")
        for name in ("height", "midpoint", "slope")
    },
    "fit_rss": number("Residual sum of squares of the curve that is drawn.", low=0),
    "r2": number("Share of the variance that the best sigmoid explains."),
    "p_value": number("F-test of the best sigmoid against the mean.", low=0, high=1),
    "rss": number("Residual sum of squares of the best sigmoid, also for a flat fit.", low=0),
    "mean_response": number(
        "Mean of the usable wells: the level of a flat fit. Bounds count at their limit."
    ),
    "dose_min": number("Lowest dose with a usable well.", low=0),
    "dose_max": number("Highest dose with a usable well.", low=0),
    "n_doses": count("Doses with a usable well."),
    "n_wells": count("Usable wells."),
    "n_bounded": count("Those of them that are bounds."),
    "n_excluded": count("Wells left out; dose_points or a decision says why."),
    "n_left_out": count("Those of them that a decision on the curve leaves out.", required=False),
    "n_set_aside": count("Usable wells that the fit omits as outliers.", required=False),
    "outlier_plate": text("Plate of the outlying well."),
    "outlier_well": text("The well that lies farthest from the curve through the others."),
    "outlier_dose": number("Dose of the outlying well.", low=0),
    **FAILED_PLATES,
    "flags": text("What to know before trusting the curve, separated by semicolons."),
    "reason": text("Why the fit, the potency or a parameter is null."),
    **IS_ENDPOINT,
    "doubts": text(f"Why a person should look at it: any of {', '.join(DOUBTS)}."),
    "needs_review": boolean(
        "It has doubts, is of the endpoint and is not reviewed; or its approval has lapsed.",
        required=False,
    ),
    "review": text(
        "approved; rejected; or lapsed, if its data or its fit have changed since its approval.",
        values=REVIEWS,
    ),
    "reviewed_by": text("Who approved or rejected it."),
    "reviewed_at": text("When, as typed."),
    "review_reason": text("Why."),
    "fixed": text("The parameters that a decision fixes, such as hill=1."),
    "automatic_class": text(
        "Where a decision overrules curve_class: the class that it has without decisions.",
        values=list(CLASSES),
    ),
}


def _potency(name: str, level: str) -> Columns:
    return {
        name: number(f"Dose at which the curve {level}. Null outside the tested doses."),
        f"{name}_relation": text(
            "= for a value; > if it lies above dose_max; < if below dose_min. "
            "Null if the data show neither.",
            values=["=", ">", "<"],
        ),
        f"{name}_low": number("Lower limit of its 95% interval. Null if below the tested doses."),
        f"{name}_high": number("Upper limit of its 95% interval. Null if above the tested doses."),
    }


def _bounds(*names: str) -> Columns:
    return {
        f"{name}_bound": shared.bound(f"< or > if {name} is a limit, as some readings are bounds.")
        for name in names
    }


def _midpoint(name: str) -> Columns:
    return {
        name: number(
            "Dose at the midpoint of the (first) phase. Null unless the data determine it."
        ),
        f"{name}_low": number("Lower limit of its 95% interval. Null if the data set none."),
        f"{name}_high": number("Upper limit of its 95% interval. Null if the data set none."),
    }


DOSE_RESPONSE_METRICS = table(
    "dose_response_metrics",
    "One row per drug, cell line, time and readout: the curve of response against dose.",
    ONE_CURVE
    | ASSAY
    | FIT
    | {
        "lead_potency": text(
            "The column to go by: ic50 for viability and inhibition, else ec50.",
            values=["ic50", "ec50"],
        )
    }
    | _potency("ic50", "leaves half of the count, or has 50% of the positive's effect")
    | _midpoint("ec50")
    | {
        "ec50_relation": text(
            "= for a value; for an active curve, > if it lies above dose_max, < if below dose_min.",
            values=["=", ">", "<"],
        ),
        "pec50": number("Minus log10 of ec50 in mol/l. Null for a dose that is not molar."),
        "ec90": number("Dose at 90% of that phase. Null without hill, or above the tested doses."),
        "ec50_2": number("Dose at the midpoint of a second phase, if that is within the doses."),
        "plateau": number("The response at high doses; of a bell, that of its first phase."),
        "efficacy": number("plateau less baseline, on efficacy_scale."),
        "efficacy_scale": text(
            "Percent of the positive control's effect where there is one, else response_scale.",
            values=[OF_POSITIVE, *SCALES],
        ),
        "activity_cutoff": number("The least effect of an active curve, on response_scale."),
        **{
            f"{name}_se": number(f"Standard error of {name.replace('0_', '0 ')}.", low=0)
            for name in ("log10_ec50", "hill", "baseline", "plateau")
        },
        "e_inf": number(
            "plateau as a relative count. This and the next three are in the signal's own unit "
            "where that is what is fitted."
        ),
        "e_max": number(
            "The lower of the mean relative counts at the two highest doses; the higher for a "
            "rising curve of four parameters."
        ),
        "e_top_dose": number("Mean relative count at the highest dose."),
        "auc": number(
            "Area under the dose means over log dose, per unit of range: 1 is no effect."
        ),
        "dss": number("Drug sensitivity score DSS2, above 10% inhibition: from 0 to 50."),
    }
    | _bounds("e_max", "e_top_dose", "auc")
    | EVIDENCE,
    key=CURVE,
)

GR_CURVE = (
    FIT
    | _potency("gr50", "falls to a GR of 0.5")
    | _midpoint("gec50")
    | {
        "gr_inf": number("GR at the plateau. Null unless the data determine it."),
        "gr_max": number("The lower of the mean GR values at the two highest doses."),
        "gr_top_dose": number("Mean GR at the highest dose."),
        "gr_aoc": number(
            "Area over the dose means over log dose, per unit of range: 0 is no effect."
        ),
    }
    | _bounds("gr_max", "gr_top_dose", "gr_aoc")
    | EVIDENCE
)

GR_METRICS = table(
    "gr_metrics",
    "One row per drug, cell line, time and readout: the curve of growth rate (GR) against dose, "
    "which does not depend on how fast the cells divide.",
    ONE_CURVE
    | GR_CURVE
    | {
        "gr_baseline": text("Where the growth of the controls comes from."),
        "control_doublings": number("How often the vehicle wells doubled: the median."),
    },
    key=CURVE,
)

STATIC_TOXIC_METRICS = table(
    "static_toxic_metrics",
    "Two rows per curve that has dead counts: GR split into slower division and death.",
    ONE_CURVE
    | {
        "component": text(
            "static falls from 1 to 0. toxic falls from 0 to -1, and so has no gr50.",
            required=True,
            values=["static", "toxic"],
        )
    }
    | GR_CURVE,
    key=[*CURVE, "component"],
)

SET_ASIDE_WELLS = table(
    "set_aside_wells",
    "One row per well that a dose-response or GR curve omits, as an outlier or by a decision.",
    ONE_CURVE
    | {
        "dose": shared.TREATMENT["dose"],
        "plate": text("Plate of the well, if there is one."),
        "well": text("Position of the well, if there is one."),
        "replicate": text("Replicate label."),
        "fitted": text(
            "The column of dose_points whose curve omits it.",
            required=True,
            values=FITS,
        ),
        "response": number("Its value in that column.", required=True),
        "decision": text("The id of the decision that leaves it out; null for an outlier."),
    },
)

CURVE_DECISIONS = table(
    "curve_decisions",
    "One row per decision on a curve that is not revoked: the curve that it is about, and whether "
    "it holds.",
    ONE_CURVE
    | {
        "treatment": text("The drug. Null, as are the other keys, if no one curve has that name."),
        "readout": text("What was measured, such as cell_count."),
        "fit": text("The fit that it is about; null for every fit of the curve.", values=FITS),
        "outcome": text(
            "standing; superseded by later ones, or while its plate is not analysed; lapsed, for "
            "an approval; or not followed.",
            required=True,
            values=OUTCOMES,
        ),
        "mistake": text("Why it is not followed."),
    }
    | {name: records.DECISIONS.columns[name] for name in (*SAID, "line")},
)

WITHHELD_POTENCIES = table(
    "withheld_potencies",
    "Not results: one row per potency that a failed plate cost, with what it would be if the "
    "failed plates were accepted.",
    ONE_CURVE
    | {
        "metric": text(
            "The potency that is withheld.", required=True, values=["ic50", "ec50", "gr50"]
        )
    }
    | FAILED_PLATES
    | {
        "relation_if_accepted": text(
            "How it would compare with dose_if_accepted.", values=["=", ">", "<"]
        ),
        "dose_if_accepted": number("The potency, or the tested dose that it would lie beyond."),
    }
    | IS_ENDPOINT,
    key=[*CURVE, "metric"],
)
