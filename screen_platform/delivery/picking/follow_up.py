"""The follow-up screen: its transfer lists, plate map, plate list, library and settings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import polars as pl

from screen_platform.analysis.plates.assays import VIABILITY
from screen_platform.common.problems import InputError, Problem, listing
from screen_platform.delivery.picking.choice import Pick, cell_lines, choose
from screen_platform.delivery.picking.order import Dosing, PickChoice, Plating
from screen_platform.delivery.picking.plates import (
    Contents,
    PlacedWell,
    Template,
    controls_of,
    place,
    template,
)
from screen_platform.delivery.picking.transfers import Transfer, transfer_lists
from screen_platform.delivery.picking.volumes import Portion, portions
from screen_platform.delivery.quantities import typed_dose
from screen_platform.report.delivery import Delivery
from screen_platform.settings import Settings

KEPT_SETTINGS = {
    *("readouts", "decimal", "well_order", "qc", "hits", "viability", "seed"),
    *("assay", "correct_position"),
    *("imaging", "cell_cycle", "morphology"),
}
"""They describe the assay and its instrument, which the follow-up shares."""
OF_RAW_FILES = {"plate", "well", "row", "column", "readout", "value"}


@dataclass(frozen=True)
class FollowUp:
    portions: list[Portion]
    """The unfilled ones too."""
    placed: list[PlacedWell]
    template: Template
    plates: pl.DataFrame
    transfers: dict[str, list[Transfer]]
    settings: dict[str, Any]
    is_counter_screen: bool

    @property
    def unfilled(self) -> list[Portion]:
        return [portion for portion in self.portions if portion.obstacle]


def plan_follow_up(
    screen: Delivery, name: str, order: tuple[PickChoice, Dosing, Plating], *, is_stamped: bool
) -> FollowUp:
    """Where the order gives no stock or assay volume, the screen's own count."""
    (choice, dosing, plating), usual = order, screen.settings.dispensing
    dosing = replace(
        dosing,
        stock=dosing.stock
        or (typed_dose(usual.stock, "dispensing.stock") if usual.stock else None),
        assay_volume_ul=dosing.assay_volume_ul or usual.assay_volume_ul,
    )
    picks = choose(screen, choice, is_stamped=is_stamped)
    return follow_up(screen, name, picks, (choice, dosing, plating))


def follow_up(
    screen: Delivery,
    name: str,
    picks: Sequence[Pick],
    order: tuple[PickChoice, Dosing, Plating],
) -> FollowUp:
    choice, dosing, plating = order
    plate = template(plating, controls_of(screen.rows("normalised_wells")))
    wanted = portions(picks, dosing)
    placed = place([portion for portion in wanted if not portion.obstacle], plate.free)
    if not placed:
        reasons = [f"{portion.pick.treatment}: {portion.obstacle}" for portion in wanted]
        raise InputError(Problem(f"no pick can be filled. {listing(reasons, 3)}"))
    layouts = list(dict.fromkeys(layout for layout, *_ in placed))
    plates = _plate_list(screen.rows("hits"), name, layouts, choice, plating)
    copies = {layout: plates.filter(layout=layout)["plate"].to_list() for layout in layouts}
    settings = _with_assays(_settings(screen.settings, plating, dosing), screen)
    transfers = transfer_lists(placed, copies)
    return FollowUp(wanted, placed, plate, plates, transfers, settings, plating.is_counter_screen)


def _plate_list(
    hits: pl.DataFrame, name: str, layouts: list[str], choice: PickChoice, plating: Plating
) -> pl.DataFrame:
    """A plate for each cell line, replicate and layout."""
    prefix = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "plate"
    copies = product(cell_lines(hits, choice), range(1, plating.replicates + 1), layouts)
    rows = [(f"{prefix}_{n:02}", layout, *rest) for n, (*rest, layout) in enumerate(copies, 1)]
    schema = {
        "plate": pl.String,
        "layout": pl.String,
        "cell_line": pl.String,
        "replicate": pl.Int64,
    }
    times = hits["time_h"].unique()
    return pl.DataFrame(rows, schema, orient="row").with_columns(
        time_h=pl.lit(times.item() if len(times) == 1 else None, pl.Float64)
    )


