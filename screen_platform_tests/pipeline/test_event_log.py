"""Our event log must leave Dagster knowing exactly what the stock one would."""

import sqlite3

import dagster as dg
import pytest
import sqlalchemy
import yaml

from screen_platform.pipeline import step_log
from screen_platform.pipeline.assets import our_definitions
from screen_platform.pipeline.instance import INSTANCE_SETTINGS
from screen_platform.pipeline.resources import Platform
from screen_platform_tests.simulated import Folder, Lab

ASSETS = ["raw_plates", "plate_qc", "hits"]


def run_twice(lab, instance):
    Folder(lab.home.screens / "pilot").add_plate("P2", positive=1)
    instance.add_dynamic_partitions("screens", ["pilot"])
    return [
        dg.materialize(
            our_definitions().assets,
            selection=selection,
            partition_key=key,
            instance=instance,
            resources={"platform": Platform(lab.home)},
        ).run_id
        for selection, key in ((["hits"], "pilot"), (["plate_qc"], "pilot/P2"))
    ]


def knowledge(instance, runs):
    keys = list(map(dg.AssetKey, ASSETS))
    events = [
        sorted(
            (
                str(e.dagster_event_type),
                str(e.dagster_event.asset_key),
                str(e.dagster_event.partition),
            )
            for e in instance.all_logs(run)
            if e.dagster_event
        )
        for run in runs
    ]
    latest = {
        record.asset_entry.asset_key: (
            runs.index(record.asset_entry.last_run_id),
            record.asset_entry.last_materialization.asset_materialization.partition,
            record.asset_entry.last_materialization_storage_id,
        )
        for record in instance.get_asset_records(keys)
    }
    checks = {
        (asset, name): sorted(
            (
                runs.index(c.run_id),
                c.partition,
                c.status.value,
                c.event.asset_check_evaluation.target_materialization_data.storage_id,
                c.event.asset_check_evaluation.partition,
            )
            for c in instance.event_log_storage.get_asset_check_execution_history(
                dg.AssetCheckKey(dg.AssetKey(asset), name), limit=100
            )
        )
        for asset, name in (("plate_qc", "verdict"), ("raw_plates", "schema"), ("hits", "schema"))
    }
    return events, latest, checks, [instance.get_materialized_partitions(key) for key in keys]


@pytest.fixture
def old_sqlite(monkeypatch):
    """As 3.34 on Rocky Linux 9: it tells SQLAlchemy its version, and knows no RETURNING."""

    def refuse(connection, cursor, statement, *_):
        assert "RETURNING" not in statement.upper()

    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", refuse)
    yield
    sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", refuse)


@pytest.mark.usefixtures("old_sqlite")
def test_a_stock_instance_reads_the_same_from_our_files_as_from_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(step_log, "MANY_ALIKE", 2)
    known = {}
    for name, settings in (("ours", INSTANCE_SETTINGS), ("stock", {})):
        lab = Lab(tmp_path / name)
        monkeypatch.setenv("DAGSTER_HOME", str(lab.home.dagster))
        (lab.home.dagster / "dagster.yaml").write_text(yaml.safe_dump(settings))
        with dg.DagsterInstance.get() as instance:
            runs = run_twice(lab, instance)
        (lab.home.dagster / "dagster.yaml").write_text("")
        with dg.DagsterInstance.get() as instance:
            known[name] = knowledge(instance, runs)
    assert known["ours"] == known["stock"]
    assert (1, "pilot/P2", "FAILED") in [c[:3] for c in known["ours"][2]["plate_qc", "verdict"]]
