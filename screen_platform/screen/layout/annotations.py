"""The library table: gene, target and so on, by treatment or by layout and well."""

from pathlib import Path

import polars as pl

from screen_platform.analysis.groups import has_repeats, looked_up
from screen_platform.common.problems import Problem
from screen_platform.readers.sd_files import is_sd_file
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.files.twins import LibraryTwins
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.joining import annotation_name, as_annotation, fill_from
from screen_platform.screen.layout.roles import VEHICLE
from screen_platform.screen.layout.spellings import name_key
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.descriptions import report_dated_genes
from screen_platform.screen.parsing.named_tables import RequiredColumns, named_table, read_tables
from screen_platform.screen.parsing.names import WELL_DESCRIPTION
from screen_platform.screen.parsing.stacking import BOOKKEEPING, stack
from screen_platform.screen.parsing.usual_names import usual_meaning
from screen_platform.screen.parsing.wells import parse_wells
from screen_platform.screen.structures.headers import smiles_columns
from screen_platform.screen.structures.sd_library import TITLE, read_sd_block
from screen_platform.settings import Settings

NEEDS = RequiredColumns(
    [{"treatment"}, {"well"}, {"row", "column"}], "a treatment column, or layout and well"
)
# In a library table these describe the stock, and not the assay well.
LIBRARY_NAMES = {"plate": "source_plate", "well": "source_well"} | {
    name: f"library_{name}"
    for name in ("layout", "row", "column", "combination", *WELL_DESCRIPTION)
    if name != "treatment"
}


def read_annotations(
    files: list[InputFile], settings: Settings, findings: Findings, cache: Path | None = None
) -> list[Table]:
    tables = []
    for file in files:
        if is_sd_file(file.path):
            tables.append(named_table(read_sd_block(file, findings, cache), file, settings))
            tables[-1].columns.setdefault("treatment", tables[-1].columns.get(TITLE, []))
        else:
            tables += read_tables(file, settings, NEEDS, findings.add)
    return tables


def annotate(
    wells: pl.DataFrame, tables: list[Table], settings: Settings, findings: Findings
) -> pl.DataFrame:
    """Fills what the maps left empty. A pool's several rows give one cell, joined by `; `."""
    twins = LibraryTwins(findings)
    for table in tables:
        rows = stack([table], settings.missing)
        report_dated_genes(rows, findings)
        if is_sd := is_sd_file(table.file.path):
            is_stated = "treatment" in table.file.source.columns
            rows = _with_identifier(rows, wells["treatment"].drop_nulls(), is_stated=is_stated)
        if "treatment" in rows.columns:
            rows = _named_as_in_the_maps(rows, wells["treatment"].drop_nulls().unique())
        has_wells = "well" in rows.columns or {"row", "column"} <= set(rows.columns)
        is_by_treatment = (
            "treatment" in rows.columns
            and "layout" not in rows.columns
            and (
                not has_wells
                or rows["treatment"].is_in(wells["treatment"].drop_nulls().implode()).any()
            )
        )
        if is_by_treatment or not has_wells:
            keys = ["treatment"]
        else:
            rows = parse_wells(rows, settings)
            place = next((name for name in ("layout", "plate") if name in rows.columns), None)
            if (
                place == "plate"
                and not rows["plate"].is_in(wells["plate"].unique().implode()).any()
            ):
                rows, place = rows.rename({"plate": "layout"}), "layout"
            keys = [place, "well"] if place else ["well"]
        findings.take_errors(rows.with_columns(plate=pl.lit(None, pl.String)), "warning")
        rows = rows.filter(pl.col("_error").is_null()).drop(BOOKKEEPING).drop_nulls(keys)
        rows = rows.rename(
            {a: b for a, b in LIBRARY_NAMES.items() if a not in keys and b not in rows.columns},
            strict=False,
        )
        rows = rows.drop(LIBRARY_NAMES.keys() - set(keys), strict=False)
        rows = _one_row_each(as_annotation(rows), keys).with_columns(_is_found=True)
        # A drawn structure is seldom spelled as a table beside it spells the same one.
        compared = rows.drop("smiles", strict=False) if is_sd else rows
        wells = twins.without_disputed(fill_from(wells, rows, keys), table.file, keys, compared)
        if wells.height and not wells["_is_found"].any():
            message = f"no row matches a well by {' and '.join(keys)}. Check how they are spelled."
            findings.add(Problem(message, table.block.sheet.file, severity="warning"))
        wells = wells.drop("_is_found")
    return wells


