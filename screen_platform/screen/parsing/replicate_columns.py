"""A table of responses that has a column for each replicate."""

import re
from collections import defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase

from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.readers.blocks import Block
from screen_platform.readers.text_tables import GAP

NUMBERED = re.compile(r"(?i)(.*?)[\W_]*(?:rep(?:licate)?[\W_]*)?(\d+)\W*")


def numbered_headers(headers: list[str]) -> dict[str, list[str]]:
    """Those that count from 1, such as viability1 and viability2, by what they share."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for match in filter(None, map(NUMBERED.fullmatch, headers)):
        groups[match[1]][int(match[2])] = match[0]
    return {
        stem: list(group.values())
        for stem, group in groups.items()
        if len(group) > 1 and list(group) == list(range(1, len(group) + 1))
    }


def a_row_per_replicate(block: Block, patterns: list[str]) -> Block:
    """The new column is called as the old ones are without their numbers, or else `response`."""
    headers = block.headers
    chosen = [
        i for i, h in enumerate(headers) if any(h == p or fnmatchcase(h, p) for p in patterns)
    ]
    stems = {match[1] if (match := NUMBERED.fullmatch(headers[i])) else "" for i in chosen}
    if len(stems) != 1 or "replicate" in map(column_name, headers):
        message = (
            "replicate_columns must name columns of one response, such as viability1 and "
            f"viability2, in a table without a replicate column. It has {listing(headers, 12)}."
        )
        raise InputError(Problem(message, block.sheet.file))
    kept = [i for i in range(len(headers)) if i not in chosen]
    records, lines = [], []
    for line, record in zip(block.lines, block.records, strict=True):
        cells = record.split(GAP)
        cells += [""] * (len(headers) - len(cells))
        filled = [(n, cells[i]) for n, i in enumerate(chosen, 1) if cells[i].strip()]
        # A row without any value stays, to be counted. So do cells beyond the header.
        for number, cell in filled or [(1, "")]:
            own = [*(cells[i] for i in kept), str(number), cell, *cells[len(headers) :]]
            records.append(GAP.join(own))
            lines.append(line)
    names = [*(headers[i] for i in kept), "replicate", stems.pop() or "response"]
    return replace(block, headers=names, records=records, lines=lines)
