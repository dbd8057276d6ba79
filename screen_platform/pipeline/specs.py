"""Dagster's view of each asset, all derived from schemas, results and SQL models."""

import warnings
from collections.abc import Iterable, Mapping
from functools import cache
from graphlib import TopologicalSorter

import dagster as dg

from screen_platform.engine import RESULTS, upstream
from screen_platform.engine.run_records import RECORD_TABLES
from screen_platform.pipeline.partitions import plates, screens
from screen_platform.tables import TABLES
from screen_platform.tables.columns import sql_types
from screen_platform.warehouse.catalogue import create_tables
from screen_platform.warehouse.models import Model, column_types, load_models
from screen_platform.warehouse.sql import connect, identifier

PLATE_ASSETS = [name for name, result in RESULTS.items() if result.grain == "plate"]
DELIVERABLES = {
    "report": "The client's report: one offline HTML file in the home's reports folder.",
    "workbook": "The report's tables as an Excel workbook, beside it.",
}
SCREEN_FILES = "screen_files"
NO_PARTITION = dg.SpecificPartitionsPartitionMapping([])
"""From a screen to its plates. Dagster's web server honours only its own mappings, and the one
that reaches a screen's plates reaches those of all other screens too."""
WATCHED = [
    *(name for name, result in RESULTS.items() if result.headline and name not in PLATE_ASSETS),
    "result_status",
    "report",
]
"""Those with the check up_to_date, which the graph shows. It shows no partition as unsynced."""
RECORD_SOURCES = {"plate_status": "raw_plates", "hit_changes": "hits"}
CHECKS = {
    "schema": (TABLES, "The rows fit the table's pandera schema. Others are not published."),
    "up_to_date": (WATCHED, "The result follows from the screen's files as they were last seen."),
    "verdict": (
        ["plate_qc"],
        "Fails if the plate failed QC, and no one has accepted it. A warning passes. "
        "plate_status lists a screen's failed plates, and those with warnings.",
    ),
    "input_accepted": (["plate_status"], "Passes if no file or plate was rejected."),
    "plates_pass": (["plate_status"], "Fails if a plate failed QC, and no one has accepted it."),
}


def _deps(names: Iterable[str], *, from_screen: bool = True) -> list[dg.AssetDep]:
    return [
        dg.AssetDep(
            name, partition_mapping=NO_PARTITION if from_screen and name in PLATE_ASSETS else None
        )
        for name in names
    ]


def files_spec() -> dg.AssetSpec:
    return dg.AssetSpec(
        SCREEN_FILES,
        description="A screen's folder. A change to it leaves the screen's results unsynced.",
        group_name="records",
        partitions_def=screens,
    )


def _table_spec(name: str) -> dg.AssetSpec:
    schema, result = TABLES[name], RESULTS.get(name)
    sources = upstream(name) if result else [RECORD_SOURCES.get(name, "plate_status")]
    # With a second root, "Materialize all" would not let one choose a plate.
    sources = sources or ([] if name == "raw_plates" else ["raw_plates"])
    if name not in PLATE_ASSETS:
        # Dagster calls an asset unsynced only when a direct input has changed.
        sources = [*sources, SCREEN_FILES]
    columns = [
        dg.TableColumn(
            column_name,
            sql_types(schema)[column_name],
            column.description,
            dg.TableColumnConstraints(nullable=column.nullable),
        )
        for column_name, column in schema.columns.items()
    ]
    return dg.AssetSpec(
        name,
        description=schema.description,
        deps=_deps(sources, from_screen=name not in PLATE_ASSETS),
        group_name=result.group if result else "records",
        kinds={"polars", "duckdb"},
        metadata={"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": name},
    )


@cache
def plate_specs() -> list[dg.AssetSpec]:
    return [_table_spec(name) for name in PLATE_ASSETS]


@cache
def screen_specs() -> list[dg.AssetSpec]:
    models = [
        dg.AssetSpec(
            name,
            description=model.documentation,
            deps=_deps(model.refs),
            group_name=model.layer,
            kinds={"sql", "duckdb"},
            metadata={"dagster/table_name": name},
        )
        for name, model in load_models().items()
    ]
    feeding_others = {source for name in RESULTS for source in upstream(name)}
    quoted = [
        name
        for name in (*RESULTS, *RECORD_TABLES)
        if name not in {*feeding_others, "result_status"}
    ]
    deliverables = [
        dg.AssetSpec(
            name,
            description=description,
            deps=_deps([*quoted, SCREEN_FILES]),
            group_name="delivery",
        )
        for name, description in DELIVERABLES.items()
    ]
    return [
        *(_table_spec(name) for name in TABLES if name not in PLATE_ASSETS),
        *models,
        *deliverables,
    ]


@cache
def reporting_order() -> dict[str, list[str]]:
    """Each asset with its inputs, and after them, as Dagster demands."""
    inputs = {
        spec.key.to_user_string(): [dep.asset_key.to_user_string() for dep in spec.deps]
        for spec in (*plate_specs(), *screen_specs())
    }
    in_order = TopologicalSorter(inputs).static_order()
    return {name: inputs[name] for name in in_order if name in inputs}


@cache
def generations() -> list[list[str]]:
    """The assets in groups, each of which has its inputs in the groups before it."""
    depths: dict[str, int] = {}
    for name, inputs in reporting_order().items():
        depths[name] = 1 + max((depths.get(source, -1) for source in inputs), default=-1)
    return [[n for n in depths if depths[n] == depth] for depth in sorted(set(depths.values()))]


def column_schema(
    model: Model, types: Mapping[str, str], others: Mapping[str, Model] = {}
) -> dg.TableSchema:
    return dg.TableSchema(
        [dg.TableColumn(name, kind, model.describe(name, others)) for name, kind in types.items()]
    )


def with_view_columns(spec: dg.AssetSpec) -> dg.AssetSpec:
    """Only DuckDB can tell them, and a run from the command line has no use for them."""
    if (name := spec.key.to_user_string()) not in load_models():
        return spec
    columns = column_schema(load_models()[name], _view_columns()[name])
    return spec.merge_attributes(metadata={"dagster/column_schema": columns})


@cache
def _view_columns() -> dict[str, dict[str, str]]:
    with connect() as database:
        create_tables(database)
        for name, model in load_models().items():
            database.execute(f"create view {identifier(name)} as {model.sql({})}")
        return {name: column_types(database.view(name)) for name in load_models()}


def check_specs(specs: list[dg.AssetSpec]) -> list[dg.AssetCheckSpec]:
    """None blocks: a result that fails yields no output, which stops what is downstream."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)
        return [
            dg.AssetCheckSpec(
                check,
                asset=name,
                description=description,
                partitions_def=plates if name in PLATE_ASSETS else screens,
            )
            for name in (spec.key.to_user_string() for spec in specs)
            for check, (assets, description) in CHECKS.items()
            if name in assets
        ]
