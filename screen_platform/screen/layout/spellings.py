"""Names that differ only in letter case, spacing, width or a closing full stop are one name."""

from collections.abc import Collection, Sequence

import polars as pl

from screen_platform.analysis.keys import DRUG_SLOTS
from screen_platform.common.problems import Problem, listing
from screen_platform.common.units import HOURS_PER, standard_dose
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.exclusion import included


def name_key(name: pl.Expr) -> pl.Expr:
    """Equal for spellings of one name. A space between digits counts: `1 23` is not `12 3`."""
    spaced = name.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    return spaced.str.replace_all(r"(\d)\s+(\d)", "${1}\0${2}").str.replace_all(r"\s", "")


def is_same_value(column: str, one: str, other: str) -> bool:
    """Whether two cells of one of our columns say the same."""
    if column.startswith("dose_unit"):
        return standard_dose(1, one.lower()) == standard_dose(1, other.lower())
    if column == "time_unit":
        return HOURS_PER.get(one.lower()) == HOURS_PER.get(other.lower())
    cells = pl.DataFrame({"text": [one, other]}).select(
        key=name_key(pl.col("text")), number=pl.col("text").cast(pl.Float64, strict=False)
    )
    return any(first is not None and first == second for first, second in cells.iter_columns())


def merge_names(
    rows: pl.DataFrame, split_by: Sequence[str], controls: Collection[str], findings: Findings
) -> pl.DataFrame:
    """One spelling for each treatment, cell line and value of a `split_by` column."""
    rows = merge_spellings(rows, [name for name, *_ in DRUG_SLOTS], controls, findings)
    for name in dict.fromkeys(["cell_line", *split_by]):
        if rows.schema.get(name) == pl.String and name not in ("plate", "well", "layout"):
            rows = merge_spellings(rows, [name], (), findings)
    return rows


def merge_spellings(
    rows: pl.DataFrame, columns: list[str], controls: Collection[str], findings: Findings
) -> pl.DataFrame:
    """The commonest spelling wins, but `controls` must still be found by letter case alone."""
    columns = [name for name in columns if rows[name].count()]
    if not columns:
        return rows
    name = pl.col("name")
    named = pl.DataFrame({"control": sorted(controls)}, {"control": pl.String})
    named = named.group_by(key=name_key(pl.col("control"))).first()
    chosen = pl.col("chosen")
    spellings = (
        pl.concat(included(rows)[columns].get_columns())
        .drop_nulls()
        .alias("name")
        .value_counts()
        .with_columns(key=name_key(name))
        .filter(pl.col("key").is_duplicated() | pl.col("key").is_in(named["key"].implode()))
        .sort("count", "name", descending=[True, False])
        .with_columns(chosen=name.first().over("key"))
        .join(named, on="key", how="left")
        .with_columns(
            chosen=pl.when(chosen.str.to_lowercase() != pl.col("control").str.to_lowercase())
            .then("control")
            .otherwise(chosen)
        )
        .filter(name != chosen)
        .sort("chosen", "name")
    )
    if spellings.is_empty():
        return rows
    pairs = [f"'{old}' as '{new}'" for old, new in spellings.select("name", "chosen").rows()]
    message = (
        f"{columns[0]}: names that differ only in letter case or spacing are taken as one: "
        f"{listing(pairs, 20)}."
    )
    findings.add(Problem(message, severity="info"))
    return rows.with_columns(pl.col(columns).replace(spellings["name"], spellings["chosen"]))
