"""Tell Dagster what a run did: outputs, materialisations and checks, partition by partition."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import dagster as dg

from screen_platform.common.run_names import screen_key
from screen_platform.engine.transaction import Transaction
from screen_platform.pipeline import history, marks
from screen_platform.pipeline.metadata import AssetSummary
from screen_platform.pipeline.partitions import plate_key
from screen_platform.pipeline.specs import PLATE_ASSETS, SCREEN_FILES, generations, reporting_order
from screen_platform.pipeline.step_log import StepLog
from screen_platform.warehouse.store import WHOLE_SCREEN

Event = dg.MaterializeResult | dg.AssetObservation


class News:
    """Which of one screen's partitions to report: those asked for, and those that the UI would
    otherwise show wrongly."""

    def __init__(
        self,
        instance: dg.DagsterInstance,
        transaction: Transaction,
        selected: Collection[str],
        plates: Collection[str],
    ) -> None:
        self.instance, self.transaction = instance, transaction
        self.selected, self.plates = selected, plates
        self.screen, self.findings = transaction.store.screen, AssetSummary(transaction)
        # All that needs a table is made now, while the screen's files are sure to be there.
        reported = [(asset, plate) for asset, plates in self.partitions.items() for plate in plates]
        self.metadata = {
            each: self.findings.metadata(*each)
            for each in reported
            if not self.findings.failure(*each)
        }
        self.checks = {
            (asset, plate): list(self.findings.checks(asset, plate))
            for asset, plate in reported
            if not plate or asset in selected or self.findings.applies(asset, plate)
        }

    def key(self, plate: str) -> str:
        return plate_key(self.screen, plate) if plate else screen_key(self.screen)

    @cached_property
    def partitions(self) -> dict[str, list[str]]:
        """By asset: its plates, or the whole screen."""
        news: dict[str, list[str]] = {}
        for asset, sources in reporting_order().items():
            after = {plate for source in sources for plate in news.get(source, ())}
            if asset in PLATE_ASSETS:
                news[asset] = self._plates(asset, after)
            else:
                is_news = self._is_news(asset, is_after_input=WHOLE_SCREEN in after)
                news[asset] = [WHOLE_SCREEN] if is_news else []
        return news

    def has_result(self, asset: str, plate: str) -> bool:
        """That it does not apply to an analysed plate is a result too."""
        status, _ = self.findings.plates.get(plate, ("gone", None))
        has_rows = self.findings.applies(asset, plate)
        return status in ("analysed", "excluded") or (has_rows and status != "rejected")

    def _plates(self, asset: str, after: Collection[str]) -> list[str]:
        """A plate that is not reported `after` its inputs would be called unsynced."""
        outcomes = self.transaction.outcomes.get(asset, {})
        changed = {plate for plate, outcome in outcomes.items() if outcome.action != "unchanged"}
        asked = set(self.plates if asset in self.selected else ())
        shown = self._shown[asset]
        return [
            plate
            for plate in self.findings.plates
            if self.has_result(asset, plate)
            and (plate in asked or (asset, plate) not in self.findings.out_of_date)
            and (
                plate in asked
                or plate in changed
                or plate in after
                or shown.get(self.key(plate)) != history.MATERIALISED
            )
        ]

    @cached_property
    def known_plates(self) -> set[str]:
        """With those that this run found to be gone."""
        acted_on = (self.transaction.outcomes.get(asset, {}) for asset in PLATE_ASSETS)
        return set(self.findings.plates).union(self.plates, *acted_on)

    @cached_property
    def _shown(self) -> dict[str, dict[str, dg.DagsterEventType]]:
        keys = list(map(self.key, self.known_plates))
        return history.latest_events_of(self.instance, PLATE_ASSETS, keys)

    @cached_property
    def _shown_of_screen(self) -> dict[str, dict[str, dg.DagsterEventType]]:
        return history.latest_events_of(self.instance, reporting_order(), [self.key(WHOLE_SCREEN)])

    def _is_news(self, asset: str, *, is_after_input: bool) -> bool:
        outcome = self.transaction.outcomes.get(asset, {}).get(WHOLE_SCREEN)
        if asset in self.selected or (outcome and outcome.action != "unchanged"):
            return True
        if (asset, WHOLE_SCREEN) in self.findings.out_of_date:
            return False
        # It is current, and must not go on looking otherwise.
        key = self.key(WHOLE_SCREEN)
        if self.files_are_new or self._shown_of_screen[asset].get(key) != history.MATERIALISED:
            return True
        return (asset == "plate_status" and self.transaction.has_acted) or (
            is_after_input and not history.has_provenance(self.instance, asset, key)
        )

    @cached_property
    def files_are_new(self) -> bool:
        last = history.observed_version(self.instance, SCREEN_FILES, self.key(WHOLE_SCREEN))
        return last != self.files_version

    @property
    def files_version(self) -> str:
        return str(self.transaction.state.input_fingerprint)

    def failures(self) -> list[str]:
        """Why the run fails: a result of the screen has, or a chosen plate has none."""
        causes = [
            self.findings.failure(asset, WHOLE_SCREEN)
            for asset, partitions in self.partitions.items()
            if WHOLE_SCREEN in partitions
        ]
        causes += [
            f"{self.key(plate)} is {self.findings.plate_status(plate)}"
            for plate in self.plates
            if not all(self.has_result(asset, plate) for asset in self.selected)
        ]
        return list(dict.fromkeys(filter(None, causes)))

    def mark_unsound(self) -> None:
        """For what this run does not materialise."""
        statuses = self.findings.plates.items()
        rejected = {plate: why for plate, (status, why) in statuses if status == "rejected"}
        for asset, shown in self._shown.items():
            absent = [
                self.key(plate)
                for plate in self.known_plates - rejected.keys()
                if not self.has_result(asset, plate) and self.key(plate) in shown
            ]
            history.forget_partitions(self.instance, dg.AssetKey(asset), absent)
        marks.mark_rejected(self.instance, self.screen, rejected)
        left_behind = {
            asset: reason
            for asset, reason in marks.screen_reasons(self.findings.out_of_date).items()
            if not self.partitions.get(asset.to_user_string())
        }
        marks.mark_out_of_date(self.instance, self.screen, left_behind)


def events(context: dg.AssetExecutionContext, screens: Sequence[News]) -> Iterator[Event]:
    for news in screens:
        if news.files_are_new:
            yield marks.files_observed(news.screen, news.files_version, "read by the last run")
            history.reread_version(context, dg.AssetKey(SCREEN_FILES))
    yield from Reporter(context, screens).events()


class Reporter:
    """Dagster takes several queries for each output, so only what another step may wait for is one.

    The rest goes straight to the event log, a generation of assets at a time.
    """

    def __init__(self, context: dg.AssetExecutionContext, screens: Sequence[News]) -> None:
        self._context, self._screens, self._log = context, screens, StepLog(context)
        self._selected = {key.to_user_string() for key in context.selected_asset_keys}
        self._asked = set(context.partition_keys)
        self._needs_outputs = len(context.job_def.nodes) > 1 or any(s.plates for s in screens)
        self._screen_keys = [news.key(WHOLE_SCREEN) for news in screens]

    def events(self) -> Iterator[Event]:
        self._take_over()
        for generation in generations():
            sources = {source for asset in generation for source in reporting_order()[asset]}
            inputs = history.latest_versions(self._context.instance, sources, self._screen_keys)
            for asset in generation:
                yield from self._materialisations(asset, inputs)
        self._checks()

    def _sound(self, asset: str) -> dict[str, tuple[News, str]]:
        return {
            news.key(plate): (news, plate)
            for news in self._screens
            for plate in news.partitions[asset]
            if (asset, plate) in news.metadata
        }

    def _take_over(self) -> None:
        """What this run had not planned. The UI shows the failure of the last run that planned a
        partition, whatever has happened since."""
        unplanned = {
            asset: self._sound(asset).keys() - (self._asked if asset in self._selected else set())
            for asset in reporting_order()
        }
        assets = [asset for asset, keys in unplanned.items() if keys]
        keys = set().union(*unplanned.values())
        earlier = history.latest_events_of(self._context.instance, assets, keys, [history.PLANNED])
        for asset, planned in earlier.items():
            for key in unplanned[asset].intersection(planned):
                self._log.planned(asset, key)

    def _materialisations(self, asset: str, inputs: history.Versions) -> Iterator[Event]:
        sound = self._sound(asset)
        # An output stands for all the partitions of a run.
        is_whole = asset in self._selected and self._asked <= sound.keys()
        as_output = self._asked if is_whole and self._needs_outputs else set()
        alike = defaultdict(list)
        for key, (news, plate) in sound.items():
            if key in as_output:
                continue
            metadata = news.metadata[asset, plate]
            if plate and not news.findings.applies(asset, plate):
                alike[tuple(metadata.items())].append(key)
                continue
            tags = {} if plate else {history.DATA_VERSION: news.findings.data_version(asset)}
            if is_whole and not plate:
                sources = {name: inputs.get((name, key)) for name in reporting_order()[asset]}
                tags |= self._log.provenance(sources)
            self._log.materialised(asset, key, metadata, tags)
        for entries, keys in alike.items():
            self._log.materialised_alike(asset, keys, dict(entries))
        if sound.keys() - as_output:
            history.reread_version(self._context, dg.AssetKey(asset))
        if as_output:
            yield self._output(asset, {key: sound[key] for key in as_output})

    def _output(self, asset: str, partitions: dict[str, tuple[News, str]]) -> dg.MaterializeResult:
        """It carries no value, for the rows are in the store already."""
        is_single = len(partitions) == 1
        for key, (news, plate) in partitions.items():
            # Metadata on the result itself would be logged twice, pictures and all.
            metadata = news.metadata[asset, plate]
            self._context.add_asset_metadata(metadata, asset, None if is_single else key)
        has_version = is_single and not plate
        version = dg.DataVersion(news.findings.data_version(asset)) if has_version else None
        return dg.MaterializeResult(asset_key=asset, data_version=version)

    def _checks(self) -> None:
        for news in self._screens:
            assets, keys = ({each[part] for each in news.checks} for part in (0, 1))
            targets = history.latest_materialisations(
                self._context.instance, assets, list(map(news.key, keys))
            )
            alike: dict[tuple[str, str], tuple[dict, dict[str, history.Target | None]]] = {}
            for (asset, plate), checks in news.checks.items():
                key = news.key(plate)
                for check in checks:
                    _, its_targets = alike.setdefault((asset, repr(check)), (check, {}))
                    its_targets[key] = targets.get((asset, key))
            for (asset, _), (check, its_targets) in alike.items():
                self._log.checked(asset, its_targets, check)
