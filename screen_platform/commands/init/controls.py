"""Draft the controls from their names, or else point to wells that look like controls."""

import re
from typing import Any

import polars as pl

from screen_platform.analysis.plates.design import SERIES_DOSES
from screen_platform.commands.init.proposed_settings import ProposedSettings
from screen_platform.common.names import column_name
from screen_platform.common.problems import counted, listing
from screen_platform.screen.parsing.descriptions import ROLES

# Within a role, the earlier pattern is the likelier reference.
NAMES = {
    "blank": [r"blanks?|background|no_?cells?|cell_?free|medi(a|um)_only"],
    "empty": [r"empty|unused"],
    "negative": [
        r"(\d\w*_)?(dmso|vehicle)(_(ctrl|control|only|\d[\d_]*pct))?",
        r"neg(ative)?_?(c(on)?tro?l|con)?_?\d*|nc_?\d?",
        r"(si|sg|sh)?_?(non_?target\w*|ntc?|otp_?nt)_?\d?",
        r"(si|sg|sh)?_?(scr(ambled?)?|allstars|e?gfp|r?luc\w*|lacz|ctrl)_?\d?",
        r"mock|untreated|water|h2o|pbs|ethanol|etoh|control",
    ],
    "positive": [
        r"pos(itive)?_?(c(on)?tro?l|con)?_?\d*|pc_?\d?|kill\w*",
        r"bzcl|benzethonium\w*|stauro\w*|sts|triton\w*|digitonin|(si|sg)?_?(plk1|tox|death)",
    ],
    "other": [r"cells?(_only)?|medi(a|um)"],
}
UNNAMED = r":[A-Z]{1,2}\d\d$"
"""A sample that is called by its layout and well."""
CONTROL_MAP = "controls.csv"
NO_MARKS = [
    "plate",
    "well",
    "layout",
    "readout",
    "treatment",
    "role",
    "cell_line",
    "solvent",
    "vehicle",
    "medium",
    "buffer",
]
MOST_MARKS = 2000
MOST_CONTROL_DOSES = 3
"""A drug at more doses is being tested, even if it is one that often serves as a control."""


def propose_controls(
    proposed: ProposedSettings, wells: pl.DataFrame, *, rest_are_controls: bool = False
) -> None:
    """`rest_are_controls`: every treatment that has a name is some kind of control."""
    named = wells.filter(
        pl.col("role").is_in(["sample", "negative"]),
        pl.col("treatment_2").is_null(),
        ~pl.col("treatment").str.contains(UNNAMED),
    )
    treatments = named.group_by("treatment", maintain_order=True).agg(
        per_plate=pl.struct("plate", "well").n_unique() / pl.col("plate").n_unique(),
        n_plates=pl.col("plate").n_unique(),
        doses=pl.col("dose").drop_nulls().unique(),
        unit=pl.col("dose_unit").drop_nulls().first(),
        is_negative=(pl.col("role") == "negative").any(),
    )
    guesses: list[tuple[tuple[float, float], str, Any]] = []
    comments, frequent = [], []
    for name, per_plate, n_plates, doses, unit, is_negative in treatments.rows():
        role, rank = _role_of(name) or ("other" if rest_are_controls else None, 0)
        if role == "positive" and len(doses) > MOST_CONTROL_DOSES:
            proposed.questions.append(
                f"Whether {name}, at {len(doses)} doses, is a positive control."
            )
        elif role and not (is_negative and name == "vehicle"):
            top = f"{max(doses):g} {unit or ''}".strip() if len(doses) > 1 else None
            guesses.append(((rank, -per_plate), role, name))
            if role == "positive" and top:
                guesses[-1:] = [
                    ((rank, 0), role, {"treatment": name, "dose": top}),
                    ((0, 0), "other", name),
                ]
            comments.append(f"{name}: about {counted(round(per_plate), 'well')} a plate.")
        elif per_plate >= 4 and len(doses) < 2 and 2 * n_plates > wells["plate"].n_unique():
            frequent += [] if is_negative else [name]
    controls: dict[str, list[Any]] = {}
    for _, role, control in sorted(guesses, key=lambda guess: guess[0]):
        controls.setdefault(role, []).append(control)
    if len(controls.get("negative", [])) > 1:
        controls["reference"] = controls["negative"][:1]
    stated = set(wells["role"].unique()) & {"negative", "positive"}
    if controls:
        proposed.set("controls", controls, "Guessed from their names. Check them.", *comments)
    else:
        about = (
            "The plate maps already give roles." if stated else "No name looks like a control's."
        )
        proposed.suggest("controls", {"negative": ["DMSO"], "positive": ["Staurosporine"]}, about)
    if 0 < len(frequent) <= 12:
        proposed.questions.append(
            f"Whether any of {listing(frequent, 12)} is a control, as each fills several wells."
        )
    if lacking := [role for role in ("negative", "positive") if role not in {*stated, *controls}]:
        proposed.questions.append(
            f"Which wells are the {' and the '.join(lacking)} controls. Name them under controls, "
            f"or give them a role in the plate map.{_unlike_columns(wells)}"
        )


