"""A step's asset events, written straight to the event log. It is built on Dagster's private API.

Dagster would pass each through its loggers, at several times the cost.
"""

import logging
import time
from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster._core.definitions import data_version as versions
from dagster._core.events import StepMaterializationData

from screen_platform.pipeline import history
from screen_platform.pipeline.event_log import ReusingEventLog

MANY_ALIKE = 8
"""Fewer checks are written sooner in a batch with the others."""


class StepLog:
    def __init__(self, context: dg.AssetExecutionContext) -> None:
        self._instance, self._run = context.instance, context.run
        self._step = context.get_step_execution_context().step.key
        self._results = context.op_execution_context

    def planned(self, asset: str, key: str) -> None:
        history.plan(self._instance, self._run, self._step, dg.AssetKey(asset), key)

    def materialised(
        self, asset: str, key: str, metadata: Mapping[str, Any], tags: Mapping[str, str]
    ) -> None:
        self._write(self._materialisation(asset, key, metadata, tags))

    def materialised_alike(self, asset: str, keys: list[str], metadata: Mapping[str, Any]) -> None:
        """Most of a run's events: those of an asset that does not apply to the plates."""
        storage = self._instance.event_log_storage
        if isinstance(storage, ReusingEventLog) and len(keys) > 1:
            event = self._materialisation(asset, keys[0], metadata, {})
            storage.store_for_each(self._entry(event), keys[:-1])
            keys = keys[-1:]
        for key in keys:
            self._instance.handle_new_event(
                self._entry(self._materialisation(asset, key, metadata, {}))
            )

    def checked(
        self, asset: str, targets: Mapping[str, history.Target | None], check: Mapping[str, Any]
    ) -> None:
        """The same result for each partition in `targets`."""
        storage = self._instance.event_log_storage
        alike = {key: target for key, target in targets.items() if target}
        if isinstance(storage, ReusingEventLog) and len(alike) >= MANY_ALIKE:
            first = self._evaluation(asset, *next(iter(alike.items())), check)
            storage.store_check_of_each(self._entry(first), alike)
            targets = {key: target for key, target in targets.items() if not target}
        for key, target in targets.items():
            self._write(self._evaluation(asset, key, target, check))

    def _evaluation(
        self, asset: str, key: str, target: history.Target | None, check: Mapping[str, Any]
    ) -> dg.DagsterEvent:
        data = dg.AssetCheckEvaluation(
            dg.AssetKey(asset), partition=key, target_materialization_data=target, **check
        )
        verdict = "passed" if data.passed else "did not pass"
        message = f"Asset check '{data.check_name}' on '{asset}' {verdict}."
        return self._event(dg.DagsterEventType.ASSET_CHECK_EVALUATION, data, message)

    def provenance(self, inputs: Mapping[str, tuple[int, str | None] | None]) -> dict[str, str]:
        """The tags that Dagster gives an output, by which it later tells that it is unsynced."""
        tags = {
            versions.CODE_VERSION_TAG: self._run.run_id,
            versions.DATA_VERSION_IS_USER_PROVIDED_TAG: "true",
        }
        for name, latest in inputs.items():
            event_id, version = latest or (versions.NULL_EVENT_POINTER, None)
            asset = dg.AssetKey(name)
            tags[versions.get_input_event_pointer_tag(asset)] = str(event_id)
            tags[versions.get_input_data_version_tag(asset)] = (
                version or versions.DEFAULT_DATA_VERSION.value
            )
        return tags

    def _materialisation(
        self, asset: str, key: str, metadata: Mapping[str, Any], tags: Mapping[str, str]
    ) -> dg.DagsterEvent:
        data = StepMaterializationData(dg.AssetMaterialization(asset, None, metadata, key, tags))
        return self._event(history.MATERIALISED, data, f"Materialized value {asset}.")

    def _event(self, kind: dg.DagsterEventType, data: Any, message: str) -> dg.DagsterEvent:
        job = self._run.job_name
        return dg.DagsterEvent(
            kind.value, job, event_specific_data=data, message=message, step_key=self._step
        )

    def _entry(self, event: dg.DagsterEvent) -> dg.EventLogEntry:
        return dg.EventLogEntry(
            error_info=None,
            level=logging.DEBUG,
            user_message="",
            run_id=self._run.run_id,
            timestamp=time.time(),
            step_key=self._step,
            job_name=self._run.job_name,
            dagster_event=event,
        )

    def _write(self, event: dg.DagsterEvent) -> None:
        self._instance.handle_new_event(self._entry(event))
        # For the result of a run in process.
        self._results._events.append(event)
