"""Hold back would-be replicates that another column tells apart, and whose response it explains."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from screen_platform.analysis.dose_response.reads import align_reads, endpoint_reads
from screen_platform.analysis.groups import group_ids
from screen_platform.analysis.keys import CONDITION, PLATE_GROUP
from screen_platform.analysis.pooling import (
    OF_A_CONDITION,
    OF_HANDLING,
    explains_response,
    relative_responses,
)
from screen_platform.common.names import column_name
from screen_platform.common.problems import Problem, counted, listing
from screen_platform.screen.files.paths import natural_order
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.joining import annotation_name
from screen_platform.screen.layout.spellings import name_key
from screen_platform.screen.parsing.columns import SET_NUMBER
from screen_platform.screen.parsing.names import OUR_COLUMNS
from screen_platform.settings import Settings

OURS = {
    *OUR_COLUMNS,
    *CONDITION,
    "plate_split",
    "combination",
    "flag",
    "mask_reason",
    "read_as",
    "bound",
}
PLACES = re.compile(
    r"((source|src|dest|destination|library|stock|assay|compound|raw|data|plate)_?)*"
    r"(barcode|plate|well|position|row|col|column|file|path|uuid)(_?(id|name|no|number))?|index"
)
"""These only name the plate or the well once more."""
HANDLING = re.compile(
    r"(^|_)(date|timestamp|operator|user|technician|analyst|scientist|by|incubator|reader|"
    r"instrument|dispenser|shelf|stack|stacker|order|run|repeat|rep|replicate|batch|experiment|"
    r"block|comments?|remarks?|notes?)(_|\d|id$|$)|^(id|day|weekday)$|^(read|start)_?time$"
)
MOST_READOUTS = 12
"""Each further one of an imager's hundreds would add more false alarms than evidence."""


def hold_back_unlike_wells(wells: pl.DataFrame, settings: Settings, findings: Findings) -> None:
    """Holds back the plates that they are on."""
    columns = _candidates(wells, settings)
    if not columns:
        return
    is_pooled = (pl.col("role") == "sample") | pl.col("is_reference")
    keys = _series_keys(wells, settings, "time_h")
    pooled = wells[[*keys, *columns]].filter(wells.select(is_pooled).to_series())
    if not (columns := _varying(pooled, columns, keys)):
        return
    wells = wells.filter(
        ~pl.col("plate").is_in(list(findings.held_back)),
        pl.col("_is_read"),
        pl.col("mask_reason").is_null(),
    )
    wells = wells.with_columns(value=pl.coalesce("value", pl.col("^_limit$"))).drop_nulls("value")
    reads = align_reads(wells, endpoint_h=settings.endpoint_h)
    wells = endpoint_reads(wells, reads, share_times=True)
    # A number that was set, and not measured, is no response.
    readouts = [
        name
        for name in wells["readout"].unique()
        if SET_NUMBER + column_name(name) not in columns
        or wells[SET_NUMBER + column_name(name)].null_count() > wells.height / 2
    ]
    wells = wells.filter(pl.col("readout").is_in(readouts))
    wells = wells.with_columns(
        series=group_ids(wells, _series_keys(wells, settings)), group=group_ids(wells, PLATE_GROUP)
    )
    points = relative_responses(wells).filter(is_pooled)
    if not (named := _explaining(points, columns)):
        return
    concerned = wells.filter(is_pooled).filter(_is_mixed(named))
    # Vehicle wells serve their own plate, so they are mixed only within one.
    concerned = concerned.filter(~pl.col("is_reference") | _is_mixed(named, "plate"))
    if plates := concerned["plate"].unique().sort().to_list():
        held = f"{counted(len(plates), 'plate')} ({listing(plates, 4)})"
        findings.reject(
            plates, _problem(concerned, named, held, findings.headers), status="waiting"
        )


def without_unlike_rows(
    rows: pl.DataFrame, response: pl.Expr, settings: Settings, findings: Findings
) -> pl.DataFrame:
    """Of a responses table. `response` is 1 without an effect."""
    columns = [name for name in _candidates(rows, settings) if not _is_measurement(rows[name])]
    keys = _series_keys(rows, settings)
    if not (columns := _varying(rows, columns, keys)):
        return rows
    points = rows.with_columns(series=group_ids(rows, keys), response=response)
    if not (named := _explaining(points.drop_nulls("treatment"), columns)):
        return rows
    is_concerned = points.select(_is_mixed(named) & pl.col("treatment").is_not_null()).to_series()
    concerned = rows.filter(is_concerned)
    findings.add(_problem(concerned, named, counted(concerned.height, "row"), findings.headers))
    return rows.filter(~is_concerned)


