"""Unattended ingestion: run what has changed, catch up at night, and report failures."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress

import dagster as dg

from screen_platform.common.problems import InputError, counted
from screen_platform.common.run_names import INPUT_STAMP, JOB, screen_key
from screen_platform.engine.turns import claim_run
from screen_platform.engine.watch import last_seen, pending_stamp
from screen_platform.pipeline import history, marks, partitions
from screen_platform.pipeline.assets import analyse_screen
from screen_platform.pipeline.liveness import end_dead_runs, was_cut_short
from screen_platform.pipeline.nightly import nightly_timing
from screen_platform.pipeline.notices import Notices
from screen_platform.pipeline.runs import FROM_CLI, failure_cause
from screen_platform.pipeline.specs import SCREEN_FILES
from screen_platform.screen.arrivals import has_arrived, held_open
from screen_platform.screen.provenance import digest, list_input
from screen_platform.settings.home import HomeSettings, home_settings
from screen_platform.warehouse.freshness import is_up_to_date
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.outbox import notify
from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.store import known_screens

PATIENCE_S = 60
"""A screen whose files never rest is run after this long, without those still changing."""
LONGEST_SLEEP_S = 2
"""In one tick, for files that are about to settle."""
SLOWER = 5
"""The sensors that start no run take a tick for this many of `watch_screens`."""


def _watch(context: dg.SensorEvaluationContext) -> dg.SensorResult:
    """Runs each screen whose files have changed, once they have settled and look whole."""
    home, instance, wakes_by = Home.at(), context.instance, time.time() + LONGEST_SLEEP_S
    end_dead_runs(home, instance)
    cursor, settings = json.loads(context.cursor or "{}"), _settings_of(home)
    notices = Notices(context, home, cursor.get("notices", {}))
    behind, plates, requests = {}, {}, []
    for store in (stores := known_screens(home)):
        try:
            plates[store.screen], stamp = last_seen(store).plates, pending_stamp(store)
        except (InputError, OSError) as error:
            context.log.warning(f"{store.screen}: {error}")
            continue
        if stamp is None:
            continue
        notices.files_changed(store, stamp)
        since, requested = cursor.get("behind", {}).get(store.screen, (None, None))
        key = screen_key(store.screen)
        if stamp == requested and was_cut_short(instance, JOB, key):
            requested = None
        if stamp != requested:
            since = since or time.time()
            files, _ = list_input(last_seen(store).folder)
            is_due = has_arrived(files, settings, wakes_by) or (
                time.time() - since > PATIENCE_S + settings.pause_seconds
                and not held_open(file for file in files if file.kind != "raw")
            )
            if (
                is_due
                and not _is_under_way(instance, key, stamp)
                # A whole run may have come and gone while the files settled.
                and pending_stamp(store) == stamp
                and claim_run(store, stamp, "sensor") is None
            ):
                requests.append(dg.RunRequest(partition_key=key))
                # A run leaves out a file that is open, and closing it changes no stamp.
                since, requested = None, None if held_open(files) else stamp
        behind[store.screen] = since, requested

    if (partitioned := digest(plates)) != cursor.get("partitioned"):
        partitions.register(context.instance, plates, forget_others=True)
    strays = notices.faults({store.screen for store in stores})
    cursor = {"behind": behind, "partitioned": partitioned, "notices": notices.cursor}
    idle = None if requests else " ".join([f"Watching {counted(len(plates), 'screen')}.", *strays])
    return dg.SensorResult(run_requests=requests, skip_reason=idle, cursor=json.dumps(cursor))


def _settings_of(home: Home) -> HomeSettings:
    """A mistake in platform.yaml must not stop the watching. The run reports it."""
    try:
        return home_settings(home.root)
    except InputError:
        return HomeSettings()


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
    strays = notices.faults({store.screen for store in stores})
    message = " ".join(["watch_screens is stopped, so no screen is run.", *strays])
    return dg.SensorResult(skip_reason=message, cursor=json.dumps(notices.cursor))


def _is_under_way(instance: dg.DagsterInstance, key: str, stamp: str) -> bool:
    """A run that has begun may miss the change, unless it was started for this very input."""
    status, tags = dg.DagsterRunStatus, {"dagster/partition": key}
    waiting = dg.RunsFilter(job_name=JOB, statuses=[status.QUEUED, status.STARTING], tags=tags)
    begun = dg.RunsFilter(
        job_name=JOB, statuses=[status.STARTED, status.FAILURE], tags=tags | {INPUT_STAMP: stamp}
    )
    return instance.get_runs_count(waiting) > 0 or (
        instance.get_runs_count(begun) > 0 and not was_cut_short(instance, JOB, key)
    )


def _catch_up(context: dg.ScheduleEvaluationContext) -> Iterator[dg.RunRequest]:
    """Compares every screen's checksums, and runs those that are behind for whatever reason."""
    home = Home.at()
    stores = known_screens(home)
    ledger = publish(home) if stores else None
    for store in stores:
        key = screen_key(store.screen)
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
        minimum_interval_seconds=SLOWER * settings.watch_seconds,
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
        minimum_interval_seconds=SLOWER * settings.watch_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )(_report_failure)
