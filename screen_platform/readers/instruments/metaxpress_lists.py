"""MetaXpress's lists: a line per well, site or cell, of one measurement set or several."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from screen_platform.common.problems import Problem, listing
from screen_platform.readers.instruments.interface import Read
from screen_platform.readers.instruments.shapes import WellsDown, split_reads
from screen_platform.readers.sheets import Sheet

NAMES = ("barcode", "plate name", "plate id")
WELLS = ("well name", "well")
STEPS = {"time point": ("time point", "timepoint"), "Z step": ("z step", "z index")}
SETS = "measurement set id"
CELLS = ("cell id", "cell: assigned label #")
PLACES = {"well x", "well y", "site x", "site y", "site", "z position"}


def given(name: str) -> str:
    """Empty for what the software writes where nobody entered a name."""
    return "" if re.fullmatch(r"(?i)n/?a|none|null|<.*>|-*", name) else name


def read_list(table: WellsDown, stated: Sequence[str]) -> Iterator[tuple[str, Read]]:
    """Each read with its measurement set. `stated` are the plate's names from the lines above."""
    wells = table.column(*WELLS) or table.columns[0]
    nothing = [""] * len(wells)
    sets = table.column(SETS) or nothing
    steps = {
        step: cells
        for step, names in STEPS.items()
        if len(set(cells := table.column(*names) or [])) > 1
    }
    plates = _plates(table, stated, sets)
    keys = list(zip(plates, sets, *steps.values(), strict=True))
    sites = table.column("site id", "site")
    described = {"field": sites} if sites else {}
    if len(set(zip(keys, wells, sites or nothing, strict=True))) < len(keys) and (
        table.column(*CELLS) or any(name.startswith("Cell: ") for name in table.header)
    ):
        described["object"] = table.column(*CELLS) or list(map(str, table.lines))
    elif sites and len(set(zip(keys, wells, sites, strict=True))) < len(keys):
        # Repeated sites are then reported as second values, and never averaged.
        described = {}
    identifiers = {name for name in map(str.lower, table.header) if name.endswith(" id")}
    identifiers |= {
        *NAMES,
        *WELLS,
        *CELLS,
        *PLACES,
        *(n for names in STEPS.values() for n in names),
    }
    reads = table.reads(wells, identifiers, Read("", [], [], [], described=described))
    for (names, of_set, *at), one in split_reads(reads, keys):
        step = "".join(f", {step} {number}" for step, number in zip(steps, at, strict=True))
        plate, *others = names or [""]
        yield (
            of_set,
            replace(one, readout=one.readout + step, plate=plate, also_called=tuple(others)),
        )


def _plates(table: WellsDown, stated: Sequence[str], sets: Sequence[str]) -> list[tuple[str, ...]]:
    """Each line's names for its plate. What is stated above holds only for a list of one plate."""
    columns = [cells for name in NAMES if (cells := table.column(name))]
    if not columns and not stated and len(set(sets)) > 1:
        return [(f"set {number}",) for number in sets]
    listed = list(zip(*columns, strict=True)) or [()] * len(sets)
    above = stated if len(set(listed)) == 1 else ()
    names = {own: tuple(dict.fromkeys([*above, *filter(given, own)])) for own in set(listed)}
    return [names[own] for own in listed]


def latest_sets(reads: list[tuple[str, Read]], sheet: Sheet) -> Iterator[Read | Problem]:
    """Each analysis of a plate is a measurement set. Where two measured the same wells, the later
    is the readout, and the earlier can be asked for."""
    taken: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    earlier: dict[int, str] = {}
    for of_set, one in sorted(reads, key=lambda pair: (len(pair[0]), pair[0]), reverse=True):
        set_of = taken[one.readout, one.plate, *one.also_called]
        wells = {well for well, value in zip(one.wells, one.values, strict=True) if value}
        if any(set_of.get(well, of_set) != of_set for well in wells):
            earlier[id(one)] = f"{one.readout}, measurement set {of_set}"
        else:
            set_of |= dict.fromkeys(wells, of_set)
    for _, one in reads:
        name = earlier.get(id(one))
        yield replace(one, readout=name, is_calculated=True) if name else one
    if earlier:
        numbers = list(dict.fromkeys(of_set for of_set, one in reads if id(one) in earlier))
        message = (
            f"wells were analysed again after measurement set {listing(numbers, 4)}, and the "
            "latest set is used. To have another, export it alone, or name it under readouts, as "
            f"'{min(earlier.values())}'."
        )
        yield Problem(message, sheet.file, severity="warning")
