"""A facility's own SQL models, in the home's models folder. A broken one fails alone."""

import re
from collections.abc import Mapping, Sequence
from keyword import iskeyword
from pathlib import Path

import duckdb
from duckdb.sqltypes import DuckDBPyType
from jinja2 import TemplateError

from screen_platform.common.problems import InputError, did_you_mean
from screen_platform.readers.text import read_text
from screen_platform.tables import TABLES
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import model_files
from screen_platform.warehouse.models import Model, column_types, load_models, parse_model
from screen_platform.warehouse.sql import identifier, literal

STATUS = "model_status"
NESTED_TYPES = {"list", "array", "struct", "map", "union"}
PLAIN_TYPES = {
    *(
        f"{sign}{size}"
        for sign in ("", "u")
        for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")
    ),
    *("boolean", "float", "double", "decimal", "varchar", "blob", "bit", "uuid", "enum", "null"),
    *("date", "time", "time with time zone", "interval", "timestamp with time zone"),
    *("timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"),
}
"""Those of DuckDB 1.1."""


def is_free_name(name: str) -> bool:
    is_taken = name in {STATUS, "report", "workbook", "screen_files", *TABLES, *load_models()}
    return (
        not is_taken and re.fullmatch(r"[a-z][a-z0-9_]*", name) is not None and not iskeyword(name)
    )


def read_own_models(home: Home) -> tuple[dict[str, Model], dict[str, str]]:
    """The sound ones, each after those that it refers to, and what is wrong with the others."""
    built_in = {*TABLES, *load_models()}
    pending, errors = {}, {}
    for path in model_files(home):
        if not is_free_name(path.stem):
            errors[path.stem] = (
                "rename the file, in lower-case letters, digits and underscores, "
                "and unlike any of our tables."
            )
        elif isinstance(model := _parse(path), str):
            errors[path.stem] = model
        else:
            pending[path.stem] = model
    models: dict[str, Model] = {}
    while ready := [n for n, model in pending.items() if set(model.refs) <= built_in | set(models)]:
        models |= {name: pending.pop(name) for name in ready}
    for name, model in pending.items():
        ref = next(ref for ref in model.refs if ref not in built_in and ref not in models)
        why = "is broken" if ref in errors or ref in pending else "does not exist"
        errors[name] = f"it refers to {ref}, which {why}.{did_you_mean(ref, built_in)}"
    return models, errors


def _parse(path: Path) -> Model | str:
    try:
        return parse_model(path, read_text(path, path.name))
    except (InputError, TemplateError, TypeError, ArithmeticError) as error:
        return f"{error}. Correct the file."


def _refuse_new_types(rows: duckdb.DuckDBPyRelation) -> None:
    for column, kind in zip(rows.columns, rows.types, strict=True):
        if not _is_known_to_old_clients(kind):
            raise duckdb.InvalidInputException(
                f"the column {column} has the type {kind}, with which DuckDB 1.1 could not open "
                "the warehouse. Cast it, for example to varchar."
            )


def _is_known_to_old_clients(kind: DuckDBPyType) -> bool:
    if kind.id not in NESTED_TYPES:
        return kind.id in PLAIN_TYPES
    parts = [part for _, part in kind.children if isinstance(part, DuckDBPyType)]
    return all(map(_is_known_to_old_clients, parts))


def create_own_views(
    database: duckdb.DuckDBPyConnection, home: Home, annotations: Mapping[str, Sequence[str]]
) -> tuple[dict[str, dict[str, str]], dict[str, str]]:
    """Returns the columns of those that work, and the errors of the others.

    Call it outside a transaction, which one error would end.
    """
    views = database.sql(
        "select view_name from duckdb_views() where database_name = current_database() "
        "and not internal"
    )
    for (name,) in views.fetchall():
        if name not in load_models() and name not in TABLES:
            database.execute(f"drop view {identifier(name)}")
    models, errors = read_own_models(home)
    columns = {}
    for name, model in models.items():
        try:
            statements = database.extract_statements(model.sql(annotations))
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise duckdb.InvalidInputException("a model is one select statement.")
            # As text, which only a client that asks for this view parses. A stored syntax tree
            # with a part that an older DuckDB does not know would keep it from opening the file.
            query = f"from query({literal(statements[0].query)})"
            _refuse_new_types(rows := database.sql(query))
            database.execute(f"create view {identifier(name)} as {query}")
            database.execute(f"comment on view {identifier(name)} is {literal(model.description)}")
            columns[name] = column_types(rows)
        except (duckdb.Error, TemplateError, TypeError) as error:
            errors[name] = " ".join(str(error).split())
    database.execute(
        f"create or replace table {STATUS} (model varchar, error varchar); "
        f"comment on table {STATUS} is 'One row per SQL model in the home, with why it is broken.';"
        f"comment on column {STATUS}.model is 'The name of its file.';"
        f"comment on column {STATUS}.error is 'Null if it works.'"
    )
    for name in models | errors:
        database.execute(
            f"insert into {STATUS} values ({literal(name)}, "
            f"{literal(errors[name]) if name in errors else 'null'})"
        )
    return columns, errors
