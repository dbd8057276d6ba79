"""Of an excluded plate a client learns the name and the reason. It may be another client's."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import polars as pl

from screen_platform.analysis.dose_response.decisions.names import curve_terms, folded
from screen_platform.report.delivery import Delivery
from screen_platform.screen.decisions.rows import Decision
from screen_platform.settings import Settings
from screen_platform.tables import TABLES
from screen_platform.tables.columns import annotation_columns

NAMING = {"treatment", "treatment_2", "treatment_3", "gene", "cell_line", "readout", "split"}
WITHHELD = "(withheld)"
Tables = dict[str, pl.DataFrame]


def without_excluded_plates(screen: Delivery) -> Delivery:
    """What is also on the screen's other plates is no secret, and stays."""
    decisions = screen.rows("decisions")
    plates = decisions.filter(_is_exclusion(decisions))["plate"].unique().to_list()
    if not plates:
        return screen
    whole = {name: screen.rows(name) for name in TABLES}
    own = {name: _without_rows_of(plates, name, rows) for name, rows in whole.items()}
    own["hits"] = _own_hits(own["hits"], own["normalised_wells"], plates)

    placed = ["hits", *(name for name in TABLES if "plate" in TABLES[name].columns)]
    own_names = _names(own[name] for name in placed)
    names = _names(whole[name] for name in placed) - own_names
    columns = _unfilled_annotations(own)
    for name, rows in own.items():
        rows = rows if TABLES[name].strict else rows.drop(columns, strict=False)
        own[name] = rows if name in placed else _without_rows_naming(names, own_names, rows)
    own |= _without_curves_of(names, plates, own)

    dropped, renamed = _withheld_files(whole, own, plates)
    for name in ("run_inputs", "problems"):
        file = _without_sheet(pl.col("file"))
        own[name] = (
            own[name]
            .filter(~file.is_in(dropped).fill_null(False))
            .with_columns(
                file=file.replace_strict(renamed, default=pl.col("file"), return_dtype=pl.String)
            )
        )
    files = dict.fromkeys(dropped, WITHHELD) | renamed
    secrets = dict.fromkeys([*names, *columns], WITHHELD) | files
    secrets |= {PurePath(file).name: shown for file, shown in files.items()}
    for name, column in (("problems", "message"), ("plate_status", "reason")):
        is_own = ~pl.col("plate").is_in(plates).fill_null(False)
        texts = {text: _redacted(text, secrets) for text in own[name][column].drop_nulls().unique()}
        own[name] = own[name].with_columns(
            pl.when(is_own).then(pl.col(column).replace(texts)).otherwise(column)
        )
    settings = _without_files(screen.settings.model_dump(mode="json"), files)
    return replace(screen, tables=own, settings=Settings.model_validate(settings))


def _is_exclusion(decisions: pl.DataFrame) -> pl.Series:
    made = (Decision(**row) for row in decisions.drop("screen", "id").to_dicts())
    return pl.Series([d.takes_plate_out and not d.revoked_by for d in made], dtype=pl.Boolean)


def _without_rows_of(plates: list[str], table: str, rows: pl.DataFrame) -> pl.DataFrame:
    if "plate" not in TABLES[table].columns or table == "plate_status":
        return rows
    is_about = pl.col("plate").is_in(plates).fill_null(False)
    if table == "decisions":
        becomes_one = (pl.col("action") == "correct_barcode") & pl.col("value").is_in(plates)
        return rows.filter(pl.lit(_is_exclusion(rows)) | ~(is_about | becomes_one))
    return rows.filter(~is_about)


def _own_hits(hits: pl.DataFrame, wells: pl.DataFrame, plates: list[str]) -> pl.DataFrame:
    """A row lists the wells of analysed plates first, so one that lists no others has none."""
    theirs = rf"(^|, )({'|'.join(map(pl.escape_regex, plates))}) [A-Z]{{1,2}}\d\d\b"
    listed = pl.col("wells").str.replace_all(theirs, "").str.strip_prefix(", ")
    hits = hits.filter(listed.ne_missing(""))
    # An annotation that the own wells lack has come from the excluded plate's map.
    is_mixed = (listed != pl.col("wells")) | pl.col("treatment").is_in(
        wells["treatment"].drop_nulls().unique().implode()
    )
    checked = []
    for name in ("gene", *annotation_columns(hits, TABLES["hits"])):
        if name in wells.columns and hits[name].count():
            pair = pl.concat_str("treatment", name, separator="\n")
            is_own = pair.is_in(wells.select(pair.drop_nulls().unique()).to_series().implode())
            checked.append(pl.when(is_own | ~is_mixed).then(pl.col(name)).alias(name))
    return hits.with_columns(*checked, wells=listed)


