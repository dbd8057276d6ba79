"""The treatments to pick, and where each is stored."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from screen_platform.analysis.labels import joined
from screen_platform.analysis.triage.outcomes import DROP, UNDECIDED
from screen_platform.common.problems import InputError, Problem, counted, listing
from screen_platform.common.wells import well_name
from screen_platform.delivery.picking.order import PickChoice
from screen_platform.delivery.picking.origins import origins
from screen_platform.delivery.picking.shortlist import neighbours, shortlist
from screen_platform.delivery.quantities import Dose, typed_dose
from screen_platform.delivery.spreadsheets import FORMULA
from screen_platform.delivery.treatments import NAMES, Treatments, spelled_as_in
from screen_platform.report.delivery import Delivery
from screen_platform.screen.parsing.wells import locate
from screen_platform.settings import Settings

TABLES = [
    *("hits", "normalised_wells", "plate_qc", "readout_assays", "triage", "dose_response_metrics"),
    *("compound_structures", "compound_support", "compound_neighbours"),
]
"""Those that a pick is made from."""
STOCK_COLUMN = re.compile(r"(?:library_dose|(?:stock|source)(?:_conc[a-z]*)?)(?:_([munp]m))?")
IS_ALONE = pl.col("treatment_2").is_null()
ECHO_NAME = re.compile(r"[ !#-+\--~]+")
"""Printable ASCII without a comma or a quote, so that it needs no quoting."""


@dataclass(frozen=True)
class Pick:
    treatment: str
    gene: str | None
    picked_as: str
    """down hit, up hit, added or neighbour."""
    score: float | None
    qc_verdict: str | None
    dose: Dose | None
    """Of its strongest result."""
    source_plate: str | None = None
    source_well: str | None = None
    stock: Dose | None = None
    obstacle: str | None = None
    """Why it cannot be filled."""
    smiles: str | None = None
    origin: dict[str, Any] = field(default_factory=dict, compare=False)
    """Its row of picked_from.csv."""


def choose(screen: Delivery, choice: PickChoice, *, is_stamped: bool = False) -> list[Pick]:
    """The hits from the best down, the additions, then the neighbours. A removal goes first.

    `is_stamped` says that each assay plate is a copy of the source plate that its layout names.
    """
    hits = screen.rows("hits")
    treatments = Treatments(screen.screen, [hits])
    added = [name for typed in choice.add for name in treatments.called(typed)]
    added += choice.only or ()
    removed = {name for typed in choice.remove for name in treatments.called(typed)}
    ranked = (
        hits.filter(~pl.any_horizontal(pl.col(NAMES).is_in(removed).fill_null(False)))
        .with_columns(_name=joined(pl.col(NAMES), separator=" + "))
        .sort(pl.col("score").abs(), descending=True, nulls_last=True, maintain_order=True)
        .with_row_index("_row")
    )
    offered = ranked.filter("is_hit", ~pl.col("is_unreliable"), *_filters(hits, choice))
    wanted = shortlist(screen, offered, choice)
    further = ranked.filter(pl.col("_name").is_in(set(added) - set(wanted["_name"])))
    further = further.unique("_name", keep="first", maintain_order=True)
    parts = {"hit": wanted, "added": further["_row", "direction"]}
    if choice.neighbours:
        rest = ranked.filter(~pl.col("_name").is_in({*added, *wanted["_name"]}))
        parts["neighbour"] = neighbours(screen, wanted, rest, choice.neighbours)
    if only_combined := sorted(set(added) - removed - set(ranked["_name"])):
        message = f"{only_combined[0]} was only given in combinations, and cannot be added."
        raise InputError(Problem(message))
    rows = _rows_of(parts, ranked)
    if rows.is_empty():
        message = "there is nothing to pick. Loosen the filters, or use --add."
        raise InputError(Problem(" ".join([message, *left_by_triage(screen, choice)])))
    stored = _storage(screen, rows["treatment"], is_stamped)
    structures = screen.rows("compound_structures")
    smiles = dict(structures.join(rows, on="treatment", how="semi")["treatment", "smiles"].rows())
    return _without_shared_wells(
        [
            replace(_pick(row, stored), smiles=smiles.get(row["_name"]), origin=origin)
            for row, origin in zip(rows.to_dicts(), origins(screen, rows), strict=True)
        ]
    )


def _rows_of(parts: dict[str, pl.DataFrame], ranked: pl.DataFrame) -> pl.DataFrame:
    """Their rows of hits, with why each was picked under names that no annotation has."""
    reasons = pl.concat(
        [rows.with_columns(_as=pl.lit(kind)) for kind, rows in parts.items()]
        + [pl.DataFrame(schema={"neighbour_of": pl.String})],
        how="diagonal",
    ).select("_row", "_as", _direction="direction", _series="series", _of="neighbour_of")
    return reasons.join(ranked, on="_row", maintain_order="left")


def left_by_triage(screen: Delivery, choice: PickChoice) -> list[str]:
    """Sentences on the hits that the triage keeps out."""
    after_activity = screen.rows("triage").filter(pl.col("step") > 1)
    sentences = []
    if n := after_activity.filter(outcome=DROP).height:
        sentences.append(f"The triage dropped {counted(n, 'hit')}.")
    if not choice.undecided and (n := after_activity.filter(outcome=UNDECIDED).height):
        sentences.append(f"Use --undecided to take the {counted(n, 'undecided hit')} too.")
    return sentences


def _filters(hits: pl.DataFrame, choice: PickChoice) -> list[pl.Expr]:
    filters = [pl.col("direction") == choice.direction] if choice.direction else []
    if choice.only is not None:
        filters.append(pl.col("_name").is_in(list(choice.only)))
    if choice.cell_lines:
        filters.append(pl.col("cell_line").is_in(cell_lines(hits, choice)))
    if choice.readout:
        readout = spelled_as_in(hits["readout"].unique(), choice.readout, "readout")
        filters.append(pl.col("readout") == readout)
    return filters


def cell_lines(hits: pl.DataFrame, choice: PickChoice) -> list[str | None]:
    """Those of the follow-up: the chosen ones, or else all."""
    known = hits["cell_line"].unique(maintain_order=True).to_list()
    chosen = (spelled_as_in(known, typed, "cell line") for typed in choice.cell_lines)
    return list(dict.fromkeys(chosen)) or known


def _storage(screen: Delivery, names: pl.Series, is_stamped: bool) -> dict[str, dict[str, Any]]:
    """Of several source wells, that of the highest dose: the others may be dilutions of it."""
    is_wanted = pl.col("treatment").is_in(names.implode()) & IS_ALONE
    wells = screen.rows("normalised_wells").filter(is_wanted, role="sample")
    if is_stamped:
        rows = wells.with_columns(source_plate="layout", source_well="well")
    else:
        # A treatment whose plates were all excluded is left only in hits.
        rows = pl.concat([wells, screen.rows("hits").filter(is_wanted)], how="diagonal_relaxed")
    if not {"source_plate", "source_well"} <= set(rows.columns):
        message = (
            f"nothing says where the treatments of {screen.screen} are stored. Add the columns "
            "source_plate and source_well to its library.csv, and run it. If each assay plate is "
            "a well-for-well copy of the source plate that its layout names, use --stamped."
        )
        raise InputError(Problem(message))
    first = (
        rows.drop_nulls(["source_plate", "source_well"])
        .sort(-pl.col("dose"), "source_plate", "source_well", nulls_last=True, maintain_order=True)
        .unique("treatment", keep="first")
    )
    return {row["treatment"]: row for row in first.to_dicts()}


def _pick(hit: dict[str, Any], stored: dict[str, dict[str, Any]]) -> Pick:
    dose = None if hit["dose"] is None else Dose(hit["dose"], hit["dose_unit"])
    picked_as = f"{hit['direction']} hit" if hit["_as"] == "hit" else hit["_as"]
    result = (hit["_name"], hit["gene"], picked_as, hit["score"], hit["qc_verdict"], dose)
    if hit["treatment_2"]:
        return Pick(*result, obstacle="it is a combination. Add its drugs to test them alone.")
    if (row := stored.get(hit["treatment"])) is None:
        return Pick(*result, obstacle="its annotation has no source plate and well.")
    plate, well = row["source_plate"], row["source_well"]
    try:
        if "; " in plate + well:
            raise ValueError("its annotation lists several source wells. Keep one.")
        if not ECHO_NAME.fullmatch(plate) or FORMULA.match(plate):
            raise ValueError("an Echo list cannot hold this plate's name. Use letters and digits.")
        if well.isdecimal():
            raise ValueError("its source well is a number. Write it as B07.")
        return Pick(*result, plate, well_name(*locate(well, Settings())), _stock(row))
    except (ValueError, InputError) as error:
        return Pick(*result, plate, well, obstacle=str(error))


def _stock(row: dict[str, Any]) -> Dose | None:
    for column, text in row.items():
        spelling = STOCK_COLUMN.fullmatch(column)
        # A column that is called source alone more often names a vendor.
        if text and spelling and column != "source":
            if typed_dose(text, column).unit is None:
                text = f"{text} {spelling[1] or row.get(f'{column}_unit') or ''}"
            return typed_dose(text, column)
    return None


def _without_shared_wells(picks: list[Pick]) -> list[Pick]:
    holders: dict[tuple[str | None, str | None], list[str]] = {}
    for pick in (pick for pick in picks if not pick.obstacle):
        holders.setdefault((pick.source_plate, pick.source_well), []).append(pick.treatment)
    return [
        replace(pick, obstacle=f"{listing(names)} have this one source well. Correct it.")
        if len(names := holders.get((pick.source_plate, pick.source_well), [])) > 1
        else pick
        for pick in picks
    ]