def propose_control_column(proposed: ProposedSettings, wells: pl.DataFrame) -> None:
    """Where no treatment is called like a negative control, another column may mark them."""
    places = wells.unique(["plate", "well"], keep="last", maintain_order=True)
    if "negative" in places["role"] or "negative" in _roles_in(places["treatment"]).values():
        return
    for name in places.select(pl.col(pl.String)).drop(*NO_MARKS, strict=False).columns:
        if places[name].n_unique() > MOST_MARKS or name.startswith("_"):
            continue
        roles, header = _roles_in(places[name]), name.removesuffix("_annotation")
        # Beside NC and PC, a B is a blank.
        marks = {mark: mark for mark in roles} | {"B": "blank"}
        marked = places.filter(pl.col(name).is_in(list(marks)))
        if "negative" not in roles.values() or marked.height == places.height:
            continue
        if all(column_name(mark) in ROLES for mark in places[name].drop_nulls().unique()):
            proposed.set("columns", {"role": header}, f"{header} gives the roles.")
            return
        if _is_another_factor(places, pl.col(name).is_in(list(marks)).fill_null(False)):
            continue
        layout = marked.select("plate", "well", treatment=pl.col(name).replace(marks))
        proposed.tables[CONTROL_MAP] = layout
        about = f"{CONTROL_MAP} has the controls, as the column {header} marks them."
        proposed.set("plate_maps", [*proposed.keys.get("plate_maps", []), CONTROL_MAP], about)
        return


def _is_another_factor(places: pl.DataFrame, is_marked: pl.Expr) -> bool:
    """A control construct is given the same drugs as the others, and is then no vehicle."""
    named = places.filter(~pl.col("treatment").str.contains(UNNAMED))
    shared = named.filter((is_marked.any() & ~is_marked.all()).over("treatment"))
    return shared["treatment"].n_unique() > 1


def _roles_in(names: pl.Series) -> dict[str, str]:
    return {name: found[0] for name in names.drop_nulls().unique() if (found := _role_of(name))}


def _role_of(treatment: str) -> tuple[str, int] | None:
    name = column_name(treatment)
    return next(
        (
            (role, rank)
            for role, patterns in NAMES.items()
            for rank, pattern in enumerate(patterns)
            if re.fullmatch(pattern, name)
        ),
        None,
    )


def _unlike_columns(wells: pl.DataFrame) -> str:
    """Controls often fill a column, and a killing one then reads far below the plate. So does the
    top dose of a dose plate."""
    if "readout" not in wells.columns or wells["dose"].drop_nulls().n_unique() >= SERIES_DOSES:
        return ""
    value = pl.col("value")
    ratios = (
        wells.filter(pl.col("readout") == pl.col("readout").first())
        .select("col", ratio=value / value.median().over("plate", "time_h"))
        .group_by("col")
        .agg(pl.col("ratio").median())
    )
    low = sorted(ratios.filter(pl.col("ratio") < 0.3)["col"])
    return (
        f" These columns read far below their plates: {listing(low)}." if 0 < len(low) < 5 else ""
    )