def _names(tables: Iterable[pl.DataFrame]) -> set[str]:
    return {
        name
        for rows in tables
        for column in NAMING.intersection(rows.columns)
        for name in rows[column].drop_nulls().unique()
    }


def _unfilled_annotations(own: Tables) -> list[str]:
    wells, hits = own["normalised_wells"], own["hits"]
    return [
        name
        for name in annotation_columns(wells, TABLES["normalised_wells"])
        if not any(rows[name].count() for rows in (wells, hits) if name in rows.columns)
    ]


def _without_rows_naming(names: set[str], own: set[str], rows: pl.DataFrame) -> pl.DataFrame:
    def is_theirs(label: str) -> bool:
        """A sample or a feature is labelled as `Nutlin 10 uM | A549`: the longest name counts."""
        for part in label.split(" | "):
            words = part.split(" ")
            starts = (" ".join(words[:n]) for n in range(len(words), 0, -1))
            if next((s for s in starts if s in names or s in own), None) in names:
                return True
        return False

    if names:
        for column in NAMING.intersection(rows.columns):
            rows = rows.filter(~pl.col(column).is_in(list(names)).fill_null(False))
        for column in {"sample", "feature"}.intersection(rows.columns):
            labels = list(filter(is_theirs, rows[column].drop_nulls().unique()))
            rows = rows.filter(~pl.col(column).is_in(labels).fill_null(False))
    return rows


def _without_curves_of(names: set[str], plates: list[str], own: Tables) -> Tables:
    """Decisions on curves name treatments, cell lines and wells in their own words."""
    theirs, marks = set(map(folded, names)), dict.fromkeys(plates, "")
    ids = [
        key
        for key, curve, point in own["decisions"]["id", "curve", "point"].drop_nulls("curve").rows()
        if theirs.intersection(map(folded, curve_terms(curve).values()))
        or _redacted(point or "", marks) != (point or "")
    ]
    return {
        name: own[name].filter(~pl.col("id").is_in(ids))
        for name in ("decisions", "curve_decisions")
    }


def _without_sheet(file: pl.Expr) -> pl.Expr:
    return file.str.replace(r" \[[^\[]*\]$", "")


def _withheld_files(
    whole: Tables, own: Tables, plates: list[str]
) -> tuple[list[str], dict[str, str]]:
    """The files that held only excluded plates; and a neutral name for each that may have."""

    def sources(tables: Tables) -> set[str]:
        named = pl.concat(
            [
                tables["raw_plates"]["source_file"].unique(),
                tables["problems"].drop_nulls("plate")["file"].drop_nulls(),
            ]
        )
        return set(pl.select(_without_sheet(pl.lit(named))).to_series())

    serving, inputs = sources(own), whole["run_inputs"]
    raw = set(inputs.filter(kind="raw")["file"])
    dropped = sorted((sources(whole) - serving) & raw)
    own_plates = {*own["plate_status"]["plate"], *own["normalised_wells"]["layout"].unique()}
    marks = dict.fromkeys(own_plates - set(plates), "")
    renamed = {}
    for (kind,), of_kind in inputs.group_by("kind", maintain_order=True):
        if of_kind.height > 1 and kind not in ("settings", "decisions", "other_screens"):
            for number, file in enumerate(of_kind["file"], 1):
                is_own = file in serving or (
                    _redacted(file, marks) != file
                    and _redacted(file, dict.fromkeys(plates, "")) == file
                )
                if not is_own and file not in dropped:
                    renamed[file] = f"{kind} file {number}"
    return dropped, renamed


def _redacted(text: str, secrets: Mapping[str, str]) -> str:
    """Whole words only, so that P1 is not found in P10."""
    present = sorted(filter(text.__contains__, secrets), key=len, reverse=True)
    if not present:
        return text
    pattern = rf"(?<![^\W_])(?:{'|'.join(map(re.escape, present))})(?![^\W_])"
    return re.sub(pattern, lambda found: secrets[found[0]], text)


def _without_files(settings: Any, files: Mapping[str, str]) -> Any:
    if isinstance(settings, list):
        return [_without_files(item, files) for item in settings]
    if not isinstance(settings, dict):
        return settings
    cleaned = {key: _without_files(value, files) for key, value in settings.items()}
    if isinstance(path := settings.get("path"), str):
        name = PurePath(path).name
        shown = next((files[file] for file in files if PurePath(file).name == name), None)
        return {"path": shown} if shown else cleaned
    return cleaned
