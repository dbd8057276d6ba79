"""Keep the facility's folders out of files that go to a client."""

import re
from collections import ChainMap
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from screen_platform.report.delivery import Delivery

OUTSIDE = r"(?:[A-Za-z]:|~|\.\.)?[/\\]"
FOLDER_OF_PATH = re.compile(rf"^{OUTSIDE}(?:.*[/\\](?=.))?")
FOLDER_IN_SENTENCE = re.compile(rf"(?<![^\s'\"(\[]){OUTSIDE}(?:[^\s/\\'\"]*[/\\])+")
FILE_COLUMNS = {"problems": "file", "decisions": "file", "run_inputs": "file"}
SENTENCE_COLUMNS = {"problems": "message", "plate_status": "reason"}


def file_name(path: str) -> str:
    """A path inside the screen's folder as it is; of any other, the last part."""
    return FOLDER_OF_PATH.sub("", path)


def settings_without_folders(settings: Any) -> Any:
    """Takes settings as parsed JSON."""
    if isinstance(settings, list):
        return [settings_without_folders(item) for item in settings]
    if isinstance(settings, dict):
        return {
            key: file_name(value)
            if key == "path" and isinstance(value, str)
            else settings_without_folders(value)
            for key, value in settings.items()
        }
    return settings


def without_folders(delivery: Delivery) -> Delivery:
    tables: dict[str, pl.DataFrame] = {}
    in_sentence = partial(_sentence_without, _known_folders(delivery))
    for columns, clean in ((FILE_COLUMNS, file_name), (SENTENCE_COLUMNS, in_sentence)):
        for name, column in columns.items():
            rows = tables.get(name, delivery.rows(name))
            cleaned = [text and clean(text) for text in rows[column]]
            tables[name] = rows.with_columns(pl.Series(column, cleaned, pl.String))
    because = delivery.outdated_because
    others: Any = delivery.tables
    return replace(
        delivery, tables=ChainMap(tables, others), outdated_because=because and in_sentence(because)
    )


def _known_folders(delivery: Delivery) -> list[str]:
    """Longest first. A pattern cannot tell where a folder with spaces ends, but these can."""
    sources = [item for _, value in delivery.settings if isinstance(value, list) for item in value]
    paths = [source.path for source in sources if hasattr(source, "path")]
    for folder in delivery.rows("runs")["folder"]:
        paths += [folder, f"{folder}/screen.yaml"]
    for name, column in FILE_COLUMNS.items():
        paths += delivery.rows(name)[column].drop_nulls().to_list()
    folders = {path.removesuffix(file_name(path)) for path in paths}
    return sorted((folder for folder in folders if len(folder) > 3), key=len, reverse=True)


def _sentence_without(folders: list[str], sentence: str) -> str:
    for folder in folders:
        # What is left of a deeper path stays a path, which the pattern then shortens.
        sentence = re.sub(rf"{re.escape(folder)}(?=[^\s/]*/)", "/…/", sentence).replace(folder, "")
    return FOLDER_IN_SENTENCE.sub("", sentence)
