"""What each partition should have been computed from, known without computing anything."""

import zlib
from collections.abc import Collection, Iterable
from functools import cache

import polars as pl

from screen_platform.common.source_code import installed_code
from screen_platform.engine import GRAPH, RESULTS, STEPS
from screen_platform.graph import ANALYSE_FOLDER, Result, Step
from screen_platform.screen.load import Screen
from screen_platform.screen.provenance import code_behind, digest, plugins_digest
from screen_platform.warehouse.store import WHOLE_SCREEN

EVALUATOR = [f"screen_platform/engine/{name}.py" for name in ("evaluator", "calls", "validation")]
"""Every result passes through these. What else they import does not shape its rows."""
READING = ["screen_platform/screen/*.py", "screen_platform/settings/*.py"]
DELIVERING = [
    "screen_platform/engine/refresh.py",
    "screen_platform/features/*/report.py",
    "screen_platform/features/*/problems.py",
]
PAGE_FILES = [f"screen_platform/*.{suffix}" for suffix in ("html", "css", "js", "jinja")]

Partitions = dict[str, str]
"""A fingerprint for each plate, or for the whole screen."""


def contents_by_plate(rows: pl.DataFrame) -> dict[str, str]:
    """A hash of each plate's rows. Rows without a plate count as one more, and in their order."""
    if "plate" not in rows.columns:
        rows = rows.with_row_index("_row").with_columns(plate=pl.lit(None, pl.String))
    # Hashing lists takes twice their memory.
    has_lists = rows.height and pl.List in rows.dtypes
    of_rows = pl.concat(
        part.hash_rows() for part in (rows.iter_slices(1024) if has_lists else [rows])
    )
    hashes = pl.DataFrame(
        {"plate": rows["plate"].fill_null(WHOLE_SCREEN), "hash": of_rows // 2**24}
    )
    columns = digest(rows.columns)
    sums = hashes.group_by("plate", maintain_order=True).agg(pl.col("hash").sum())
    return {name: f"{columns}{total:x}" for name, total in sums.rows()}


def _plates_only(rows: pl.DataFrame) -> Partitions:
    plates = rows["plate"].unique(maintain_order=True).drop_nulls() if "plate" in rows else ()
    return dict.fromkeys(plates, "")


def code_of(steps: Iterable[Step]) -> str:
    """A digest of the code that they run, with their schemas and libraries."""
    steps, code = list(steps), installed_code()
    own = code_behind(
        ["screen_platform.tables.columns", *(step.function.__module__ for step in steps)],
        [key for step in steps for key in step.settings],
    )
    parts = [own, *(zlib.crc32(code.files[path]) for path in EVALUATOR)]
    if any(ANALYSE_FOLDER in step.sources for step in steps):
        # Another screen is read and analysed within the step.
        parts += [code.digest(*READING, "screen_platform/features/*/results.py"), plugins_digest()]
    return digest(parts)


def deliverable_code(name: str) -> str:
    """The report and the workbook show every table and problem, so all that a run uses counts."""
    patterns = [*READING, *DELIVERING, *(PAGE_FILES if name == "report" else [])]
    return digest(installed_code().digest(*patterns), plugins_digest())


class Fingerprints:
    """Each is a digest of the code and the settings that a result uses, and its inputs' own.

    Where nothing `is_stored`, nothing is compared: only the partitions are worked out.
    """

    def __init__(self, screen: Screen, *, is_stored: bool) -> None:
        self._screen, self._is_stored = screen, is_stored
        self._applicable = GRAPH.applicable(screen.frames, screen.settings)
        self._of_frame = cache(
            lambda name: (contents_by_plate if is_stored else _plates_only)(
                screen.frames[name].clone()
            )
        )
        self._own = cache(self._code_and_settings)

    def wanted(self, held_back: Collection[str]) -> dict[str, Partitions]:
        """By result. One that does not apply has no partition.

        `held_back` plates are no part of any screen result.
        """
        known: dict[str, Partitions] = {}
        for name, result in RESULTS.items():
            known[name] = self._of(result, known, held_back) if name in self._applicable else {}
        return known

    def _of(
        self, result: Result, known: dict[str, Partitions], held_back: Collection[str]
    ) -> Partitions:
        if not self._is_stored and not result.is_of_plates:
            return {WHOLE_SCREEN: ""}
        tables = (n for step in self.steps_of(result) for n in step.sources if self._is_table(n))
        inputs = {n: known[n] if n in RESULTS else self._of_frame(n) for n in tables}
        plates = next(iter(inputs.values()), {})
        if not self._is_stored:
            return plates
        own = digest(self._own(result.name), list(inputs))
        if not result.is_of_plates:
            return {WHOLE_SCREEN: digest(own, inputs, sorted(held_back))}
        if result.sees_all_plates:
            return dict.fromkeys(plates, digest(own, inputs))
        return {
            plate: digest(own, [(of.get(plate), of.get(WHOLE_SCREEN)) for of in inputs.values()])
            for plate in plates
        }

    def steps_of(self, step: Step) -> list[Step]:
        """Itself, and the shared values that are computed for it."""
        shared = (n for n in step.sources if n in self._applicable and n not in RESULTS)
        return [step, *(one for name in shared for one in self.steps_of(STEPS[name]))]

    def _is_table(self, name: str) -> bool:
        return name in self._screen.frames or (name in RESULTS and name in self._applicable)

    def _code_and_settings(self, name: str) -> str:
        steps = self.steps_of(RESULTS[name])
        keys = {key for step in steps for key in step.settings}
        settings = self._screen.settings.model_dump(include=keys)
        return digest(code_of(steps), [step.name for step in steps], settings)
