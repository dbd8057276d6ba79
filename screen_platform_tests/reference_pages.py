"""Writes docs/settings.md and docs/tables.md from the settings and the schemas: `make docs`."""

import json
from pathlib import Path

from screen_platform.engine import RESULTS
from screen_platform.settings.home import HomeSettings
from screen_platform.settings.schema import settings_schema
from screen_platform.tables import TABLES
from screen_platform.tables.columns import sql_types
from screen_platform.warehouse.catalogue import create_tables, create_views
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.sql import connect

DOCS = Path(__file__).parents[1] / "docs"
SHARING = ["MatrixSettings", "Source", "Activity"]
GENERATED = "<!-- Written by `make docs`. Edit the code that it describes. -->"


def markdown_table(header, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(c.split()).replace("|", "\\|") for c in cells) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def found_in(field, key):
    """The values of a key anywhere in a field's JSON Schema."""
    nested = [*field.get("anyOf", []), field.get("items"), field.get("additionalProperties")]
    inner = [value for part in nested if isinstance(part, dict) for value in found_in(part, key)]
    return [field[key], *inner] if key in field else inner


def key_table(properties):
    rows = {}
    for name, field in properties.items():
        groups = dict.fromkeys(ref.rpartition("/")[2] for ref in found_in(field, "$ref"))
        choices = dict.fromkeys(choice for values in found_in(field, "enum") for choice in values)
        meaning = [
            field.get("description", ""),
            *([f"One of {', '.join(f'`{choice}`' for choice in choices)}."] if choices else []),
            *(f"See [{group}](#{group.lower()})." for group in groups),
        ]
        default = field.get("default")
        shown = "" if default in (None, [], {}) or groups else f"`{json.dumps(default)}`"
        # Two spellings of one key share a row.
        rows.setdefault((shown.replace('"', ""), " ".join(meaning)), []).append(f"`{name}`")
    return markdown_table(
        ["Key", "Default", "Meaning"], [(", ".join(names), *row) for row, names in rows.items()]
    )


def group_text(name, properties, groups):
    """Keys that a group has in common with one of SHARING are listed under that one alone."""
    for other in SHARING:
        same = [key for key in properties if groups[other].get(key) == properties[key]]
        if other != name and len(same) >= 5:
            keys = ", ".join(f"`{key}`" for key in same)
            own = {key: field for key, field in properties.items() if key not in same}
            also = f"{keys} are as in [{other}](#{other.lower()})."
            return [also, key_table(own)] if own else [also]
        if other == name:
            break
    return [key_table(properties)]


def settings_page():
    schema = json.loads(settings_schema())
    parts = [
        "# Settings",
        "Every key is optional. Where a list is expected, one value will do.",
        "## screen.yaml",
        key_table(dict(sorted(schema["properties"].items()))),
    ]
    groups = {name: g["properties"] for name, g in schema["$defs"].items() if "properties" in g}
    for name, properties in groups.items():
        parts += [f"### {name}", *group_text(name, properties, groups)]
    home = HomeSettings.model_json_schema()
    parts += ["## platform.yaml", "In the home. See [running a facility](running.md)."]
    parts.append(key_table(home["properties"]))
    for name, group in home["$defs"].items():
        parts += [f"### {name}", key_table(group["properties"])]
    return parts


def tables_page():
    parts = [
        "# Data dictionary",
        "Every table is in the `main` schema of `warehouse.duckdb`, is named as its Dagster asset, "
        "and starts with `screen`. Null means undefined or not applicable, never 0. "
        "The same descriptions are comments in DuckDB and the column view in Dagster.",
        " · ".join(f"[{name}](#{name})" for name in (*TABLES, *load_models())),
    ]
    groups = {}
    for name in TABLES:
        groups.setdefault(RESULTS[name].group if name in RESULTS else "records", []).append(name)
    for group, names in groups.items():
        parts.append(f"## Group: {group}")
        for schema in map(TABLES.get, names):
            types = sql_types(schema)
            rows = [(f"`{n}`", types[n], c.description) for n, c in schema.columns.items()][1:]
            annotated = "" if schema.strict else " Your annotation columns follow these."
            parts += [f"### {schema.name}", schema.description + annotated]
            parts.append(markdown_table(["Column", "Type", "Meaning"], rows))
    parts += ["## SQL models", "Columns that a model passes on keep their meaning."]
    with connect() as database:
        create_tables(database)
        create_views(database, {})
        for name, model in load_models().items():
            columns = ", ".join(f"`{c}`" for c in database.table(name).columns)
            parts += [f"### {name}", model.description, f"Columns: {columns}."]
            if rows := [(f"`{column}`", text) for column, text in model.own_columns.items()]:
                parts.append(markdown_table(["Column", "Meaning"], rows))
    return parts


def pages():
    return {
        DOCS / name: "\n\n".join([GENERATED, *parts]) + "\n"
        for name, parts in (("settings.md", settings_page()), ("tables.md", tables_page()))
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
