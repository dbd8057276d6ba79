"""A simulated proteome of 90 cell lines in four subtypes, as a supplied matrix with no plates."""

from pathlib import Path

import numpy as np
import polars as pl

SETTINGS = """\
# Simulated data. subtype in samples.csv is what was planted; the clustering does not see it.
matrix: {file: matrix.csv, samples: samples.csv, log: log2}
clustering:
  method: [hierarchical, pam]
"""
SUBTYPES = {"luminal": 32, "basal": 26, "mesenchymal": 20, "neuroendocrine": 12}
N_PROTEINS = 300
MARKERS = 30
"""Of each subtype: the first subtype's are the first proteins, and so on."""


def simulate_proteome(folder: Path, *, seed: int = 5) -> None:
    random = np.random.default_rng(seed)
    subtype = random.permutation(np.repeat(np.arange(len(SUBTYPES)), list(SUBTYPES.values())))
    n = len(subtype)
    effects = random.choice([-1, 1], N_PROTEINS) * random.uniform(1, 2.2, N_PROTEINS)
    is_marker = np.arange(N_PROTEINS) // MARKERS == subtype[:, None]
    growth = random.normal(size=n)
    log_levels = (
        random.normal(14, 2, N_PROTEINS)
        + is_marker * effects
        + np.outer(growth, random.normal(0, 0.15, N_PROTEINS))
        + random.normal(0, 0.5, (n, N_PROTEINS))
    )
    levels = np.where(random.random(log_levels.shape) < 0.01, np.nan, 2**log_levels).round(1)
    samples = pl.DataFrame(
        {
            "cell_line": [f"SIM-{number + 1:02}" for number in range(n)],
            "subtype": np.array(list(SUBTYPES))[subtype],
            "batch": random.choice(["March", "June"], n),
            "doubling_time_h": (34 * np.exp(-0.2 * growth)).round(1),
        }
    )
    proteins = [f"PROT{number + 1:03}" for number in range(N_PROTEINS)]
    matrix = pl.DataFrame(levels, proteins, orient="row").fill_nan(None)
    folder.mkdir(parents=True, exist_ok=True)
    samples.select("cell_line").hstack(matrix).write_csv(folder / "matrix.csv")
    samples.write_csv(folder / "samples.csv")
    (folder / "screen.yaml").write_text(SETTINGS)


SIMULATIONS = {"demo_clustering": simulate_proteome}
