"""The peers' side: pycytominer, CytoTable, copairs and a plain permutation loop."""

import tempfile
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from measure import main


def features_of(table):
    return [name for name in table.columns if not name.startswith("Metadata_")]


def select(path):
    from pycytominer import feature_select, normalize

    wells = pd.read_parquet(path)
    features = features_of(wells)
    steps = [
        "drop_na_columns",
        "variance_threshold",
        "frequency_threshold",
        "drop_outliers",
        "correlation_threshold",
    ]

    def work():
        scores = pd.concat(
            normalize(plate, features, samples="Metadata_treatment < 0", method="mad_robustize")
            for _, plate in wells.groupby("Metadata_Plate")
        )
        return len(features_of(feature_select(scores, features, operation=steps)))

    return work


def aggregate(folder):
    import pycytominer

    def work():
        cells = pd.read_parquet(folder / "raw/cells.parquet")
        wells = pycytominer.aggregate(cells, features=features_of(cells))
        return round(float(wells[features_of(wells)].to_numpy().sum()), 3)

    return work


def ingest(folder):
    import cytotable.utils
    import duckdb
    import parsl
    import pyarrow.parquet
    from parsl.executors import ThreadPoolExecutor

    database = folder / "raw/P1.sqlite"
    if not database.exists():
        # Its own settings, without downloading two extensions that CSV files have no use for.
        settings = {"preserve_insertion_order": False}
        cytotable.utils._duckdb_reader = lambda: duckdb.connect(config=settings)

    def work():
        with tempfile.TemporaryDirectory() as scratch:
            cytotable.convert(
                str(database if database.exists() else folder / "raw"),
                f"{scratch}/cells.parquet",
                "parquet",
                preset="cellprofiler_sqlite" if database.exists() else "cellprofiler_csv",
                parsl_config=parsl.Config(executors=[ThreadPoolExecutor()], run_dir=scratch),
            )
            return pyarrow.parquet.read_metadata(f"{scratch}/cells.parquet").num_rows

    return work


def precision(path):
    from copairs import map as copairs

    wells = pd.read_parquet(path)
    values, is_control = wells[features_of(wells)].to_numpy(), wells["Metadata_treatment"] < 0
    meta = pd.DataFrame(
        {
            "treatment": wells["Metadata_treatment"],
            "reference": np.where(is_control, wells.index, -1),
        }
    )
    keys = ["treatment", "reference"]

    def work():
        scores = copairs.average_precision(meta, values, keys, [], [], keys, progress_bar=False)
        with tempfile.TemporaryDirectory() as cache:
            means = copairs.mean_average_precision(
                scores[~is_control], ["treatment"], 20_000, 0.05, 0, False, cache_dir=cache
            )
        return round(float(means["mean_average_precision"].mean()), 3)

    return work


def mp_value(path):
    wells = pd.read_parquet(path)
    values, treatment = wells[features_of(wells)].to_numpy(), wells["Metadata_treatment"].to_numpy()

    def m_dist(scores, is_treated):
        treated, controls = scores[is_treated], scores[~is_treated]
        pooled = (len(treated) * np.cov(treated.T) + len(controls) * np.cov(controls.T)) / len(
            scores
        )
        shift = treated.mean(axis=0) - controls.mean(axis=0)
        return np.sqrt(shift @ np.linalg.solve(pooled, shift))

    def work():
        p_values = []
        for one in range(treatment.max() + 1):
            stacked = np.vstack([values[treatment == one], values[treatment < 0]])
            u, s, _ = np.linalg.svd((stacked - stacked.mean(0)) / stacked.std(0), False)
            k = max(2, (np.cumsum(s**2) / np.sum(s**2) < 0.9).sum())
            scores, rows = (u * s)[:, :k], np.arange(len(stacked))
            found = []
            for chosen in combinations(rows, (treatment == one).sum()):
                is_treated = np.zeros(len(rows), bool)
                is_treated[list(chosen)] = True
                found.append(m_dist(scores, is_treated))
            p_values.append(np.mean(np.array(found) >= found[0]))
        return round(float(np.mean(p_values)), 6)

    return work


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(globals())
