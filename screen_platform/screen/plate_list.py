"""plates.csv: which file is which plate, and what is constant over a plate."""

from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from screen_platform.screen.columns import Needs, read_tables
from screen_platform.screen.descriptions import parse_descriptions
from screen_platform.screen.files import InputFile
from screen_platform.screen.findings import Findings, flag
from screen_platform.screen.settings import Settings
from screen_platform.screen.stacking import BOOKKEEPING, stack

NEEDS = Needs([{"plate"}], "a plate column")


@dataclass(frozen=True)
class PlateList:
    plates: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema={"plate": pl.String}))
    """A row per plate, all text."""
    by_file: dict[str, list[str]] = field(default_factory=dict)

    def plates_in(self, file: InputFile) -> list[str]:
        """A file may be listed by its path, the end of its path, its name or its stem."""
        parts = file.path.as_posix().casefold().split("/")
        spellings = [
            *("/".join(parts[start:]) for start in range(len(parts))),
            file.stem.casefold(),
        ]
        return next((self.by_file[name] for name in spellings if name in self.by_file), [])


def read_plate_list(files: list[InputFile], settings: Settings, findings: Findings) -> PlateList:
    tables = [table for file in files for table in read_tables(file, settings, NEEDS, findings.add)]
    if not tables:
        return PlateList()
    rows = parse_descriptions(stack(tables, settings.missing), settings)
    by_file = defaultdict(list)
    if "file" in rows.columns:
        for file, plate in (
            rows.select("file", "plate").drop_nulls().unique(maintain_order=True).rows()
        ):
            by_file[file.replace("\\", "/").removeprefix("./").casefold()].append(plate)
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
    return PlateList(plates, dict(by_file))
