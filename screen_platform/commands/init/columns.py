"""Draft which of the files' columns are ours, where their headers leave room for doubt."""

import re

from screen_platform.commands.init.folder import SortedFile, header_of
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.problems import listing
from screen_platform.readers.numbers import is_mostly_numbers
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.usual_names import usual_meaning

LIKELY_SPELLINGS = {
    "treatment": [
        r"pert_iname|broad_sample|(sample|reagent|chemical|substance|molecule|inhibitor)_?name",
        r"reagent|s[ih]rna(_name)?|sgrna|inhibitor|chemical|substance|molecule|ligand|perturbation",
        r"(sample|reagent|s[ih]rna|pert|substance|molecule|curve)_?(id|number)|sample",
        r"condition|name|contents?|description",
    ],
    "dose": [r"mmoles_per_liter|pert_dose|amount"],
    "cell_line": [r"cells?|line|clid|cell_id|strain"],
}
"""Too uncertain to be read unasked, as the usual names are. The likelier come first."""
OF_A_PLATE_LIST = {
    "layout": [r"template|plate_?map(_name)?|map|design"],
    "time_h": [r"duration"],
    "cell_line": [*LIKELY_SPELLINGS["cell_line"], r"sample(_?id)?", r"(patient|donor)(_?id)?"],
}
OF_RESPONSES = {"cell_line": [*LIKELY_SPELLINGS["cell_line"], r"screen_name"]}
NUMERIC = ("dose", "time_h")
EXPERIMENTS = re.compile(r"block_?id|cent(er|re)|perturbation|condition")
"""What published tables keep apart, whether or not it changes the response."""


def propose_columns(proposed: ProposedSettings, files: list[SortedFile]) -> None:
    def tables_of(*kinds: str) -> list[Table]:
        return [table for one in files if one.kind in kinds for table in one.tables]

    described = tables_of("plate_maps", "raw", "responses")
    has_dispenser = any(one.exports for one in files if one.kind == "plate_maps")
    for ours, spellings in LIKELY_SPELLINGS.items():
        if _has([*described, *tables_of("plates")], ours) or (
            has_dispenser and ours != "cell_line"
        ):
            continue
        usual = (
            {} if ours == "dose" and _likely(described, ours, spellings) else _usual(files, ours)
        )
        if theirs := next(iter(usual), None) or _likely(described, ours, spellings):
            proposed.set("columns", {ours: theirs}, f"{theirs} is probably the {ours}. Check it.")
            if unit := usual.get(theirs):
                proposed.set("constants", {"dose_unit": unit}, f"As {theirs} says.")
    for one in files:
        own = {"plates": OF_A_PLATE_LIST, "responses": OF_RESPONSES}.get(one.kind, {})
        for ours, spellings in own.items():
            is_known = _has(one.tables, ours) or ours in proposed.keys.get("columns", {})
            if not is_known and (theirs := _likely(one.tables, ours, spellings)):
                one.state("columns", {ours: [theirs]})
                proposed.ask(f"Whether the column {theirs} is the {ours}, as assumed.")
    names = {
        name: 0
        for t in tables_of("responses")
        for name in t.own_columns
        if EXPERIMENTS.fullmatch(name)
        and header_of(t, name) not in proposed.keys.get("columns", {}).values()
    }
    if names:
        proposed.split_by(list(names), f"Results are kept apart by {listing(list(names))}.")


def _has(tables: list[Table], ours: str) -> bool:
    """A grid may hold anything, and names it only when it is read with its plates."""
    return any(
        ours in table.columns
        or ours in table.constants
        or (table.block.is_grid and table.file.kind != "raw" and ours != "cell_line")
        for table in tables
    )


def _usual(files: list[SortedFile], ours: str) -> dict[str, str | None]:
    """The usual headers for it in tables of cells, which are not read unasked. With their units."""
    meanings = {
        header_of(table, name): meaning
        for one in files
        for table in (one.tables if one.cells else [])
        for name in table.own_columns
        if (meaning := usual_meaning(name)) and meaning.column == ours
    }
    return {
        header: meanings[header].unit for header in sorted(meanings, key=lambda h: meanings[h].rank)
    }


def _likely(tables: list[Table], ours: str, spellings: list[str]) -> str | None:
    for spelling in spellings:
        for table in tables:
            for name, position in table.own_columns.items():
                if re.fullmatch(spelling, name):
                    cells = [*table.block.cells(position, most=200)]
                    is_id = ours != "cell_line" and re.search("(id|number)$", name)
                    if cells and (is_id or is_mostly_numbers(cells, 0.7) == (ours in NUMERIC)):
                        return header_of(table, name)
    return None
