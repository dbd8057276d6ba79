"""Read and correct what the UI shows of a partition. It is built on Dagster's private API.

A partition is green from its first materialisation on. Only a failed run that planned it makes it
red, and the open-source event logs cannot forget one partition.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC
from typing import Any
from uuid import uuid4

import dagster as dg
import sqlalchemy
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable as CHECKS
from dagster._core.storage.event_log.schema import AssetEventTagsTable as TAGS
from dagster._core.storage.event_log.schema import AssetKeyTable as ASSETS
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable as EVENTS
from dagster._core.storage.event_log.sql_event_log import SqlEventLogStorage

from screen_platform.pipeline.specs import SCREEN_FILES
from screen_platform.screen.provenance import digest

MATERIALISED = dg.DagsterEventType.ASSET_MATERIALIZATION
PLANNED = dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED
MARKED = dg.DagsterEventType.ASSET_OBSERVATION
SHOWN = (MATERIALISED, PLANNED, MARKED)
DATA_VERSION = "dagster/data_version"
NOTICE = "screen_platform/notice"
"""Tags a run that executed nothing, and is there to show a fault."""
MOST_KEYS = 10_000
"""In one query, as SQLite takes 32,766 parameters."""
Versions = dict[tuple[str, str], tuple[int, str | None]]
"""By asset and partition: an event's id, and its data version."""


def _newest(
    instance: dg.DagsterInstance,
    assets: Iterable[str],
    keys: Collection[str],
    kinds: Collection[dg.DagsterEventType],
    *columns: Any,
) -> Iterator[tuple[str, str, Any]]:
    """The last event of each kind for each asset and partition, oldest first, left unread."""
    by_name = {dg.AssetKey.from_user_string(asset).to_string(): asset for asset in assets}
    keys = list(keys)
    group = EVENTS.c["asset_key", "dagster_event_type", "partition"]
    for start in range(0, len(keys) if by_name else 0, MOST_KEYS):
        ids = sqlalchemy.select(sqlalchemy.func.max(EVENTS.c.id)).where(
            EVENTS.c.asset_key.in_(by_name),
            EVENTS.c.dagster_event_type.in_([kind.value for kind in kinds]),
            EVENTS.c.partition.in_(keys[start : start + MOST_KEYS]),
        )
        wiped_at = ASSETS.c.wipe_timestamp
        query = (
            sqlalchemy.select(*group, EVENTS.c.id, *columns)
            .outerjoin_from(EVENTS, ASSETS, ASSETS.c.asset_key == EVENTS.c.asset_key)
            .where(EVENTS.c.id.in_(ids.group_by(*group)))
            .where(wiped_at.is_(None) | (EVENTS.c.timestamp > wiped_at))
        )
        with _storage(instance).index_connection() as index:
            rows = index.execute(query.order_by(EVENTS.c.id)).all()
        yield from ((by_name[row.asset_key], row.partition, row) for row in rows)


def latest_events(
    instance: dg.DagsterInstance,
    asset: dg.AssetKey,
    keys: Collection[str],
    kinds: Collection[dg.DagsterEventType] = SHOWN,
) -> dict[str, dg.DagsterEventType]:
    """The kind of each partition's last event. One that has had none is left out."""
    return latest_events_of(instance, [asset.to_user_string()], keys, kinds).popitem()[1]


def latest_events_of(
    instance: dg.DagsterInstance,
    assets: Iterable[str],
    keys: Collection[str],
    kinds: Collection[dg.DagsterEventType] = SHOWN,
) -> dict[str, dict[str, dg.DagsterEventType]]:
    found: dict[str, dict[str, dg.DagsterEventType]] = {asset: {} for asset in assets}
    for asset, key, row in _newest(instance, found, keys, kinds):
        found[asset][key] = dg.DagsterEventType(row.dagster_event_type)
    return found


def shown(instance: dg.DagsterInstance, asset: str, key: str) -> dg.DagsterEventType | None:
    return latest_events(instance, dg.AssetKey(asset), [key]).get(key)


def latest_materialisations(
    instance: dg.DagsterInstance, assets: Iterable[str], keys: Collection[str]
) -> dict[tuple[str, str], Target]:
    """By asset and partition: the pointer that ties a check to its materialisation."""
    return {
        (asset, key): Target(
            storage_id=row.id,
            run_id=row.run_id,
            timestamp=row.timestamp.replace(tzinfo=UTC).timestamp(),
        )
        for asset, key, row in _newest(
            instance, assets, keys, [MATERIALISED], *EVENTS.c["run_id", "timestamp"]
        )
    }


def latest_versions(
    instance: dg.DagsterInstance, assets: Collection[str], keys: Collection[str]
) -> Versions:
    """Of the last materialisations, and of the last observation of a screen's files."""
    is_its_version = (TAGS.c.event_id == EVENTS.c.id) & (TAGS.c.key == DATA_VERSION)
    version = sqlalchemy.select(TAGS.c.value).where(is_its_version).scalar_subquery()
    observed = {SCREEN_FILES}.intersection(assets)
    return {
        (asset, key): (row.id, row.version)
        for names, kind in ((set(assets) - observed, MATERIALISED), (observed, MARKED))
        for asset, key, row in _newest(instance, names, keys, [kind], version.label("version"))
    }


