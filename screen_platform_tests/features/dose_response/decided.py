"""A small simulated table of curves with planted faults, and decisions on it."""

from types import SimpleNamespace

import numpy as np
import polars as pl
from filelock import FileLock

from screen_platform.engine.curve_bench import record_any_decision
from screen_platform.screen.decisions.rows import Decision
from screen_platform_tests.features.dose_response.screens import screen_folder

DOSES = [float(f"{dose:.3g}") for dose in 10 / 3.0 ** np.arange(10)[::-1]]
IC50 = 0.1
SPOILT = "dose=0.123; replicate=2"
"""Of the curve Spoilt: the well got no drug, or too much light."""


def viability(dose, ic50=IC50):
    return 100 / (1 + dose / ic50)


def planted_responses(n_plain=12, seed=0):
    random, dose = np.random.default_rng(seed), np.repeat(DOSES, 2)
    replicate = np.tile([1, 2], len(DOSES))
    shapes = {
        "Spoilt": np.where((dose == 0.123) & (replicate == 2), 135, viability(dose)),
        "Bell": viability(dose, 0.01) + 0.9 * (100 - viability(dose, 1.5)),
        "Flat": 100 + 0 * dose,
        "Potent": viability(dose, 0.00481),
    } | {f"Drug {n}": viability(dose) for n in range(1, n_plain + 1)}
    return pl.concat(
        pl.DataFrame(
            {
                "treatment": name,
                "dose": dose,
                "replicate": replicate,
                "viability_pct": (level + random.normal(0, 2, len(dose))).round(2),
            }
        )
        for name, level in shapes.items()
    )


def responses_screen(parent, table=None, name="curves", **settings):
    settings |= {"responses": "doses.csv", "constants": {"dose_unit": "uM"}}
    table = planted_responses() if table is None else table
    return screen_folder(parent, name, settings, {"doses.csv": table})


def decide(folder, action, curve=None, **cells):
    decision = Decision(action=action, curve=curve, by="ann", reason="seen", **cells)
    return record_any_decision(folder, decision, FileLock(folder.parent / "lock"), None)


def write_decisions(folder, *rows):
    """Each is an action, a curve, a point and a value."""
    rows = [(*row, None, None)[:4] for row in rows]
    table = pl.DataFrame(
        rows, dict.fromkeys(["action", "curve", "point", "value"], str), orient="row"
    )
    signature = {"by": "ann", "date": "2026-03-02", "reason": "seen"}
    table.with_columns(**{k: pl.lit(v) for k, v in signature.items()}).write_csv(
        folder / "decisions.csv"
    )


def run_curves(lab, folder):
    """Publishes the curves, and gives a function that reads a stored table."""
    screen = SimpleNamespace(name=folder.name, path=folder)
    lab.run(screen, ["set_aside_wells", "dose_response_metrics", "gr_metrics", "curve_decisions"])
    store = lab.store(screen)
    return lambda name: store.table(store.state(), name)


def curve(analysis, treatment, table="dose_response_metrics", **keys):
    return analysis[table].filter(treatment=treatment, **keys).row(0, named=True)
