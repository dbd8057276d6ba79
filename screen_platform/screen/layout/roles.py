"""Which wells are samples and controls, and which negative control normalises."""

import re

import polars as pl

from screen_platform.analysis.groups import group_ids
from screen_platform.analysis.keys import DRUG_SLOTS, TREATMENT
from screen_platform.analysis.labels import control_name
from screen_platform.common.problems import Problem, did_you_mean, listing
from screen_platform.common.units import UG_PER_ML, comparable_dose
from screen_platform.screen.findings import Findings
from screen_platform.screen.layout.doses import pack_drugs, standardise_doses
from screen_platform.screen.layout.exclusion import included
from screen_platform.screen.layout.joining import annotation_name
from screen_platform.screen.layout.rounding import rounding_error
from screen_platform.screen.parsing.descriptions import split_quantity
from screen_platform.settings import Control, Controls, Settings
from screen_platform.settings.file import FILE_NAME

VEHICLE = "vehicle"
CONTROL_WELLS = 4
SELF_NAMING = {role: role for role in ("negative", "positive", "blank", "empty", "sample")} | {
    "neg": "negative",
    "pos": "positive",
}


def assign_roles(wells: pl.DataFrame, settings: Settings, findings: Findings) -> pl.DataFrame:
    """Types the doses, and fills `role` and `is_reference`.

    A well with neither role nor treatment is empty if `_is_stated` holds for some sample of the
    screen, and else a sample: maps that list only their controls leave the library implicit.
    """
    controls, split_by = settings.controls, [annotation_name(name) for name in settings.split_by]
    negatives = [*controls.negative, *controls.reference]
    wells = pack_drugs(
        standardise_doses(wells, split_by, findings),
        [c.treatment.lower() for c in negatives if not c.dose],
    )
    wells = wells.with_columns(_name=pl.col("treatment").str.to_lowercase())
    _report_absent(included(wells), controls, findings)
    role, name, treatment = pl.col("role"), pl.col("_name"), pl.col("treatment")
    named = _named(controls)
    dosed_names = (
        name.filter(pl.col("dose") > 0)
        .append(pl.col("treatment_2").drop_nulls().str.to_lowercase())
        .append(pl.col("treatment_3").drop_nulls().str.to_lowercase())
    )
    is_negative_by_name = pl.any_horizontal(False, *map(_matches, negatives))
    is_drug_at_zero = (
        pl.col("_is_undosed")
        & ~is_negative_by_name
        & (name.is_null() | name.is_in(dosed_names.implode()))
    )
    wells = wells.with_columns(
        _is_vehicle=is_drug_at_zero & role.fill_null("sample").is_in(["sample", "negative"])
    )
    is_vehicle = pl.col("_is_vehicle")
    wells = wells.with_columns(
        role=pl.coalesce(
            pl.when(is_vehicle).then(pl.lit("negative")),
            pl.when(~pl.col("_is_undosed") | (role != "sample")).then(role),
            *(pl.when(_matches(control)).then(pl.lit(its_role)) for control, its_role in named),
            name.replace_strict(SELF_NAMING, default=None, return_dtype=pl.String),
            pl.when("_is_undosed").then(pl.lit("negative")),
            pl.when("_is_stated").then(pl.lit("sample")),
        ),
        treatment=pl.when(is_vehicle).then(pl.lit(VEHICLE)).when(name != "sample").then(treatment),
    )
    lists_samples = (wells["role"] == "sample").any()
    wells = wells.with_columns(
        _is_unmapped=role.is_null() & lists_samples,
        role=role.fill_null("empty" if lists_samples else "sample"),
    )
    spellings = {control.treatment.lower(): control.treatment for control, _ in named}
    spellings = (
        dict(
            wells.filter(role != "sample", ~is_vehicle)
            .select("_name", "treatment")
            .drop_nulls()
            .unique()
            .sort("treatment", descending=True)
            .rows()
        )
        | spellings
    )
    wells = wells.with_columns(
        *(pl.when(~is_vehicle).then(column).alias(column) for column in ("dose", "dose_unit")),
        treatment=pl.when(role == "sample")
        .then(pl.coalesce(treatment, pl.format("{}:{}", "layout", "well")))
        .when(~is_vehicle)
        .then(name.replace_strict(spellings, default=None, return_dtype=pl.String))
        .otherwise(treatment),
    )
    wells = _with_single_controls(wells)
    own = {name: one.controls for name, one in settings.readouts.items() if one.controls}
    is_usual = ~pl.col("readout").is_in(list(own)).fill_null(False)
    parts = [
        _choose_reference(wells.filter(is_usual) if own else wells, controls, findings),
        *(
            _with_own_controls(wells.filter(readout=name), its_controls, controls, findings)
            for name, its_controls in own.items()
        ),
    ]
    return pl.concat(parts).drop(
        "_name", "_is_vehicle", "_is_undosed", "_is_stated", "_dose_as_written"
    )


