"""Try other hit limits, and keep them as a second analysis."""

import os
import re
from pathlib import Path
from typing import Any, Literal

import polars as pl
import yaml
from filelock import FileLock

from screen_platform.analysis.keys import CONDITION
from screen_platform.analysis.labels import joined
from screen_platform.analysis.viability.rules import BY_EFFECT, BY_FOLD, BY_SCORE
from screen_platform.common.problems import InputError, Problem
from screen_platform.delivery.folders import new_folder
from screen_platform.delivery.treatments import NAMES
from screen_platform.features.viability.rules import rules_of
from screen_platform.review.warm import TrialAnalysis
from screen_platform.review.web import Body
from screen_platform.screen.files.inventory import Lineage
from screen_platform.screen.overrides import validated
from screen_platform.settings import Settings
from screen_platform.settings.file import FILE_NAME
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.store import ScreenStore, known_screens

Limit = Literal["z", "z_measurement", "fold_below", "fold_above", "effect_pct"]
LIMITS_OF: dict[str, list[Limit]] = {
    BY_FOLD: ["z", "fold_below", "fold_above"],
    BY_EFFECT: ["z", "effect_pct"],
    BY_SCORE: ["z_measurement"],
}
SAFE_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_. -]{0,78}[A-Za-z0-9_-])?")
SEARCHED = ["name", "gene"]


class LimitSet(Body):
    readout: str | None = None
    """One that has limits of its own; None for the screen's."""
    limits: dict[Limit, float]


def limits_in_force(trial: TrialAnalysis) -> list[LimitSet]:
    """Only those that some readout is judged by."""
    settings = trial.screen.settings
    rules = rules_of(trial["readout_assays"], settings.hits, settings.readouts)
    own = {name: readout.hits for name, readout in settings.readouts.items() if readout.hits}
    sets: dict[str | None, dict[Limit, float]] = {}
    for readout in trial["hits"]["readout"].unique().sort():
        stated = own.get(readout, settings.hits)
        limits = {name: getattr(stated, name) for name in LIMITS_OF[rules.of(readout).needs]}
        sets.setdefault(readout if readout in own else None, {}).update(limits)
    return [LimitSet(readout=readout, limits=limits) for readout, limits in sets.items()]


def as_keys(trial: TrialAnalysis, wanted: list[LimitSet]) -> dict[str, Any]:
    """What a second analysis has to state in its screen.yaml."""
    in_force = {one.readout: one.limits for one in limits_in_force(trial)}
    keys: dict[str, Any] = {}
    for one in wanted:
        if one.readout not in in_force:
            raise InputError(Problem("the screen's hit rules have changed. Reload the page."))
        if one.limits == in_force[one.readout]:
            continue
        # All of the set, since to state z alone would move z_measurement along.
        limits = {"hits": in_force[one.readout] | one.limits}
        if one.readout is None:
            keys |= limits
        else:
            keys.setdefault("readouts", {})[one.readout] = limits
    return keys


def settings_with(folder: Path, keys: dict[str, Any]) -> Settings:
    """Exactly those of a second analysis with these keys."""
    return Lineage([(folder, validated(keys)), *Lineage.of(folder).layers]).settings


def compared_calls(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """The calls under other limits, the strongest first, each with its `change` and `name`."""
    was, now = pl.col("_was"), pl.col("direction")
    change = (
        pl.when(now.is_not_null() & now.ne_missing(was))
        .then(pl.lit("gained"))
        .when(was.is_not_null() & now.is_null())
        .then(pl.lit("lost"))
    )
    shown = ["gene", "status", "direction", "is_unreliable", "score", "fold", "effect_pct"]
    return (
        after.select(*CONDITION, *shown)
        .join(
            before.select(*CONDITION, _was="direction").drop_nulls("_was"),
            on=CONDITION,
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )
        .with_columns(change=change, name=joined(pl.col(NAMES), separator=" + "))
        .drop("_was")
        .sort(pl.col("score").abs(), descending=True, nulls_last=True, maintain_order=True)
    )


def create_analysis(first: ScreenStore, name: str, keys: dict[str, Any]) -> ScreenStore:
    """In the home's screens folder, which is watched, and writable if the first one's is not."""
    home = first.home
    if not SAFE_NAME.fullmatch(name):
        message = (
            "a name has up to 80 letters, digits, spaces and - _ . and starts with a letter or "
            "digit. It does not end in a space or a dot."
        )
        raise InputError(Problem(message))
    folder, parent = home.screens / name, first.folder()
    # Within the home it is relative, so that the home can be moved.
    based_on = os.path.relpath(parent, folder) if parent.is_relative_to(home.root) else str(parent)
    text = yaml.safe_dump({"based_on": based_on} | keys, sort_keys=False, allow_unicode=True)
    with FileLock(home.store / "naming.lock"):
        if name.casefold() in _names_in_use(home):
            raise InputError(Problem(f"the name {name} is taken. Choose another."))
        with new_folder(folder) as draft:
            (draft / FILE_NAME).write_text(text, encoding="utf-8")
    return ScreenStore(home, name)


def _names_in_use(home: Home) -> set[str]:
    """In any letter case, which some file systems do not tell apart."""
    names = [store.screen for store in known_screens(home)]
    names += [path.name for path in home.screens.iterdir()]
    return {name.casefold() for name in [*names, *(path.stem for path in home.reports.iterdir())]}
