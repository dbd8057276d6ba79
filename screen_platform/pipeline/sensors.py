"""Keep Dagster's partitions, and the result_status table, in step with the screens on disk."""

import dagster as dg

from screen_platform.home import Home
from screen_platform.pipeline import partitions
from screen_platform.problems import InputError
from screen_platform.results.watch import notice_changes
from screen_platform.warehouse.store import known_screens


@dg.sensor(minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING)
def watch_screens(context: dg.SensorEvaluationContext) -> dg.SkipReason:
    """Offers every known screen and plate as a partition, and marks results whose input changed."""
    plates = {}
    for store in known_screens(Home.at()):
        try:
            state = store.state()
            plates[store.screen] = state.plates if state else []
            notice_changes(store)
        except InputError as error:
            context.log.warning(str(error))
    partitions.register(context.instance, plates)
    return dg.SkipReason(f"Watching {len(plates)} screens.")
