"""The tables and views of a database, with their comments."""

from collections.abc import Iterable, Mapping, Sequence

from duckdb import DuckDBPyConnection

from screen_platform.tables import TABLES
from screen_platform.tables.columns import sql_types
from screen_platform.warehouse.models import load_models, view_types
from screen_platform.warehouse.readings import ANALYSED, READINGS, WELLS, joined_columns
from screen_platform.warehouse.sql import identifier, literal

ANNOTATION = "Annotation from the screen's own files."
Annotations = Mapping[str, Sequence[str]]


def create_tables(database: DuckDBPyConnection, annotations: Annotations | None = None) -> None:
    for table in TABLES:
        _create_table(database, table, (annotations or {}).get(table, ()))


def create_views(database: DuckDBPyConnection, annotations: Annotations) -> None:
    for name, model in load_models().items():
        _create_view(database, name, model.sql(annotations))


def create_warehouse(database: DuckDBPyConnection, annotations: Annotations) -> None:
    """The same tables and views, but for those that are kept as `_readings`."""
    for table in TABLES:
        if table != WELLS:
            _create_table(database, table, annotations.get(table, ()))
    _create_readings(database, annotations[WELLS])
    _create_warehouse_views(database, [WELLS, *load_models()], annotations)


def alter_warehouse(database: DuckDBPyConnection, before: Annotations, after: Annotations) -> None:
    """Gives it other annotation columns. Call it outside a transaction."""
    altered = [table for table in after if after[table] != before[table]]
    for table in altered:
        _alter_annotations(database, table, before[table], after[table])
    views = [name for name, m in load_models().items() if set(m.annotated_tables) & set(altered)]
    _create_warehouse_views(database, [WELLS, *views] if WELLS in altered else views, after)


def _alter_annotations(
    database: DuckDBPyConnection, table: str, before: Sequence[str], after: Sequence[str]
) -> None:
    """A column can only be added last, and their order must not depend on which screen came
    first. So those behind a new one are moved, unless a view gives the order."""
    stored = READINGS if table == WELLS else table
    for name in set(before) - set(after):
        database.execute(f"alter table {stored} drop {identifier(name)}")
    kept = [name for name in before if name in after]
    in_place = [old for old, new in zip(kept, after, strict=False) if old == new or table == WELLS]
    for name in after:
        column = identifier(name)
        if name not in kept:
            database.execute(f"alter table {stored} add {column} varchar")
        elif name not in in_place:
            database.execute(
                f'alter table {stored} rename {column} to "moved column"; '
                f"alter table {stored} add {column} varchar; "
                f'update {stored} set {column} = "moved column" where "moved column" is not null; '
                f'alter table {stored} drop "moved column"'
            )
        if name not in in_place:
            database.execute(_comment(stored, name, ANNOTATION))


def _create_table(database: DuckDBPyConnection, table: str, annotations: Sequence[str]) -> None:
    _create(database, table, TABLES[table].description, _columns(table, annotations))


def _create_readings(database: DuckDBPyConnection, annotations: Sequence[str]) -> None:
    types, model = view_types(ANALYSED), load_models()[ANALYSED]
    joined = {to: (types[name], model.describe(name)) for name, to in joined_columns().items()}
    description = f"What {WELLS} and {ANALYSED} are kept in. Query those, as this may change."
    _create(database, READINGS, description, joined | _columns(WELLS, annotations))


def _columns(table: str, annotations: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """Each with its type and description."""
    schema = TABLES[table]
    ours = {c: (kind, schema.columns[c].description) for c, kind in sql_types(schema).items()}
    return ours | dict.fromkeys(annotations, ("varchar", ANNOTATION))


def _create(
    database: DuckDBPyConnection,
    table: str,
    description: str | None,
    columns: Mapping[str, tuple[str, str | None]],
) -> None:
    typed = ", ".join(f"{identifier(name)} {kind}" for name, (kind, _) in columns.items())
    statements = [
        f"create table {table} ({typed})",
        f"comment on table {table} is {literal(description)}",
        *(_comment(table, name, text) for name, (_, text) in columns.items()),
    ]
    database.execute(";".join(statements))


def _create_warehouse_views(
    database: DuckDBPyConnection, names: Iterable[str], annotations: Annotations
) -> None:
    for name in names:
        if name in (WELLS, ANALYSED):
            ours = TABLES[WELLS].columns if name == WELLS else view_types(ANALYSED)
            stored = {} if name == WELLS else joined_columns()
            columns = (
                f"{identifier(stored.get(column, column))} as {identifier(column)}"
                for column in (*ours, *annotations[WELLS])
            )
            _create_view(database, name, f"select {', '.join(columns)} from {READINGS}")
        else:
            _create_view(database, name, load_models()[name].sql(annotations))


def _create_view(database: DuckDBPyConnection, name: str, query: str) -> None:
    database.execute(f"create or replace view {identifier(name)} as {query}")
    columns = database.sql(f"from {identifier(name)}").columns
    if model := load_models().get(name):
        description, described = model.description, {c: model.describe(c) for c in columns}
    else:
        description = str(TABLES[name].description)
        described = {column: text for column, (_, text) in _columns(name, ()).items()}
    statements = [
        f"comment on view {identifier(name)} is {literal(description)}",
        *(_comment(name, column, described.get(column) or ANNOTATION) for column in columns),
    ]
    database.execute(";".join(statements))


def _comment(table: str, column: str, description: object) -> str:
    return f"comment on column {identifier(table)}.{identifier(column)} is {literal(description)}"
