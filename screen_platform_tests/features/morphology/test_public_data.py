"""Real CellProfiler output against pycytominer, copairs and the published mp-value."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import screen_platform
from screen_platform.analysis.imaging.images import BLURRED, CONTROL_GROUP, TOO_SHARP
from screen_platform.analysis.morphology.distances import Distances
from screen_platform.analysis.morphology.normalise import sphere
from screen_platform.analysis.morphology.precision import activity_precision, mean_average_precision
from screen_platform.analysis.morphology.profiles import group_numbers
from screen_platform.analysis.morphology.selection import Limits, failures
from screen_platform.analysis.morphology.well_values import StackedPlates
from screen_platform_tests.features.imaging import public
from screen_platform_tests.features.imaging.exports import long_profiles

OUR_NAMES = {
    "Metadata_Plate": "plate",
    "Metadata_Well": "well",
    "Metadata_compound": "treatment",
    "Metadata_broad_sample": "treatment",
    "Metadata_concentration": "dose",
    "Metadata_moa": "mechanism",
}
TREATMENT = ["treatment", "dose"]


def expected(name):
    path = public.morphology_data(f"expected/{name}")
    if path.suffix == ".json":
        return json.loads(path.read_text())
    rows = pl.read_csv(path) if path.suffix == ".csv" else pl.read_parquet(path)
    return rows.rename(OUR_NAMES, strict=False)


def beside(theirs, ours, keys):
    """Their columns, and ours with the suffix `_right` where both have the name."""
    both = theirs.join(ours, on=keys, maintain_order="left")
    assert both.height == theirs.height > 0
    return both


def well_scores(analysis, theirs, features):
    wells = beside(theirs.select("plate", "well"), analysis["well_profiles"], ["plate", "well"])
    return StackedPlates.of(wells, "robust_z", analysis["profile_scales"], features)[:]


@pytest.fixture(scope="module")
def bbbc021(tmp_path_factory):
    folder = public.bbbc021(tmp_path_factory.mktemp("bbbc021"), min_replicate_r=None)
    return screen_platform.analyse(folder)


def test_image_fences(tmp_path):
    images = screen_platform.analyse(public.single_cells(tmp_path, "image_qc"))["image_qc"]
    for file, theirs in expected("image_qc.json").items():
        source = pl.read_csv(public.morphology_data(f"image_qc/{file}"), infer_schema=False)
        slopes = source["ImageQuality_PowerLogLogSlope_OrigDAPI"].cast(float)
        slope_of = dict(zip(source["ImageNumber"].cast(int), slopes, strict=True))
        ours = images.filter(plate=file.removesuffix("_Image.csv.gz"))
        assert ours.height == theirs["n"]
        assert_allclose(ours["focus_low", "focus_high"].row(0), [theirs["lower"], theirs["upper"]])
        for side, reason in (("below", BLURRED), ("above", TOO_SHARP)):
            dropped = sorted(ours.filter(reason=reason)["focus"])
            assert dropped == sorted(slope_of[number] for number in theirs[side])


@pytest.mark.parametrize("method", ["median", "mean"])
@pytest.mark.parametrize(
    ("export", "name"), [("jump_BR00121431", "jump"), ("nf1_schwann.sqlite.gz", "nf1")]
)
def test_well_profiles_of_joined_cells(tmp_path, export, name, method):
    folder = public.single_cells(tmp_path, f"single_cell/{export}", imaging={"aggregate": method})
    theirs = expected(f"{name}_aggregate.parquet").with_columns(
        pl.col(method).fill_nan(None), pl.col("well").str.replace(r"^(\D)(\d)$", "${1}0${2}")
    )
    ours = long_profiles(screen_platform.analyse(folder))
    both = beside(theirs.drop_nulls(method), ours, ["plate", "well", "feature"])
    assert both.height == ours["value"].count()
    assert both["n_cells"].to_list() == both["n_cells_right"].to_list()
    assert_allclose(both["value"], both[method], rtol=1e-9, atol=1e-9)


def test_our_join_is_that_of_cytotable(tmp_path):
    csv, parquet = (
        long_profiles(
            screen_platform.analyse(public.single_cells(tmp_path / name, f"single_cell/{name}"))
        )
        for name in ("example_human", "cytotable_example_human.parquet")
    )
    both = beside(parquet, csv, "feature")
    assert set(both["n_cells"]) == set(both["n_cells_right"]) == {289}
    assert_allclose(both["value"], both["value_right"], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("export", "n_cells"),
    [
        ("cell_health_cytominer_database.sqlite.gz", 12),
        ("htqc_cytominer_database.sqlite.gz", 40),
        ("cytotable_nuclear_speckles.parquet", 25),
        ("nf1_schwann.sqlite.gz", 242),
    ],
)
def test_cells_found_are_those_used_and_those_dropped(tmp_path, export, n_cells):
    analysis = screen_platform.analyse(public.single_cells(tmp_path, f"single_cell/{export}"))
    images, dropped = analysis["image_qc"], analysis["dropped_cells"].filter("is_cell")
    assert images["n_used"].sum() == analysis["well_profiles"]["n_cells"].sum() == n_cells
    assert images["n_cells"].sum() == n_cells + dropped["n_objects"].sum()


def test_robust_z(bbbc021):
    theirs = expected("bbbc021_robust_z.parquet")
    features = theirs.columns[2:]
    ours = well_scores(bbbc021, theirs, features)
    assert np.isnan(ours).any()
    assert_allclose(ours, theirs[features].to_numpy(), rtol=1e-9, atol=1e-9)


def first_twins():
    """Some columns are exact copies, and pycytominer keeps whichever its unstable sort leaves."""
    wells = pl.read_parquet(public.morphology_data("profiles/bbbc021_wells.parquet"))
    firsts = {}
    return {column.name: firsts.setdefault(tuple(column), column.name) for column in wells}


def test_each_step_drops_the_same_features(bbbc021):
    steps = expected("bbbc021_feature_select.json")["in_order_on_robust_z"]
    reasons = ["bookkeeping", "zero MAD", "missing values", "low variance"]
    reasons += ["few distinct values", "extreme values", "redundant", None]
    theirs = [(f, why) for why, names in zip(reasons, steps.values(), strict=True) for f in names]
    ours, twin = bbbc021["morphology_features"]["feature", "reason"].rows(), first_twins()
    assert Counter((twin[f], why) for f, why in ours) == Counter((twin[f], w) for f, w in theirs)


def test_each_rule_alone_on_raw_values():
    theirs = expected("bbbc021_feature_select.json")["each_alone_on_raw"]
    wells = pl.read_parquet(public.morphology_data("profiles/bbbc021_wells.parquet"))
    features = wells.drop("^Metadata_.*$")
    failed = failures(features.to_numpy().T, Limits())
    for is_failed, names in zip(failed, theirs.values(), strict=False):
        assert set(np.array(features.columns)[is_failed]) == set(names)


def test_sphering(bbbc021):
    theirs = expected("bbbc021_spherized.parquet")
    features = theirs.columns[2:]
    roles = beside(theirs["plate", "well"], bbbc021["well_distances"], ["plate", "well"])["role"]
    ours = sphere(well_scores(bbbc021, theirs, features), (roles == "negative").to_numpy(), 1e-6)
    assert_allclose(ours, theirs[features].to_numpy(), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("method", ["median", "modz"])
def test_treatment_profiles(tmp_path, method):
    folder = public.bbbc021(tmp_path, min_replicate_r=None, consensus=method)
    analysis, theirs = (
        screen_platform.analyse(folder),
        expected(f"bbbc021_consensus_{method}.parquet"),
    )
    both = beside(theirs, analysis["treatment_profiles"], TREATMENT)
    kept = analysis["morphology_features"].filter("is_kept").sort("position")["feature"]
    ours = np.array(both["robust_z"].to_list())
    twin = first_twins()
    theirs_for = {twin[name]: name for name in theirs.columns if name in twin}
    copied = both[[theirs_for[twin[f]] for f in kept]].to_numpy()
    assert_allclose(ours, copied, rtol=1e-9, atol=1e-9)


def assert_same_precision(both, share_of_ties=0):
    """copairs counts a random ranking only if it is better; we also count one that ties."""
    assert_allclose(both["map"], both["mean_average_precision"], atol=1e-4)
    assert_allclose(both["map_normalised"], both["mean_normalized_average_precision"], atol=1e-4)
    p = both["p_value"].to_numpy()
    excess, allowed = both["map_p_value"].to_numpy() - p, 4 * np.sqrt(p / 20_000) + 1e-4
    assert ((-allowed <= excess) & (excess <= allowed + share_of_ties)).all()


def test_activity_and_mechanism_precision(bbbc021):
    treatments, mechanisms = bbbc021["phenotype_distances"], bbbc021["mechanism_retrieval"]
    both = beside(expected("bbbc021_activity_map.csv"), treatments, TREATMENT)
    assert_same_precision(both.filter(pl.col("n_wells") > 2))
    assert_same_precision(both.filter(n_wells=2), share_of_ties=1 / 331)
    assert_same_precision(beside(expected("bbbc021_moa_map.csv"), mechanisms, "mechanism"))


def test_average_precision_of_each_well(bbbc021):
    wells = bbbc021["well_distances"]
    kept = bbbc021["morphology_features"].filter("is_kept")["feature"].to_list()
    is_control = (wells["role"] == "negative").to_numpy()
    groups = np.where(is_control, -1, group_numbers(wells, TREATMENT))
    found = activity_precision(well_scores(bbbc021, wells, kept), groups, is_control)
    ours = wells["plate", "well"][found["row"]].with_columns(ours=found["average_precision"])
    both = beside(expected("bbbc021_activity_ap.csv"), ours, ["plate", "well"])
    assert_allclose(both["ours"], both["average_precision"], atol=1e-4)


def test_lincs_precision_and_distance_of_each_well():
    """The expected values take every column as it is, the two of bookkeeping too."""
    plate = pl.read_csv(public.morphology_data("profiles/lincs_SQ00015054.csv.gz"))
    plate = plate.rename(OUR_NAMES, strict=False)
    values = plate.select("^(Cells|Cytoplasm|Nuclei)_.*$").to_numpy()
    is_control = (plate["treatment"] == "DMSO").to_numpy()
    groups = np.where(is_control, -1, group_numbers(plate, ["treatment"]))
    found = mean_average_precision(activity_precision(values, groups, is_control), seed=0)
    named = plate.select("treatment", group=groups).unique().join(found, on="group")
    assert_same_precision(beside(expected("lincs_activity_map.csv"), named, "treatment"))

    wells = plate.select("well", *(pl.lit(0).alias(key) for key in CONTROL_GROUP)).with_columns(
        is_reference=is_control, cell_count=None
    )
    ours = wells.select("well").hstack(Distances(wells, values).of_wells())
    assert_same_distances(beside(expected("lincs_mp_value_per_well.csv"), ours, "well"))


def test_lincs_from_its_file(tmp_path):
    analysis = screen_platform.analyse(public.lincs(tmp_path, pool_doses=True, is_normalised=True))
    compounds = analysis["phenotype_distances"].unique("treatment")
    both = beside(expected("lincs_activity_map.csv"), compounds, "treatment")
    assert both["map"].mean() == pytest.approx(both["mean_average_precision"].mean(), abs=0.005)


def assert_same_distances(both):
    assert both["n_components"].to_list() == both["n_pcs"].to_list()
    assert_allclose(both["m_dist_right"], both["m_dist"], rtol=1e-6)
    assert_allclose(both["mp_value_right"], both["mp_value"], rtol=1e-9)
    assert_allclose(both["smallest_p"], 1 / (both["n_other"] + 1))


@pytest.mark.parametrize("variant", ["raw", "raw_row_scaled", "robust_z"])
def test_distance_of_each_treatment(tmp_path, variant):
    ours = screen_platform.analyse(public.bbbc021(tmp_path, distance_on=variant))
    theirs = expected("bbbc021_mp_value.csv").filter(variant=variant)
    assert_same_distances(beside(theirs, ours["phenotype_distances"], TREATMENT))


def test_mechanisms_by_nearest_neighbour(bbbc021, tmp_path):
    assert bbbc021["phenotype_distances"]["is_mechanism_matched"].sum() == 80
    by_default = screen_platform.analyse(public.bbbc021(tmp_path))["phenotype_distances"]
    assert by_default.height == 103
    assert by_default["is_mechanism_matched"].sum() >= 76
