"""What each partition should have been computed from, known without computing anything."""

from collections.abc import Collection
from functools import cached_property

import polars as pl

from screen_platform.provenance import digest, software
from screen_platform.results import RESULTS
from screen_platform.results.graph import Result
from screen_platform.screen.load import Screen
from screen_platform.warehouse.store import WHOLE_SCREEN


def contents_by_plate(rows: pl.DataFrame) -> dict[str, str]:
    """A hash of each plate's rows. Rows without a plate count as one more."""
    plate = (
        rows["plate"]
        if "plate" in rows.columns
        else pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    )
    hashes = pl.DataFrame(
        {"plate": plate.fill_null(WHOLE_SCREEN), "hash": rows.hash_rows() // 2**24}
    )
    columns = digest(rows.columns)
    sums = hashes.group_by("plate", maintain_order=True).agg(pl.col("hash").sum())
    return {name: f"{columns}{total:x}" for name, total in sums.rows()}


class Fingerprints:
    """Each is a digest of the code, the settings that the result reads, and its inputs' own."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    @cached_property
    def _sources(self) -> dict[str, dict[str, str]]:
        return {name: contents_by_plate(frame) for name, frame in self._screen.frames.items()}

    def wanted(self, held_back: Collection[str]) -> dict[str, dict[str, str]]:
        """By result and partition. `held_back` plates are no part of any screen result."""
        known = dict(self._sources)
        for name, result in RESULTS.items():
            known[name] = self._of(result, [known[frame] for frame in result.frames], held_back)
        return {name: known[name] for name in RESULTS}

    def _of(
        self, result: Result, inputs: list[dict[str, str]], held_back: Collection[str]
    ) -> dict[str, str]:
        settings = self._screen.settings.model_dump(include=set(result.settings))
        own = digest(software(), result.name, settings)
        if result.grain == "screen":
            return {WHOLE_SCREEN: digest(own, inputs, sorted(held_back))}
        if result.sees_all_plates:
            return dict.fromkeys(inputs[0], digest(own, inputs))
        return {plate: digest(own, [hashes.get(plate) for hashes in inputs]) for plate in inputs[0]}
