"""The report: one HTML file that needs no network."""

import os
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from screen_platform.common.wells import PLATE_SHAPES, ROW_NAMES
from screen_platform.report.delivery import Delivery
from screen_platform.report.notices import plotly_file as plotly_file
from screen_platform.report.notices import plotly_notices
from screen_platform.report.packing import pack, zipped
from screen_platform.report.record import run_facts
from screen_platform.report.scripts import join_modules, read_modules
from screen_platform.report.section import Content, Section
from screen_platform.report.wording import readout_labels

HERE = Path(__file__).parent
STYLES = ["page", "table", "plate_maps", "print"]
Kept = TypeVar("Kept")


def write_page(
    delivery: Delivery,
    sections: list[Section],
    folders: Sequence[Path],
    path: str | os.PathLike[str],
    *,
    kind: str = "Screen report",
) -> None:
    """`folders` have the sections' own templates, scripts and styles."""
    variables, blocks = lay_out(delivery, sections, pack)
    script, styles = bundle(folders, [section.name for section, _ in variables["sections"]])
    plotly, plotly_hash = _plotly()
    page = (
        templates(tuple(folders))
        .get_template("assets/page.html")
        .generate(
            variables,
            kind=kind,
            blocks=blocks,
            styles=styles,
            script=script,
            plotly=plotly,
            allowed_scripts=f"{policy_hash(script)} {plotly_hash}",
        )
    )
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def lay_out(
    delivery: Delivery, sections: Sequence[Section], keep: Callable[[pl.DataFrame], Kept]
) -> tuple[dict[str, Any], dict[str, Kept]]:
    """The variables of page.html, and what `keep` makes of each block of data.

    The sections lose their rows, so that only one section's need be in memory at a time.
    """
    shown = []
    blocks: dict[str, Kept] = {}
    columns: dict[str, list[dict[str, Any]]] = {}
    titles: dict[str, str] = {}
    for section in sections:
        if content := section.content(delivery):
            tables = content.tables
            columns |= {name: table.columns for name, table in tables.items()}
            titles |= {name: table.title for name, table in tables.items()}
            blocks |= {name: keep(frame) for name, frame in content.blocks()}
            emptied = {n: replace(t, rows=t.rows.clear(), first=None) for n, t in tables.items()}
            shown.append((section, Content(content.text, {}, emptied, (), content.left_out)))
            del content, tables
    variables = {
        "delivery": delivery,
        "facts": run_facts(delivery),
        "sections": shown,
        "columns": columns,
        "titles": titles,
        "notices": plotly_notices(),
        "labels": readout_labels(delivery),
        "geometry": {"shapes": PLATE_SHAPES, "rowNames": ROW_NAMES},
    }
    return variables, blocks


def bundle(
    folders: Sequence[Path], names: Sequence[str], *, first: Sequence[str] = ("sections",)
) -> tuple[str, str]:
    """The one script and the one style sheet of a page with these sections or further scripts."""
    folders = _with_own(folders)
    modules = read_modules(_files(folders, [*first, *names], "js"))
    # A script brings the style sheet of its name. A section's own comes last, and so wins.
    shared = [module.stem for module in modules if module.stem not in names]
    sheets = _files(folders, dict.fromkeys([*STYLES, *shared, *names]), "css")
    return join_modules(modules), "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets)


def _with_own(folders: Sequence[Path]) -> list[Path]:
    return [HERE / "sections", *folders, HERE / "assets"]


@cache
def templates(folders: tuple[Path, ...]) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([HERE, *_with_own(folders)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment


def _files(folders: Sequence[Path], names: Iterable[str], suffix: str) -> list[Path]:
    files = [folder / f"{name}.{suffix}" for name in names for folder in folders]
    return [file for file in files if file.exists()]


@cache
def _plotly() -> tuple[str, str]:
    """Packed to under half its size, and the hash under which it may run."""
    script = plotly_file().read_text(encoding="utf-8")
    return zipped(script.encode()), policy_hash(script)


def policy_hash(script: str) -> str:
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
