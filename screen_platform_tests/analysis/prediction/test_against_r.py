"""The forest on the public serum data, beside R's randomForest over many seeds."""

import numpy as np
import polars as pl

from screen_platform.analysis.prediction.forest import grow_forest
from screen_platform.analysis.prediction.scores import kappa
from screen_platform_tests.analysis.matrix.inputs import assert_close, from_r, public_matrix
from screen_platform_tests.profile_screens import serum_screen
from screen_platform_tests.public_data import public_data


def test_kappa_of_each_confusion_matrix():
    runs = pl.concat([from_r("forest_oob"), from_r("asd_forest_oob")])
    counts = runs.select("^._as_.$").to_numpy().reshape(-1, 2, 2)
    assert_close([kappa(square) for square in counts], runs["kappa"])


def test_error_and_both_importances_over_seeds():
    values = public_matrix("matrix").values
    groups = pl.read_csv(public_data("statistics") / "samples.csv")["group"]
    truth = (groups == "TD").to_numpy().astype(float)
    errors, gini, permutation = [], [], []
    for seed in range(10):
        forest = grow_forest(
            values, truth, np.arange(60), n_classes=2, mtry=4, trees=500, seed=seed
        )
        errors.append(np.mean(forest.predict(values, out_of_bag=True)[0] != truth))
        gini.append(forest.gini_importance())
        permutation.append(forest.permutation_importance(values, truth, seed))
    expected = from_r("forest_importance")
    assert_close(np.mean(errors), from_r("forest_oob")["oob_error"].mean(), rtol=0, atol=0.02)
    assert_close(np.mean(gini, axis=0), expected["gini_mean"], rtol=0.1)
    assert_close(np.mean(permutation, axis=0), expected["accuracy_mean"], rtol=0.1, atol=0.002)


def test_the_serum_forest_from_the_file_as_published(tmp_path):
    options = {"target": "Group", "mtry": 100, "trees": 1000, "models": []}
    analysis = serum_screen(tmp_path, forest=options)
    assert 0.23 <= analysis["prediction_scores"]["error"].item() <= 0.34
    confusion = analysis["prediction_confusion"].group_by("observed").agg(pl.col("n").sum())
    assert dict(confusion.rows()) == {"ASD": 76, "TD": 78}
    importance = analysis["feature_importance"].join(from_r("asd_forest_importance"), "feature")
    assert importance.height == 1317
    assert {"DERM", "IgD"} <= set(importance.filter(pl.col("gini_rank") <= 5)["feature"])
    assert importance.select(pl.corr("gini", "gini_mean")).item() > 0.9
    assert_close(importance["gini"].sum(), importance["gini_mean"].sum(), rtol=0.01)