def _with_own_controls(
    wells: pl.DataFrame, own: Controls, usual: Controls, findings: Findings
) -> pl.DataFrame:
    """The wells of one readout. A role that it names goes to those treatments alone, whatever the
    map says, and the screen's other holders of that role become `other`."""
    _report_absent(included(wells), own, findings)
    role = pl.col("role")
    # Naming a reference only chooses among the negatives.
    replaced = [name for name, listed in own if listed and name != "reference"]
    roles = (pl.when(_matches(control)).then(pl.lit(name)) for control, name in _named(own))
    is_replaced = role.is_in(replaced) & ~pl.col("_is_vehicle")
    wells = wells.with_columns(
        role=pl.coalesce(*roles, pl.when(is_replaced).then(pl.lit("other")), role)
    )
    return _choose_reference(wells, own if own.negative or own.reference else usual, findings)


def _named(controls: Controls) -> list[tuple[Control, str]]:
    """Each with its role. One named with its dose goes before the same treatment named without."""
    by_role = {
        "positive": controls.positive,
        "negative": [*controls.negative, *controls.reference],
        "blank": controls.blank,
        "empty": controls.empty,
        "other": controls.other,
    }
    pairs = ((control, role) for role, listed in by_role.items() for control in listed)
    return sorted(pairs, key=lambda pair: pair[0].dose is None)


def _holds_one_drug() -> pl.Expr:
    """A combination map may write a control in each of its drug columns."""
    return pl.all_horizontal(
        (pl.col(name).str.to_lowercase() == pl.col("_name")).fill_null(pl.col(name).is_null())
        for name, *_ in DRUG_SLOTS[1:]
    )


def _with_single_controls(wells: pl.DataFrame) -> pl.DataFrame:
    """A control that stands in both drug columns is no combination."""
    if not wells["treatment_2"].count():
        return wells
    is_doubled = (
        (pl.col("role") != "sample") & pl.col("treatment_2").is_not_null() & _holds_one_drug()
    )
    return wells.with_columns(
        pl.when(~is_doubled).then(pl.col(*TREATMENT[3:], "combination")),
        *(
            pl.when(is_doubled).then(pl.coalesce(name, f"{name}_2")).otherwise(name).alias(name)
            for name in ("dose", "dose_unit")
        ),
    )


def _matches(control: Control) -> pl.Expr:
    """A dose with a unit is converted; a bare one is compared with the map's number as written.

    Either may be the map's dose, rounded.
    """
    is_named = (pl.col("_name") == control.treatment.lower()) & _holds_one_drug()
    if control.dose is not None:
        number, unit = split_quantity(control.dose, "controls")
        dose, unit = comparable_dose(number, unit)
        theirs = pl.col("dose") if unit else pl.col("_dose_as_written")
        if unit == "ug/mL":
            theirs *= pl.col("dose_unit").replace_strict(UG_PER_ML, default=None)
        elif unit:
            is_named &= pl.col("dose_unit") == unit
        is_named &= (theirs - dose).abs() <= (rounding_error(dose) if dose else 0)
    return is_named.fill_null(False)