def _storage(instance: dg.DagsterInstance) -> SqlEventLogStorage:
    storage = instance.event_log_storage
    assert isinstance(storage, SqlEventLogStorage)
    return storage


def observed_version(instance: dg.DagsterInstance, asset: str, key: str) -> str | None:
    of_key = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[key])
    records = instance.fetch_observations(of_key, limit=1).records
    return (records[0].event_log_entry.tags or {}).get(DATA_VERSION) if records else None


def has_provenance(instance: dg.DagsterInstance, asset: str, key: str) -> bool:
    """Only an output has. Without it Dagster goes by time, and any newer input unsyncs it."""
    of_key = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[key])
    records = instance.fetch_materializations(of_key, limit=1).records
    return any(dg.DataProvenance.from_tags(r.event_log_entry.tags or {}) for r in records)


def report_check(instance: dg.DagsterInstance, check: dg.AssetCheckEvaluation) -> None:
    """Outside a run. Dagster has room for one such result of a check and partition."""
    earlier = CHECKS.delete().where(
        CHECKS.c.asset_key == check.asset_key.to_string(),
        CHECKS.c.check_name == check.check_name,
        CHECKS.c.partition == check.partition,
        CHECKS.c.run_id == "",
    )
    with _storage(instance).index_transaction() as index:
        index.execute(earlier)
    # The sensor and a run may both be reporting it.
    with suppress(sqlalchemy.exc.IntegrityError):
        instance.report_runless_asset_event(check)


def report_fault(
    instance: dg.DagsterInstance,
    title: str,
    message: str,
    partitions: Iterable[tuple[dg.AssetKey, str | None]] = (),
    tags: Mapping[str, str] = {},
) -> None:
    """A failed run with that message, which turns those partitions red."""
    run = instance.add_run(
        dg.DagsterRun(title, str(uuid4()), tags={**tags, NOTICE: digest(title, message)})
    )
    for asset, key in partitions:
        plan(instance, run, title, asset, key)
    instance.report_run_failed(run, message)


def plan(
    instance: dg.DagsterInstance, run: dg.DagsterRun, step: str, asset: dg.AssetKey, key: str | None
) -> None:
    data = AssetMaterializationPlannedData(asset, key)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(run.job_name, step, data)
    instance.report_dagster_event(event, run.run_id)


def was_reported(instance: dg.DagsterInstance, title: str, message: str) -> bool:
    return instance.get_runs_count(dg.RunsFilter(tags={NOTICE: digest(title, message)})) > 0


def forget_partitions(
    instance: dg.DagsterInstance, asset: dg.AssetKey, keys: Collection[str]
) -> None:
    """They show as missing, with no checks. The logs of their runs stay whole."""
    if not keys:
        return
    storage, name = _storage(instance), asset.to_string()
    theirs = (EVENTS.c.asset_key == name) & EVENTS.c.partition.in_(keys)
    with storage.index_transaction() as index:
        ids = sqlalchemy.select(EVENTS.c.id).where(theirs)
        index.execute(TAGS.delete().where(TAGS.c.asset_key == name, TAGS.c.event_id.in_(ids)))
        index.execute(EVENTS.update().where(theirs).values(asset_key=None, partition=None))
        index.execute(
            CHECKS.delete().where(CHECKS.c.asset_key == name, CHECKS.c.partition.in_(keys))
        )
    last = next(iter(instance.fetch_materializations(asset, limit=1).records), None)
    with storage.index_transaction() as index:
        index.execute(
            ASSETS.update()
            .where(ASSETS.c.asset_key == name)
            .values(
                last_materialization=last and dg.serialize_value(last),
                last_run_id=last and last.run_id,
                cached_status_data=None,
            )
        )


def partitions_under(instance: dg.DagsterInstance, key: str) -> dict[dg.AssetKey, list[str]]:
    """By asset, those of a screen and of its plates that have ever had an event."""
    query = sqlalchemy.select(EVENTS.c.asset_key, EVENTS.c.partition).where(
        EVENTS.c.asset_key.is_not(None), EVENTS.c.partition.startswith(key, autoescape=True)
    )
    found: dict[dg.AssetKey, list[str]] = {}
    with _storage(instance).index_connection() as index:
        for name, partition in index.execute(query.distinct()).all():
            if partition.partition("/")[0] == key and (asset := dg.AssetKey.from_db_string(name)):
                found.setdefault(asset, []).append(partition)
    return found


def reread_version(context: dg.AssetExecutionContext, asset: dg.AssetKey) -> None:
    """Dagster notes the versions of a step's inputs as it starts, but our steps update theirs."""
    context.get_step_execution_context().wipe_input_asset_version_info(asset)
