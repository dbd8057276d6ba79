"""Tables of doses and responses that have no plates."""

from collections.abc import Sequence

import polars as pl

from screen_platform.analysis.dose_response.controls import (
    with_listed_controls,
    with_listed_vehicles,
)
from screen_platform.analysis.keys import CONDITION, DRUG_SLOTS, TREATMENT
from screen_platform.analysis.labels import describe_group
from screen_platform.analysis.plates.dates import DATE_COLUMNS, TIME_OF_DAY
from screen_platform.common.flags import flag
from screen_platform.common.problems import InputError, Problem, counted, did_you_mean, listing
from screen_platform.readers.bounds import limit_in, side_of
from screen_platform.screen.decisions.corrections import excluded_plates, report_unknown_plates
from screen_platform.screen.decisions.masks import apply_masks
from screen_platform.screen.decisions.matching import mask_matching
from screen_platform.screen.decisions.reading import read_decisions, report_unsigned
from screen_platform.screen.decisions.rows import Decision, as_frame
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.completeness import report_missing_units
from screen_platform.screen.layout.constants import contradictions, with_constants
from screen_platform.screen.layout.doses import (
    in_unlike_units,
    listed_drugs,
    pack_drugs,
    standardise_doses,
)
from screen_platform.screen.layout.pooling import without_unlike_rows
from screen_platform.screen.layout.spellings import merge_names
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.descriptions import (
    parse_constants,
    parse_descriptions,
    parse_numbers,
)
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.names import WELL_DESCRIPTION
from screen_platform.screen.parsing.stacking import stack
from screen_platform.screen.parsing.wells import parse_wells
from screen_platform.screen.responses.scales import on_another_scale
from screen_platform.settings import Settings
from screen_platform.settings.file import FILE_NAME

PERCENTAGES = ["viability_pct", "inhibition_pct"]
RESPONSES = [*PERCENTAGES, "cell_count", "response"]
NUMBERS = [
    *RESPONSES,
    *("control_count", "time0_count", "dead_count", "control_dead_count", "time0_dead_count"),
    "doubling_time_h",
]
LABELS = [*WELL_DESCRIPTION, "readout", "plate", "well"]

# As GRmetrics and synergyfinder name them, beyond the usual names of any table.
OTHER_SPELLINGS = {
    "treatment": ["drug_row"],
    "treatment_2": ["drug_col"],
    "dose": ["conc_r"],
    "dose_2": ["conc_c"],
    "dose_unit": ["conc_r_unit", "unit"],
    "dose_unit_2": ["conc_c_unit"],
    "time_h": ["treatment_duration", "time"],
    "viability_pct": ["viability", "pct_viability"],
    "inhibition_pct": ["inhibition", "pct_inhibition"],
    "control_count": ["cell_count_ctrl"],
    "time0_count": ["cell_count_time0"],
    "control_dead_count": ["dead_count_ctrl"],
    "time0_dead_count": ["dead_count_time0"],
    "doubling_time_h": ["division_time", "doubling_time"],
}
NEEDS = RequiredColumns(
    [{name} for ours in ("dose", *RESPONSES) for name in (ours, *OTHER_SPELLINGS.get(ours, []))],
    "a dose column",
)
OF_RAW_FILES = ("rotate", "correct_barcode", "choose_read", "replace")
LOOKS_LIKE_FRACTIONS = (0.2, 2.0)
"""Percentages whose 95th percentile lies between these are far more likely fractions."""


