"""What Dagster loads. The home is SCREEN_PLATFORM_HOME, or ./screen_home."""

import dagster as dg

from screen_platform.pipeline.assets import Platform, analyse_screen, plate_assets, screen_assets
from screen_platform.pipeline.sensors import watch_screens

defs = dg.Definitions(
    assets=[plate_assets, screen_assets],
    jobs=[analyse_screen],
    sensors=[watch_screens],
    resources={"platform": Platform()},
    executor=dg.in_process_executor,
)
