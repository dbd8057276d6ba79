"""The columns that keep results apart. Any of them but `plate` and `readout` may be null."""

CONTEXT = ["cell_line", "time_h", "split", "readout"]
"""Wells that differ in one of these are never pooled. `split` joins the `split_by` values."""

DRUG_SLOTS = [(f"treatment{n}", f"dose{n}", f"dose_unit{n}") for n in ("", "_2", "_3")]

TREATMENT = [column for slot in DRUG_SLOTS for column in slot]

CONDITION = [*CONTEXT, *TREATMENT]
"""Wells that agree in all of these are replicates."""

READING = ["plate", "well", "time_h", "readout"]
"""One measured value."""

PLATE_GROUP = ["plate", "readout", "cell_line", "time_h", "plate_split"]
"""Wells that share their controls."""
