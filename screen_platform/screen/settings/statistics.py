"""Prediction, comparisons and enrichment."""

from screen_platform.screen.settings.base import Keys


class StatisticsKeys(Keys):
    pass
