"""Propose a reduction for kinetic reads, and a ratio for two channels."""

import re
from typing import Any

import numpy as np
import polars as pl

from screen_platform.analysis.readouts.traces import traces_by_plate
from screen_platform.commands.init.proposed_settings import ProposedSettings

FEWEST_READS = 5
LONGEST_INTERVAL_S = 180
"""Reads that are further apart follow growth, and are a time course."""
LONGEST_RUN_H = 3
CHANNELS = [
    (r"(?<!\d)665(?!\d)", r"(?<!\d)6(15|20)(?!\d)", "10000 * "),
    (r"(?<!\d)6(00|10|18)\W?(nm\W?)?LP|acceptor", r"(?<!\d)4[4-6]\d(?!\d)|donor", "1000 * "),
    (r"firefly|\bfluc", r"renilla|\brluc", ""),
]
"""Numerator, denominator and the usual factor: HTRF, BRET and dual luciferase."""
TWO_REPORTERS = ["Luminescence", "Luminescence (read 2)"]


def propose_calculations(proposed: ProposedSettings, readings: pl.DataFrame) -> None:
    names = readings["readout"].unique(maintain_order=True).to_list()
    reductions = {name: how for name in names if (how := _reduction(readings.filter(readout=name)))}
    if reductions:
        readouts: dict[str, Any] = {name: {} for name in names if name not in reductions}
        for name, how in reductions.items():
            called = how["kinetic"] if len(names) == 1 else f"{name} {how['kinetic']}"
            readouts[called] = {"of": name} | how
        about = "Kinetic reads become one number: slope, max_slope, peak or area."
        proposed.set("readouts", readouts, about)
        proposed.questions.append(
            "The window of the kinetic reads, which is a guess. Check it on the report's traces."
        )
    elif len(names) == 2 and (formula := _ratio(names)):
        about = "These look like the two channels of one assay, so their ratio is analysed."
        proposed.set("readouts", {"ratio": {"formula": formula}}, about)
    elif names == TWO_REPORTERS:
        ratio = {"ratio": {"formula": f"[{names[0]}] / [{names[1]}]"}}
        about = "In a dual-luciferase assay firefly is read first, and divided by Renilla."
        proposed.suggest("readouts", ratio, about)
        proposed.ask(
            "Whether the two reads are two reporters. If so, set their ratio under readouts."
        )
    elif len(names) > 1 and 0 < len(constant := _constant(readings)) < len(names):
        proposed.set("readouts", dict.fromkeys(constant, False), "These never change.")
    elif len(names) == 2:
        ratio = {"ratio": {"formula": f"[{names[1]}] / [{names[0]}]"}}
        proposed.suggest("readouts", ratio, "If these are two channels, analyse their ratio.")
    elif names not in ([], ["value"]):
        about = "Every readout is analysed. To choose some, or to rename them, list them."
        proposed.suggest("readouts", {"viability": {"column": names[0]}}, about)


def _ratio(names: list[str]) -> str | None:
    """The formula for two readouts whose names show a known pair of channels."""
    for above, below, factor in [] if set("[]") & set("".join(names)) else CHANNELS:
        for first, second in (names, names[::-1]):
            if re.search(above, first, re.I) and re.search(below, second, re.I):
                return f"{factor}[{first}] / [{second}]"
    return None


def _constant(readings: pl.DataFrame) -> list[str]:
    values = readings.group_by("readout", maintain_order=True).agg(
        pl.col("value").n_unique(), pl.len()
    )
    return values.filter(pl.col("len") > FEWEST_READS, value=1)["readout"].to_list()


def _reduction(readings: pl.DataFrame) -> dict[str, Any] | None:
    """A peak if the first plate's mean trace rises and falls again, and else the initial rate."""
    timed = readings.drop_nulls(["time_h", "value"])
    if timed["time_h"].n_unique() < FEWEST_READS:
        return None
    first_plate = timed.filter(plate=timed["plate"][0])
    [traces] = traces_by_plate(first_plate.with_columns(bound=pl.lit(None, pl.String)))
    seconds, mean = np.nanmedian(traces.seconds, axis=0), np.nanmean(traces.values, axis=0)
    is_long = np.ptp(seconds) > 3600 * LONGEST_RUN_H or traces.interval > LONGEST_INTERVAL_S
    if len(seconds) < FEWEST_READS or is_long:
        return None
    rise = mean.max() - mean[0]
    if rise > np.ptp(mean) / 2 and mean.max() - mean[-1] > rise / 3:
        # Well before the rise, as the addition itself disturbs the trace.
        before = int(np.argmax(mean - mean[0] > rise / 20)) // 2
        return {"kinetic": "peak", "baseline_s": seconds[[0, before]].tolist()}
    last = max(FEWEST_READS, len(seconds) // 8) - 1
    return {"kinetic": "slope", "window_s": seconds[[0, last]].tolist()}
