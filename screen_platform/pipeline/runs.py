"""Start a run from within another, and say why a run failed."""

import re
from collections.abc import Collection
from dataclasses import replace
from uuid import uuid4

import dagster as dg

from screen_platform.pipeline.liveness import alive
from screen_platform.pipeline.resources import Platform
from screen_platform.warehouse.home import Home

FROM_CLI = "screen_platform/from_cli"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def run_within(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    key: str,
    platform: Platform,
) -> dg.ExecuteInProcessResult:
    """In this process, so that it needs no daemon and cannot be left in the queue."""
    with alive(platform.home or Home.at(), run_id := str(uuid4())):
        return job.execute_in_process(
            run_config=QUIET,
            instance=instance,
            partition_key=key,
            resources={"platform": replace(platform, refreshing=None)},
            raise_on_error=False,
            run_id=run_id,
        )


def chosen_in_backfill(context: dg.AssetExecutionContext) -> Collection[dg.AssetKey]:
    """All the assets that were selected in the UI, if this run is one of a backfill."""
    name = context.run.tags.get("dagster/backfill")
    backfill = context.instance.get_backfill(name) if name else None
    return (backfill and backfill.asset_selection) or ()


def failure_cause(failures: list[dg.DagsterEvent]) -> str | None:
    errors = (event.step_failure_data.error for event in failures)
    message = next(((error.cause or error).message.strip() for error in errors if error), None)
    return message and re.sub(r"^dagster\.[\w.]+\.Failure: ", "", message)
