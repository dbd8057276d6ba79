"""What a sensor tells the UI between runs: changed files, built models, and faults in the home."""

from collections.abc import Collection
from typing import Any

import dagster as dg

from screen_platform.common.run_names import screen_key
from screen_platform.common.stamps import file_stamp
from screen_platform.pipeline import history, marks, partitions
from screen_platform.pipeline.own_assets import FAULT
from screen_platform.pipeline.own_models import report_own_models
from screen_platform.screen.provenance import digest
from screen_platform.settings.file import FILE_NAME
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import models_stamp
from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.store import ScreenStore
from screen_platform.warehouse.waiting import retry_waiting

READING = [dg.DagsterRunStatus.STARTED]


class Notices:
    """Of one tick. Each is given once: `cursor` carries to the next tick which have been."""

    def __init__(
        self, context: dg.SensorEvaluationContext, home: Home, before: dict[str, Any]
    ) -> None:
        self._context, self._instance, self._home = context, context.instance, home
        self._before = before
        self.cursor: dict[str, Any] = {"marked": {}}

    def files_changed(self, store: ScreenStore, stamp: str) -> None:
        if self._before.get("marked", {}).get(store.screen) != stamp:
            # A run that has begun has noted its inputs, so a mark now would outlast it.
            key = screen_key(store.screen)
            if self._instance.get_runs_count(
                dg.RunsFilter(statuses=READING, tags={"dagster/partition": key})
            ):
                return
            of_screen = [
                spec.key for spec in self._specs() if spec.partitions_def == partitions.screens
            ]
            marks.mark_stored(self._instance, store, of_screen)
        self.cursor["marked"][store.screen] = stamp

    def faults(self, screens: Collection[str]) -> list[str]:
        """Returns a message for each folder that is not a screen, and each file that waits."""
        waiting = retry_waiting(self._home)
        if screens:
            self._publish()
        self._broken_files()
        return [*map(str, waiting), *self._stray_folders(screens)]

    def _specs(self) -> list[dg.AssetSpec]:
        repository = self._context.repository_def
        return (
            [node.to_asset_spec() for node in repository.asset_graph.asset_nodes]
            if repository
            else []
        )

    def _publish(self) -> None:
        """When the facility edits a model, or the warehouse is deleted."""
        home, built = self._home, self._before.get("built")
        if self._published() != self._before.get("published"):
            ledger = publish(home)
            now = digest(ledger.own_models, ledger.model_columns, ledger.model_errors)
            if now != built:
                report_own_models(self._instance, home, ledger)
            built = now
        self.cursor |= {"published": self._published(), "built": built}

    def _published(self) -> str:
        return digest(models_stamp(self._home), file_stamp(self._home.warehouse))

    def _broken_files(self) -> None:
        faults = {s.key: s.metadata[FAULT] for s in self._specs() if FAULT in s.metadata}
        for asset, fault in faults.items():
            if not history.was_reported(self._instance, "broken_file", fault):
                history.report_fault(self._instance, "broken_file", fault, [(asset, None)])

    def _stray_folders(self, known: Collection[str]) -> list[str]:
        """One that is being copied gets until the next tick without a change to its listing."""
        messages, self.cursor["strays"] = [], {}
        for folder in sorted(self._home.screens.glob("[!._]*")):
            if folder.name in known or folder.is_file():
                continue
            message = (
                f"screens/{folder.name} has no {FILE_NAME}, so it is not run. "
                "Write one with `screen-platform init`."
            )
            stamp = str(file_stamp(folder))
            earlier, is_told = self._before.get("strays", {}).get(folder.name, (None, False))
            if stamp == earlier and not is_told:
                tags = {"folder": folder.name}
                history.report_fault(self._instance, "no_screen_yaml", message, tags=tags)
            self.cursor["strays"][folder.name] = stamp, is_told or stamp == earlier
            messages.append(message)
        return messages
