"""A home's dagster.yaml, its nightly schedule, and what becomes of a killed run."""

import logging
import os
from unittest import mock

import dagster as dg
import pytest
import yaml
from dagster._core.events import JobFailureData, RunFailureReason
from dagster._daemon.monitoring import run_monitoring

from screen_platform.definitions import defs
from screen_platform.engine import turns
from screen_platform.engine.watch import pending_stamp
from screen_platform.pipeline import nightly, sensors
from screen_platform.pipeline.instance import instance_of
from screen_platform.pipeline.liveness import end_launched_runs
from screen_platform.settings.home import HomeSettings
from screen_platform.warehouse.home import VARIABLE
from screen_platform.warehouse.store import ScreenStore
from screen_platform_tests.simulated import Folder, Lab


@pytest.fixture(autouse=True)
def own_environment():
    with mock.patch.dict(os.environ):
        yield


def test_an_edited_file_gains_run_monitoring_once_and_loses_nothing(lab):
    settings = lab.home.dagster / "dagster.yaml"
    edited = "# Our server is small.\nconcurrency: {runs: {max_concurrent_runs: 1}}  # not four"
    settings.write_text(edited)
    settings.chmod(0o600)
    for _ in range(2):
        with instance_of(lab.home) as instance:
            assert (instance.run_monitoring_enabled, instance.telemetry_enabled) == (True, False)
    text = settings.read_text()
    assert text.startswith(edited)
    assert text.count("run_monitoring") == 1
    assert yaml.safe_load(text)["concurrency"] == {"runs": {"max_concurrent_runs": 1}}
    assert settings.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "edited", ["run_monitoring: {enabled: false}\n", "{telemetry: {enabled: false}}\n"]
)
def test_an_engineers_choice_or_a_file_that_nothing_can_follow_is_kept(lab, edited):
    (lab.home.dagster / "dagster.yaml").write_text(edited)
    with instance_of(lab.home) as instance:
        assert not instance.run_monitoring_enabled


class Watched:
    """The sensor over one new screen, whose runs get no further than starting."""

    def __init__(self, instance):
        self.instance, self.definitions, self.cursor = instance, defs(), None

    def asks(self):
        context = dg.build_sensor_context(
            instance_ref=self.instance.get_ref(), cursor=self.cursor, definitions=self.definitions
        )
        tick = self.definitions.resolve_sensor_def("watch_screens").evaluate_tick(context)
        self.cursor = tick.cursor
        return [request.partition_key for request in tick.run_requests] == ["pilot"]

    def launch(self):
        tags = {"dagster/partition": "pilot"}
        run = self.instance.add_run(dg.DagsterRun(job_name="analyse_screen", tags=tags))
        starting = dg.DagsterEvent(dg.DagsterEventType.RUN_STARTING.value, run.job_name)
        self.instance.report_dagster_event(starting, run.run_id)
        return self.instance.get_run_record_by_id(run.run_id)


@pytest.fixture
def watched(lab):
    Folder(lab.home.screens / "pilot")
    with instance_of(lab.home) as instance:
        watched = Watched(instance)
        assert [watched.asks(), watched.asks()] == [True, False]
        yield watched


def test_a_run_that_never_starts_is_asked_for_again_with_three_attempts_in_all(watched):
    asked = []
    for _ in range(3):
        record = watched.launch()
        assert not watched.asks()
        later = record.create_timestamp.timestamp() + 600
        with mock.patch.object(run_monitoring, "get_current_timestamp", return_value=later):
            run_monitoring.monitor_starting_run(watched.instance, record, logging.getLogger())
        asked.append(watched.asks())
    assert asked == [True, True, False]


def test_a_run_that_fails_on_its_input_is_not_repeated(watched):
    failure = JobFailureData(error=None, failure_reason=RunFailureReason.STEP_FAILURE)
    watched.instance.report_run_failed(watched.launch().dagster_run, "Bad input.", failure)
    assert not watched.asks()


def test_the_sensor_leaves_an_input_to_the_review_pages_until_their_claim_lapses(lab):
    store = ScreenStore(lab.home, Folder(lab.home.screens / "pilot").path.name)
    assert turns.claim_run(store, stamp := pending_stamp(store), "review") is None
    with instance_of(lab.home) as instance:
        watched = Watched(instance)
        assert not watched.asks()
        with mock.patch.object(turns, "CLAIM_S", 0):
            assert watched.asks()
    assert turns.claim_run(store, stamp, "review") is not None
    assert turns.claim_run(store, "a later input", "review") is None


def test_a_run_that_ends_while_the_sensor_waits_for_the_files_is_not_repeated(lab):
    folder = Folder(lab.home.screens / "pilot")

    def run_meanwhile(*_):
        lab.run(folder)
        return True

    with (
        instance_of(lab.home) as instance,
        mock.patch.object(sensors, "has_arrived", run_meanwhile),
    ):
        assert not Watched(instance).asks()


def test_a_new_code_server_leaves_a_run_of_the_command_line_alone(watched):
    run_id = watched.launch().dagster_run.run_id
    end_launched_runs(watched.instance)
    assert not watched.instance.get_run_by_id(run_id).is_finished


def schedule_of(tmp_path, **settings):
    os.environ[VARIABLE] = str(Lab(tmp_path, **settings).home.root)
    return defs().resolve_schedule_def("nightly_catch_up")


@pytest.mark.parametrize("bad", ["0 25 * * *", "0 2 30 2 *", "02:00", 120, "", None, "a b c d e"])
def test_a_bad_nightly_falls_back_with_a_warning(bad):
    timing = nightly.nightly_timing(HomeSettings(nightly=bad, timezone="UTC"))
    assert timing.cron == "0 2 * * *"
    assert ["is not a cron line" in warning for warning in timing.warnings] == [True]


def test_the_definitions_load_with_a_bad_nightly_and_its_schedule_says_so(tmp_path):
    os.environ["TZ"] = "Asia/Tokyo"
    schedule = schedule_of(tmp_path, nightly="0 25 * * *")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 2 * * *", "Asia/Tokyo")
    assert "'0 25 * * *' is not a cron line" in schedule.description


@pytest.mark.parametrize(
    ("setting", "variable", "link", "expected"),
    [
        ("Europe/Berlin", "Asia/Tokyo", "zoneinfo/Etc/UTC", "Europe/Berlin"),
        (None, ":Asia/Tokyo", "zoneinfo/Etc/UTC", "Asia/Tokyo"),
        (None, "", "zoneinfo/America/Argentina/Salta", "America/Argentina/Salta"),
        (None, "", "zoneinfo.default/Europe/Oslo", "Europe/Oslo"),
        (None, "", "a_copy", None),
        (None, "CET-1CEST,M3.5.0,M10.5.0/3", "zoneinfo/Etc/UTC", None),
    ],
)
def test_the_zone_is_the_setting_or_the_machines(
    tmp_path, monkeypatch, setting, variable, link, expected
):
    (tmp_path / "localtime").symlink_to(f"/elsewhere/{link}")
    monkeypatch.setattr(nightly, "SYSTEM_ZONE", tmp_path / "localtime")
    os.environ["TZ"] = variable
    timing = nightly.nightly_timing(HomeSettings(nightly="30 3 * * 1-5", timezone=setting))
    assert (timing.cron, timing.timezone) == ("30 3 * * 1-5", expected or "UTC")
    assert bool(timing.warnings) == (expected is None)
