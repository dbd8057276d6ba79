"""Cell cycle and morphology."""

from screen_platform.screen.settings.base import Keys


class ImagingKeys(Keys):
    pass
