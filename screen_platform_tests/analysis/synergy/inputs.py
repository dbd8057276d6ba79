"""Combination tables, packed as the analysis is given them."""

import itertools
import math

import polars as pl

from screen_platform.analysis import synergy
from screen_platform.analysis.dose_response import dose_points
from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform_tests.analysis.dose_response.inputs import as_wells, complete


def packed(table):
    """From drug1, conc1, ...: drop the drugs at dose 0 and put the rest in name order."""
    numbers = [n for n in (1, 2, 3) if f"drug{n}" in table.columns]
    given = pl.concat_list(
        pl.struct(drug=f"drug{n}", dose=pl.col(f"conc{n}").cast(pl.Float64)) for n in numbers
    )
    present = given.list.filter(pl.element().struct["dose"] > 0).list.sort()
    slots = {}
    for slot, (drug, dose, unit) in enumerate(DRUG_SLOTS):
        entry = present.list.get(slot, null_on_oob=True)
        slots[drug], slots[dose] = entry.struct["drug"], entry.struct["dose"]
        slots[unit] = pl.when(slots[drug].is_not_null()).then(pl.lit("uM"))
    names = pl.concat_list(f"drug{n}" for n in numbers).list.drop_nulls().list.sort()
    return complete(
        table.with_columns(
            **slots, combination=pl.when(names.list.len() > 1).then(names.list.join(" + "))
        )
    )


IS_MARGIN = pl.col("conc1") * pl.col("conc2") == 0
GRID = [0.0, 0.01, 0.04, 0.16, 0.64, 2.56]


def effect(dose, ec50, hill=1.0, top=100.0):
    return top * dose**hill / (dose**hill + ec50**hill)


def independent(*effects):
    return 100 - 100 * math.prod(1 - value / 100 for value in effects)


def bliss_pair(a, b):
    return independent(effect(a, 0.2, top=90), effect(b, 0.5, 1.5, top=70))


def matrix(response, names="AB", grids=None, **keys):
    """A simulated block: `response` of the doses at each point of the grid."""
    return listed(response, itertools.product(*(grids or [GRID] * len(names))), names, **keys)


def listed(response, combinations, names="AB", **keys):
    rows = [
        {f"drug{n}": name for n, name in enumerate(names, 1)}
        | {f"conc{n}": float(dose) for n, dose in enumerate(doses, 1)}
        | {"inhibition_pct": float(response(*doses)), **keys}
        for doses in combinations
    ]
    return pl.DataFrame(rows)


SERIES = [10 / 3**step for step in range(10)]


def alone(first, second):
    return [(dose, 0) for dose in first] + [(0, dose) for dose in second]


def ray(ratio):
    return [(dose, dose / ratio) for dose in SERIES]


def anchored(*anchors):
    return list(itertools.product(SERIES, anchors))


def loewe_pair(index, hill=1.0):
    """EC50s of 0.1 and 0.3, and this combination index at every ratio and effect."""
    return lambda a, b: effect(a / 0.1 + b / 0.3, index if a and b else 1, hill)


def with_value(table, a, b, value):
    is_cell = (pl.col("conc1") == a) & (pl.col("conc2") == b)
    return table.with_columns(
        inhibition_pct=pl.when(is_cell).then(value).otherwise("inhibition_pct")
    )


def plate(table, name, seeded):
    signal = seeded * (100 - pl.col("inhibition_pct"))
    wells = packed(table).drop("combination").with_columns(signal=signal).drop("inhibition_pct")
    return as_wells(wells, plate=name)


def points_of(table):
    return dose_points(responses=packed(table))


def from_points(describe):
    def table(points, correct_baseline=False, **settings):
        fitted = synergy.Combinations.of(points, correct_baseline=correct_baseline)
        return describe(fitted, **settings)

    return table


synergy_scores = from_points(synergy.synergy_scores)
synergy_cells = from_points(synergy.synergy_cells)
synergy_single_agents = from_points(synergy.synergy_single_agents)


def scored(table, **settings):
    """The one block's row, with its flags as a set."""
    (row,) = synergy_scores(points_of(table), seed=1, **settings).to_dicts()
    return row | {"flags": set(row["flags"].split("; ")) if row["flags"] else set()}