def read_frames(
    of_kind: dict[str, list[InputFile]],
    settings: Settings,
    findings: Findings,
    proposed: Sequence[Decision] = (),
) -> dict[str, pl.DataFrame]:
    """`response_rows`: typed, with drugs in name order. An unusable file stops no other."""
    parts = []
    for file in of_kind["responses"]:
        try:
            parts.append(_read_file(file, settings, findings))
        except InputError as error:
            findings.problems += error.problems
    if not parts:
        return {}
    rows = _describe(pl.concat(parts, how="diagonal"), settings, findings)
    rows = _without_unclear(rows, settings, findings)
    report_missing_units(rows, findings)
    frames = {}
    rows = rows.with_columns(is_masked=False)
    if (of_kind["decisions"] or proposed) and not of_kind["raw"]:
        decisions = read_decisions(of_kind["decisions"], settings, findings, proposed)
        report_unsigned(decisions, findings)
        rows = _decided(rows, decisions, settings, findings)
        frames["decision_rows"] = as_frame(decisions)
    if rows["cell_count"].count():
        rows = with_listed_controls(rows, split_by=settings.split_by)
    percent = pl.coalesce("viability_pct", 100 - pl.col("inhibition_pct"))
    relative = pl.coalesce(pl.col("cell_count") / pl.col("control_count"), percent / 100)
    if rows["response"].count():
        rows = with_listed_vehicles(rows, split_by=settings.split_by)
        relative = pl.coalesce(relative, _like_a_fold(pl.col("response")))
    rows = without_unlike_rows(rows, relative, settings, findings)
    dates = [name for name in DATE_COLUMNS if name in rows.columns]
    if dates and not rows["batch"].count():  # the day then tells the runs apart
        rows = rows.with_columns(batch=pl.col(dates[0]).str.replace(TIME_OF_DAY, ""))
    labels = ["combination", "plate", "well", "replicate", "batch", "is_masked", "bound"]
    return frames | {
        "response_rows": rows.select(
            *CONDITION, *labels, *NUMBERS, "^(n_vehicle|vehicle_(response|se))$"
        )
    }


def _like_a_fold(response: pl.Expr) -> pl.Expr:
    """1 at the vehicle, and about 0 or 2 at the readout's strongest effects."""
    change = response - pl.coalesce("vehicle_response", response.median().over("readout"))
    size = change.abs().quantile(0.95).over("readout")
    return 1 + pl.when(size > 0).then(change / size)


def _read_file(file: InputFile, settings: Settings, findings: Findings) -> pl.DataFrame:
    tables = [_named(table, settings) for table in read_tables(file, settings, NEEDS, findings.add)]
    for table in tables:
        findings.headers |= table.own_headers
    rows = stack(tables, settings.missing)
    absent = [name for name in (*LABELS, *NUMBERS) if name not in rows.columns]
    rows = parse_descriptions(rows, settings)
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(name)
        for name in ("bound", *absent)
        if name not in rows.columns or name == "bound"
    )
    rows = with_constants(rows, _described_constants(settings))
    # Backwards, so that the bound is that of the response which comes first.
    for name in reversed(["cell_count", *(name for name in NUMBERS if name != "cell_count")]):
        if name in absent:
            rows = rows.with_columns(pl.col(name).cast(pl.Float64))
        else:
            rows = _parse_measurement(rows, name, file, settings, findings)
    for drug, dose, _ in DRUG_SLOTS:
        is_unnamed = pl.col(drug).is_null() & (pl.col(dose).cast(pl.Float64) > 0)
        message = pl.lit(f"there is a {dose} but no {drug}. Fill it in on every row.")
        rows = rows.with_columns(flag(is_unnamed, message))
    is_unused = pl.col("role").is_in(["blank", "empty", "other"]).fill_null(False)
    if n := rows.select(is_unused.sum()).item():
        note = f"{counted(n, 'row')} whose role is blank, empty or other left out."
        findings.add(Problem(note, file.name, severity="info"))
    is_described = pl.any_horizontal(
        pl.col("treatment", "dose", "treatment_2", "role").is_not_null(), pl.col("time_h") == "0.0"
    )
    remedy = pl.lit("there is no treatment and no dose. Give an untreated row the dose 0.")
    rows = _on_one_scale(rows, file, findings)
    rows = rows.filter(~is_unused).with_columns(flag(~is_described.fill_null(False), remedy))
    # A bad row stops only itself, whichever plate it names.
    findings.take_errors(rows.with_columns(plate=pl.lit(None, pl.String)))
    baseline = pl.lit(getattr(file.source, "baseline", None), pl.Float64)
    return rows.filter(pl.col("_error").is_null()).with_columns(vehicle_response=baseline)


