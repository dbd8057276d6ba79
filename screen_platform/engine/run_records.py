"""The tables that every run rewrites: plate statuses, problems, and the record of runs."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

import polars as pl

from screen_platform.analysis.viability.changes import changed_hits
from screen_platform.common.causes import one_per_cause
from screen_platform.common.problems import Problem, counted, listing
from screen_platform.common.source_code import library_versions
from screen_platform.engine import RESULTS
from screen_platform.engine.rows import from_rows, plate_status_table, problems_table
from screen_platform.engine.transaction import Transaction
from screen_platform.engine.validation import schema_failure
from screen_platform.engine.workspace import Workspace
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.load import Screen
from screen_platform.screen.provenance import code_version
from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns, conform
from screen_platform.warehouse.annotations import MOST_COLUMNS

RECORD_TABLES = [name for name in TABLES if name not in RESULTS]


def put_record(workspace: Workspace, name: str, rows: pl.DataFrame) -> None:
    if failure := schema_failure(rows, TABLES[name]):
        raise RuntimeError(failure)
    workspace.put(name, rows)


def _append(workspace: Workspace, name: str, rows: pl.DataFrame) -> None:
    put_record(workspace, name, pl.concat([workspace.table(name), rows], how="diagonal_relaxed"))


def put_plate_statuses(workspace: Workspace, screen: Screen, held_back: Mapping[str, str]) -> None:
    rejected = {plate: ("rejected", cause) for plate, cause in held_back.items()}
    put_record(workspace, "plate_status", plate_status_table(screen.name, screen.plates | rejected))


def put_problems(workspace: Workspace, screen: Screen, further: Iterable[Problem]) -> None:
    failures = [Problem(cause, plate=plate or None) for _, plate, cause in workspace.failures()]
    found = [
        problem
        for name, result in RESULTS.items()
        if result.find_problems and workspace.table(name).height
        for problem in result.find_problems(workspace.table(name), screen.settings)
    ]
    faults = one_per_cause([*screen.problems, *failures, *further])
    rows = problems_table(screen.name, [*faults, *found, *_unpublished(workspace)])
    put_record(workspace, "problems", rows)


def _unpublished(workspace: Workspace) -> Iterator[Problem]:
    for name, schema in TABLES.items():
        if not schema.strict and (
            beyond := annotation_columns(workspace.table(name), schema)[MOST_COLUMNS:]
        ):
            message = (
                f"the warehouse takes {MOST_COLUMNS} annotation columns of a screen, so it lacks "
                f"{listing(beyond, 3)}. Remove the columns that you need not query."
            )
            yield Problem(message, severity="warning")


def checksums_of(workspace: Workspace, run_id: str | None = None) -> dict[str, str | None]:
    """By input file, in one run or else the last."""
    inputs = workspace.table("run_inputs")
    rows = inputs.filter(pl.col("run_id") == (run_id or pl.col("run_id").last()))
    return dict(rows["file", "sha256"].rows())


def record_run(
    workspace: Workspace,
    screen: Screen,
    files: Sequence[InputFile],
    checksums: Sequence[str | None],
) -> None:
    settings, run_id, folder = screen.settings, workspace.run_id, str(workspace.folder)
    versions = [code_version(), json.dumps(library_versions())]
    run = (
        run_id,
        workspace.started_at,
        folder,
        settings.model_dump_json(),
        settings.seed,
        *versions,
    )
    inputs = [
        (run_id, file.name, file.kind, checksum)
        for file, checksum in zip(files, checksums, strict=True)
    ]
    for name, rows in (("runs", [run]), ("run_inputs", inputs)):
        # The plates and the screen may be two steps of one run.
        workspace.put(name, workspace.table(name).filter(pl.col("run_id") != run_id))
        _append(workspace, name, from_rows(TABLES[name], screen.name, rows))
    record = (
        folder,
        screen.based_on,
        settings.archived,
        workspace.table("runs")["started_at"][0],
    )
    put_record(
        workspace, "screen_record", from_rows(TABLES["screen_record"], screen.name, [record])
    )


def record_hit_changes(workspace: Workspace, earlier_run: str | None) -> None:
    """Call it after `record_run`."""
    if earlier_run is None or not workspace.has_changed("hits"):
        return
    then, now = checksums_of(workspace, earlier_run), checksums_of(workspace)
    files = [file for file in now | then if then.get(file, "") != now.get(file, "")]
    changes = changed_hits(workspace.stored("hits"), workspace.table("hits")).with_columns(
        run_id=pl.lit(workspace.run_id),
        changed_at=workspace.started_at,
        cause=pl.lit(listing(files) or None),
    )
    _append(
        workspace,
        "hit_changes",
        conform(changes, TABLES["hit_changes"], workspace.screen),
    )


def headlines(workspace: Workspace) -> dict[str, str]:
    """The lines that sum a screen up, by label."""
    lines = {
        result.headline[0]: result.headline[1](workspace.table(name))
        for name, result in RESULTS.items()
        if result.headline and workspace.table(name).height
    }
    return {label: line for label, line in lines.items() if line}


def raise_alerts(transaction: Transaction) -> None:
    """Of plates that were not failed, or not rejected, before this run."""
    is_failed = (pl.col("verdict") == "fail") & pl.col("accepted").is_null()
    for event, table, is_bad, why, wording in (
        ("plate_failed_qc", "plate_qc", is_failed, "reasons", "failed QC"),
        ("plate_rejected", "plate_status", pl.col("status") == "rejected", "reason", "rejected"),
    ):
        if transaction.has_changed(table):
            known = transaction.stored(table).filter(is_bad)["plate"].implode()
            new = dict(
                transaction.table(table)
                .filter(is_bad, ~pl.col("plate").is_in(known))["plate", why]
                .rows()
            )
            if new:
                details = listing([f"{plate} ({reason})" for plate, reason in new.items()], 5)
                transaction.alerts.append(
                    (event, f"{counted(len(new), 'plate')} {wording}: {details}", list(new))
                )
