"""A module per kind of analysis, each with a `FEATURE`."""

from screen_platform.features import feature_modules
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature
from screen_platform.report.features import plates


def features_of(delivery: Delivery) -> dict[str, Feature]:
    """By name and in reading order, those that have something to show."""
    modules = [*feature_modules(__name__), plates]
    known = {module.__name__.rpartition(".")[2]: module.FEATURE for module in modules}
    return {name: one for name, one in known.items() if any(map(delivery.has, one.tables))}
