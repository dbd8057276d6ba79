"""Keep what was read from a screen's files, for whoever loads it again with other decisions."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeVar

from screen_platform.screen.findings import Findings

Read = TypeVar("Read")


class ReadMemory:
    """Good only while no file changes but those of decisions. Do not alter what it returns."""

    def __init__(self) -> None:
        self._steps: dict[str, tuple[Any, Findings, Findings, Any]] = {}

    def recall(self, step: str, given: Any, findings: Findings, read: Callable[[], Read]) -> Read:
        """`given` is whatever bears on `read`, besides the files and the findings so far."""
        known = self._steps.get(step)
        if known and known[:2] == (given, findings):
            vars(findings).update(vars(_copy(known[2])))
            return known[3]
        before, value = _copy(findings), read()
        self._steps[step] = given, before, _copy(findings), value
        return value


class NoMemory(ReadMemory):
    def recall(self, step: str, given: Any, findings: Findings, read: Callable[[], Read]) -> Read:
        return read()


def _copy(findings: Findings) -> Findings:
    # Problems never change, so they are shared.
    return deepcopy(findings, {id(problem): problem for problem in findings.problems})
