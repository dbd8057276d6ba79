"""Analyse a screen in memory, without a home and without Dagster."""

import os
from pathlib import Path

import polars as pl

from screen_platform.results import RESULTS
from screen_platform.results.records import plate_status_table, problems_table
from screen_platform.screen.load import load_screen


class Analysis:
    """A screen's tables by name, as in the warehouse. Each is computed when first asked for."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.screen = load_screen(Path(folder))
        self._frames = dict(self.screen.frames)

    @property
    def names(self) -> list[str]:
        return [*RESULTS, "plate_status", "problems"]

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._frames:
            self._frames[name] = self._compute(name)
        return self._frames[name]

    def _compute(self, name: str) -> pl.DataFrame:
        screen = self.screen
        if name == "plate_status":
            return plate_status_table(screen.name, screen.plates)
        if name == "problems":
            remarks = [
                problem
                for result in RESULTS.values()
                if result.remarks
                for problem in result.remarks(self[result.name], screen.settings)
            ]
            return problems_table(screen.name, [*screen.problems, *remarks])
        if name not in RESULTS:
            raise KeyError(f"there is no table {name}; choose from {', '.join(self.names)}")
        result = RESULTS[name]
        frames = {needed: self[needed] for needed in result.frames}
        return result.compute(frames, screen.settings, screen.name)
