"""A cellHTS2 project's plate list, configuration, screen log and annotation, as our tables."""

import re
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from screen_platform.common.problems import InputError, Problem
from screen_platform.common.wells import PLATE_SHAPES, well_name
from screen_platform.screen.files.paths import InputFile
from screen_platform.screen.parsing.columns import Table
from screen_platform.screen.parsing.named_tables import RequiredColumns, read_tables
from screen_platform.screen.parsing.stacking import stack
from screen_platform.settings import Settings

PARTS = RequiredColumns(
    [{"file", "plate", "replicate"}, {"well", "content"}, {"well", "flag"}, {"well", "geneid"}],
    "the columns of a cellHTS2 file",
)
ROLES = {"sample": "sample", "neg": "negative", "pos": "positive", "other": "other"} | {
    "empty": "empty",
    "flagged": "empty",
}


@dataclass(frozen=True)
class Project:
    plate_list: Table
    configuration: Table
    log: Table | None
    annotation: Table | None


def find_project(files: list[InputFile]) -> Project | None:
    """By their columns, as the files may have any name."""
    found: list[list[Table]] = [[] for _ in PARTS.choices]
    for file in files:
        with suppress(InputError):
            table = read_tables(file, Settings(), PARTS, lambda _: None)[0]
            found[[part <= table.columns.keys() for part in PARTS.choices].index(True)].append(
                table
            )
    lists, configurations, logs, annotations = found
    if not lists or not configurations:
        return None
    # Published scores repeat the annotation's columns, with more beside them.
    annotations.sort(key=lambda table: "score" in table.columns)
    for tables in (lists, configurations, logs):
        if len(tables) > 1:
            message = f"it has the same columns as {tables[0].file.name}. Move one of them away."
            raise InputError(Problem(message, tables[1].file.name))
    return Project(
        lists[0], configurations[0], next(iter(logs), None), next(iter(annotations), None)
    )


def plate_list(project: Project) -> pl.DataFrame:
    """A row per file. cellHTS2's plate is our layout, and each of its replicates a plate."""
    rows = _numbered(stack([project.plate_list], []), ["plate", "replicate", "channel"])
    width = max(2, len(str(rows["plate"].max())))
    own = [name for name in rows.columns if name not in ("plate", "channel") and name[0] != "_"]
    has_channels = "channel" in rows.columns and rows["channel"].n_unique() > 1
    return rows.select(
        pl.format("{}_r{}", pl.col("plate").cast(str).str.zfill(width), "replicate").alias("plate"),
        pl.col("plate").alias("layout"),
        *own,
        *([pl.format("channel_{}", "channel").alias("readout")] if has_channels else []),
    )


def plate_map(project: Project, plates: pl.DataFrame) -> pl.DataFrame:
    """Plates and wells are regular expressions, `*` is all, and later lines win."""
    rules = stack([project.configuration], [])
    by = "batch" if "plate" not in rules.columns and "batch" in plates.columns else "layout"
    groups = dict(plates.select("layout", pl.col(by).cast(str).alias("group")).rows())
    selector = next((rules[name] for name in ("plate", "batch") if name in rules.columns), None)
    if selector is None or (selector.name == "batch" and by == "layout"):
        selector = pl.Series(["*"] * rules.height)
    stated = {key.lower(): value for key, value in project.configuration.block.details.items()}
    size = stated.get("wells") or str(rules["well"].n_unique())
    shape = {str(size): shape for size, shape in PLATE_SHAPES.items()}.get(size)
    if not shape:
        message = "the plate's size is unclear. Start the file with a line such as Wells: 384."
        raise InputError(Problem(message, project.configuration.file.name))
    wells = [well_name(r + 1, c + 1) for r in range(shape[0]) for c in range(shape[1])]
    content = {layout: dict.fromkeys(wells, "sample") for layout in sorted(groups)}
    for pattern, (well, name, file, line) in zip(
        selector, rules.select("well", "content", "_file", "_line").rows(), strict=True
    ):
        names = _matching(pattern, set(groups.values()), file, line)
        chosen = dict.fromkeys(_matching(well, set(wells), file, line), name or "empty")
        for layout in (layout for layout, group in groups.items() if group in names):
            content[layout] |= chosen
    is_uniform = len({tuple(of_layout.values()) for of_layout in content.values()}) == 1
    rows = [
        (layout, well, ROLES.get(name.lower()), None if name.lower() in ROLES else name)
        for layout in list(content)[: 1 if is_uniform else None]
        for well, name in content[layout].items()
    ]
    schema = {"layout": pl.Int64} | dict.fromkeys(["well", "role", "treatment"], pl.String)
    return pl.DataFrame(rows, schema, orient="row").drop(["layout"] * is_uniform)


def decisions(log: Table, plates: pl.DataFrame) -> pl.DataFrame:
    """Every line of the log masks a well. It names a file, or a plate and a replicate."""
    rows = stack([log], [])
    rows = (
        rows.rename({"sample": "replicate"}, strict=False)
        if "replicate" not in rows.columns
        else rows
    )
    if "plate" in rows.columns:
        rows = _numbered(rows, ["plate", "replicate", "channel"]).rename({"plate": "layout"})
        if "channel" in rows.columns and "readout" in plates.columns:
            rows = rows.with_columns(readout=pl.format("channel_{}", "channel"))
    keys: list[str] = [c for c in ("layout", "replicate", "readout") if c in rows.columns]
    keys = keys or ["file"]
    if keys[0] not in rows.columns:
        raise InputError(Problem("the log names neither plates nor files.", log.file.name))
    rows = rows.join(plates, on=keys, how="left", suffix="_listed", maintain_order="left")
    if unknown := rows.filter(pl.col("plate").is_null())["_line"].to_list():
        message = "the plate list has no such plate. Correct the line."
        raise InputError(*(Problem(message, log.file.name, line) for line in unknown))
    comment = pl.col("comment") if "comment" in rows.columns else pl.lit(None, pl.String)
    return rows.select(
        "plate",
        "well",
        *(["readout"] if "readout" in rows.columns else []),
        action=pl.lit("mask"),
        reason=comment.fill_null("flagged in the cellHTS2 screen log"),
    )


def _numbered(rows: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    numbers = pl.col([name for name in columns if name in rows.columns]).cast(int, strict=False)
    rows = rows.with_columns(numbers)
    if bad := rows.filter(pl.any_horizontal(numbers.is_null())).select("_file", "_line").rows():
        message = (
            "cellHTS2 needs a whole number for plate, replicate and channel. Correct the line."
        )
        raise InputError(*(Problem(message, file, line) for file, line in bad))
    return rows


def _matching(pattern: str | None, names: set[str], file: str, line: int) -> set[str]:
    """A whole number or a whole well means itself, and not all that contain it."""
    pattern = pattern or "$^"
    exact = re.sub(r"^([A-Z]+)(\d)$", r"\g<1>0\2", pattern).lstrip("0")
    if pattern == "*" or exact in names or exact.isdigit():
        found = names if pattern == "*" else {exact} & names
    else:
        every = pl.Series(sorted(names))
        found = set(every.filter(every.str.contains(pattern, strict=False)))
    if not found:
        raise InputError(Problem(f"{pattern} matches no plate or well. Correct it.", file, line))
    return found
