"""Which structures a report, a workbook or an SD file shows. All come from the delivered tables,
which have nothing of an excluded plate."""

from collections.abc import Callable

import polars as pl

from screen_platform.analysis.compounds import drawings
from screen_platform.analysis.compounds.toolkit import rdkit_version
from screen_platform.report.delivery import Delivery
from screen_platform.screen.structures.cache import by_structure

MOST_SKETCHES = 4_000
SMALL_LIBRARY = 1_000
"""So few are all drawn."""
INACTIVES_A_SERIES = 4


def notable(delivery: Delivery) -> pl.Series:
    """The compounds that have a curve, then the hits: the strongest and best supported in turn."""
    curves = delivery.rows("dose_response_metrics")["treatment"]
    hits = delivery.rows("hits").filter("is_hit").sort(-pl.col("score").abs(), maintain_order=True)
    orders = (
        hits["treatment"],
        hits["treatment_2"],
        delivery.rows("compound_support")["treatment"],
    )
    ranked = pl.concat(
        order.drop_nulls().unique(maintain_order=True).to_frame("name").with_row_index()
        for order in orders
    )
    in_turn = ranked.sort("index", maintain_order=True)["name"]
    return pl.concat([curves, in_turn]).unique(maintain_order=True).rename("treatment")


def parents_of(delivery: Delivery, treatments: pl.Series) -> pl.Series:
    """Null for those without a structure."""
    structures = delivery.rows("compound_structures")["treatment", "parent_smiles"]
    names = treatments.to_frame("treatment")
    return names.join(structures, on="treatment", how="left", maintain_order="left")[
        "parent_smiles"
    ]


def sketches(delivery: Delivery) -> pl.DataFrame:
    """treatment and sketch, of as many as keep the report quick."""
    library, support = delivery.rows("compound_structures"), delivery.rows("compound_support")
    inactive = delivery.rows("series_members").filter(status="inactive")
    neighbours = (
        support["treatment"]
        .unique(maintain_order=True)
        .to_frame()
        .join(delivery.rows("compound_neighbours"), on="treatment", maintain_order="left_right")
    )
    wanted = [
        delivery.rows("compound_series")["centre"].head(MOST_SKETCHES // 10),
        notable(delivery),
        inactive.group_by("series", maintain_order=True).head(INACTIVES_A_SERIES)["treatment"],
        neighbours["neighbour"],
        *([library["treatment"]] if library.height <= SMALL_LIBRARY else []),
    ]
    names = pl.concat(wanted).unique(maintain_order=True)
    rows = pl.DataFrame({"treatment": names, "parent": parents_of(delivery, names)}).drop_nulls()
    rows = rows.head(MOST_SKETCHES if rdkit_version() else 0)
    drawn = _drawn(delivery, "sketches", rows["parent"], drawings.sketch, pl.String)
    return rows.select("treatment", sketch=drawn).drop_nulls()


def pictures(delivery: Delivery, names: pl.Series, size: tuple[int, int]) -> list[bytes | None]:
    if rdkit_version() is None:
        return []
    kind, parents = f"pictures{size[0]}x{size[1]}", parents_of(delivery, names)
    return _drawn(
        delivery, kind, parents, lambda one: drawings.picture(one, *size), pl.Binary
    ).to_list()


def _drawn(
    delivery: Delivery,
    kind: str,
    parents: pl.Series,
    draw: Callable[[str], object],
    dtype: type[pl.DataType],
) -> pl.Series:
    """Each is drawn once, and kept for later runs while it is in the screen."""

    def anew(new: pl.Series) -> pl.DataFrame:
        return pl.DataFrame({"parent": new, "drawn": pl.Series(list(map(draw, new)), dtype=dtype)})

    library = delivery.rows("compound_structures")["parent_smiles"]
    cache = delivery.cache if parents.count() else None
    known = by_structure(cache, kind, parents.drop_nulls(), anew, keep=library)
    return parents.to_frame("parent").join(known, "parent", "left", maintain_order="left")["drawn"]
