"""Doses in one unit, and drugs in one order."""

import re

import polars as pl

from screen_platform.analysis.keys import DRUG_SLOTS, TREATMENT

MICROMOLAR_PER = {"": 1e6, "m": 1e3, "u": 1.0, "n": 1e-3, "p": 1e-6, "f": 1e-9}
PREFIXES = {"milli": "m", "micro": "u", "nano": "n", "pico": "p", "femto": "f"}


def standard_dose(dose: float, unit: str | None) -> tuple[float, str | None]:
    """Molar doses become uM, rounded so that 100 nM equals 0.1 uM. Other units are kept."""
    if unit is None:
        return dose, None
    unit = re.sub("[µμ]", "u", unit)
    spelled = re.sub("|".join(PREFIXES), lambda match: PREFIXES[match[0]], unit.lower())
    if molar := re.fullmatch(r"([munpf]?)(m|molar|mol/l)", spelled):
        return float(f"{dose * MICROMOLAR_PER[molar[1]]:.12g}"), "uM"
    return dose, unit.lower().replace("ml", "mL") if re.fullmatch(r"(?i).?g/ml", unit) else unit


def standardise_doses(wells: pl.DataFrame) -> pl.DataFrame:
    """From text to numbers. `_dose_as_written` keeps the first, for controls named with a dose."""
    wells = wells.with_columns(
        *(pl.col(dose).cast(pl.Float64) for _, dose, _ in DRUG_SLOTS),
        *(pl.coalesce(unit, "dose_unit").alias(unit) for *_, unit in DRUG_SLOTS[1:]),
    ).with_columns(_dose_as_written="dose")
    for _, dose, unit in DRUG_SLOTS:
        pairs = wells.select(dose, unit).drop_nulls(dose).unique().rows()
        if not pairs:
            wells = wells.with_columns(pl.lit(None, pl.String).alias(unit))
            continue
        converted = pl.DataFrame(
            [(*pair, *standard_dose(*pair)) for pair in pairs],
            schema={dose: pl.Float64, unit: pl.String, "_dose": pl.Float64, "_unit": pl.String},
            orient="row",
        )
        wells = (
            wells.join(
                converted, on=[dose, unit], how="left", nulls_equal=True, maintain_order="left"
            )
            .drop(dose, unit)
            .rename({"_dose": dose, "_unit": unit})
        )
    return wells


def pack_drugs(wells: pl.DataFrame, vehicles: list[str]) -> pl.DataFrame:
    """Leaves out absent drugs, and puts the rest first and in name order, so that A+B is B+A.

    A drug is absent at dose 0, and so is one of the lower-case `vehicles` beside another drug.
    A well with no drug left keeps its first slot, and `_is_undosed` says whether a dose was 0.
    """
    present = [
        pl.coalesce(pl.col(dose) != 0, pl.col(name).is_not_null())
        & ~pl.col(name).str.to_lowercase().is_in(vehicles).fill_null(False)
        for name, dose, _ in DRUG_SLOTS
    ]
    doses = [pl.col(dose) for _, dose, _ in DRUG_SLOTS]
    is_undosed = ~pl.any_horizontal(present) & (pl.max_horizontal(doses) == 0).fill_null(False)
    wells = wells.with_columns(_is_undosed=is_undosed)
    if all(wells[column].null_count() == wells.height for column in TREATMENT[3:]):
        return wells
    drugs = pl.concat_list(
        pl.when(is_present | (~pl.any_horizontal(present) & (slot == 0))).then(
            pl.struct(name=name, slot=slot, dose=dose, unit=unit)
        )
        for slot, ((name, dose, unit), is_present) in enumerate(
            zip(DRUG_SLOTS, present, strict=True)
        )
    )
    return (
        wells.with_columns(_drugs=drugs.list.drop_nulls().list.sort())
        .with_columns(
            pl.col("_drugs").list.get(slot, null_on_oob=True).struct.field(part).alias(column)
            for slot, columns in enumerate(DRUG_SLOTS)
            for part, column in zip(("name", "dose", "unit"), columns, strict=True)
        )
        .drop("_drugs")
    )
