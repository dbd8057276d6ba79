"""One table kept in two files, as library.csv and library.xlsx are. Both count, a row once."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations
from typing import Any

import polars as pl

from screen_platform.analysis.groups import looked_up
from screen_platform.common.problems import Problem
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.parsing.columns import Table

REMEDY = "Make the two agree, or remove one of the files."


def merged_plate_rows(rows: pl.DataFrame, tables: Sequence[Table]) -> pl.DataFrame:
    """Takes the stacked plate lists. A twin's row completes the other's, or gets an `_error`."""
    files = [table.file for table in tables]
    if not any(one.is_twin_of(other) for one, other in combinations(files, 2)):
        return rows
    kept: list[dict[str, Any]] = []
    by_plate: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in rows.to_dicts():
        earlier = [
            other
            for other in by_plate[row["plate"]]
            if files[other["_table"]].is_twin_of(files[row["_table"]])
            and _agree(other.get("file"), row.get("file"))
        ]
        for other in earlier:
            for name in _disputed(row, other):
                row["_error"] = _contradiction(name, row[name], other[name], other["_file"])
        if row["_error"] or not earlier:
            kept.append(row)
            by_plate[row["plate"]].append(row)
        else:
            for other in earlier:
                other.update({name: row[name] for name in row if other[name] is None})
    return pl.DataFrame(kept, rows.schema)


@dataclass
class LibraryTwins:
    """Remembers the library tables that the wells have been annotated from."""

    findings: Findings
    seen: list[tuple[InputFile, list[str], pl.DataFrame]] = field(default_factory=list)

    def without_disputed(
        self, wells: pl.DataFrame, file: InputFile, keys: list[str], rows: pl.DataFrame
    ) -> pl.DataFrame:
        """Empties the cells on which `rows`, one for each key, contradict their file's twin."""
        for twin, its_keys, earlier in self.seen:
            if not file.is_twin_of(twin) or its_keys != keys:
                continue
            theirs = looked_up(rows, earlier, keys)
            for name in (n for n in theirs.columns if n in rows.columns and n[0] != "_"):
                pairs = rows.select(*keys, _own=name).with_columns(_twins=theirs[name])
                pairs = pairs.filter(pl.col("_own") != pl.col("_twins"))
                is_disputed = [not _agree(*pair) for pair in pairs["_own", "_twins"].rows()]
                pairs = pairs.filter(pl.Series(is_disputed, dtype=pl.Boolean))
                for *key, own, twins in pairs.rows():
                    what = f"{name} of '{' '.join(key)}', which is left empty,"
                    self.findings.add(
                        Problem(_contradiction(what, own, twins, twin.name), file.name)
                    )
                if pairs.height:
                    is_twins = wells[name].eq_missing(looked_up(wells, pairs, keys)["_twins"])
                    wells = wells.with_columns(pl.when(~is_twins).then(pl.col(name)).alias(name))
        self.seen.append((file, keys, rows))
        return wells


def _contradiction(what: str, own: str, twins: str, twin: str) -> str:
    return f"the {what} is '{own}' here, but '{twins}' in {twin}. {REMEDY}"


def _disputed(row: Mapping[str, Any], other: Mapping[str, Any]) -> Iterator[str]:
    return (name for name in row if name[0] != "_" and not _agree(row[name], other[name]))


def _agree(one: str | None, other: str | None) -> bool:
    """An empty cell contradicts nothing, nor does what a spreadsheet does on saving as text: it
    writes TRUE, leaves out midnight, and rounds to the decimals shown."""
    if one is None or other is None:
        return True
    one, other = (re.sub(r"[ t]00:00:00$", "", text.casefold()) for text in (one, other))
    with suppress(ArithmeticError, TypeError):
        numbers = [Decimal(text.replace(",", ".")) for text in (one, other)]
        coarse, fine = sorted(numbers, key=lambda number: number.as_tuple().exponent, reverse=True)
        if fine.quantize(coarse) == coarse and abs(fine - coarse) <= abs(fine) / 100:
            return True
    return one == other
