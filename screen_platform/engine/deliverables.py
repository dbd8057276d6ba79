"""Write the report and the workbook from a transaction's tables."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from screen_platform.analysis.compact import Clones
from screen_platform.common.files import discard, replacing
from screen_platform.engine.transaction import Transaction
from screen_platform.engine.workspace import Workspace
from screen_platform.features.reports import write_report, write_workbook
from screen_platform.report.delivery import Delivery
from screen_platform.report.exclusions import without_excluded_plates
from screen_platform.settings import Settings
from screen_platform.tables import TABLES
from screen_platform.warehouse.store import WHOLE_SCREEN

log = logging.getLogger(__name__)

WRITERS = {"report": write_report, "workbook": write_workbook}


def delivery_of(
    workspace: Workspace, settings: Settings, outdated_because: str | None = None
) -> Delivery:
    names = [name for name in TABLES if name != "result_status"]
    held = {name: workspace.table(name) for name in names if name not in workspace.released}
    held["runs"] = held["runs"].tail(1)
    held["run_inputs"] = held["run_inputs"].filter(
        pl.col("run_id").is_in(held["runs"]["run_id"].implode())
    )
    tables = Clones(held, dict.fromkeys(workspace.released, workspace.table))
    return without_excluded_plates(Delivery(workspace.screen, settings, tables, outdated_because))


def expect_delivery(workspace: Workspace, fingerprints: Mapping[str, str]) -> None:
    """Records them as written, so that a run's records can be finished while they are."""
    for name, fingerprint in fingerprints.items():
        workspace.record(name, WHOLE_SCREEN, fingerprint, rows=workspace.table("hits").height)


def deliver(
    transaction: Transaction,
    names: Collection[str],
    settings: Settings,
    outdated_because: str | None = None,
) -> bool:
    """Writes those that are expected, and returns whether it could. One that cannot be made is
    recorded as failed, and its old version is removed.

    A full disk stops the run instead, and leaves all as it was.
    """
    delivery = delivery_of(transaction, settings, outdated_because)
    # Leaving out excluded plates gives plain frames again.
    delivery = replace(delivery, tables=Clones(delivery.tables), cache=transaction.store.cache)
    paths = transaction.store.home.deliverables(transaction.store.screen)
    # The warehouse is filled meanwhile, and LAPACK's threads would wait for each other.
    with threadpool_limits(1):
        failures = [_write(name, delivery, paths[name]) for name in names]
    for name, failure in zip(names, failures, strict=True):
        if failure:
            entry = transaction.entries(name)[WHOLE_SCREEN]
            transaction.record(
                name, WHOLE_SCREEN, entry.fingerprint, rows=entry.rows, failure=failure
            )
    return not any(failures)


def _write(name: str, delivery: Delivery, path: Path) -> str | None:
    try:
        with replacing(path, may_wait=True) as temporary:
            WRITERS[name](delivery, temporary)
    except OSError:
        raise
    except Exception as error:
        log.debug("%s failed", name, exc_info=True)
        discard(path)
        return f"the {name} could not be written ({type(error).__name__}: {error})"
    return None