def _report_absent(wells: pl.DataFrame, controls: Controls, findings: Findings) -> None:
    """Plates wait where a misspelt control that normalises would pass for a sample."""
    for role, listed in controls:
        for control in listed:
            if wells.is_empty() or wells.select(_matches(control).any()).item():
                continue
            label = " at ".join(filter(None, (control.treatment, control.dose)))
            others = set(wells["treatment"].drop_nulls().unique().sort().head(5000))
            hint = did_you_mean(control.treatment, others - {control.treatment})
            normalises = role in ("negative", "reference", "blank")
            plates = _plates_with_lookalike(wells, control, controls) if normalises else []
            problem = Problem(
                f"controls.{role}: no well holds {label}.{hint or ' Check the plate maps.'}",
                FILE_NAME,
                control.line,
                severity="error" if plates else "warning",
            )
            findings.reject(plates, problem, status="waiting")


def _plates_with_lookalike(wells: pl.DataFrame, control: Control, controls: Controls) -> list[str]:
    """Those on which a similar name, without a role, fills several wells at a single dose."""
    named = [one.treatment.lower() for _, listed in controls for one in listed]
    repeated = (
        wells.filter(pl.col("role").is_null(), ~pl.col("_name").is_in(named))
        .group_by("plate", "_name")
        .agg(n_wells=pl.col("well").n_unique(), n_doses=pl.col("dose").n_unique())
        .filter(pl.col("n_wells") >= CONTROL_WELLS, n_doses=1)
    )
    wanted = control.treatment.lower()
    alike = [
        name
        for name in repeated["_name"].unique()
        # Numbered names, such as NC-1 and NC-2, are alike without being the same thing.
        if re.sub(r"\d", "", name) != re.sub(r"\d", "", wanted)
        and (name.startswith(wanted) or did_you_mean(wanted, [name]))
    ]
    return sorted(set(repeated.filter(pl.col("_name").is_in(alike))["plate"]))


def _choose_reference(wells: pl.DataFrame, controls: Controls, findings: Findings) -> pl.DataFrame:
    is_negative, is_vehicle = pl.col("role") == "negative", pl.col("_is_vehicle")
    group = ["plate", "cell_line", "time_h"]
    if controls.reference:
        is_named = is_negative & ~is_vehicle & pl.any_horizontal(map(_matches, controls.reference))
        # Wells at dose 0, or negatives without a name, stand in where the named one is absent.
        stands_in = (
            is_negative & (is_vehicle | pl.col("treatment").is_null()) & ~is_named.any().over(group)
        )
        return wells.with_columns(is_reference=is_named | stands_in)
    is_candidate = is_negative & ~is_vehicle
    if len(controls.negative) == 1:
        is_named = is_candidate & _matches(controls.negative[0])
        is_candidate &= is_named | ~is_named.any().over(group)
    wells = wells.with_columns(is_reference=is_candidate | is_vehicle)
    candidates = wells[[*group, *TREATMENT, "role"]].filter(
        wells["is_reference"] & ~wells["_is_vehicle"]
    )
    if len(group_ids(candidates, TREATMENT).unique()) < 2:
        return wells
    # A dispenser gives its solvent the dose 0, and a map beside it may give none.
    candidates = candidates.with_columns(
        pl.when(pl.col("dose") != 0).then(pl.col("dose", "dose_unit"))
    ).unique(maintain_order=True)
    several = (
        candidates.filter(pl.len().over(group) > 1)
        .group_by("plate", maintain_order=True)
        .agg(control_name().unique().sort())
    )
    for (names,), plates in several.group_by(
        pl.col("control").list.join("\n"), maintain_order=True
    ):
        message = (
            f"there are several negative controls: {listing(names.splitlines())}. "
            "Name the one that normalises, or those to pool, under controls.reference."
        )
        findings.reject(
            plates["plate"],
            Problem(message, FILE_NAME, plate=plates["plate"][0] if plates.height == 1 else None),
        )
    return wells