def with_first_drug(wells: pl.DataFrame) -> pl.DataFrame:
    """Notes whose annotation a combination's well has, for `follow_packed_drugs`."""
    if not wells["treatment_2"].count():
        return wells
    first = pl.when(pl.col("treatment_2").is_not_null()).then(pl.col("treatment").fill_null(""))
    return wells.with_columns(_first_drug=first)


def follow_packed_drugs(
    wells: pl.DataFrame, tables: list[Table], settings: Settings
) -> pl.DataFrame:
    """Where the first drug has no dose or sorts later, another takes its place. The well then
    gets that one's annotation. What the maps said of the well stays, unless it is a structure."""
    if "_first_drug" not in wells.columns:
        return wells
    is_moved = (wells["treatment"] != wells["_first_drug"]) & (wells["treatment"] != VEHICLE)
    first, wells = wells["_first_drug"], wells.drop("_first_drug")
    if not is_moved.any():
        return wells
    places = wells.select("plate", "layout", "well", "treatment")
    former = places.with_columns(treatment=pl.coalesce(first, "treatment"))
    old, new = (annotate(rows, tables, settings, Findings()) for rows in (former, places))
    fixed = {*places.columns, *map(annotation_name, settings.split_by)}
    replaced = []
    for name in (name for name in wells.columns if name not in fixed):
        its_own = new[name] if name in new.columns else pl.lit(None, pl.String)
        if smiles_columns([name]):
            is_former = pl.lit(True)
        elif name in old.columns and name in new.columns:
            is_former = pl.col(name).eq_missing(old[name])
        else:
            continue
        replaced.append(pl.when(is_moved, is_former).then(its_own).otherwise(name).alias(name))
    return wells.with_columns(replaced)


def _with_identifier(rows: pl.DataFrame, treatments: pl.Series, *, is_stated: bool) -> pl.DataFrame:
    """Vendors call an SD file's identifier anything: it is the field that names most treatments."""
    known = treatments.unique().to_frame().select(name_key(pl.col("treatment"))).to_series()
    fields = [
        name
        for name in dict.fromkeys(["treatment", *rows.columns])
        if name not in (*BOOKKEEPING, *smiles_columns(rows.columns)) and name not in LIBRARY_NAMES
    ]
    n_named = rows.select(
        name_key(pl.col(name)).unique().is_in(known.implode()).sum().alias(name) for name in fields
    ).row(0, named=True)
    best = max(fields, key=n_named.__getitem__)
    # A count of rings or donors can also equal a few numeric names.
    is_identifier = rows[best].n_unique() > rows[best].count() / 2
    if is_stated or not is_identifier:
        best = "treatment"
    title = rows.get_column(TITLE, default=rows["treatment"])
    if best != "treatment":
        former = {} if rows["treatment"].equals(title) else {"treatment_name": pl.col("treatment")}
        rows = rows.with_columns(treatment=best, **former)
    is_informative = title.count() and not title.equals(rows["treatment"])
    return rows if is_informative else rows.drop(TITLE, strict=False)


def _named_as_in_the_maps(rows: pl.DataFrame, treatments: pl.Series) -> pl.DataFrame:
    """In the maps' spelling, and by ID if that is what the maps use and the library has both."""
    key = name_key(pl.col("treatment"))
    known = treatments.sort().to_frame().group_by(key=key).first()
    others = [
        n for n in rows.columns if (meant := usual_meaning(n)) and meant.column == "treatment"
    ]
    for name in dict.fromkeys(["treatment", *others]):
        spelled = looked_up(rows.select(key=name_key(pl.col(name))), known, ["key"])["treatment"]
        if spelled.count():
            kept = {} if name == "treatment" else {"treatment_name": pl.col("treatment")}
            return rows.with_columns(treatment=pl.coalesce(spelled, name), **kept)
    return rows


def _one_row_each(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    if not has_repeats(rows, keys):
        return rows
    joined = pl.exclude(keys).drop_nulls().unique().sort().str.join("; ").replace("", None)
    return rows.group_by(keys).agg(joined)
