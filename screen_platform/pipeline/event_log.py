"""A faster SQLite event log. It is built on Dagster's private API."""

import json
import os
import sqlite3
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any
from uuid import uuid4

import dagster as dg
import sqlalchemy
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as CHECKS
from dagster._core.storage.event_log.schema import AssetKeyTable as ASSETS
from dagster._core.storage.event_log.schema import DynamicPartitionsTable as PARTITIONS
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as EVENTS
from dagster._core.storage.event_log.sqlite.sqlite_event_log import (
    INDEX_SHARD_NAME,
    SQLITE_BUSY_TIMEOUT_SECONDS,
    SqliteEventLogStorage,
)
from sqlalchemy.dialects import sqlite

OPEN_SHARDS = 4
Kind = dg.DagsterEventType
BATCHED = (
    Kind.ASSET_MATERIALIZATION_PLANNED,
    Kind.ASSET_CHECK_EVALUATION_PLANNED,
    Kind.STEP_OUTPUT,
    Kind.ASSET_MATERIALIZATION,
    Kind.ASSET_CHECK_EVALUATION,
)
BATCH = 2000
TARGET_FIELDS = ("run_id", "storage_id", "timestamp")
NEWEST_IDS = sqlalchemy.select(EVENTS.c.id).order_by(EVENTS.c.id.desc())
PARTITION = sqlalchemy.select(PARTITIONS.c.id).where(
    PARTITIONS.c.partitions_def_name == sqlalchemy.bindparam("name"),
    PARTITIONS.c.partition == sqlalchemy.bindparam("key"),
)
UNPLAN = CHECKS.delete().where(
    *(
        CHECKS.c[name].is_not_distinct_from(sqlalchemy.bindparam(name))
        for name in ("asset_key", "check_name", "run_id", "partition")
    )
)
"""Removes the row that announced a check."""
SCHEMA = "select sql from shared.sqlite_master where name not glob 'sqlite_*' order by type desc"
COPY_REVISION = "insert into main.alembic_version select * from shared.alembic_version"


