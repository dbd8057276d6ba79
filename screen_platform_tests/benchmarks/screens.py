"""Freshly simulated screens of any size, one kind for each feature."""

import numpy as np
import polars as pl
import yaml

from screen_platform.common.wells import PLATE_SHAPES, well_name
from screen_platform.features.cell_cycle.demo import NORMAL, simulate_dna
from screen_platform.features.compounds.simulation import simulated_library
from screen_platform_tests.features.compounds.screens import screen_of
from screen_platform_tests.features.genes.screens import on_plates, sirna_library

LAYOUTS_A_FILE = 1000


def _written(folder, tables, **settings):
    for name, table in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (table.write_parquet if name.endswith("parquet") else table.write_csv)(folder / name)
    (folder / "screen.yaml").write_text(yaml.safe_dump(settings))
    return folder


def _layout(size):
    """Negatives in the first two columns, and positives in the last."""
    rows, columns = PLATE_SHAPES[size]
    wells = [well_name(r + 1, c + 1) for r in range(rows) for c in range(columns)]
    roles = (["negative"] * 2 + ["sample"] * (columns - 3) + ["positive"]) * rows
    return pl.DataFrame({"well": wells, "role": roles})


def _library(layout, number):
    name = pl.when(role="sample").then(f"L{number}-" + pl.col("well")).otherwise("role")
    gene = pl.format(f"G{number}-{{}}", pl.int_range(pl.len()) // 4)
    return layout.with_columns(
        layout=pl.lit(f"L{number}"), treatment=name, gene=pl.when(role="sample").then(gene)
    )


def _maps(layout, n_plates, copies):
    plates = [(f"P{n}", f"L{n // copies}") for n in range(n_plates)]
    tables = {"plates.csv": pl.DataFrame(plates, ["plate", "layout"], orient="row")}
    layouts = range(-(-n_plates // copies))
    # One file of all would pass the limit on a file's size.
    for first in layouts[::LAYOUTS_A_FILE]:
        own = layouts[first : first + LAYOUTS_A_FILE]
        tables[f"plate_maps/map{first or ''}.csv"] = pl.concat(_library(layout, n) for n in own)
    return tables


def viability(folder, n_plates, size=384, seed=None):
    rng, layout = np.random.default_rng(seed), _layout(size)
    tables, is_sample = _maps(layout, n_plates, 2), (layout["role"] == "sample").to_numpy()
    for n in range(n_plates):
        if n % 2 == 0:
            fold = np.where(is_sample & (rng.random(size) < 0.01), 0.3, 1)
            fold[(layout["role"] == "positive").to_numpy()] = 0.05
        signal = (fold * rng.normal(10_000, 600, size)).round().astype(int)
        tables[f"raw/P{n}.csv"] = layout.select("well", signal=signal)
    return _written(folder, tables)


def inhibition(folder, n_plates):
    viability(folder, n_plates)
    return _written(folder, {}, assay="inhibition")


def kinetics(folder, n_plates):
    """Nine reads of each well, reduced to a slope."""
    viability(folder, n_plates)
    rng, seconds = np.random.default_rng(), pl.DataFrame({"Time (s)": range(0, 241, 30)})
    tables = {}
    for path in folder.glob("raw/*.csv"):
        reads = pl.read_csv(path).join(seconds, how="cross")
        rfu = 9000 + reads["signal"] * reads["Time (s)"] / 1000 + rng.normal(0, 20, reads.height)
        tables[f"raw/{path.name}"] = reads.select("well", "Time (s)", rfu=rfu.round())
    return _written(folder, tables, readouts={"rate": {"of": "rfu", "kinetic": "slope"}})


def genes(folder, n_genes):
    return on_plates(folder, sirna_library(n_genes, seed=None))


def compounds(folder, n_compounds):
    return screen_of(folder, simulated_library(n_compounds))


def triage(folder, n_plates):
    """Against a counter-screen of the same library."""
    viability(folder.with_name("counter"), n_plates)
    viability(folder, n_plates)
    return _written(folder, {}, triage={"not_active": str(folder.with_name("counter"))})


def potency(folder, n_curves):
    """Each compound in four runs."""
    rng, doses = np.random.default_rng(), np.geomspace(0.001, 10, 10)
    curve, dose = np.repeat(np.arange(n_curves), len(doses)), np.tile(doses, n_curves)
    log_ec50 = rng.uniform(-2, 0, n_curves)[curve // 4] + rng.normal(0, 0.1, n_curves)[curve]
    alive = 100 / (1 + dose / 10**log_ec50) + rng.normal(0, 3, len(dose))
    table = pl.DataFrame(
        {"treatment": curve // 4, "batch": curve % 4, "dose": dose, "viability_pct": alive}
    )
    constants = {"dose_unit": "uM"}
    return _written(folder, {"doses.csv": table}, responses="doses.csv", constants=constants)


def dose_response(folder, n_curves):
    rng, doses = np.random.default_rng(), np.tile(np.geomspace(0.001, 10, 9), 2)
    curve = np.repeat(np.arange(n_curves), len(doses))
    dose, ec50 = np.tile(doses, n_curves), 10 ** rng.uniform(-2.5, 1.5, n_curves)[curve]
    counts = 4000 * (0.1 + 0.9 / (1 + dose / ec50)) * rng.normal(1, 0.05, len(dose))
    table = pl.DataFrame({"cell_line": curve // 50, "treatment": curve % 50, "dose": dose})
    table = table.with_columns(cell_count=counts, control_count=4000, time0_count=1000)
    return _written(
        folder, {"doses.csv": table}, responses="doses.csv", constants={"dose_unit": "uM"}
    )


def synergy(folder, n_blocks):
    rng, doses = np.random.default_rng(), [0, 0.01, 0.1, 0.3, 1, 10]
    block, a, b = (axis.ravel() for axis in np.meshgrid(np.arange(n_blocks), doses, doses))
    ec50 = 10 ** rng.uniform(-1.5, 0.5, (2, n_blocks))[:, block]
    alive = 100 / (1 + a / ec50[0]) / (1 + b / ec50[1]) + rng.normal(0, 3, len(a))
    table = pl.DataFrame({"block": block, "dose": a, "dose_2": b, "viability_pct": alive}).select(
        pl.exclude("block"),
        treatment=pl.format("A{}", "block"),
        treatment_2=pl.format("B{}", "block"),
    )
    constants = {"dose_unit": "uM"}
    return _written(folder, {"doses.csv": table}, responses="doses.csv", constants=constants)


def cell_cycle(folder, n_plates):
    rng, layout = np.random.default_rng(), _layout(96)
    tables = _maps(layout, n_plates, 2)
    for n in range(n_plates):
        dna = 1e5 * simulate_dna(rng, 96_000, NORMAL)
        tables[f"raw/P{n}.csv"] = pl.DataFrame(
            {"well": layout["well"].gather(np.arange(96_000) // 1000), "DNAcontent": dna.round()}
        ).with_columns(ObjectNumber=pl.int_range(1, pl.len() + 1), plate=pl.lit(f"P{n}"))
    return _written(folder, tables, cell_cycle={})


def morphology(folder, n_plates):
    """Well profiles of 500 features, in triplicate."""
    rng, layout = np.random.default_rng(), _layout(384)
    tables, names = _maps(layout, n_plates, 3), [f"Cells_Texture_F{i}" for i in range(500)]
    mechanisms = rng.normal(0, 2, (8, 500))
    for n in range(n_plates):
        if n % 3 == 0:
            is_active = (layout["role"] != "negative").to_numpy() & (rng.random(384) < 0.4)
            effects = mechanisms[rng.integers(8, size=384)] * is_active[:, None]
        keys = layout.select(Metadata_Plate=pl.lit(f"P{n}"), Metadata_Well="well")
        values = pl.DataFrame(effects + rng.normal(size=effects.shape), names)
        tables[f"raw/P{n}.parquet"] = keys.hstack(values)
    return _written(folder, tables, morphology={}, clustering=None)


def _matrix(folder, n_samples, **settings):
    rng = np.random.default_rng()
    group = rng.integers(5, size=n_samples)
    values = rng.normal(0, 0.5, (5, 300))[group] + rng.normal(size=(n_samples, 300))
    ids = pl.DataFrame({"sample": [f"S{n}" for n in range(n_samples)]})
    samples = ids.with_columns(group=pl.Series([f"G{g}" for g in group]), age=values[:, 0].round(2))
    tables = {"matrix.csv": ids.hstack(pl.DataFrame(values.round(4))), "samples.csv": samples}
    return _written(
        folder, tables, matrix={"file": "matrix.csv", "samples": "samples.csv"}, **settings
    )


def clustering(folder, n_samples):
    return _matrix(folder, n_samples, clustering={})


def prediction(folder, n_samples):
    return _matrix(folder, n_samples, forest={"target": "group"})


def comparison(folder, n_samples):
    return _matrix(
        folder, n_samples, differential={}, correlation={"outcome": "age"}, meta_analysis={}
    )