def _settings(first: Settings, plating: Plating, dosing: Dosing) -> dict[str, Any]:
    """Most picks are active, so neither their median nor their spread can serve as reference."""
    stated = first.model_dump(mode="json", include=KEPT_SETTINGS, exclude_defaults=True)
    stated.get("cell_cycle", {}).pop("peak_2n", None)

    def of_raw(columns: dict[str, list[str]]) -> dict[str, list[str]]:
        return {ours: theirs for ours, theirs in columns.items() if ours in OF_RAW_FILES}

    if columns := of_raw(first.columns):
        stated["columns"] = columns
    for source in first.raw[:1]:
        reading = source.model_copy(update={"columns": of_raw(source.columns)}).model_dump(
            include={"columns", "header", "sheet"}, exclude_defaults=True
        )
        stated |= {"raw": [{"path": "raw"} | reading]} if reading else {}
    if dosing.assay_volume_ul:
        stated["dispensing"] = {"assay_volume_ul": dosing.assay_volume_ul}
    hits = stated.pop("hits", {}) | {"score": "z_negative"}
    return {"normalise": "negative", "hits": hits, "plate_size": plating.plate_size} | stated


def _with_assays(settings: dict[str, Any], first: Delivery) -> dict[str, Any]:
    """The picks are too active to decide the kind of assay anew, and may outdo the positive."""
    kinds = first.rows("readout_assays")["assay"].unique()
    for readout in settings.get("readouts", {}).values():
        if "hits" in readout:
            readout["hits"]["score"] = "z_negative"
    is_one_kind = len(kinds) == 1 and kinds[0] != VIABILITY
    return {"assay": kinds[0]} | settings if is_one_kind else settings


def plate_map(plan: FollowUp) -> pl.DataFrame:
    filled = {
        (layout, well): Contents("sample", portion.pick.treatment, *(portion.dose or ()))
        for layout, well, portion in plan.placed
    }
    controls, empty = plan.template.controls, Contents("empty")
    rows = [
        (layout, well, *(filled.get((layout, well)) or controls.get(well, empty)))
        for layout in plan.plates["layout"].unique(maintain_order=True)
        for well in plan.template.wells
    ]
    schema = dict.fromkeys(["layout", "well", *Contents._fields], pl.String) | {"dose": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row")


def library(plan: FollowUp) -> pl.DataFrame:
    """So that the follow-up's hits can be picked in turn."""
    picks = dict.fromkeys(portion.pick for *_, portion in plan.placed)
    rows = [
        (p.treatment, p.gene, p.source_plate, p.source_well, p.stock and str(p.stock), p.smiles)
        for p in picks
    ]
    columns = ["treatment", "gene", "source_plate", "source_well", "stock", "smiles"]
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")


def picked_from(plan: FollowUp) -> pl.DataFrame:
    """The unfilled picks too, which the follow-up counts as untested."""
    picks = dict.fromkeys(portion.pick for portion in plan.portions)
    return pl.DataFrame([pick.origin for pick in picks], infer_schema_length=None)


def pick_table(plan: FollowUp) -> pl.DataFrame:
    """A row per pick and dose, with where it goes or why it does not."""
    places = {portion: (layout, well) for layout, well, portion in plan.placed}
    drawn_nl: dict[tuple, float] = defaultdict(float)
    for transfer in (*plan.transfers.get("intermediates", ()), *plan.transfers["pick_list"]):
        drawn_nl[transfer.source_plate, transfer.source_well] += transfer.volume_nl
    rows = []
    for portion in plan.portions:
        pick, (layout, well) = portion.pick, places.get(portion, (None, None))
        rows.append(
            {
                "treatment": pick.treatment,
                "gene": pick.gene,
                "picked_as": pick.picked_as,
                "score": pick.score,
                "qc_verdict": pick.qc_verdict,
                "source_plate": pick.source_plate,
                "source_well": pick.source_well,
                "stock": pick.stock and str(pick.stock),
                "stock_drawn_nl": well and drawn_nl[pick.source_plate, pick.source_well],
                "dose_asked": portion.asked and str(portion.asked),
                "dose_given": portion.dose and str(portion.dose),
                "volume_nl": well and float(portion.volume_nl),
                "dilution": float(portion.dilution) if portion.dilution > 1 else None,
                "layout": layout,
                "well": well,
                "unfilled_because": portion.obstacle,
                "series": pick.origin.get("series"),
                "neighbour_of": pick.origin.get("neighbour_of"),
            }
        )
    return pl.DataFrame(rows, infer_schema_length=None)