class ReusingEventLog(SqliteEventLogStorage):
    """Keeps its connections and schema lookups, which the stock log makes anew for every event.

    A step's plan, outputs, materialisations and checks are written in batches: before any other
    event, such as the step's end, and before any read. The files are the stock ones, and a stock
    instance can open them.
    """

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._connections: OrderedDict[str, sqlalchemy.Connection] = OrderedDict()
        self._found: set[str] = set()
        self._batch: list[dg.EventLogEntry] = []
        self._batch_lock = RLock()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "ReusingEventLog":
        """`base_dir` is the Dagster home here, so that dagster.yaml holds no path and can move."""
        return cls(str(Path(config_value["base_dir"], "history", "runs")), inst_data)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        self._flush()
        with self._kept_connection(shard) as connection:
            yield connection

    @contextmanager
    def _kept_connection(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            connection = self._connections.pop(shard, None) or self._open(shard)
            self._connections[shard] = connection
            if len(self._connections) > OPEN_SHARDS:
                self._connections.popitem(last=False)[1].close()
            with connection.begin():
                yield connection

    def _open(self, shard: str) -> sqlalchemy.Connection:
        engine = sqlalchemy.create_engine(
            self.conn_string_for_shard(shard),
            poolclass=sqlalchemy.NullPool,
            connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS, "check_same_thread": False},
        )
        if shard not in self._initialized_dbs:
            if not Path(self.path_for_shard(shard)).exists():
                # What fails here, as where links cannot be made, is left to the stock way.
                with suppress(OSError, sqlite3.Error):
                    self._create_like_index(shard)
            if not _is_stamped(engine):
                self._initdb(engine)
            self._initialized_dbs.add(shard)
        connection = engine.connect()
        # With write-ahead logging this cannot corrupt the file; a power cut may lose the last
        # events.
        connection.exec_driver_sql("pragma synchronous = normal")
        # Each checkpoint waits for the disk, and the default is one for every 4 MB of pictures.
        connection.exec_driver_sql("pragma wal_autocheckpoint = 16000")
        connection.commit()
        return connection

    def _create_like_index(self, shard: str) -> None:
        """The stock way reads all of Dagster's migrations, and waits for the disk at each table."""
        path = Path(self.path_for_shard(shard))
        draft = path.with_name(f".{uuid4().hex}")
        try:
            with closing(sqlite3.connect(draft, timeout=SQLITE_BUSY_TIMEOUT_SECONDS)) as new:
                new.execute("attach ? as shared", [self.path_for_shard(INDEX_SHARD_NAME)])
                statements = [*(sql for (sql,) in new.execute(SCHEMA)), COPY_REVISION]
                new.executescript(f"begin; {';'.join(statements)}; commit; detach shared")
                new.execute("pragma journal_mode = wal")
            # Unlike a rename, this fails if another process has made the file meanwhile.
            os.link(draft, path)
        finally:
            draft.unlink(missing_ok=True)

    def store_event(self, event: dg.EventLogEntry) -> None:
        if event.dagster_event_type not in BATCHED or not (event.run_id and event.step_key):
            super().store_event(event)
            self._announce(event.run_id)
            return
        with self._batch_lock:
            if self._batch and (len(self._batch) == BATCH or self._batch[0].run_id != event.run_id):
                self._flush()
            self._batch.append(event)

    def store_for_each(self, event: dg.EventLogEntry, partitions: Sequence[str]) -> None:
        """A materialisation without tags, serialised once for all. Follow it with one more of the
        asset by `store_event`, which notes the asset's newest."""
        row = self._event_to_row(event)
        rows = [_for_partition(row, key, row["partition"]) for key in partitions]
        for connect in (partial(self.run_connection, event.run_id), self.index_connection):
            with connect() as connection:
                connection.execute(EVENTS.insert(), rows)

    def store_check_of_each(self, event: dg.EventLogEntry, targets: Mapping[str, Any]) -> None:
        """A check's result, serialised once for all. `targets` has the materialisation of each
        partition that it is about."""
        row = self._event_to_row(event)
        check = event.get_dagster_event().asset_check_evaluation_data
        own = dg.serialize_value(check.target_materialization_data)
        assert own in row["event"]
        rows, fields = [], json.loads(own)
        for key, target in targets.items():
            its = fields | {name: getattr(target, name) for name in TARGET_FIELDS}
            text = row["event"].replace(own, json.dumps(its))
            rows.append(_for_partition(row | {"event": text}, key, check.partition))
        with self.run_connection(event.run_id) as shard:
            shard.execute(EVENTS.insert(), rows)
        with self.index_connection() as index:
            checks = [
                _check_row(event, its_row, event_id)
                | {"partition": key, "materialization_event_storage_id": targets[key].storage_id}
                for key, its_row, event_id in zip(
                    targets, rows, _inserted(index, rows), strict=True
                )
            ]
            _note_checks(index, checks)

    def _announce(self, run_id: str) -> None:
        """The UI follows a run by watching this file, which an open connection leaves untouched."""
        os.utime(self.path_for_shard(run_id))

    def _flush(self) -> None:
        with self._batch_lock:
            events, self._batch = self._batch, []
            if not events:
                return
            rows = [self._event_to_row(event) for event in events]
            with self.run_connection(events[0].run_id) as shard:
                shard.execute(EVENTS.insert(), rows)
            of_assets = [
                (event, row)
                for event, row in zip(events, rows, strict=True)
                if event.dagster_event_type != Kind.STEP_OUTPUT
            ]
            if of_assets:
                self._index(*zip(*of_assets, strict=True))
            self._announce(events[0].run_id)

    def _index(self, events: Sequence[dg.EventLogEntry], rows: Sequence[dict[str, Any]]) -> None:
        """Mirrors them in the file that all runs share."""
        with self.index_connection() as index:
            ids = _inserted(index, rows)
            self._store_asset_event_tags(index, events, ids)
            newest, planned, checks = {}, [], []
            for event, row, event_id in zip(events, rows, ids, strict=True):
                if event.dagster_event_type == Kind.ASSET_CHECK_EVALUATION:
                    checks.append(_check_row(event, row, event_id))
                elif event.dagster_event_type == Kind.ASSET_CHECK_EVALUATION_PLANNED:
                    planned += _planned_rows(event, row, event_id)
                else:
                    newest[row["asset_key"], event.dagster_event_type] = event, event_id
            self._note_newest(index, sorted(newest.values(), key=lambda each: each[1]))
            if planned:
                index.execute(CHECKS.insert(), planned)
            if checks:
                _note_checks(index, checks)

    def _note_newest(
        self, index: sqlalchemy.Connection, events: Sequence[tuple[dg.EventLogEntry, int]]
    ) -> None:
        """In the table of assets, with one statement where the stock log has two for each."""
        has_times = self._has_asset_key_index_cols_on_connection(index)
        by_asset: dict[str, dict[str, Any]] = defaultdict(dict)
        for event, event_id in events:
            asset = event.get_dagster_event().asset_key
            assert asset
            by_asset[asset.to_string()] |= self._get_asset_entry_values(event, event_id, has_times)
        by_columns = defaultdict(list)
        for name, values in by_asset.items():
            by_columns[frozenset(values)].append({"asset_key": name, **values})
        for columns, rows in by_columns.items():
            insert = sqlite.insert(ASSETS)
            changes = {column: insert.excluded[column] for column in columns}
            index.execute(insert.on_conflict_do_update(["asset_key"], set_=changes), rows)

    def has_dynamic_partition(self, partitions_def_name: str, partition_key: str) -> bool:
        """It is asked several times for each output, and no event in the batch bears on it."""
        with self._kept_connection(INDEX_SHARD_NAME) as index:
            found = index.execute(PARTITION, {"name": partitions_def_name, "key": partition_key})
            return bool(found.all())

    def has_secondary_index(self, name: str) -> bool:
        if name not in self._found and super().has_secondary_index(name):
            self._found.add(name)
        return name in self._found

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._found and super().has_table(table_name):
            self._found.add(table_name)
        return table_name in self._found

    def has_asset_key_col(self, column_name: str) -> bool:
        return column_name in self._found or super().has_asset_key_col(column_name)

    def _has_asset_key_col_on_connection(
        self, conn: sqlalchemy.Connection, column_name: str
    ) -> bool:
        if column_name not in self._found and super()._has_asset_key_col_on_connection(
            conn, column_name
        ):
            self._found.add(column_name)
        return column_name in self._found

    def wipe(self) -> None:
        self._close()
        super().wipe()

    def dispose(self) -> None:
        self._close()
        super().dispose()

    def _close(self) -> None:
        self._flush()
        with self._db_lock:
            while self._connections:
                self._connections.popitem()[1].close()


