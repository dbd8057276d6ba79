"""The samples x features matrix, and its preparation."""

from screen_platform.screen.settings.base import Keys


class MatrixKeys(Keys):
    pass
