"""plates.csv: which file is which plate, and what is constant over a plate."""

from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from screen_platform.common.flags import flag
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.files.twins import merged_plate_rows
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.descriptions import parse_descriptions
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import BOOKKEEPING, stack
from screen_platform.settings import Settings

NEEDS = RequiredColumns([{"plate"}], "a plate column")


@dataclass(frozen=True)
class PlateList:
    plates: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema={"plate": pl.String}))
    """A row per plate, all text."""
    by_file: dict[str, list[str]] = field(default_factory=dict)
    constants_by_file: dict[str, dict[str, str]] = field(default_factory=dict)
    """The readout and the time, where a plate has a file for each."""

    @property
    def layouts(self) -> set[str]:
        return set(self.plates["layout"]) if "layout" in self.plates.columns else set()

    def plates_in(self, file: InputFile) -> list[str]:
        return self.by_file.get(self._listed_as(file), [])

    def constants_of(self, file: InputFile) -> dict[str, str]:
        return (
            self.constants_by_file.get(self._listed_as(file), {}) if self.constants_by_file else {}
        )

    def _listed_as(self, file: InputFile) -> str:
        """A file may be listed by its path, the end of its path, its name or its stem."""
        parts = file.path.as_posix().casefold().split("/")
        spellings = [
            *("/".join(parts[start:]) for start in range(len(parts))),
            file.stem.casefold(),
        ]
        return next((name for name in spellings if name in self.by_file), "")


def _spelled(file: str) -> str:
    return file.replace("\\", "/").removeprefix("./").casefold()


def read_plate_list(files: list[InputFile], settings: Settings, findings: Findings) -> PlateList:
    tables = [table for file in files for table in read_tables(file, settings, NEEDS, findings.add)]
    if not tables:
        return PlateList()
    for table in tables:
        findings.headers |= table.own_headers
    rows = merged_plate_rows(parse_descriptions(stack(tables, settings.missing), settings), tables)
    by_file: dict[str, list[str]] = defaultdict(list)
    constants: dict[str, dict[str, str]] = defaultdict(dict)
    if "file" in rows.columns:
        for file, plate in dict.fromkeys(zip(rows["file"], rows["plate"], strict=True)):
            if file and plate:
                by_file[_spelled(file)].append(plate)
        for name in {"readout", "time_h"} & set(rows.columns):
            is_per_file = (pl.col(name).n_unique().over("plate") > 1) | (name == "readout")
            is_per_file &= pl.col(name).n_unique().over("file") == 1
            for file, text in rows.filter(is_per_file).select("file", name).drop_nulls().rows():
                constants[_spelled(file)][name] = f"{float(text):.8f}" if name == "time_h" else text
            rows = rows.with_columns(pl.when(~is_per_file).then(name).alias(name))
        rows = rows.drop("readout", strict=False)
    # A plate may be listed once per file, but not with two descriptions.
    described = rows.drop(*BOOKKEEPING, "file", strict=False).columns
    rows = rows.with_columns(
        flag(
            pl.col("plate").is_null(), pl.lit("the plate is empty. Fill it in, or remove the row.")
        )
    ).with_columns(
        flag(
            pl.struct(described).is_first_distinct() & ~pl.col("plate").is_first_distinct(),
            pl.lit("the plate is listed above with other values. Keep one row."),
        )
    )
    plates = (
        findings.take_errors(rows)
        .select(described)
        .unique("plate", keep="first", maintain_order=True)
    )
    return PlateList(plates, dict(by_file), dict(constants))
