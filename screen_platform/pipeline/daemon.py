"""Dagster's daemon, which here keeps no run and no sensor waiting. It takes the same options.

The stock one looks at the queue, and at which sensors are due, every five seconds. This is built
on its private API.
"""

import time
from threading import Event
from typing import Any

import dagster as dg
from dagster._daemon import cli, controller, sensor
from dagster._daemon.daemon import DaemonIterator
from dagster._daemon.run_coordinator.queued_run_coordinator_daemon import (
    QueuedRunCoordinatorDaemon,
)

GLANCE_S = 0.25
SENSOR_LOOP_S = 1
QUEUED = dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED])


class PromptQueue(QueuedRunCoordinatorDaemon):
    """The stock queue with all its limits, which takes a turn whenever a run is in it."""

    def __init__(self, interval_seconds: float) -> None:
        super().__init__(interval_seconds=0)
        self._longest_pause_s = interval_seconds

    def core_loop(self, workspace_process_context: Any, shutdown_event: Event) -> DaemonIterator:
        self._shutdown = shutdown_event
        return super().core_loop(workspace_process_context, shutdown_event)

    def run_iteration(
        self, workspace_process_context: Any, fixed_iteration_time: float | None = None
    ) -> DaemonIterator:
        # The pause comes first, so that a turn that fails has one too.
        until = time.monotonic() + self._longest_pause_s
        while not self._shutdown.wait(GLANCE_S) and time.monotonic() < until:
            if workspace_process_context.instance.get_runs_count(QUEUED):
                break
        yield from super().run_iteration(workspace_process_context, fixed_iteration_time)


if __name__ == "__main__":
    controller.QueuedRunCoordinatorDaemon = PromptQueue  # type: ignore[misc, assignment]
    sensor.MIN_INTERVAL_LOOP_TIME = SENSOR_LOOP_S
    cli.main()