def _is_stamped(engine: sqlalchemy.Engine) -> bool:
    """Which comes last in making a file."""
    with suppress(sqlalchemy.exc.OperationalError), engine.connect() as connection:
        return bool(connection.exec_driver_sql("select * from alembic_version").all())
    return False


def _inserted(index: sqlalchemy.Connection, rows: Sequence[dict[str, Any]]) -> Sequence[int]:
    """Their ids. RETURNING needs SQLite 3.35, but no one else can write until this transaction
    ends, so the newest rows are ours."""
    index.execute(EVENTS.insert(), rows)
    return index.execute(NEWEST_IDS.limit(len(rows))).scalars().all()[::-1]


def _for_partition(row: dict[str, Any], key: str, own: str | None) -> dict[str, Any]:
    before, _, after = row["event"].partition(f'"partition": {json.dumps(own)}')
    assert after
    text = f'{before}"partition": {json.dumps(key)}{after}'
    return row | {"partition": row["partition"] and key, "event": text}


def _note_checks(index: sqlalchemy.Connection, checks: Sequence[dict[str, Any]]) -> None:
    index.execute(UNPLAN, checks)
    index.execute(CHECKS.insert(), checks)


def _execution(check: Any, row: dict[str, Any], event_id: int) -> dict[str, Any]:
    return {
        "asset_key": check.asset_key.to_string(),
        "check_name": check.check_name,
        "run_id": row["run_id"],
        "evaluation_event": row["event"],
        "evaluation_event_timestamp": row["timestamp"],
        "evaluation_event_storage_id": event_id,
    }


def _planned_rows(
    event: dg.EventLogEntry, row: dict[str, Any], event_id: int
) -> list[dict[str, Any]]:
    plan = event.get_dagster_event().asset_check_planned_data
    keys = plan.partitions_subset.get_partition_keys() if plan.partitions_subset else [None]
    execution = _execution(plan, row, event_id) | {"execution_status": "PLANNED"}
    return [execution | {"partition": key} for key in keys]


def _check_row(event: dg.EventLogEntry, row: dict[str, Any], event_id: int) -> dict[str, Any]:
    check = event.get_dagster_event().asset_check_evaluation_data
    target = check.target_materialization_data
    return _execution(check, row, event_id) | {
        "partition": check.partition,
        "execution_status": "SUCCEEDED" if check.passed else "FAILED",
        "materialization_event_storage_id": target.storage_id if target else None,
    }