def _candidates(rows: pl.DataFrame, settings: Settings) -> list[str]:
    settled = {*settings.split_by, *settings.pool_over}
    return sorted(
        name
        for name, kind in rows.schema.items()
        if kind == pl.String
        and name not in OURS
        and rows[name].count()
        and not _as_written(name).startswith("_")
        and settled.isdisjoint([name, _as_written(name)])
        and not PLACES.fullmatch(_as_written(name))
    )


def _as_written(name: str) -> str:
    return name.removeprefix(SET_NUMBER).removesuffix("_annotation")


def _is_measurement(column: pl.Series) -> bool:
    """Numbers that seldom repeat, such as an SD or a GR value, follow the response by nature."""
    texts = column.drop_nulls()
    is_number = texts.str.contains(r"^[<>]?[-+]?[\d.,]+([eE][-+]?\d+)?\s*%?$")
    return 2 * is_number.sum() > len(texts) and 3 * texts.n_unique() > len(texts)


def _series_keys(rows: pl.DataFrame, settings: Settings, *without: str) -> list[str]:
    """Levels are compared within what is pooled on purpose, lest its twin be blamed for it."""
    pooled = [*settings.pool_over, *map(annotation_name, settings.pool_over)]
    keys = dict.fromkeys([*CONDITION, "combination", *pooled])
    return [name for name in keys if name in rows.columns and name not in ("dose", *without)]


def _varying(rows: pl.DataFrame, columns: Sequence[str], keys: Sequence[str]) -> list[str]:
    if not columns or rows.is_empty():
        return []
    first = group_ids(rows, keys)
    return [name for name in columns if rows[name].gather(first).ne_missing(rows[name]).any()]


def _explaining(points: pl.DataFrame, columns: Sequence[str]) -> list[str]:
    """Conditions come before handling. Two conditions may each hide the other, as noise."""
    conditions = [name for name in columns if not HANDLING.search(_as_written(name))]
    readouts = sorted(points["readout"].unique(), key=lambda name: (name != "cell_count", name))

    def explains(names: Sequence[str]) -> bool:
        evidence = OF_A_CONDITION if names[0] in conditions else OF_HANDLING
        levelled = points.select(
            "readout", "series", "dose", "plate", "response", level=_level(names)
        )
        return any(
            explains_response(levelled.filter(readout=readout), evidence)
            for readout in readouts[:MOST_READOUTS]
        )

    if named := [name for name in conditions if explains([name])]:
        return named
    if len(conditions) > 1 and explains(conditions):
        return conditions
    return [name for name in columns if name not in conditions and explains([name])]


def _level(names: Sequence[str]) -> pl.Expr:
    return pl.concat_str([name_key(pl.col(name)).fill_null("") for name in names], separator="\n")


def _is_mixed(names: Sequence[str], *within: str) -> pl.Expr:
    return _level(names).n_unique().over("series", *within) > 1


def _problem(
    concerned: pl.DataFrame, names: Sequence[str], held: str, headers: Mapping[str, str]
) -> Problem:
    """Names the columns both as the files do, and as screen.yaml takes them."""
    ours = [_as_written(name) for name in names]
    shown = [
        f"{headers.get(name) or name.replace('_', ' ')} "
        f"({listing(sorted(values.fill_null('empty').unique().sort(), key=natural_order), 4)})"
        for name, values in zip(ours, concerned[list(names)], strict=True)
    ]
    listed = ", ".join(ours)
    return Problem(
        f"would-be replicates differ in {' and '.join(shown)}, and so does their response. "
        f"Not analysed: {held}. In screen.yaml, keep them apart with split_by: [{listed}], "
        f"pool them with pool_over: [{listed}], or say what the column is, as in "
        f"columns: {{cell_line: {ours[0]}}}, or dose or time_h.",
        unpooled=" ".join(ours),
    )
