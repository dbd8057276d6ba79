"""Show in the UI what is no longer sound: results out of date, and plates without rows."""

from collections.abc import Collection, Iterable, Mapping
from uuid import uuid4

import dagster as dg
import polars as pl

from screen_platform.common.run_names import screen_key
from screen_platform.pipeline import history
from screen_platform.pipeline.partitions import plate_key
from screen_platform.pipeline.specs import PLATE_ASSETS, SCREEN_FILES, WATCHED
from screen_platform.warehouse.store import WHOLE_SCREEN, ScreenState, ScreenStore

Reasons = Mapping[tuple[str, str], str]
"""Why results are out of date, by asset and plate."""
REJECTED = "rejected_plates"
MOST_MARKED_PLATES = 200
"""To mark the plates of a larger screen, and clear the marks, would take longer than its run."""


def reasons_in(result_status: pl.DataFrame) -> dict[tuple[str, str], str]:
    behind = result_status.filter(~pl.col("is_current"))["asset", "plate", "reason"]
    return {(asset, plate or WHOLE_SCREEN): reason for asset, plate, reason in behind.rows()}


def files_observed(screen: str, version: str, status: str) -> dg.AssetObservation:
    """Dagster calls unsynced whatever was made from another version."""
    tags = {history.DATA_VERSION: version}
    return dg.AssetObservation(SCREEN_FILES, None, {"status": status}, screen_key(screen), tags)


def mark_out_of_date(
    instance: dg.DagsterInstance, screen: str, reasons: Mapping[dg.AssetKey, str]
) -> None:
    """Gives the reason beside the last materialisation of each of a screen's assets."""
    key = screen_key(screen)
    names = {asset.to_user_string(): asset for asset in reasons}
    shown = history.latest_events_of(instance, names, [key])
    targets = history.latest_materialisations(instance, WATCHED, [key])
    for name, asset in names.items():
        if shown[name].get(key) != history.MATERIALISED:
            continue
        instance.report_runless_asset_event(_out_of_date(asset, key, reasons[asset]))
        if name in WATCHED:
            check = dg.AssetCheckEvaluation(
                asset,
                partition=key,
                target_materialization_data=targets[name, key],
                **up_to_date_check(reasons[asset]),
            )
            history.report_check(instance, check)


def up_to_date_check(reason: str | None) -> dict:
    return {
        "check_name": "up_to_date",
        "passed": reason is None,
        "severity": dg.AssetCheckSeverity.WARN,
        "blocking": False,
        "description": reason and f"Out of date: {reason}.",
    }


def screen_reasons(reasons: Reasons) -> dict[dg.AssetKey, str]:
    return {dg.AssetKey(asset): why for (asset, plate), why in reasons.items() if not plate}


def mark_rejected(
    instance: dg.DagsterInstance, screen: str, reasons: Mapping[str, str], *, has_rows: bool = False
) -> None:
    """Turns these plates red, and forgets their materialisations unless their rows were kept."""
    keys = [plate_key(screen, plate) for plate in reasons]
    assets = list(map(dg.AssetKey, PLATE_ASSETS))
    message = "\n".join(f"{plate_key(screen, plate)}: {why}" for plate, why in reasons.items())
    if not keys or (
        history.was_reported(instance, REJECTED, message)
        and all(_are_red(instance, asset, keys, has_rows) for asset in assets)
    ):
        return
    for asset in () if has_rows else assets:
        history.forget_partitions(instance, asset, keys)
    partitions = [(asset, key) for asset in assets for key in keys]
    history.report_fault(instance, REJECTED, message, partitions, {"screen": screen})


def _are_red(
    instance: dg.DagsterInstance, asset: dg.AssetKey, keys: Collection[str], has_rows: bool
) -> bool:
    last = history.latest_events(instance, asset, keys)
    is_planned = all(last.get(key) == history.PLANNED for key in keys)
    return is_planned and (
        has_rows or not history.latest_events(instance, asset, keys, [history.MATERIALISED])
    )


def mark_unreadable(instance: dg.DagsterInstance, store: ScreenStore, cause: str) -> None:
    """The run's own assets turn red with it. The others keep their rows, out of date."""
    if state := store.state():
        reasons = dict.fromkeys(state.plates, cause)
        mark_rejected(instance, store.screen, reasons, has_rows=True)
        mark_stored(instance, store)


def mark_stored(
    instance: dg.DagsterInstance, store: ScreenStore, others: Iterable[dg.AssetKey] = ()
) -> None:
    """If the store has marked all of a screen's results, so does the UI, and `others` too."""
    state = store.state()
    statuses = store.read(state, "result_status") if state else None
    if statuses is None or statuses.is_empty() or statuses["is_current"].any():
        return
    reason = statuses["reason"][0]
    instance.report_runless_asset_event(files_observed(store.screen, uuid4().hex, reason))
    assets = [*screen_reasons(reasons_in(statuses)), *map(dg.AssetKey, WATCHED), *others]
    mark_out_of_date(instance, store.screen, dict.fromkeys(assets, reason))
    if state and len(state.plates) <= MOST_MARKED_PLATES and _was_edited(store, state):
        keys = [plate_key(store.screen, plate) for plate in state.plates]
        shown = history.latest_events_of(instance, PLATE_ASSETS, keys)
        for asset, plate in reasons_in(statuses):
            key = plate_key(store.screen, plate)
            if plate and shown.get(asset, {}).get(key) == history.MATERIALISED:
                instance.report_runless_asset_event(_out_of_date(asset, key, reason))


def _was_edited(store: ScreenStore, state: ScreenState) -> bool:
    """A new plate's file, the commonest change, leaves the other plates as they are."""
    read = store.read(state, "run_inputs")
    if read is None or not state.changed_files:
        # Then it is the settings that have changed, or a file is gone.
        return True
    return bool(read["file"].is_in(state.changed_files).any())


def _out_of_date(asset: dg.AssetKey | str, key: str, reason: str) -> dg.AssetObservation:
    return dg.AssetObservation(asset, partition=key, metadata={"status": f"out of date: {reason}"})


def forget_screen(instance: dg.DagsterInstance, screen: str) -> None:
    """A later screen of the same name then starts with no history."""
    for asset, keys in history.partitions_under(instance, screen_key(screen)).items():
        history.forget_partitions(instance, asset, keys)
