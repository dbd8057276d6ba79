"""A step's asset events, written straight to the event log. It is built on Dagster's private API.

Dagster would pass each through its loggers, at several times the cost. Yield what these methods
return: it is not logged again, and so reaches the result of a run in process.
"""

from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster._core.definitions import data_version as versions
from dagster._core.events import StepMaterializationData

from screen_platform.pipeline import history


class StepLog:
    def __init__(self, context: dg.AssetExecutionContext) -> None:
        self._instance, self._run = context.instance, context.run
        self._step = context.get_step_execution_context().step.key

    def planned(self, asset: str, key: str) -> None:
        history.plan(self._instance, self._run, self._step, dg.AssetKey(asset), key)

    def materialised(
        self, asset: str, key: str, metadata: Mapping[str, Any], tags: Mapping[str, str]
    ) -> dg.DagsterEvent:
        data = StepMaterializationData(dg.AssetMaterialization(asset, None, metadata, key, tags))
        return self._write(history.MATERIALISED, data, f"Materialized value {asset}.")

    def checked(
        self, asset: str, key: str, target: history.Target | None, check: Mapping[str, Any]
    ) -> dg.DagsterEvent:
        data = dg.AssetCheckEvaluation(
            dg.AssetKey(asset), partition=key, target_materialization_data=target, **check
        )
        verdict = "passed" if data.passed else "did not pass"
        message = f"Asset check '{data.check_name}' on '{asset}' {verdict}."
        return self._write(dg.DagsterEventType.ASSET_CHECK_EVALUATION, data, message)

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

    def _write(self, kind: dg.DagsterEventType, data: Any, message: str) -> dg.DagsterEvent:
        event = dg.DagsterEvent(
            kind.value,
            self._run.job_name,
            event_specific_data=data,
            message=message,
            step_key=self._step,
        )
        self._instance.report_dagster_event(event, self._run.run_id)
        return event
