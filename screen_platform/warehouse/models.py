"""The SQL models in dbt_like_sql, which become views.

A model opens with comments: its description, then `column: description` for columns of its own.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path

from duckdb import DuckDBPyRelation
from jinja2 import StrictUndefined, Template
from jinja2.sandbox import SandboxedEnvironment

from screen_platform.common.source_code import SQL_MODELS
from screen_platform.tables import TABLES
from screen_platform.tables.columns import sql_types
from screen_platform.warehouse.sql import connect, identifier

TEMPLATES = SandboxedEnvironment(undefined=StrictUndefined)


@dataclass(frozen=True)
class Model:
    name: str
    layer: str
    description: str
    own_columns: dict[str, str]
    refs: list[str]
    annotated_tables: list[str]
    """Those whose annotations it passes on."""
    source: str
    template: Template

    def sql(self, annotations: Mapping[str, Sequence[str]]) -> str:
        """`annotation_of(table)` lists the users' columns of a table, each after a comma."""

        def annotation_of(table: str, alias: str | None = None) -> str:
            prefix = f"{alias}." if alias else ""
            return "".join(f", {prefix}{identifier(name)}" for name in annotations.get(table, ()))

        return self.template.render(ref=identifier, annotation_of=annotation_of)

    @property
    def documentation(self) -> str:
        return f"{self.description}\n\n```sql\n{self.source}\n```"

    @property
    def tables(self) -> list[str]:
        """The tables that it reads, through any models between."""
        nested = ([ref] if ref in TABLES else load_models()[ref].tables for ref in self.refs)
        return list(dict.fromkeys(table for tables in nested for table in tables))

    @property
    def is_across_screens(self) -> bool:
        """It then has no rows of one screen's own."""
        return "screen_record" in self.tables

    def describe(self, column: str, others: Mapping[str, "Model"] = {}) -> str | None:
        """A column that it passes on keeps its description. `others` are a facility's models."""
        inherited = (
            TABLES[ref].columns[column].description
            if ref in TABLES and column in TABLES[ref].columns
            else None
            if ref in TABLES
            else {**load_models(), **others}[ref].describe(column, others)
            for ref in self.refs
        )
        return self.own_columns.get(column) or next(filter(None, inherited), None)


def column_types(view: DuckDBPyRelation) -> dict[str, str]:
    return {name: str(kind).lower() for name, kind in zip(view.columns, view.types, strict=True)}


@cache
def load_models() -> dict[str, Model]:
    """Each comes after those that it refers to."""
    models = {
        path.stem: parse_model(path, path.read_text(encoding="utf-8"))
        for path in sorted(SQL_MODELS.glob("*/*.sql"))
    }
    order = TopologicalSorter({name: model.refs for name, model in models.items()}).static_order()
    return {name: models[name] for name in order if name not in TABLES}


def view_types(name: str) -> dict[str, str]:
    """The other columns of a model that passes annotations on, as DuckDB sees them."""
    return _view_types()[name]


@cache
def _view_types() -> dict[str, dict[str, str]]:
    """Of the models that pass annotations on, and of those that they read."""
    models = load_models()
    needed = {name for name, model in models.items() if model.annotated_tables}
    for name in reversed(models):
        needed |= set(models[name].refs) if name in needed else set()
    views = [name for name in models if name in needed]
    with connect() as database:
        for name in needed & TABLES.keys():
            columns = (f"{identifier(c)} {kind}" for c, kind in sql_types(TABLES[name]).items())
            database.execute(f"create table {name} ({', '.join(columns)})")
        for name in views:
            database.execute(f"create view {name} as {models[name].sql({})}")
        return {name: column_types(database.view(name)) for name in views}


def parse_model(path: Path, source: str) -> Model:
    comments = [
        line[2:].strip() for line in takewhile(lambda s: s.startswith("--"), source.splitlines())
    ]
    columns = [re.fullmatch(r"([a-z0-9_]+): (.*)", comment) for comment in comments]
    template = TEMPLATES.from_string(source)
    refs: list[str] = []
    annotated: list[str] = []
    template.render(ref=refs.append, annotation_of=lambda table, *_: annotated.append(table))
    return Model(
        name=path.stem,
        layer=path.parent.name,
        description=" ".join(
            text for text, column in zip(comments, columns, strict=True) if not column
        ),
        own_columns={column[1]: column[2] for column in columns if column},
        refs=list(dict.fromkeys(refs)),
        annotated_tables=annotated,
        source=source,
        template=template,
    )
