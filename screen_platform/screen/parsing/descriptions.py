"""Check the cells that describe a well, in whichever file they are, and spell them one way."""

import re

import polars as pl

from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.common.flags import flag
from screen_platform.common.names import column_name
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.units import in_hours, with_time_unit_last
from screen_platform.readers.numbers import read_numbers
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.joining import annotation_name
from screen_platform.settings import Settings
from screen_platform.settings.file import FILE_NAME

ROLE_SPELLINGS = {
    "sample": [
        "sample",
        "samples",
        "compound",
        "library",
        "test",
        "treatment",
        "treated",
        "trt",
        "trt_cp",
    ],
    "negative": [
        "negative",
        "neg",
        "negative_control",
        "neg_control",
        "neg_ctrl",
        "negcon",
        "vehicle",
        "vehicle_control",
        "ctl_vehicle",
    ],
    "positive": ["positive", "pos", "positive_control", "pos_control", "pos_ctrl", "poscon"],
    "blank": ["blank", "background"],
    "empty": ["empty", "unused"],
    "other": ["other"],
}
ROLES = {spelling: role for role, spellings in ROLE_SPELLINGS.items() for spelling in spellings}
QUANTITY = r"^(?<number>[+-]?[\d.,][\d.,\s'’]*(?:[eE][+-]?\d+)?)\s*(?<unit>[^\d\s.,].*)?$"
# Excel makes dates of SEPT10, MARCH1, DEC1 and the like, and writes them in the user's language.
MONTH = "jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
DATE = (
    rf"(?i)^(\d\d?[-./ ]+({MONTH})[a-z]?\.?([-./ ]+\d+)?|({MONTH})[-./ ]+\d\d"
    r"|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.](\d\d){1,2})$"
)


def parse_descriptions(rows: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Roles, doses and times stay text, so that files can overlay each other."""
    if "role" in rows.columns:
        known = {text: ROLES.get(column_name(text)) for text in rows["role"].drop_nulls().unique()}
        role = pl.col("role").replace_strict(known | {"": ""}, return_dtype=pl.String)
        message = pl.format(f"'{{}}' is not a role. Use {', '.join(ROLE_SPELLINGS)}.", "role")
        rows = rows.with_columns(flag(role.is_null() & pl.col("role").is_not_null(), message), role)
    for _, dose, unit in DRUG_SLOTS:
        if dose in rows.columns:
            rows = _parse_quantity(rows, dose, settings)
            stated_unit = pl.col(unit) if unit in rows.columns else pl.lit(None, pl.String)
            rows = rows.with_columns(pl.coalesce("_unit", stated_unit).alias(unit)).drop("_unit")
    if "time_h" in rows.columns:
        rows = in_hours(_parse_quantity(with_time_unit_last(rows), "time_h", settings))
    if "replicate" in rows.columns:
        rows = rows.with_columns(pl.col("replicate").str.replace(r"^(\d+)\.0+$", "$1"))
    return rows


def report_dated_genes(rows: pl.DataFrame, findings: Findings) -> None:
    """They stay as written: 1-Mar may have been MARC1 or MARCH1."""
    for column in ("gene", "treatment", "target"):
        if column in rows.columns and (is_date := rows[column].str.contains(DATE)).any():
            dated = rows.filter(is_date).unique(
                ["_file", column], keep="first", maintain_order=True
            )
            for file, line, text in dated.select("_file", "_line", column).rows():
                message = (
                    f"{column} {text} looks like a gene symbol that Excel turned into a date. "
                    "Restore the symbol, with the column formatted as text."
                )
                findings.add(Problem(message, file, line, severity="warning"))


def split_quantity(text: str, setting: str) -> tuple[float, str | None]:
    """The number and the unit of a setting such as `10 uM`."""
    parts = re.fullmatch(r"(\d*\.?\d+(?:[eE][+-]?\d+)?)\s*([^\d.,].*)?", text)
    if not parts:
        message = f"{setting}: {text} is not a number. Write it as 10 or 10 uM."
        raise InputError(Problem(message, FILE_NAME))
    return float(parts[1]), parts[2]


def parse_constants(settings: Settings) -> dict[str, str | None]:
    """The screen's `constants`, checked and spelled like the cells that they stand in for."""
    place = {"_file": FILE_NAME, "_separator": ",", "_error": None}
    cells = settings.constants | place
    row = pl.DataFrame([cells], schema=dict.fromkeys(cells, pl.String))
    parsed = parse_descriptions(row, settings).row(0, named=True)
    if parsed["_error"]:
        raise InputError(Problem(f"constants: {parsed['_error']}", FILE_NAME))
    return {annotation_name(name): value for name, value in parsed.items() if name not in place}


def parse_numbers(rows: pl.DataFrame, text: pl.Series, settings: Settings) -> pl.DataFrame:
    """Adds `_number`, and an error where the decimal mark cannot be told."""
    cells = pl.DataFrame({"text": text, "file": rows["_file"], "separator": rows["_separator"]})
    if "_table" in rows.columns:
        cells = cells.with_columns(column=rows["_table"])
    number, is_ambiguous = read_numbers(cells, settings.decimal)
    rows = rows.hstack([number.alias("_number"), is_ambiguous.alias("_is_ambiguous")])
    if not is_ambiguous.any():
        return rows
    message = pl.format(
        "{} may have a decimal mark or a thousands separator. "
        "Set decimal: point or decimal: comma in screen.yaml.",
        pl.lit(text),
    )
    return rows.with_columns(flag(pl.col("_is_ambiguous"), message))


def _parse_quantity(rows: pl.DataFrame, column: str, settings: Settings) -> pl.DataFrame:
    """Splits a cell such as `10 nM` into its number and `_unit`."""
    text = pl.col(column)
    rows = rows.with_columns(_parts=text.str.extract_groups(QUANTITY))
    parts = pl.col("_parts").struct
    rows = parse_numbers(rows, rows["_parts"].struct["number"].str.strip_chars(), settings)
    number = pl.col("_number")
    # Imagers count the scans before a treatment with negative times.
    is_negative = (number < 0) & (column != "time_h")
    is_bad = (text != "") & ~pl.col("_is_ambiguous") & (number.is_null() | is_negative)
    wanted = "a number" if column == "time_h" else "a number of 0 or more"
    message = pl.format(
        f"{column} '{{}}' is not {wanted}. Correct it, or list it under missing: "
        "in screen.yaml if it stands for none.",
        text,
    )
    return rows.with_columns(
        flag(is_bad, message),
        pl.when(text == "").then(text).otherwise(number.cast(pl.String)).alias(column),
        _unit=parts.field("unit"),
    ).drop("_parts", "_number", "_is_ambiguous")
