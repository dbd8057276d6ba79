"""Call a step with its inputs."""

import logging
from collections.abc import Callable, Collection
from typing import Any

import polars as pl

from screen_platform.common.problems import InputError
from screen_platform.engine import GRAPH, RESULTS, STEPS
from screen_platform.graph import LENT, Result, Step
from screen_platform.screen.load import Screen
from screen_platform.tables.columns import conform, empty

log = logging.getLogger(__name__)

FAILURES = (Exception, pl.exceptions.PanicException)
"""What a step may raise, and so fail alone."""


def cause_of(name: str, error: BaseException) -> str:
    """Why a result has no rows, for its user."""
    if isinstance(error, InputError):
        return str(error)
    log.debug("%s failed", name, exc_info=error)
    first_line = str(error).partition("\n")[0]
    return (
        f"{name} could not be computed ({type(error).__name__}: {first_line}). "
        "Look for extreme values in the input."
    )


class Calls:
    """On one set of plates. `given` has the results and frames; shared values are kept here."""

    def __init__(self, screen: Screen, given: Callable[[str], Any]) -> None:
        self._screen, self._given = screen, given
        applicable = GRAPH.applicable(screen.frames, screen.settings)
        self._present = {*applicable, *screen.frames, *LENT}
        self._shared: dict[str, Any] = {}

    def table(self, result: Result) -> pl.DataFrame:
        rows = self._call(result)
        return (
            empty(result.schema)
            if rows is None
            else conform(rows, result.schema, self._screen.name)
        )

    def value(self, name: str) -> Any:
        """None if the screen has no such thing."""
        if name not in self._present:
            return None
        if name in RESULTS or name not in STEPS:
            return self._given(name)
        if name not in self._shared:
            try:
                self._shared[name] = self._call(STEPS[name])
            except Exception as error:
                self._shared[name] = error
        if isinstance(value := self._shared[name], Exception):
            raise value
        return value.clone() if isinstance(value, pl.DataFrame) else value

    def keep_only(self, names: Collection[str]) -> None:
        """Lets the other shared values go."""
        self._shared = {name: value for name, value in self._shared.items() if name in names}

    def _call(self, step: Step) -> Any:
        if step.name not in self._present:
            return None
        arguments = {}
        for needed in step.inputs:
            name = needed.name
            arguments[name] = (
                getattr(self._screen.settings, name) if needed.is_setting else self.value(name)
            )
            if needed.is_required and arguments[name] is None:
                return None
        return step.function(**arguments)
