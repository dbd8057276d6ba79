"""Tables of potency across runs."""

from screen_platform.analysis.dose_response.curves import CURVE
from screen_platform.analysis.keys import CONTEXT
from screen_platform.analysis.potency.labels import RUN_KINDS
from screen_platform.analysis.potency.runs import OUTCOMES
from screen_platform.tables import columns as shared
from screen_platform.tables.columns import boolean, count, moment, number, table, text
from screen_platform.tables.dose_response import ONE_CURVE

RUN_BY = {"run_by": text("What tells the runs apart. Null if there is one.", values=RUN_KINDS)}
IS_REFERENCE = {"is_reference_compound": boolean("It is a positive control, given as a series.")}

POTENCY_RUNS = table(
    "potency_runs",
    "One row per curve and run, at the endpoint: its EC50 from that run's wells alone. "
    "Where nothing was run twice, only reference compounds have rows.",
    ONE_CURVE
    | RUN_BY
    | {
        "run": text("The batch, date, replicate or plate."),
        "run_number": count("Its place among the curve's runs, by date and then by name."),
        "date": moment("The day of its first plate."),
        "outcome": text("Only a measured run has an EC50.", required=True, values=OUTCOMES),
        "ec50": number("Dose at the midpoint of this run's curve.", low=0),
        "ec50_low": number("Lower limit of its 95% interval.", low=0),
        "ec50_high": number("Upper limit of its 95% interval.", low=0),
        "curve_class": text("As in dose_response_metrics."),
        "direction": text("Whether the response goes up or down."),
        "efficacy": number("As in dose_response_metrics."),
        "dose_min": number("Lowest dose with a usable well.", low=0),
        "dose_max": number("Highest dose with a usable well.", low=0),
        **IS_REFERENCE,
        "centre": number("Of a reference compound with three EC50s or more: their median.", low=0),
        "limit_low": number("Its lower control limit.", low=0),
        "limit_high": number("Its upper control limit.", low=0),
        "is_beyond_limits": boolean("Null without limits, or an EC50 to judge.", required=False),
        "flags": text("As in dose_response_metrics."),
        "reason": text("Why there is no EC50."),
    },
    key=[*CURVE, "run_number"],
)

POTENCY_SUMMARY = table(
    "potency_summary",
    "One row per curve of potency_runs: its mean potency over runs, and how well that repeats.",
    ONE_CURVE
    | {
        "n_runs": count("Runs that gave an EC50."),
        "ec50_bound": shared.bound("> or < if other runs were inactive or beyond the doses."),
        "ec50": number("Geometric mean of the runs' EC50s.", low=0),
        "ec50_low": number("Lower limit of its 95% interval, from the scatter of runs.", low=0),
        "ec50_high": number("Upper limit of that interval.", low=0),
        "msr": number(
            "Minimum significant ratio: two single runs differ if they are this many times apart. "
            "Under 3 is good. Rough with fewer than six runs.",
            low=1,
        ),
        "ec50_min": number("Lowest EC50 of a run.", low=0),
        "ec50_max": number("Highest EC50 of a run.", low=0),
        "n_tested": count("All its runs: n_runs and the next four."),
        "n_inactive": count("Runs in which it was inactive."),
        "n_bounded": count("Runs whose midpoint lay above or below the doses."),
        "n_failed": count("Runs lost to plates that failed QC."),
        "n_undefined": count("Runs without an EC50 for another reason, such as a rejected curve."),
    }
    | RUN_BY
    | IS_REFERENCE
    | {"reason": text("Why ec50, or its interval and msr, are null.")},
    key=CURVE,
)

RUN_AGREEMENT = table(
    "run_agreement",
    "One row per two successive runs that share five EC50s or more: how well the assay repeats "
    "across treatments.",
    shared.CONTEXT
    | RUN_BY
    | {
        "run": text("The earlier run.", required=True),
        "run_2": text("The later run.", required=True),
        "n_treatments": count("Treatments with an EC50 in both."),
        "n_unpaired": count("Treatments of both runs that lack an EC50 in one, or in both."),
        "mean_ratio": number("Geometric mean of the later EC50 over the earlier.", low=0),
        "msr": number("Minimum significant ratio of two treatments within a run.", low=1),
        "agreement_low": number("Lower limit of agreement: mean_ratio over msr.", low=0),
        "agreement_high": number("Upper limit of agreement: mean_ratio times msr.", low=0),
        "is_reproducible": boolean("Both limits lie between 1/3 and 3, and so msr is under 3."),
    },
    key=[*CONTEXT, "run_by", "run", "run_2"],
)
