"""Tables of the samples x features matrix."""

from screen_platform.tables.columns import boolean, count, number, table, text

SAMPLE = {"sample": text("Id of the sample, or the name of a treatment.", required=True)}
FEATURE = {"feature": text("Name of the feature.", required=True)}
MOST_PREPARED_VALUES = 3_000_000

MATRIX_SAMPLES = table(
    "matrix_samples",
    "One row per sample of the matrix, with its annotation.",
    SAMPLE,
    key=["sample"],
    annotated=True,
)

MATRIX_FEATURES = table(
    "matrix_features",
    "One row per measured feature of the matrix: whether it is used, and how it is prepared.",
    FEATURE
    | {
        "source": text("matrix (a supplied file), morphology, readouts or sensitivity."),
        "n_measured": count("Samples with a value."),
        "n_missing": count("Samples without one."),
        "is_used": boolean("It enters the analyses."),
        "reason": text("Why it is left out."),
        "shift": number("What scaling subtracts, after any logarithm."),
        "divisor": number("What scaling then divides by."),
        "steps": text("The preparation that was applied, in order."),
    },
    key=["feature"],
)

PREPARED_MATRIX = table(
    "prepared_matrix",
    "One row per sample and used feature: its value after the preparation under matrix. "
    f"Empty for a matrix of more than {MOST_PREPARED_VALUES:,} values.",
    SAMPLE | FEATURE | {"value": number("Null where it is missing, unless impute is set.")},
)