def _named(table: Table, settings: Settings) -> Table:
    for ours, spellings in OTHER_SPELLINGS.items():
        theirs = next((name for name in spellings if name in table.columns), None)
        if (
            theirs
            and ours not in table.columns
            and not (theirs == "unit" and ours in table.constants)
        ):
            table.columns[ours] = table.columns.pop(theirs)
    others = {
        name: text for name, text in settings.constants.items() if name not in WELL_DESCRIPTION
    }
    table.constants = others | table.constants
    given, place = {*table.columns, *table.constants, *settings.constants}, table.block.sheet.file
    if not table.block.lines:
        raise InputError(Problem("there are no rows under the header.", place))
    second = ["treatment_2", "dose_2"] if given & {"treatment_2", "dose_2"} else []
    lacking = [name for name in ("treatment", "dose", *second) if name not in given]
    if given & set(RESPONSES) - {"response"}:
        table.columns.pop("response", None)
    elif (
        second or "response" not in given
    ):  # synergy needs to know what no effect and all of it are
        lacking.append("viability_pct")
    if lacking:
        usable = RESPONSES[:-1] if second else RESPONSES
        wanted = f"{', '.join(usable[:-1])} or {usable[-1]}" if lacking[0] in RESPONSES else None
        message = (
            f"there is no {wanted or lacking[0]} column among {listing(table.block.headers, 12)}. "
            f"Name it in screen.yaml, as in columns: {{{lacking[0]}: THEIRS}}."
        )
        raise InputError(Problem(message, place))
    return table


def _parse_measurement(
    rows: pl.DataFrame, name: str, file: InputFile, settings: Settings, findings: Findings
) -> pl.DataFrame:
    text = pl.col(name)
    cells = rows[name].str.strip_chars_end("% ")
    if name in RESPONSES and cells.str.contains("[<>≤≥]").any():
        side, limit = pl.select(side_of(pl.lit(cells)).alias("side"), limit_in(pl.lit(cells)))
        side = side.set(limit.is_null(), None)
        cells = limit.zip_with(side.is_not_null(), cells)
        # More inhibition is less left.
        side = side.replace({"<": ">", ">": "<"}) if name == "inhibition_pct" else side
        rows = rows.with_columns(bound=pl.when(text.is_null()).then("bound").otherwise(side))
    elif name in RESPONSES:
        rows = rows.with_columns(bound=pl.when(text.is_null()).then("bound"))
    rows = parse_numbers(rows, cells, settings)
    unread = rows.filter(
        text.is_not_null() & pl.col("_number").is_null() & ~pl.col("_is_ambiguous")
    )
    if unread.height:
        message = (
            f"{name} is not a number in {counted(unread.height, 'row')}, from this line on, and "
            f"is left out there: {listing(unread[name].unique(maintain_order=True).to_list(), 4)}."
        )
        findings.add(Problem(message, unread["_file"][0], unread["_line"][0], severity="warning"))
    scale = getattr(file.source, "scale", "auto") if name in PERCENTAGES else "percent"
    low, high = LOOKS_LIKE_FRACTIONS
    if scale == "auto" and low < (rows["_number"].abs().quantile(0.95) or 0) < high:
        message = (
            f"{name} looks like fractions of 1, not percentages. Say which in screen.yaml: "
            f"responses: {{file: {file.source.path}, scale: fraction}}, or scale: percent."
        )
        raise InputError(Problem(message, file.name))
    return rows.with_columns(pl.col("_number").alias(name)).drop("_number", "_is_ambiguous")


def _on_one_scale(rows: pl.DataFrame, file: InputFile, findings: Findings) -> pl.DataFrame:
    """In percent, and without the parts that are on another scale than the file's."""
    scale = getattr(file.source, "scale", "auto")
    is_fraction = scale == "fraction"
    known = {*TREATMENT, "well", "role", "bound"}
    labels = [
        name
        for name in rows.select(pl.col(pl.String)).columns
        if name not in known and name[0] != "_"
    ]
    for name in PERCENTAGES:
        if scale == "percent" or not rows[name].count():
            continue
        is_odd = on_another_scale(rows, name, labels, in_fractions=is_fraction)
        if (odd := rows.filter(is_odd)).height:
            drugs = listing(odd["treatment"].drop_nulls().unique().sort().to_list(), 4)
            seen = (
                "percentages among fractions" if is_fraction else "fractions of 1 among percentages"
            )
            remedy = (
                ""
                if is_fraction
                else " If they are percentages, set scale: percent under responses."
            )
            message = (
                f"{name} looks like {seen} for {drugs}. Not analysed: "
                f"{counted(odd.height, 'row')}, from this line on. Put all on one scale.{remedy}"
            )
            findings.add(Problem(message, odd["_file"][0], odd["_line"][0]))
            rows = rows.filter(~is_odd)
    return rows.with_columns(pl.col(PERCENTAGES) * 100) if is_fraction else rows


