"""The usual headers for compound, dose, unit, cell line and time, and when to believe them."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from screen_platform.common.units import HOURS_PER, UNIT_FIRST, is_concentration_unit

DRUG = "(?:treatment|compound|cpd|cmpd|cmp|drug|agent|test_article|perturbagen|gnumber)"
SLOT = "(?:_?([123])|_?([abc])(?=_|$|dose|conc))?"
IN_THE_WELL = "(?:(?:final|assay|test|well|nominal)_?)*"
DOSE = "(?:dose|dosage|concentration|concn|conc)"
DOSE_UNIT = "[fpnum]?m|[pnum]mol_l|(?:milli|micro|nano)?molar|(?:[pnum]|mc)g_(?:per_)?[mu]?l"
TIME_UNIT = "|".join(HOURS_PER)
EXPOSURE = "(?:treatment|incubation|exposure|elapsed|assay)"
PATTERNS = [
    ("treatment", rf"{DRUG}{SLOT}(?:_?name)?{SLOT}"),
    ("treatment", rf"{DRUG}{SLOT}_?(?:id|code|no|number){SLOT}"),
    *(
        ("dose", rf"{IN_THE_WELL}{pattern}")
        for pattern in (
            rf"(?:{DRUG}{SLOT}_?)?{IN_THE_WELL}{DOSE}(?:_final|_in_well)?{SLOT}"
            rf"(?:_(?:in_)?(?P<unit>{DOSE_UNIT}))?{SLOT}",
            rf"(?:{DRUG}{SLOT}_)?(?P<unit>(?!m$){DOSE_UNIT})",
        )
    ),
    ("dose_unit", rf"{IN_THE_WELL}(?:{DRUG}{SLOT}_?)?{DOSE}{SLOT}_?units?{SLOT}"),
    ("dose_unit", r"units?_?([123])"),
    ("cell_line", r"cell_?lines?(?:_?name|_?id)?"),
    ("cell_line", r"cell_?(?:type|name|model)"),
    (
        "time_h",
        rf"(?:{EXPOSURE}_?)?(?:time(?:_?point)?|duration(?=_))"
        rf"(?:_(?:in_)?(?P<unit>{TIME_UNIT}))?",
    ),
    ("time_h", rf"(?:{EXPOSURE}_|t_)(?P<unit>{TIME_UNIT})"),
    ("time_h", r"(?P<unit>days?|hours?|hrs|minutes)(?:_(?:of|post|after)_(?:treatment|dosing))?"),
    ("time_unit", r"time_?(?:point_)?units?"),
    ("unit", r"units?"),
]
"""For a name as `column_name` spells it. Of two headers for one column, the earlier here wins."""
BARE_UNIT = re.compile(r"units?(__\d+)?")
OF_THE_STOCK = re.compile(rf"(stock|source|src)_(\w+_)?({DOSE}|{DOSE_UNIT})(_|$)|stock$")
DURATION = re.compile(rf"(?i)(-?\d{{1,5}}(?:[.,]\d+)?)\s*({TIME_UNIT})?")
LONGEST_H, LONGEST_BARE = 24 * 90, 500
"""A larger number is a date or a time of day."""


class Meaning(NamedTuple):
    rank: int
    column: str
    unit: str | None
    """As the header gives it."""

    @property
    def unit_column(self) -> str:
        return "time_unit" if self.column == "time_h" else self.column.replace("dose", "dose_unit")


@lru_cache(maxsize=32768)
def usual_meaning(name: str) -> Meaning | None:
    """`final_conc_um` is the dose in um, and `drug_b` the second treatment."""
    for rank, (column, pattern) in enumerate(PATTERNS):
        if match := re.fullmatch(pattern, name):
            unit = match.groupdict().get("unit")
            slot = next((part for part in match.groups() if part and part != unit), "1")
            suffix = {"2": "_2", "b": "_2", "3": "_3", "c": "_3"}.get(slot, "")
            return Meaning(rank, column + suffix, unit and re.sub("_(per_)?", "/", unit))
    return None


def are_durations(cells: Collection[str], unit: str | None) -> bool:
    """Not dates, weekdays, times of day, or reads that are only numbered from 0 or 1."""
    parts = [DURATION.fullmatch(re.sub(UNIT_FIRST, r"\2\1", cell)) for cell in cells]
    times = [(float(p[1].replace(",", ".")), p[2] or unit) for p in parts if p]
    if not times or len(times) < len(parts):
        return False
    bare = sorted(number for number, its_unit in times if not its_unit)
    if len(bare) == len(times) and any(bare == [*range(n, n + len(bare))] for n in (0, 1)):
        return False
    return all(
        number * HOURS_PER[its_unit.lower()] <= LONGEST_H if its_unit else number <= LONGEST_BARE
        for number, its_unit in times
    )


def owner_of_unit(before: str | None, cells: Collection[str], names: Collection[str]) -> str | None:
    """What a column called `Unit` gives the unit of: the column `before` it, or else the dose."""
    if before == "time_h" and all(cell.lower() in HOURS_PER for cell in cells):
        return "time_unit"
    is_concentration = any(map(is_concentration_unit, cells))
    if before in ("dose", "dose_2", "dose_3"):
        is_other = any(re.search(r"(?i)^%|./(ml|l|well)$|^x$|^gy$|^moi$", cell) for cell in cells)
        return before.replace("dose", "dose_unit") if is_concentration or is_other else None
    has_stock = any(OF_THE_STOCK.match(name) or re.fullmatch(DOSE, name) for name in names)
    return "dose_unit" if is_concentration and not has_stock else None
