"""What Dagster is told, on a stock instance in this process."""

import sys
import time

import dagster as dg
import pytest

from screen_platform.common import stamps
from screen_platform.pipeline import marks, partitions
from screen_platform.pipeline.liveness import alive, end_dead_runs
from screen_platform.tables import TABLES
from screen_platform.warehouse.models import load_models
from screen_platform_tests.pipeline.in_process import materialise, tick
from screen_platform_tests.simulated import HITS, Folder


def test_every_table_and_model_is_a_described_asset_and_every_table_has_its_check(definitions):
    graph = definitions.resolve_asset_graph()
    for name in (*TABLES, *load_models()):
        assert graph.get(dg.AssetKey(name)).description
    checked = {key.asset_key.path[0] for key in graph.asset_check_keys if key.name == "schema"}
    assert checked == set(TABLES)
    assert graph.get(dg.AssetKey("hit_list")).parent_keys == {dg.AssetKey("stg_hit_calls")}


def test_a_failed_plate_fails_its_check_but_not_the_run(lab, dropped, definitions, instance):
    dropped.add_plate("P2", positive=1)
    result = materialise(definitions, instance, ["plate_qc"], "pilot/P2")
    checks = {
        (c.check_name, c.passed)
        for c in result.get_asset_check_evaluations()
        if c.asset_key.path == ["plate_qc"]
    }
    assert result.success
    assert checks == {("schema", True), ("verdict", False)}
    assert lab.sql("select plate, verdict from plate_qc") == [("P2", "fail")]


def test_a_mart_brings_up_to_date_what_it_needs_and_shows_rows_and_a_picture(
    lab, dropped, definitions, instance
):
    result = materialise(definitions, instance, ["hit_list", "synergy_scores"], "pilot")
    events = {
        (event.asset_key.path[0], event.partition): event.materialization.metadata
        for event in result.get_asset_materialization_events()
    }
    assert lab.hits() == HITS
    assert events["hit_list", "pilot"]["rows"].value == 3
    assert events["raw_plates", "pilot/P1"]["rows"].value == 96
    assert events["synergy_scores", "pilot"]["rows"].value == 0
    for key in (("hit_list", "pilot"), ("raw_plates", "pilot/P1")):
        assert "data:image/png" in events[key]["picture"].value


def test_the_sensor_asks_once_and_opens_no_file_when_idle(
    lab, dropped, definitions, instance, monkeypatch
):
    monkeypatch.setattr(stamps, "CLOCK_TICK_S", 0)
    asked, cursor = [], None
    for _ in range(3):
        keys, cursor = tick(definitions, instance, cursor)
        asked.append(keys)
    assert asked == [["pilot"], [], []]

    lab.run(dropped)
    time.sleep(0.05)
    _, cursor = tick(definitions, instance, cursor)
    assert instance.get_dynamic_partitions("plates") == ["pilot/P1", "pilot/P2", "pilot/P3"]
    opened, root = [], str(lab.home.root)
    sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
    keys, cursor = tick(definitions, instance, cursor)
    assert keys == []
    assert [path for path in opened if path.startswith(root)] == []

    (dropped.path / "raw/P1.csv").touch()
    for _ in range(2):
        keys, cursor = tick(definitions, instance, cursor)
        assert keys == []
    dropped.add_plate("P4")
    assert tick(definitions, instance, cursor)[0] == ["pilot"]
    assert lab.sql("from result_status where is_current") == []


def test_the_nightly_schedule_asks_for_screens_that_are_behind(lab, dropped, definitions, instance):
    lab.run(dropped)
    Folder(lab.home.screens / "missed")
    context = dg.build_schedule_context(instance, repository_def=definitions.get_repository_def())
    requests = (
        definitions.resolve_schedule_def("nightly_catch_up").evaluate_tick(context).run_requests
    )
    assert [request.partition_key for request in requests] == ["missed"]


def test_the_decide_job_writes_the_decision(dropped, definitions, instance):
    config = {
        "screen": "pilot",
        "plate": "P1",
        "action": "mask",
        "well": "B03",
        "by": "qc",
        "reason": "bubble",
    }
    job = definitions.resolve_job_def("decide")
    assert job.execute_in_process({"ops": {"record": {"config": config}}}, instance).success
    assert "P1,B03,,mask" in (dropped.path / "decisions.csv").read_text()


def test_a_run_whose_process_died_is_ended(lab, definitions, instance):
    job = definitions.resolve_job_def("decide")
    config = {
        "ops": {
            "record": {"config": dict.fromkeys(["screen", "plate", "action", "by", "reason"], "x")}
        }
    }
    dead, living = (instance.create_run_for_job(job, run_config=config).run_id for _ in range(2))
    with alive(lab.home, living):
        (lab.home.store / "running" / dead).touch()
        end_dead_runs(lab.home, instance)
    assert [instance.get_run_by_id(run).is_finished for run in (dead, living)] == [True, False]


@pytest.mark.parametrize("name", ["a/b", "../x", "[1]", "a...b", "50%2F", "a|b,c"])
def test_any_name_survives_as_a_partition_key(name):
    key = partitions.plate_key(name, name)
    assert partitions.parse_key(key) == (name, name)
    assert dg.StaticPartitionsDefinition([key]).get_partition_keys() == [key]


def test_a_result_can_go_out_of_date_more_than_once(dropped, definitions, instance):
    hits = dg.AssetKey("hits")
    for reason in ("a map has changed", "a plate has come"):
        assert materialise(definitions, instance, ["hits"], "pilot").success
        marks.mark_out_of_date(instance, "pilot", {hits: reason})
        check = dg.AssetCheckKey(hits, "up_to_date")
        (last,) = instance.event_log_storage.get_asset_check_execution_history(check, 1)
        assert reason in last.evaluation.description