def _describe(rows: pl.DataFrame, settings: Settings, findings: Findings) -> pl.DataFrame:
    """An untreated row has no treatment; `_listed` keeps the drugs that it was listed under."""
    for name in settings.split_by:
        if name not in rows.columns:
            hint = did_you_mean(name, rows.columns)
            raise InputError(Problem(f"split_by: the responses have no {name}.{hint}", FILE_NAME))
    controls = settings.controls
    vehicles = [
        c.treatment.lower() for c in (*controls.negative, *controls.reference) if not c.dose
    ]
    has_counts = pl.col("cell_count").is_not_null().any().over("_file")
    rows = merge_names(rows, settings.split_by, controls.names, findings)
    rows = rows.with_columns(
        *listed_drugs(rows, vehicles),
        split=describe_group(settings.split_by),
        readout=pl.coalesce(
            "readout", pl.when(has_counts).then(pl.lit("cell_count")), pl.lit("viability")
        ),
        time_h=pl.col("time_h").cast(pl.Float64),
    )
    rows = pack_drugs(standardise_doses(rows, settings.split_by, findings), vehicles)
    is_vehicle = pl.col("treatment").str.to_lowercase().is_in(vehicles) | (
        pl.col("role") == "negative"
    )
    is_untreated = pl.col("_is_undosed") | is_vehicle.fill_null(False)
    return rows.with_columns(pl.when(~is_untreated).then(pl.col(TREATMENT)))


def _decided(
    rows: pl.DataFrame, decisions: list[Decision], settings: Settings, findings: Findings
) -> pl.DataFrame:
    """Rows that name their plate and well can be masked and excluded like readings."""
    rows = rows.with_columns(well=pl.coalesce(parse_wells(rows, settings)["well"], "well"))
    report_unknown_plates(decisions, set(rows["plate"].drop_nulls()), findings)
    for decision in decisions:
        if decision.action in OF_RAW_FILES and not decision.revoked_by:
            message = f"{decision.action} applies to raw files only. Correct the responses table."
            findings.add(decision.mistake(message))
    placed = rows.with_columns(pl.col("plate").fill_null(""))
    rows = rows.with_columns(apply_masks(placed, decisions, settings, findings)["mask_reason"])
    rows = mask_matching(rows, decisions, settings, findings)
    is_excluded = pl.col("plate").is_in([*excluded_plates(decisions), *findings.held_back])
    is_masked = pl.col("mask_reason").is_not_null() | is_excluded.fill_null(False)
    return rows.with_columns(pl.when(~is_masked).then(pl.col(NUMBERS)), is_masked=is_masked)


def _without_unclear(rows: pl.DataFrame, settings: Settings, findings: Findings) -> pl.DataFrame:
    """Leaves out the rows of which it is unclear what they hold."""
    is_treated = pl.col("treatment").is_not_null()
    faults = contradictions(rows, _described_constants(settings), is_treated)
    faults |= in_unlike_units(rows, is_treated)
    for message, is_concerned in faults.items():
        held = f" Not analysed: {counted(int(is_concerned.sum()), 'row')}."
        first = rows.filter(is_concerned).sort("_file", "_line")
        findings.add(Problem(message + held, first["_file"][0], first["_line"][0]))
    return rows.filter(~pl.any_horizontal(False, *faults.values()))


def _described_constants(settings: Settings) -> dict[str, str | None]:
    constants = parse_constants(settings)
    return {name: value for name, value in constants.items() if name in WELL_DESCRIPTION}
