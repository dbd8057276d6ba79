"""Draft a screen without plates: a matrix of samples by features, and its sample sheet."""

import re
from contextlib import suppress

from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.readers.sheets import read_sheets
from screen_platform.readers.text_tables import cells_of, find_header_by_shape
from screen_platform.screen.files.paths import InputFile

GROUPS = ("group", "condition", "class", "subtype", "genotype", "treatment")
REFERENCE = re.compile(r"(?i)control|ctrl|untreated|vehicle|dmso|normal|healthy|wt|wild.?type|td")
FEWEST = 6
"""Of samples, and of features."""

Rows = list[list[str]]


def propose_matrix(proposed: ProposedSettings, files: list[InputFile]) -> list[InputFile]:
    """Returns the files that it names: none unless just one is a matrix."""
    tables = {}
    for file in files:
        with suppress(InputError):
            records = [r for r in read_sheets(file.path, file.name)[0].records if r.strip()]
            tables[file.name] = file, list(map(cells_of, records[find_header_by_shape(records) :]))
    matrices = [name for name, (_, rows) in tables.items() if _is_matrix(rows)]
    if len(matrices) != 1:
        return []
    file, rows = tables.pop(matrices[0])
    keys, used = {"file": proposed.path_to(file.path)}, [file]
    ids = {*rows[0], *(row[0] for row in rows)}
    for other, its_rows in tables.values():
        if 2 * sum(row[0] in ids for row in its_rows[1:]) > len(its_rows):
            keys["samples"], rows, used = proposed.path_to(other.path), its_rows, [file, other]
            break
    else:
        first = [row[0] for row in rows[1:] if row[0]]
        keys |= {"id": "none"} if len(set(first)) < len(first) / 2 else {}
    proposed.set("matrix", keys, "Samples by features. Add log: log2 for amounts that are skewed.")
    proposed.set("clustering", {}, "Clusters and maps of the samples.")
    _propose_comparison(proposed, rows)
    return used


def _is_matrix(rows: Rows) -> bool:
    """Numbers with labels on both sides, unlike a plate's grid in an unknown export."""
    if len(rows) <= FEWEST or len(rows[0]) <= FEWEST:
        return False
    body = [cell for row in rows[-50:] for cell in row[1:]]
    is_even = len({len(row) for row in rows[1:]}) == 1
    is_labelled = all(row[0] for row in rows[-FEWEST:]) and not is_mostly_numbers(rows[0])
    return is_even and is_labelled and len(rows[-1][0]) > 1 and is_mostly_numbers(body, 0.8)


def _propose_comparison(proposed: ProposedSettings, rows: Rows) -> None:
    header = [column_name(cell) for cell in rows[0]]
    if name := next((name for name in GROUPS if name in header), None):
        at = header.index(name)
        groups = {row[at] for row in rows[1:] if at < len(row)} - {""}
        if 1 < len(groups) <= len(rows) / 3:
            keys = {"group": rows[0][at]}
            if reference := min(filter(REFERENCE.fullmatch, groups), default=None):
                keys["reference"] = reference
            proposed.set("differential", keys, "The features in which the groups differ.")
