"""The results and what they need. Each is a schema, a function, and the inputs that it names.

A parameter names a result, a shared value, a frame of the loaded screen or, unless its type is
`pl.DataFrame`, a key of screen.yaml. One whose type does not admit None is required: without it,
the step does not apply to the screen.
"""

import inspect
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol, get_args

import pandera.polars as pa
import polars as pl

from screen_platform.common.problems import Problem, did_you_mean
from screen_platform.settings import Settings

Grain = Literal["plate", "screen"]
FindProblems = Callable[[pl.DataFrame, Settings], Iterable[Problem]]
Headline = tuple[str, Callable[[pl.DataFrame], str]]

ANALYSE_FOLDER = "analyse_folder"
"""The input through which the evaluator lends itself: a `Callable[[str], Tables]`."""
WORKERS = "workers"
"""And that through which it lends its Dask workers: an `Executor`, or None."""
LENT = (ANALYSE_FOLDER, WORKERS)


class Tables(Protocol):
    def __getitem__(self, name: str) -> pl.DataFrame: ...


@dataclass(frozen=True)
class Input:
    name: str
    is_setting: bool
    is_required: bool


@dataclass(frozen=True)
class Step:
    name: str
    function: Callable[..., Any]

    @cached_property
    def inputs(self) -> list[Input]:
        inputs = []
        for name, parameter in inspect.signature(self.function).parameters.items():
            types = (parameter.annotation, *get_args(parameter.annotation))
            is_setting = name in Settings.model_fields and pl.DataFrame not in types
            inputs.append(Input(name, is_setting, is_required=type(None) not in types))
        return inputs

    @property
    def sources(self) -> list[str]:
        """The results, shared values and frames of the loaded screen that it reads."""
        return [source.name for source in self.inputs if not source.is_setting]

    @property
    def settings(self) -> list[str]:
        """The keys of screen.yaml that it reads. It gets no others, so no other can stale it."""
        return [key.name for key in self.inputs if key.is_setting]

    @property
    def needs(self) -> list[str]:
        return self.sources

    @property
    def is_of_plates(self) -> bool:
        return False


@dataclass(frozen=True, kw_only=True)
class Result(Step):
    """A step whose value is a table, and a Dagster asset."""

    schema: pa.DataFrameSchema
    group: str
    grain: Grain
    after: tuple[str, ...]
    """Results that must come first, although their rows are not read."""
    sees_all_plates: bool
    """For a plate result that also depends on the screen's other plates."""
    find_problems: FindProblems | None
    """Reads from the finished table what belongs in `problems`."""
    headline: Headline | None
    """A label, and the line that sums the table up when a run ends."""
    pictured: str | None
    """The column that its picture in Dagster shows."""

    @property
    def needs(self) -> list[str]:
        return [*self.sources, *self.after]

    @property
    def is_of_plates(self) -> bool:
        return self.grain == "plate"


def result(
    schema: pa.DataFrameSchema,
    *,
    group: str,
    grain: Grain = "screen",
    after: tuple[str, ...] = (),
    sees_all_plates: bool = False,
    find_problems: FindProblems | None = None,
    headline: Headline | None = None,
    pictured: str | None = None,
) -> Callable[[Callable[..., pl.DataFrame | None]], Result]:
    return lambda function: Result(
        str(schema.name),
        function,
        schema=schema,
        group=group,
        grain=grain,
        after=after,
        sees_all_plates=sees_all_plates,
        find_problems=find_problems,
        headline=headline,
        pictured=pictured,
    )


def shared(function: Callable[..., Any]) -> Step:
    """A value that several results are made from: computed once a run, and not stored.

    It is made from the same plates as the result that asks for it.
    """
    return Step(function.__name__, function)


class GraphError(Exception):
    """The steps do not fit together: a mistake in the code, never in a screen."""


class Graph:
    """Steps declared in any order, and the names of what they are `given` from outside."""

    def __init__(self, declared: Iterable[Step], given: Collection[str]) -> None:
        by_name = _by_name(declared, given)
        _check_inputs(by_name, given)
        self.steps = _in_order(by_name)
        """Each comes after those that it needs, and plate results before screen results."""
        self.results = {name: s for name, s in self.steps.items() if isinstance(s, Result)}
        self._upstream: dict[str, list[str]] = {}
        for name, step in self.steps.items():
            nested = ([n] if n in self.results else self._upstream.get(n, []) for n in step.needs)
            self._upstream[name] = list(dict.fromkeys(n for names in nested for n in names))
            if step.is_of_plates:
                self._check_plate_result(name)

    def upstream(self, name: str) -> list[str]:
        """The results that a step reads, itself or through shared values, or must follow."""
        return self._upstream[name]

    def ancestors(self, name: str) -> set[str]:
        """The results upstream of a step, theirs, and so on."""
        found = set(self._upstream[name])
        for result in reversed(self.results):
            if result in found:
                found.update(self._upstream[result])
        return found

    def applicable(self, given: Collection[str], settings: Settings) -> set[str]:
        """The steps whose required inputs a screen has, known without computing anything."""
        present = {*given, *LENT}
        for name, step in self.steps.items():
            if all(
                getattr(settings, one.name) is not None if one.is_setting else one.name in present
                for one in step.inputs
                if one.is_required
            ):
                present.add(name)
        return present & self.steps.keys()

    def _check_plate_result(self, name: str) -> None:
        """Screen results wait until it is known which plates are rejected."""
        for source in self._upstream[name]:
            if not self.results[source].is_of_plates:
                raise GraphError(
                    f"the plate result {name} needs the screen result {source}. Let both read "
                    f"a shared value, and give {name} sees_all_plates=True."
                )


def _by_name(declared: Iterable[Step], given: Collection[str]) -> dict[str, Step]:
    steps: dict[str, Step] = {}
    for step in declared:
        # A module may import another's step.
        if (first := steps.setdefault(step.name, step)) is not step:
            places = " and ".join(one.function.__module__ for one in (first, step))
            raise GraphError(f"{step.name} is declared twice, in {places}. Rename one.")
        if step.name in given:
            raise GraphError(f"{step.name} is also a frame of the loaded screen. Rename one.")
        if step.name in Settings.model_fields and not isinstance(step, Result):
            raise GraphError(f"the shared value {step.name} is also a setting. Rename it.")
    return steps


def _check_inputs(steps: dict[str, Step], given: Collection[str]) -> None:
    known = {*steps, *given}
    for step in steps.values():
        for name in step.needs:
            if name not in known:
                hint = did_you_mean(name, [*known, *Settings.model_fields])
                raise GraphError(
                    f"{step.name} needs {name}, which is no result, shared value or setting, and "
                    f"is not among the frames in screen/frames.py.{hint}"
                )


def _in_order(steps: dict[str, Step]) -> dict[str, Step]:
    """Depth first, so that steps keep their declared order wherever they can."""
    done: dict[str, Step] = {}

    def visit(name: str, path: list[str]) -> None:
        if name in path:
            cycle = " needs ".join([*path[path.index(name) :], name])
            raise GraphError(f"these steps form a cycle: {cycle}.")
        if name in steps and name not in done:
            for source in steps[name].needs:
                visit(source, [*path, name])
            done[name] = steps[name]

    for name in sorted(steps, key=lambda name: not steps[name].is_of_plates):
        visit(name, [])
    return done
