"""Tables that say what was read, what went wrong, and what is up to date."""

from screen_platform.tables import columns as shared
from screen_platform.tables.columns import boolean, count, moment, number, table, text

STATUSES = ["analysed", "expected", "waiting", "rejected", "excluded"]
RUN = {"run_id": text("The Dagster run.", required=True)}

PLATE_STATUS = table(
    "plate_status",
    "One row per plate that any input names. The authority on whether its results exist.",
    shared.PLATE
    | {
        "status": text(
            "analysed; expected (no raw file yet); waiting (for its map, its list entry, "
            "a whole file or the choice of a read); "
            "rejected; excluded.",
            required=True,
            values=STATUSES,
        ),
        "reason": text(
            "Why it is not analysed, or what decisions did to it. The problems table has the rest."
        ),
    },
    key=["plate"],
)

PROBLEMS = table(
    "problems",
    "One row per problem with the input, or with an analysis of it.",
    {
        "plate": text("The plate, if it concerns just one."),
        "file": text("The file, and sheet."),
        "line": count("Line of the file, or row of the sheet.", required=False),
        "severity": text(
            "error (something was left out), warning or info.",
            required=True,
            values=["error", "warning", "info"],
        ),
        "message": text("What is wrong, and what to do.", required=True),
        "code": text(
            "A stable word for the kind of problem, such as no_header; null for most. "
            "Filter by this, as messages get reworded."
        ),
    },
)

DECISIONS = table(
    "decisions",
    "One row per line of decisions.csv.",
    {
        "id": text("Names it, for revoking.", required=True),
        "plate": text("The plate decided on; null for all."),
        "well": text("Its wells, as typed; null for all."),
        "readout": text("The readout; null for all."),
        "matching": text("What its wells hold, such as lot=L2. Without a plate, on every plate."),
        "curve": text("The curve decided on, such as Nutlin; cell_line=A549."),
        "point": text("Its point, such as P07 B03, or dose=0.1; replicate=2."),
        "action": text("What was decided, such as mask or exclude.", required=True),
        "value": text(
            "The right barcode, the repeat plate, what is revoked, the fixed parameters, the "
            "class, or the seal of the data that were approved."
        ),
        "read": text("The raw file that is chosen or corrected."),
        "by": text("Who decided."),
        "date": text("When, as typed."),
        "reason": text("Why."),
        "revoked_by": text("The id of the decision that revoked it; null while it stands."),
        "file": text("The file that holds the decision."),
        "line": count("Its line.", required=False),
    },
)

RESULT_STATUS = table(
    "result_status",
    "One row per asset and partition: whether it reflects the input as last seen.",
    {
        "asset": text("Name of the asset.", required=True),
        "plate": text("The plate, for an asset that is partitioned by plate."),
        "is_current": boolean("False if it is missing, failed or out of date."),
        "reason": text("Why it is not current."),
        "computed_at": moment("When it was computed, in UTC."),
        "run_id": text("The Dagster run that computed it."),
    },
    key=["asset", "plate"],
)

SCREEN_RECORD = table(
    "screen_record",
    "One row per screen: where it comes from.",
    {
        "folder": text("The screen's folder.", required=True),
        "based_on": text(
            "The first analysis of its plates, if this is another. "
            "Count only that one across screens."
        ),
        "is_archived": boolean("Its results are frozen, and its raw files may be gone."),
        "first_run_at": moment("When this home first analysed it, in UTC."),
    },
    key=["screen"],
)

HIT_CHANGES = table(
    "hit_changes",
    "One row per run and hit that it gained or lost. The first analysis of a screen has none.",
    RUN
    | {"changed_at": moment("When the run began, in UTC.")}
    | shared.CONTEXT
    | shared.TREATMENT
    | shared.GENE
    | {
        "change": text("gained or lost.", required=True, values=["gained", "lost"]),
        "direction": text("down or up.", required=True, values=["down", "up"]),
        "status_before": text("Its status in hits before; null if it had no row."),
        "status_after": text("Its status after; null if it has no row."),
        "fold_before": number("Mean fold before."),
        "fold_after": number("Mean fold after."),
        "score_before": number("Mean score before."),
        "score_after": number("Mean score after."),
        "cause": text("The input files that changed; else the software did."),
    },
)

RUNS = table(
    "runs",
    "One row per run that changed the screen's results: what is needed to repeat it.",
    RUN
    | {
        "started_at": moment("When it began, in UTC."),
        "folder": text("The screen's folder.", required=True),
        "settings": text("Every setting, defaults included, as JSON.", required=True),
        "seed": count("The random seed."),
        "code_version": text(
            "Version of screen_platform and a checksum of its code.", required=True
        ),
        "library_versions": text("Versions of Python and the libraries, as JSON.", required=True),
    },
    key=["run_id"],
)

RUN_INPUTS = table(
    "run_inputs",
    "One row per run and input file.",
    RUN
    | {
        "file": text(
            "Path of the file, relative to the screen's folder if it is inside.", required=True
        ),
        "kind": text("The setting that names it, or settings for screen.yaml.", required=True),
        "sha256": text("Checksum of its bytes. Null if it could not be opened."),
    },
    key=["run_id", "file"],
)
