"""Keep the facility's folders out of files that go to a client."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from screen_platform.report.delivery import Delivery, once_a_delivery

OUTSIDE = r"(?:[A-Za-z]:|~|\.\.)?[/\\]"
FOLDER_OF_PATH = re.compile(rf"^{OUTSIDE}(?:.*[/\\](?=.))?")
FOLDER_IN_SENTENCE = re.compile(rf"(?<![^\s'\"(\[]){OUTSIDE}(?:[^\s/\\'\"]*[/\\])+")
FILE_COLUMNS = {"file", "source_file", "read"}
SENTENCE_COLUMNS = {"problems": "message", "plate_status": "reason"}


def file_name(path: str) -> str:
    """A path inside the screen's folder as it is; of any other, the last part."""
    return FOLDER_OF_PATH.sub("", path)


def settings_without_folders(settings: Any) -> Any:
    """Takes settings as parsed JSON. Any setting may hold a path."""
    if isinstance(settings, list):
        return [settings_without_folders(item) for item in settings]
    if isinstance(settings, dict):
        return {key: settings_without_folders(value) for key, value in settings.items()}
    return (file_name(settings) or settings) if isinstance(settings, str) else settings


def files_without_folders(rows: pl.DataFrame) -> pl.DataFrame:
    files = [column for column in rows if column.name in FILE_COLUMNS and column.dtype == pl.String]
    return rows.with_columns(_each_distinct(column, file_name) for column in files)


def _each_distinct(texts: pl.Series, clean: Callable[[str], str]) -> pl.Series:
    return texts.replace({text: clean(text) for text in texts.drop_nulls().unique()})


@once_a_delivery
def without_folders(delivery: Delivery) -> Delivery:
    """Cleans the sentences. Columns of file names are cleaned where they are listed."""
    in_sentence = partial(_sentence_without, _known_folders(delivery))
    tables = {
        name: delivery.rows(name).with_columns(
            _each_distinct(delivery.rows(name)[column], in_sentence)
        )
        for name, column in SENTENCE_COLUMNS.items()
    }
    because = delivery.outdated_because
    return replace(
        delivery.with_tables(**tables), outdated_because=because and in_sentence(because)
    )


def _known_folders(delivery: Delivery) -> list[str]:
    """Longest first. A pattern cannot tell where a folder with spaces ends, but these can."""
    paths = list(_texts(delivery.settings.model_dump(mode="json")))
    for folder in delivery.rows("runs")["folder"]:
        paths += [folder, f"{folder}/screen.yaml"]
    for name in ("problems", "decisions", "run_inputs"):
        paths += delivery.rows(name)["file"].drop_nulls().to_list()
    folders = {path.removesuffix(file_name(path)) for path in paths}
    return sorted((folder for folder in folders if len(folder) > 3), key=len, reverse=True)


def _texts(settings: Any) -> Iterator[str]:
    if isinstance(settings, str):
        yield settings
    elif isinstance(settings, list | dict):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from _texts(value)


def _sentence_without(folders: list[str], sentence: str) -> str:
    for folder in folders:
        # What is left of a deeper path stays a path, which the pattern then shortens.
        sentence = re.sub(rf"{re.escape(folder)}(?=[^\s/]*/)", "/…/", sentence).replace(folder, "")
    return FOLDER_IN_SENTENCE.sub("", sentence)
