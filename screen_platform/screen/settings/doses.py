"""Dose-response, GR and synergy."""

from screen_platform.screen.settings.base import Keys


class DoseKeys(Keys):
    pass
