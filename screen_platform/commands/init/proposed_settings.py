"""A screen.yaml in the making: its keys with their comments, and what is still open."""

import os
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from screen_platform.commands.console import plain
from screen_platform.settings import Settings

SCHEMA_FILE = ".screen.schema.json"


@dataclass
class ProposedSettings:
    folder: Path
    origin: Path
    keys: dict[str, Any] = field(default_factory=dict)
    comments: dict[str, list[str]] = field(default_factory=dict)
    examples: dict[str, Any] = field(default_factory=dict)
    """Keys that are written commented out, for the user to fill in."""
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Files to write beside it."""
    findings: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)

    @property
    def settings(self) -> Settings:
        return Settings.model_validate(self.keys)

    def set(self, key: str, value: Any, *comments: str) -> None:
        is_addition = isinstance(value, dict) and isinstance(self.keys.get(key), dict)
        self.keys[key] = self.keys[key] | value if is_addition else value
        self.comments[key] = [*self.comments.get(key, []), *comments]

    def suggest(self, key: str, value: Any, *comments: str) -> None:
        self.examples[key] = value
        self.comments[key] = [*self.comments.get(key, []), *comments]

    def ask(self, question: str) -> None:
        if question not in self.questions:
            self.questions.append(question)

    def split_by(self, names: list[str], comment: str) -> None:
        self.set("split_by", list(dict.fromkeys([*self.keys.get("split_by", []), *names])), comment)

    def path_to(self, path: Path) -> str:
        """Relative inside the screen's folder, so that it can be moved whole."""
        is_inside = path.is_relative_to(self.folder)
        return (Path(os.path.relpath(path, self.folder)) if is_inside else path).as_posix()

    def as_yaml(self) -> str:
        lines = [f"# yaml-language-server: $schema={SCHEMA_FILE}", *_comment(*self.findings)]
        if self.questions:
            lines += ["#", "# Not worked out:", *_comment(*self.questions, bullet="- ")]
        for key, comments in self.comments.items():
            lines += ["", *_comment(*comments)]
            if key in self.keys:
                lines += _dumped(key, self.keys[key])
            else:
                lines += [f"# {line}" for line in _dumped(key, self.examples[key])]
        return "\n".join(lines) + "\n"


def _dumped(key: str, value: Any) -> list[str]:
    is_short = len(str(value)) < 70 and isinstance(value, list)
    style = None if isinstance(value, dict) or is_short else False
    text = yaml.safe_dump(
        {key: value}, sort_keys=False, allow_unicode=True, default_flow_style=style, width=1000
    )
    return text.splitlines()


def _comment(*paragraphs: str, bullet: str = "") -> list[str]:
    indents = {"initial_indent": f"# {bullet}", "subsequent_indent": "# " + " " * len(bullet)}
    return [
        line
        for paragraph in paragraphs
        for line in textwrap.wrap(
            " ".join(plain(paragraph).split()),
            100,
            break_long_words=False,
            break_on_hyphens=False,
            **indents,  # type: ignore[arg-type]
        )
    ]
