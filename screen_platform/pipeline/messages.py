"""The sensor that sends what the webhook has not yet taken."""

import dagster as dg

from screen_platform.common.problems import counted
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.outbox import send_waiting


@dg.sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def resend_messages() -> dg.SkipReason:
    """Sends the messages that the webhook in platform.yaml could not take at the time."""
    return dg.SkipReason(f"{counted(send_waiting(Home.at()), 'message')} waiting.")
