"""`run`, whose Dagster is in a second process."""

import subprocess
import sys

import psutil
import pytest

from screen_platform_tests.pipeline.in_process import colour, shown, unsynced
from screen_platform_tests.pipeline.served import wait_for
from screen_platform_tests.simulated import HITS, PROGRAM

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it is one process")


def started(lab, folder):
    command = [PROGRAM, "run", folder.path, "--home", lab.home.root]
    run = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    (recorder,) = wait_for(run.children, every_s=0.02)
    return run, recorder


def test_dagster_learns_all_that_the_command_did(lab, dropped, definitions, instance):
    run, _ = started(lab, dropped)
    assert "pilot: published" in run.communicate()[0]
    (record,) = instance.get_runs()
    assert record.is_success
    assert lab.sql("select run_id from runs") == [(record.run_id,)]
    assert shown(instance, "hits", "pilot")["hits"] == len(HITS)
    assert {colour(instance, "image_qc", f"pilot/P{n}") for n in (1, 2, 3)} == {"green"}
    assert unsynced(definitions, instance, "pilot", "pilot/P2") == set()


FAILING_REPORT = """
from screen_platform.commands import cli
from screen_platform.engine.deliverables import WRITERS
WRITERS["report"] = lambda *_: 1 / 0
cli.main()
"""


def test_a_report_that_fails_after_it_was_announced_is_shown_as_failed(lab, dropped, instance):
    command = [sys.executable, "-c", FAILING_REPORT, "run", dropped.path, "--home", lab.home.root]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "the report could not be written (ZeroDivisionError" in " ".join(run.stdout.split())
    assert lab.sql("select asset from result_status where not is_current") == [("report",)]
    colours = [colour(instance, name, "pilot") for name in ("hits", "workbook", "report")]
    assert colours == ["green", "green", "red"]


def test_nothing_is_published_that_dagster_cannot_be_told_of(lab, dropped):
    run, recorder = started(lab, dropped)
    recorder.kill()
    assert "the process that tells Dagster was killed" in run.communicate()[0]
    assert run.returncode == 2
    assert lab.store(dropped).state().files == {}


def test_a_killed_command_leaves_no_process(lab, dropped):
    run, recorder = started(lab, dropped)
    run.kill()
    run.communicate(timeout=60)
    wait_for(
        lambda: not psutil.pid_exists(recorder.pid) or recorder.status() == psutil.STATUS_ZOMBIE,
        ignoring=[psutil.NoSuchProcess],
    )
