"""The assets, as two steps: one for plates and one for screens. Any subset of either can run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import dagster as dg

from screen_platform.common.problems import InputError, explain
from screen_platform.common.run_names import JOB, screen_key
from screen_platform.engine.refresh import STOPPING, refresh
from screen_platform.engine.transaction import Transaction
from screen_platform.pipeline import marks, partitions
from screen_platform.pipeline.events import Event, News, events
from screen_platform.pipeline.follow import Follower
from screen_platform.pipeline.liveness import alive
from screen_platform.pipeline.own_assets import load_own_assets
from screen_platform.pipeline.own_models import own_model_assets
from screen_platform.pipeline.resources import RESOURCES, Platform
from screen_platform.pipeline.runs import chosen_in_backfill, failure_cause, run_within
from screen_platform.pipeline.specs import check_specs, files_spec, plate_specs, screen_specs
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import asset_files
from screen_platform.warehouse.store import ScreenStore
from screen_platform.warehouse.waiting import waiting_files


def _materialise(context: dg.AssetExecutionContext, platform: Platform) -> Iterator[Event]:
    """Events follow the publishing, so whatever Dagster shows as done is in the warehouse."""
    keys = {
        *context.selected_asset_keys,
        *(key.asset_key for key in context.selected_asset_check_keys),
    }
    selected = {key.path[-1] for key in keys}
    by_screen: dict[str, list[str]] = defaultdict(list)
    for screen, plate in map(partitions.parse_key, context.partition_keys):
        by_screen[screen] += [plate] if plate else []
    screens, errors = [], []
    for screen, plates in by_screen.items():
        store = platform.store(screen)
        try:
            for transaction in _refreshing(store, selected, plates, context.run.run_id, platform):
                news = News(context.instance, transaction, selected, plates)
        except STOPPING as error:
            errors.append(f"{screen}: {explain(error)}")
            if isinstance(error, InputError):
                marks.mark_unreadable(context.instance, store, str(error.problems[0]))
            continue
        partitions.register(context.instance, {screen: transaction.state.plates})
        screens.append(news)
        for problem in waiting_files(store.home):
            context.log.warning(str(problem))
    platform.progress("recording in Dagster", 0.95)
    yield from events(context, screens)
    for news in screens:
        news.mark_unsound()
        errors += [*news.failures(), *_carry_on(context, news, platform)]
    if errors:
        raise dg.Failure("\n".join(errors))


def _refreshing(
    store: ScreenStore, assets: set[str], plates: list[str], run_id: str, platform: Platform
) -> Iterable[Transaction]:
    if platform.refreshing:
        return platform.refreshing()
    return [
        refresh(store, assets, plates=plates or None, run_id=run_id, progress=platform.progress)
    ]


def _carry_on(context: dg.AssetExecutionContext, news: News, platform: Platform) -> list[str]:
    """Runs what is downstream and out of Dagster's reach, and returns our own failures.

    No partition mapping leads from a plate to its screen, so a backfill of plates would leave out
    the screen's assets that were chosen with them.
    """
    chosen, home = set(chosen_in_backfill(context)), news.transaction.store.home
    errors = []
    if news.plates and (of_screen := chosen & screen_assets.keys):
        key = screen_key(news.screen)
        job = screen_job().get_subset(asset_selection=of_screen)
        result = run_within(job, context.instance, key, platform)
        errors = [] if result.success else [failure_cause(list(result.get_step_failure_events()))]
    elif asset_files(home):
        platform.progress("the facility's assets", 0.97)
        in_run = context.job_def.asset_layer
        left = {*chosen, *in_run.executable_asset_keys, *in_run.asset_graph.asset_check_keys}
        Follower(news, load_own_assets(home, our_definitions(home)), left, platform).run()
    return list(filter(None, errors))


def _step(
    name: str,
    specs: list[dg.AssetSpec],
    partitions_def: dg.PartitionsDefinition,
    backfill_policy: dg.BackfillPolicy | None = None,
) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=name,
        specs=specs,
        check_specs=check_specs(specs),
        partitions_def=partitions_def,
        backfill_policy=backfill_policy,
        can_subset=True,
    )
    def step(
        context: dg.AssetExecutionContext, platform: dg.ResourceParam[Platform]
    ) -> Iterator[Any]:
        with alive(platform.home or Home.at(), context.run.run_id):
            yield from _materialise(context, platform)

    return step


plate_assets = _step(
    "plate_assets", plate_specs(), partitions.plates, dg.BackfillPolicy.single_run()
)
screen_assets = _step("screen_assets", screen_specs(), partitions.screens)

analyse_screen = dg.define_asset_job(
    JOB,
    # With our own checks only: one of the facility's must not fail the screen's run.
    dg.AssetSelection.assets(screen_assets).without_checks()
    | dg.AssetSelection.checks(*screen_assets.check_keys),
    description="Brings everything of one screen up to date, its plates included.",
)


def our_definitions(home: Home | None = None) -> dg.Definitions:
    """With the SQL models of a home, if one is given."""
    return dg.Definitions(
        [files_spec(), plate_assets, screen_assets, *(own_model_assets(home) if home else ())],
        jobs=[analyse_screen],
        resources=RESOURCES,
        executor=dg.in_process_executor,
    )


@cache
def screen_job() -> dg.JobDefinition:
    return our_definitions().resolve_job_def(analyse_screen.name)
