"""What Dagster loads. The home is SCREEN_PLATFORM_HOME, or ./screen_home."""

import dagster as dg

from screen_platform.pipeline.assets import our_definitions
from screen_platform.pipeline.decisions import decide
from screen_platform.pipeline.messages import resend_messages
from screen_platform.pipeline.own_assets import broken_file_assets, load_own_assets, with_specs
from screen_platform.pipeline.sensors import (
    nightly_catch_up,
    report_failures,
    show_changes,
    watch_screens,
)
from screen_platform.pipeline.specs import with_view_columns
from screen_platform.settings.home import home_settings
from screen_platform.warehouse.home import Home


@dg.definitions
def defs() -> dg.Definitions:
    home = Home.at()
    settings = home_settings(home.root)
    automation = dg.Definitions(
        jobs=[decide],
        sensors=[
            watch_screens(settings),
            show_changes(settings),
            report_failures(settings),
            resend_messages,
        ],
        schedules=[nightly_catch_up(settings)],
    )
    ours = dg.Definitions.merge(our_definitions(home), automation)
    own = load_own_assets(home, with_specs(ours, with_view_columns))
    return dg.Definitions.merge(own.definitions, dg.Definitions(broken_file_assets(own.errors)))
