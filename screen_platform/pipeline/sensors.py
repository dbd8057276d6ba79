"""Unattended ingestion: run what has changed, catch up at night, and report failures."""

import json
from collections.abc import Iterator
from contextlib import suppress

import dagster as dg

from screen_platform.common.problems import InputError, counted
from screen_platform.engine.watch import last_seen, pending_stamp
from screen_platform.pipeline import history, marks, partitions
from screen_platform.pipeline.assets import analyse_screen
from screen_platform.pipeline.liveness import end_dead_runs, was_cut_short
from screen_platform.pipeline.nightly import nightly_timing
from screen_platform.pipeline.notices import Notices
from screen_platform.pipeline.runs import FROM_CLI, failure_cause
from screen_platform.pipeline.specs import SCREEN_FILES
from screen_platform.screen.provenance import digest
from screen_platform.settings.home import HomeSettings
from screen_platform.warehouse.freshness import is_up_to_date
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.outbox import notify
from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.store import known_screens

PATIENCE_TICKS = 4
"""A screen whose files never rest is run after this many ticks, without those still changing."""


def _watch(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Runs each screen whose files have changed, once they are the same on two ticks running."""
    home = Home.at()
    end_dead_runs(home, context.instance)
    cursor = json.loads(context.cursor or "{}")
    notices = Notices(context, home, cursor.get("notices", {}))
    pending, plates, requests = {}, {}, []
    for store in known_screens(home):
        try:
            plates[store.screen], stamp = last_seen(store).plates, pending_stamp(store)
        except (InputError, OSError) as error:
            context.log.warning(f"{store.screen}: {error}")
            continue
        if stamp is None:
            continue
        notices.files_changed(store, stamp)
        earlier, n_ticks, requested = cursor.get("pending", {}).get(store.screen, (None, 0, None))
        key = partitions.screen_key(store.screen)
        if stamp == requested and was_cut_short(context.instance, analyse_screen.name, key):
            requested = None
        is_due = stamp != requested and (stamp == earlier or n_ticks >= PATIENCE_TICKS)
        if is_due and not _is_under_way(context.instance, key):
            requests.append(dg.RunRequest(partition_key=key))
            n_ticks, requested = 0, stamp
        pending[store.screen] = stamp, n_ticks + (stamp != requested), requested

    if (partitioned := digest(plates)) != cursor.get("partitioned"):
        partitions.register(context.instance, plates, forget_others=True)
    strays = notices.faults(has_screens=bool(plates))
    cursor = {"pending": pending, "partitioned": partitioned, "notices": notices.cursor}
    idle = None if requests else " ".join([f"Watching {counted(len(plates), 'screen')}.", *strays])
    return dg.SensorResult(run_requests=requests, skip_reason=idle, cursor=json.dumps(cursor))


def _show_changes(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """While watch_screens is stopped, marks the results of a screen whose files have changed."""
    if not any(
        state.instigator_name == "watch_screens" and not state.is_running
        for state in context.instance.all_instigator_state()
    ):
        return dg.SensorResult(skip_reason="watch_screens is running, and does this itself.")
    home = Home.at()
    notices, stores = (
        Notices(context, home, json.loads(context.cursor or "{}")),
        known_screens(home),
    )
    for store in stores:
        with suppress(InputError, OSError):
            if stamp := pending_stamp(store):
                notices.files_changed(store, stamp)
    strays = notices.faults(has_screens=bool(stores))
    message = " ".join(["watch_screens is stopped, so no screen is run.", *strays])
    return dg.SensorResult(skip_reason=message, cursor=json.dumps(notices.cursor))


def _is_under_way(instance: dg.DagsterInstance, key: str) -> bool:
    """Only runs that have yet to read the files count; one that has begun may miss the change."""
    waiting = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]
    runs = dg.RunsFilter(
        job_name=analyse_screen.name, statuses=waiting, tags={"dagster/partition": key}
    )
    return instance.get_runs_count(runs) > 0


def _catch_up(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
    """Compares every screen's checksums, and runs those that are behind for whatever reason."""
    home = Home.at()
    stores = known_screens(home)
    ledger = publish(home) if stores else None
    for store in stores:
        key = partitions.screen_key(store.screen)
        if not is_up_to_date(store, ledger) or _lacks_provenance(context.instance, key):
            context.instance.add_dynamic_partitions("screens", [key])
            yield dg.RunRequest(partition_key=key)


def _lacks_provenance(instance: dg.DagsterInstance, key: str) -> bool:
    """An archived screen whose last run noted no version of its files would stay unsynced."""
    is_unobserved = history.observed_version(instance, SCREEN_FILES, key) is None
    return is_unobserved and history.shown(instance, "report", key) is not None


def watch_screens(settings: HomeSettings) -> dg.SensorDefinition:
    return dg.sensor(
        name="watch_screens",
        description=_watch.__doc__,
        job=analyse_screen,
        minimum_interval_seconds=settings.watch_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )(_watch)


def show_changes(settings: HomeSettings) -> dg.SensorDefinition:
    return dg.sensor(
        name="show_changes",
        description=_show_changes.__doc__,
        minimum_interval_seconds=settings.watch_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )(_show_changes)


def nightly_catch_up(settings: HomeSettings) -> dg.ScheduleDefinition:
    timing = nightly_timing(settings)
    warnings = "".join(f" Warning: in platform.yaml, {warning}" for warning in timing.warnings)
    return dg.schedule(
        timing.cron,
        name="nightly_catch_up",
        description=f"{_catch_up.__doc__}{warnings}",
        job=analyse_screen,
        execution_timezone=timing.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )(_catch_up)


def _report_failure(context: dg.RunFailureSensorContext) -> None:
    """Tells the webhook in platform.yaml, if there is one, of each run that fails."""
    run = context.dagster_run
    cause = failure_cause(list(context.get_step_failure_events()))
    # The command line reports its own failures, unless it was killed. So do rejected plates.
    if (cause is None or FROM_CLI not in run.tags) and run.job_name != marks.REJECTED:
        screen, _ = partitions.parse_key(run.tags.get("dagster/partition", ""))
        message = cause or context.failure_event.message
        text = message if history.NOTICE in run.tags else f"the run failed: {message}"
        notify(Home.at(), "run_failed", screen or None, str(text))


def report_failures(settings: HomeSettings) -> dg.SensorDefinition:
    return dg.run_failure_sensor(
        name="report_failures",
        description=_report_failure.__doc__,
        minimum_interval_seconds=max(settings.watch_seconds, 5),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )(_report_failure)
