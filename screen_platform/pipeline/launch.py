"""Run a screen, or start the UI, on the home's own Dagster instance."""

import os
import sys
from typing import NoReturn

import dagster as dg
import yaml
from filelock import FileLock

from screen_platform.definitions import defs
from screen_platform.home import VARIABLE, Home, replacing
from screen_platform.pipeline import partitions
from screen_platform.pipeline.assets import Platform
from screen_platform.results.refresh import Progress

INSTANCE_SETTINGS = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "event_log_storage": {
        "module": "screen_platform.pipeline.event_log",
        "class": "ReusingEventLog",
        "config": {"base_dir": {"env": "DAGSTER_HOME"}},
    },
}


def _use_instance_of(home: Home) -> dg.DagsterInstance:
    """Settings that an engineer has edited are kept."""
    home.create()
    os.environ.update({VARIABLE: str(home.root), "DAGSTER_HOME": str(home.dagster)})
    with FileLock(home.dagster / "setup.lock"):
        if not (settings := home.dagster / "dagster.yaml").exists():
            with replacing(settings) as draft:
                draft.write_text(yaml.safe_dump(INSTANCE_SETTINGS))
        return dg.DagsterInstance.get()


def run_screen(home: Home, screen: str, progress: Progress) -> str | None:
    """Returns what stopped the run, if anything did."""
    with _use_instance_of(home) as instance:
        key = partitions.screen_key(screen)
        instance.add_dynamic_partitions("screens", [key])
        result = defs.resolve_job_def("analyse_screen").execute_in_process(
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=instance,
            partition_key=key,
            resources={"platform": Platform(home, progress)},
            raise_on_error=False,
        )
    if result.success:
        return None
    errors = [event.step_failure_data.error for event in result.get_step_failure_events()]
    return next(
        ((error.cause or error).message.strip() for error in errors if error), "the run was stopped"
    )


def serve(home: Home, host: str, port: int) -> NoReturn:
    """Becomes `dagster dev`, which runs the web server and the daemon until it is stopped."""
    _use_instance_of(home).dispose()
    location = {"module_name": "screen_platform.definitions", "location_name": "screen_platform"}
    workspace = home.dagster / "workspace.yaml"
    workspace.write_text(yaml.safe_dump({"load_from": [{"python_module": location}]}))
    os.chdir(home.dagster)
    options = ["--workspace", str(workspace), "--host", host, "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-m", "dagster", "dev", *options])
