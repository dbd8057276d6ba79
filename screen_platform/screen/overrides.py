"""Load a screen with settings and tables that are given in Python, over those of its folder."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ValidationError

from screen_platform.common.problems import InputError, Problem
from screen_platform.screen.files.inventory import Lineage, find_files, overlaid
from screen_platform.screen.load import Screen, load_files
from screen_platform.settings import Settings
from screen_platform.settings.file import FILE_NAME, read_settings
from screen_platform.settings.yaml_files import explain_mistake

SETTING_OF = {
    "wells": ("raw", "path"),
    "plate_map": ("plate_maps", "path"),
    "plates": ("plates", "path"),
    "library": ("annotations", "path"),
    "responses": ("responses", "path"),
    "matrix": ("matrix", "file"),
    "samples": ("matrix", "samples"),
}
"""The key of screen.yaml that would name each frame, were it a file."""


def load_overridden(
    folder: Path, overrides: Mapping[str, Any], frames: Mapping[str, pl.DataFrame], scratch: Path
) -> Screen:
    """The frames are written to `scratch` and read from there, so they meet a file's checks."""
    if not folder.is_dir():
        raise InputError(Problem(f"there is no folder {folder}. Name a screen's folder."))
    if not isinstance(overrides, Mapping):
        raise TypeError(f"settings must be a dict, not {type(overrides).__name__}")
    has_file = (folder / FILE_NAME).exists()
    stated = read_settings(folder).model_dump(exclude_unset=True) if has_file else {}
    stated = overlaid(stated, _as_text(overrides))
    paths = {name: scratch / f"{name}.csv" for name in frames}
    for name, path in paths.items():
        key, place = SETTING_OF[name]
        stated = overlaid(stated, {key: {place: str(path)}})
    lineage = _lineage(folder, validated(stated))
    for name, path in paths.items():
        _write(name, frames[name], path, has_comma=lineage.settings.decimal == "comma")
    files, problems = find_files(lineage)
    files = [
        replace(file, name=file.path.name) if file.path in paths.values() else file
        for file in files
        if has_file or file.path != folder / FILE_NAME
    ]
    return load_files(lineage, files, problems)


def _as_text(value: Any) -> Any:
    """As screen.yaml is read, so that the plate 7 and the plate "7" are one."""
    if isinstance(value, Mapping):
        return {str(key): _as_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | pl.Series):
        return [_as_text(item) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def validated(stated: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(stated)
    except ValidationError as error:
        messages = (explain_mistake(mistake, Settings) for mistake in error.errors())
        raise InputError(*(Problem(message, "settings") for message in messages)) from None


def _lineage(folder: Path, settings: Settings) -> Lineage:
    parent = settings.based_on and Path(os.path.normpath(folder / settings.based_on))
    return Lineage([(folder, settings), *(Lineage.of(parent).layers if parent else ())])


def _write(name: str, frame: pl.DataFrame, path: Path, *, has_comma: bool) -> None:
    if not isinstance(frame, pl.DataFrame):
        raise TypeError(f"{name} must be a Polars DataFrame, not {type(frame).__name__}")
    for column, dtype in frame.schema.items():
        if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
            message = f"the column {column} holds {dtype}. Make it text or numbers, or drop it."
            raise InputError(Problem(message, path.name))
    frame.write_csv(path, separator=";" if has_comma else ",", decimal_comma=has_comma)
