"""Declare a result: a schema, a function, and the inputs that its parameters name."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import pandera.polars as pa
import polars as pl

from screen_platform.problems import Problem
from screen_platform.screen.settings import Settings
from screen_platform.tables import TABLES
from screen_platform.tables.columns import conform

Grain = Literal["plate", "screen"]
Remarks = Callable[[pl.DataFrame, Settings], Iterable[Problem]]


@dataclass(frozen=True)
class Result:
    schema: pa.DataFrameSchema
    function: Callable[..., pl.DataFrame]
    group: str
    grain: Grain = "screen"
    after: tuple[str, ...] = ()
    """Results that must come first, although their rows are not read."""
    sees_all_plates: bool = False
    """For a plate result that also depends on the screen's other plates."""
    remarks: Remarks | None = None
    """Reads from the finished table what belongs in `problems`."""
    pictured: str | None = None
    """The column that its picture in Dagster shows."""

    @property
    def name(self) -> str:
        return str(self.schema.name)

    @property
    def frames(self) -> list[str]:
        """The results, and the frames of the loaded screen, that it reads."""
        parameters = inspect.signature(self.function).parameters
        return [name for name, p in parameters.items() if p.annotation is pl.DataFrame]

    @property
    def upstream(self) -> list[str]:
        return [name for name in (*self.frames, *self.after) if name in TABLES]

    @property
    def settings(self) -> list[str]:
        """The keys of screen.yaml that it reads. It gets no others, so no other can stale it."""
        return [
            name for name in inspect.signature(self.function).parameters if name not in self.frames
        ]

    def compute(
        self, frames: Mapping[str, pl.DataFrame], settings: Settings, screen: str
    ) -> pl.DataFrame:
        rows = self.function(**frames, **{key: getattr(settings, key) for key in self.settings})
        return conform(rows, self.schema, screen)


def result(
    schema: pa.DataFrameSchema,
    *,
    group: str,
    grain: Grain = "screen",
    after: tuple[str, ...] = (),
    sees_all_plates: bool = False,
    remarks: Remarks | None = None,
    pictured: str | None = None,
) -> Callable[[Callable[..., pl.DataFrame]], Result]:
    return lambda function: Result(
        schema, function, group, grain, after, sees_all_plates, remarks, pictured
    )
