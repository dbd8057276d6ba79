"""Our side of each comparison. Files go through the loader, as in a run, without its cache."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import main


def _wells(path):
    wells = pl.read_parquet(path)
    features = wells.drop(pl.selectors.starts_with("Metadata_"))
    return wells, features, wells["Metadata_treatment"].to_numpy()


def select(path):
    from screen_platform.analysis.morphology.normalise import robust_z
    from screen_platform.analysis.morphology.profiles import group_numbers
    from screen_platform.analysis.morphology.selection import select_features

    wells, features, treatment = _wells(path)
    values = features.to_numpy(order="c")

    def work():
        found = robust_z(values, group_numbers(wells, ["Metadata_Plate"]), treatment < 0)
        chosen = select_features(found.robust_z, features.columns, (found.scale == 0).any(axis=0))
        return int(chosen.is_reduced.sum())

    return work


def _loaded(folder, answer):
    import screen_platform.screen.cells.loading  # noqa: F401
    from screen_platform.screen.load import load_screen
    from screen_platform.screen.plates import LoadOptions

    def work():
        with tempfile.TemporaryDirectory() as cache:
            return answer(load_screen(folder, LoadOptions(Path(cache))).frames["imaged_wells"])

    return work


def aggregate(folder):
    from screen_platform.screen.cells.cache import plate_profiles

    return _loaded(folder, lambda wells: round(float(plate_profiles(wells).values.sum()), 3))


def ingest(folder):
    return _loaded(folder, lambda wells: int(wells["_n_used"].sum()))


def precision(path):
    from screen_platform.analysis.morphology import precision, relabelling

    _, features, treatment = _wells(path)
    values = features.to_numpy(order="c")

    def work():
        relabelling.subsets.cache_clear()
        queries = precision.activity_precision(values, treatment, treatment < 0)
        return round(precision.mean_average_precision(queries, seed=0)["map"].mean(), 3)

    return work


def mp_value(path):
    from screen_platform.analysis.morphology.mahalanobis import distances

    _, features, treatment = _wells(path)
    values = features.to_numpy(order="c")

    def work():
        controls = values[treatment < 0]
        found = [
            distances(values[treatment == one][None], controls)[0]
            for one in range(treatment.max() + 1)
        ]
        return round(float(np.mean([one.mp_value for one in found])), 6)

    return work


if __name__ == "__main__":
    main(globals())
