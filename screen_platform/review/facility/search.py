"""Find a compound, a gene or a barcode in every screen, with what each screen said of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from screen_platform.common.problems import InputError
from screen_platform.review.facility.stored import Glance, glance_at, stacked
from screen_platform.tables import TABLES
from screen_platform.tables.earlier import in_current_form
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.store import known_screens
from screen_platform.warehouse.trial import view_rows

MOST_MATCHES, MOST_SCREENS, MOST_RESULTS = 12, 30, 4
HISTORY = "treatment_history"
DRUGS = ["treatment", "treatment_2", "treatment_3"]
PUNCTUATION = r"[\s_-]"
EXACT, START, INSIDE = range(3)


def search(home: Home, query: str) -> dict[str, Any]:
    """Exact matches first. Letter case, spaces and hyphens do not count."""
    glances = []
    for store in known_screens(home):
        # The overview names a screen that cannot be read.
        with suppress(InputError, OSError):
            glances.append(glance_at(store))
    sought = re.sub(PUNCTUATION, "", query.lower())
    if not sought or not glances:
        return {"n_matches": 0, "matches": []}
    counted = view_rows("stg_counted_screens", lambda name: _small(name, glances))["screen"]
    first_analyses = [glance for glance in glances if glance.store.screen in counted]
    scans = [scan for glance in first_analyses for scan in _names(glance, sought)]
    scans.append(_matching(_small("plate_status", glances).lazy(), "plate", "plate", sought))
    matches = _ranked(pl.concat(pl.collect_all(scans)), sought)
    best = matches.head(MOST_MATCHES)
    history = _history(first_analyses, best)
    plates = view_rows("stg_plate_verdicts", lambda name: _small(name, glances))
    return {
        "n_matches": matches.height,
        "matches": [match | _places(match, history, plates) for match in best.to_dicts()],
    }


def _small(name: str, glances: list[Glance]) -> pl.DataFrame:
    return stacked(name, (glance.tables[name] for glance in glances))


def _scans(glance: Glance) -> Iterator[tuple[str, pl.LazyFrame]]:
    """Of the tables that hold results of treatments."""
    for table in load_models()[HISTORY].tables:
        if table in glance.state.files and "treatment" in TABLES[table].columns:
            path = glance.store.path / glance.state.files[table]
            yield table, pl.scan_parquet(path, glob=False)


def _names(glance: Glance, sought: str) -> Iterator[pl.LazyFrame]:
    for table, rows in _scans(glance):
        schema = rows.collect_schema()
        for drug in (column for column in DRUGS if column in schema):
            yield _matching(rows, "treatment", drug, sought)
        if "gene" in schema:
            yield _matching(rows.select("screen", _genes()).explode("gene"), "gene", "gene", sought)
        # A library often knows a compound by a number, and has its name in another column.
        for column, dtype in schema.items():
            if dtype == pl.String and column not in TABLES[table].columns:
                yield _matching(rows, "treatment", "treatment", sought, column)


def _genes() -> pl.Expr:
    return pl.col("gene").str.split("; ")


def _loose(column: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase().str.replace_all(PUNCTUATION, "")


def _matching(
    rows: pl.LazyFrame, kind: str, named_by: str, sought: str, column: str | None = None
) -> pl.LazyFrame:
    # One pattern, as respelling every name of every screen would take seconds.
    pattern = "(?i)" + f"{PUNCTUATION}*".join(map(pl.escape_regex, sought))
    return (
        rows.filter(pl.col(column or named_by).str.contains(pattern))
        .select(
            pl.lit(kind).alias("kind"), name=named_by, found_as=column or named_by, screen="screen"
        )
        .drop_nulls()
        .unique()
    )


def _ranked(found: pl.DataFrame, sought: str) -> pl.DataFrame:
    fit = (
        pl.when(_loose("found_as") == sought)
        .then(EXACT)
        .when(_loose("found_as").str.starts_with(sought))
        .then(START)
        .otherwise(INSIDE)
    )
    order = [fit, pl.col("name") != pl.col("found_as"), pl.col("name").str.len_chars()]
    return (
        found.sort(*order, "name", "kind", "found_as", "screen")
        .group_by("kind", "name", maintain_order=True)
        .agg(pl.col("found_as").first(), screens=pl.col("screen").unique(maintain_order=True))
    )


def _history(glances: list[Glance], matches: pl.DataFrame) -> pl.DataFrame:
    """The rows of treatment_history for these treatments and genes."""
    drugs, genes = (matches.filter(kind=kind)["name"].to_list() for kind in ("treatment", "gene"))
    screens = {screen for its_screens in matches["screens"] for screen in its_screens}
    glances = [glance for glance in glances if glance.store.screen in screens]
    parts: dict[str, list[pl.DataFrame]] = {
        "screen_record": [glance.tables["screen_record"] for glance in glances]
    }
    for glance in glances:
        for table, rows in _scans(glance):
            schema = rows.collect_schema()
            tests = [pl.col(drug).is_in(drugs) for drug in DRUGS if drug in schema]
            if genes and "gene" in schema:
                tests.append(_genes().list.eval(pl.element().is_in(genes)).list.any())
            its_rows = rows.filter(pl.any_horizontal(tests)).collect()
            parts.setdefault(table, []).append(in_current_form(table, its_rows))
    return view_rows(HISTORY, lambda name: stacked(name, parts.get(name, [])))


def _places(match: dict[str, Any], history: pl.DataFrame, plates: pl.DataFrame) -> dict[str, Any]:
    """For each screen, the latest first, its most telling results."""
    name = match["name"]
    if match["kind"] == "plate":
        places = plates.filter(plate=name).sort("screen")
    else:
        is_gene = match["kind"] == "gene"
        is_hit = pl.col("outcome").str.ends_with(" hit").fill_null(False)
        strength = pl.when(pl.col("result") == "hits").then(pl.col("value").abs())
        places = (
            history.filter(_genes().list.contains(name) if is_gene else pl.col("treatment") == name)
            .sort("first_run_at", strength.is_null(), is_hit, strength, descending=True)
            .group_by("screen", maintain_order=True)
            .agg(
                n_results=pl.len(),
                n_hits=is_hit.sum(),
                results=pl.struct(pl.all()).head(MOST_RESULTS),
            )
        )
    return {"n_screens": places.height, "screens": places.head(MOST_SCREENS)}
