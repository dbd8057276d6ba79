"""Give each reading what is in its well, and its role."""

from collections.abc import Mapping, Sequence

import polars as pl

from screen_platform.common.problems import Problem
from screen_platform.screen.decisions import corrections
from screen_platform.screen.decisions.matching import mask_matching
from screen_platform.screen.decisions.rows import (
    Decision,
)
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout import completeness
from screen_platform.screen.layout.annotations import annotate, follow_packed_drugs, with_first_drug
from screen_platform.screen.layout.constants import with_constants
from screen_platform.screen.layout.dispensing import mask_failed_transfers
from screen_platform.screen.layout.doses import with_time0_roles
from screen_platform.screen.layout.exclusion import IS_EXCLUDED
from screen_platform.screen.layout.joining import (
    annotation_name,
    as_annotation,
    fill_from,
    share_plate_context,
    with_split,
    with_unread_wells,
)
from screen_platform.screen.layout.plate_list import PlateList
from screen_platform.screen.layout.plate_maps import PlateMaps, overlay_maps
from screen_platform.screen.layout.roles import assign_roles
from screen_platform.screen.layout.spellings import merge_names
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.descriptions import parse_constants
from screen_platform.screen.parsing.names import WELL_DESCRIPTION
from screen_platform.settings import Settings


def describe_readings(
    readings: pl.DataFrame,
    findings: Findings,
    *,
    plate_list: PlateList,
    maps: PlateMaps,
    library: list[Table],
    stand_ins: Mapping[str, str],
    decisions: Sequence[Decision],
    settings: Settings,
) -> pl.DataFrame:
    """With the mapped wells that were not read. A repeat takes the map of its `stand_ins`."""
    wells = _joined(readings, plate_list, maps, stand_ins, settings, findings)
    if excluded := list(corrections.excluded_plates(decisions)):
        wells = wells.with_columns(pl.col("plate").is_in(excluded).alias(IS_EXCLUDED))
    wells = _in_one_spelling(mask_failed_transfers(wells), settings, findings)
    wells = annotate(wells, library, settings, findings)
    if any(table.columns.keys() & {"well", "row", *settings.split_by} for table in library):
        wells = _in_one_spelling(wells, settings, findings)
    wells = mask_matching(wells, decisions, settings, findings)
    if not maps.tables and any(listed for _, listed in settings.controls):
        _wait_for_maps(wells, findings)
    wells = share_plate_context(wells.with_columns(pl.col("time_h").cast(pl.Float64)))
    wells = with_time0_roles(assign_roles(with_first_drug(wells), settings, findings))
    wells = follow_packed_drugs(wells, library, settings)
    return with_split(wells, settings)


def _in_one_spelling(wells: pl.DataFrame, settings: Settings, findings: Findings) -> pl.DataFrame:
    split_by = [annotation_name(name) for name in settings.split_by]
    return merge_names(wells, split_by, settings.controls.names, findings)


def _wait_for_maps(wells: pl.DataFrame, findings: Findings) -> None:
    """The settings name controls, so a plate on which nothing has a name is not yet a library."""
    is_described = pl.any_horizontal(pl.col("role", "treatment").is_not_null()).any()
    plates = wells.group_by("plate", maintain_order=True).agg(
        pl.col("_file").first(), is_described=is_described
    )
    for plate, file, _ in plates.filter(is_described=False).rows():
        message = "there is no plate map yet to say where the controls are. Add one."
        findings.add(Problem(message, file, plate=plate), status="waiting")


def _joined(
    readings: pl.DataFrame,
    plate_list: PlateList,
    maps: PlateMaps,
    stand_ins: Mapping[str, str],
    settings: Settings,
    findings: Findings,
) -> pl.DataFrame:
    """The most particular source wins: plate maps, the raw file, the plate list, the constants."""
    listed = as_annotation(plate_list.plates)
    own_layout = pl.col("layout") if "layout" in readings.columns else pl.lit(None, pl.String)
    plates = readings.select("plate", "_file", "_line", layout=own_layout).unique(
        "plate", keep="first", maintain_order=True
    )
    plates = fill_from(plates, listed, ["plate"]).with_columns(
        layout=pl.coalesce(
            "layout",
            pl.lit(settings.constants.get("layout"), pl.String),
            pl.col("plate").replace(stand_ins),
        )
    )
    if listed.height:
        keeps_apart = {
            "layout",
            "cell_line",
            "time_h",
            "treatment",
            "dose",
            *settings.split_by,
            *settings.scores.group_by,
        }
        needs_list = keeps_apart & set(listed.columns) - set(readings.columns)
        names = dict.fromkeys(listed["plate"])
        completeness.report_unmatched(
            plates, names, names, "the plate list", findings, "error" if needs_list else "warning"
        )

    layout = as_annotation(overlay_maps(maps, plates.select("plate", "layout"), settings, findings))
    for repeat, failed in stand_ins.items():
        if layout.filter(plate=repeat).is_empty() and repeat in plates["plate"]:
            theirs = overlay_maps(
                maps, pl.DataFrame({"plate": failed, "layout": failed}), settings, findings
            )
            layout = pl.concat(
                [layout, as_annotation(theirs).with_columns(plate=pl.lit(repeat))], how="diagonal"
            )
    if maps.tables:
        described_by_raw = [name for name in ("role", "treatment") if name in readings.columns]
        carrying = readings.filter(pl.any_horizontal(False, pl.col(described_by_raw).is_not_null()))
        mapped = {*layout["plate"].unique(), *carrying["plate"].unique()}
        if not mapped.issuperset(plates["plate"]):  # the maps' names are slow to list
            completeness.report_unmatched(plates, mapped, maps.names, "the plate maps", findings)

    wells = fill_from(
        with_unread_wells(readings, layout),
        layout.with_columns(_is_mapped=True),
        ["plate", "well"],
        wins=set(layout.columns) - {"time_h"},
    )
    wells = fill_from(wells, plates.drop("_file", "_line"), ["plate"])
    constants = dict.fromkeys([*WELL_DESCRIPTION, "gene"]) | parse_constants(settings)
    return with_constants(wells, constants).with_columns(
        _is_stated=pl.col("treatment").is_not_null() | pl.col("treatment_2").is_not_null()
    )
