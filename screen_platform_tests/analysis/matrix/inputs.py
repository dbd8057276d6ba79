"""Matrices for tests: simulated, and the public ones with the values that R gives for them."""

import numpy as np
import polars as pl

from screen_platform.analysis.matrix.model import Matrix
from screen_platform.analysis.matrix.preparation import prepare
from screen_platform.analysis.matrix.recipe import Recipe
from screen_platform_tests.public_data import public_data


def as_matrix(values, **fields):
    values = np.array(values, float)
    samples = pl.DataFrame({"sample": [f"s{row}" for row in range(len(values))]})
    features = [f"f{column}" for column in range(values.shape[1])]
    return Matrix(**{"values": values, "samples": samples, "features": features} | fields)


def planted(sizes, n_features=30, separation=2.0, seed=0):
    """Simulated samples around a centre for each size, and the group of each."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    centres = rng.normal(scale=separation, size=(len(sizes), n_features))
    return centres[groups] + rng.normal(size=(len(groups), n_features)), groups


def from_r(name):
    return pl.read_csv(public_data("statistics") / f"expected/{name}.csv", infer_schema_length=None)


def public_matrix(name):
    return as_matrix(pl.read_csv(public_data("statistics") / f"{name}.csv").drop("id").to_numpy())


def r_input(name="auto"):
    """The scaled matrix, or the one with zeros and gaps."""
    if name == "gaps":
        return public_matrix("matrix_gaps").values
    return prepare(public_matrix("matrix"), Recipe()).values


def vector(cell):
    return np.array(cell.split(), float)


def assert_close(actual, expected, rtol=1e-8, atol=1e-10):
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)
