"""Tables of dose-response and growth-rate (GR) curves."""

from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.tables import columns as shared
from screen_platform.tables.columns import Columns, boolean, count, number, table, text

IS_ENDPOINT = {
    "is_endpoint": boolean("False for the reads of a time course other than endpoint_h.")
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
        "reason": text("Why there is no relative_count."),
        "gr_baseline": text("Where control_doublings comes from."),
        "control_doublings": number("How often the vehicle wells doubled."),
        "gr": number("Growth rate: 1 is that of the controls, 0 no growth and -1 complete kill."),
        "gr_static": number("The part of GR that is slower division: from 1 to 0."),
        "gr_toxic": number("The part of GR that is death, per day: from 0 to -1."),
        "gr_reason": text("Why there is no gr."),
    }
    | IS_ENDPOINT,
)

ONE_CURVE = shared.CONTEXT | {
    "treatment": text("The drug, given alone.", required=True),
    "dose_unit": shared.TREATMENT["dose_unit"],
}
FIT = {
    "fit": text(
        "sigmoid; flat if that is no better than the mean; none where reason says why.",
        required=True,
        values=["sigmoid", "flat", "none"],
    )
}
EVIDENCE = {
    "hill": number("Hill slope. GRmetrics' placeholder 0.01 for a flat fit."),
    "r2": number("Share of the variance that the best sigmoid explains."),
    "p_value": number("F-test of the best sigmoid against the mean.", low=0, high=1),
    "rss": number("Residual sum of squares of the best sigmoid, also for a flat fit.", low=0),
    "mean_response": number("Mean of the usable wells: the level of a flat fit."),
    "dose_min": number("Lowest dose with a usable well.", low=0),
    "dose_max": number("Highest dose with a usable well.", low=0),
    "n_doses": count("Doses with a usable well."),
    "n_wells": count("Wells in the fit."),
    "n_excluded": count("Wells left out; dose_points says why."),
    "outlier_plate": text("Plate of the outlying well."),
    "outlier_well": text("The well that lies far from the curve through the others."),
    "outlier_dose": number("Dose of the outlying well.", low=0),
    "flags": text("What to know before trusting the curve, separated by semicolons."),
    "reason": text("Why there is no fit."),
} | IS_ENDPOINT


def _potency(name: str, response: str) -> Columns:
    return {
        name: number(f"Dose at which the fitted {response} is 0.5. Null outside the tested doses."),
        f"{name}_relation": text(
            "= for a value; > if it lies above dose_max; < if below dose_min.",
            values=["=", ">", "<"],
        ),
        f"{name}_low": number("Lower limit of its 95% interval. Null if below the tested doses."),
        f"{name}_high": number("Upper limit of its 95% interval. Null if above the tested doses."),
    }


DOSE_RESPONSE_METRICS = table(
    "dose_response_metrics",
    "One row per drug, cell line, time and readout: the curve of relative count against dose.",
    ONE_CURVE
    | FIT
    | _potency("ic50", "relative count")
    | {
        "ec50": number("Dose at the curve's midpoint. GRmetrics' placeholder 0 for a flat fit."),
        "e_inf": number("Relative count at the plateau. Equal to e_max for a flat fit."),
        "e_max": number("The lower of the mean relative counts at the two highest doses."),
        "e_top_dose": number("Mean relative count at the highest dose."),
        "auc": number(
            "Area under the dose means over log dose, per unit of range: 1 is no effect."
        ),
        "dss": number("Drug sensitivity score DSS2, above 10% inhibition: from 0 to 50."),
    }
    | EVIDENCE,
    key=CURVE,
)

GR_CURVE = (
    FIT
    | _potency("gr50", "GR")
    | {
        "gec50": number("Dose at the curve's midpoint. GRmetrics' placeholder 0 for a flat fit."),
        "gr_inf": number("GR at the plateau. Equal to gr_max for a flat fit."),
        "gr_max": number("The lower of the mean GR values at the two highest doses."),
        "gr_top_dose": number("Mean GR at the highest dose."),
        "gr_aoc": number(
            "Area over the dose means over log dose, per unit of range: 0 is no effect."
        ),
    }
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
