"""Run a screen on the home's own Dagster instance."""

from uuid import uuid4

from sqlalchemy.exc import OperationalError

from screen_platform.common.problems import InputError, Problem, explain
from screen_platform.common.run_names import screen_key
from screen_platform.engine.refresh import Progress
from screen_platform.pipeline.assets import screen_job
from screen_platform.pipeline.instance import instance_of
from screen_platform.pipeline.liveness import alive, end_dead_runs
from screen_platform.pipeline.resources import Platform, Refreshing
from screen_platform.pipeline.runs import FROM_CLI, QUIET, failure_cause
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.outbox import notify


def run_screen(
    home: Home,
    screen: str,
    progress: Progress = lambda *_: None,
    *,
    run_id: str | None = None,
    refreshing: Refreshing | None = None,
) -> str | None:
    """Returns what stopped the run, if anything did."""
    try:
        return _run(home, screen, run_id or str(uuid4()), Platform(home, progress, refreshing))
    except OperationalError as error:
        message = f"Dagster cannot write its records: {explain(error.orig or error)}"
        raise InputError(Problem(message, str(home.dagster))) from None


def _run(home: Home, screen: str, run_id: str, platform: Platform) -> str | None:
    key = screen_key(screen)
    with instance_of(home) as instance:
        end_dead_runs(home, instance)
        instance.add_dynamic_partitions("screens", [key])
        with alive(home, run_id):
            result = screen_job().execute_in_process(
                run_config=QUIET,
                instance=instance,
                partition_key=key,
                resources={"platform": platform},
                raise_on_error=False,
                run_id=run_id,
                tags={FROM_CLI: "true"},
            )
    if result.success:
        return None
    cause = failure_cause(list(result.get_step_failure_events())) or "the run was stopped"
    notify(home, "run_failed", screen, f"the run failed: {cause}")
    return cause
