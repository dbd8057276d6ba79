"""Tests of features, enrichment, and agreement between clusters, contrasts and screens."""

import polars as pl

from screen_platform.analysis.groups import informative
from screen_platform.features.comparison.sections import comparison_text as words
from screen_platform.report.delivery import Delivery
from screen_platform.report.feature import Feature
from screen_platform.report.listings import Listing
from screen_platform.report.section import Content, Section, table

MOST_ROWS = 20_000
"""Of a table on the page, over all its groups. The workbook has every row."""
MOST_LISTS = 60
KIND = ["source", "readout"]
HEADINGS = {
    "p_value": "p",
    "p_adjusted": "Adjusted p",
    "log_fc": "Difference",
    "ci_low": "95% from",
    "ci_high": "95% to",
    "t": "t",
    "df": "df",
    "r": "r",
    "es": "ES",
    "nes": "NES",
    "e_value": "E-value",
    "set_name": "Set",
    "group_name": "Group",
    "of_screen": "Screen",
    "mean_rest": "Mean of the rest",
    "prior_df": "Prior df",
    "rank_product_p": "Rank product p",
    "rank_product_p_adjusted": "Adjusted rank product p",
    "fisher_p": "Fisher p",
    "fisher_p_adjusted": "Adjusted Fisher p",
    "effect_sd": "Effect SD",
    "n_reference": "n of reference",
    "n_left_out": "Samples left out",
    "n_lists": "Lists that tested it",
    "lists": "Found in",
} | {
    f"n_{name}": name.replace("_", " ").capitalize()
    for name in (
        *("found", "chosen", "tested", "shared", "opposite", "members", "other_members"),
        *("screens", "contrasts", "agreeing", "domains"),
    )
}


def _listing(title: str, name: str) -> Listing:
    return Listing(title, (name,), headings=HEADINGS)


DIFFERENTIAL = _listing("Differential features", "differential_features")
CORRELATIONS = _listing("Correlations", "feature_correlations")
TRENDS = _listing("Trends", "feature_trends")
MARKERS = Listing(
    "Cluster markers",
    ("cluster_markers",),
    lambda delivery: delivery.rows("cluster_markers").filter("is_marker").drop("is_marker"),
    about="The markers of each cluster: Welch's test against the other clusters.",
    headings=HEADINGS,
)
ENRICHMENT = _listing("Enrichment", "enrichment")
FAMILIES = _listing("Protein families", "protein_families")
SIMILARITY = _listing("List similarity", "marker_similarity")
CONGRUENT = _listing("Congruent features", "congruent_features")
META = _listing("Meta-analysis", "meta_analysis")


def _leading(rows: pl.DataFrame, groups: list[str]) -> pl.Expr:
    """The first rows of each group, which are its best."""
    groups = informative(rows, groups)
    return pl.int_range(pl.len()).over(groups) < max(25, MOST_ROWS // rows.n_unique(groups))


def _points(rows: pl.DataFrame, group: str, x: str, *further: str) -> pl.DataFrame:
    """A row per volcano, holding the leading features and one of each crowd of the others."""
    tested = rows.drop_nulls("p_value").with_columns(
        surprise=-pl.col("p_value").clip(1e-300).log10()
    )

    def cell(name: str) -> pl.Expr:
        column = pl.col(name)
        return (column * 150 / (column.max() - column.min())).round()

    is_apart = pl.struct(cell(x), cell("surprise")).is_first_distinct().over(group)
    shown = tested.filter(_leading(rows, [group]) | is_apart)
    counts = tested.group_by(group).agg(
        n_tested=pl.len(),
        n_up=(pl.col("direction") == "up").sum(),
        n_down=(pl.col("direction") == "down").sum(),
        p_counts=pl.col("p_value").hist([step / 20 for step in range(21)]),
    )
    columns = ["feature", "surprise", "p_adjusted", "direction"]
    return (
        shown.group_by(group, maintain_order=True)
        .agg(*columns, pl.col(further).first(), x=x)
        .join(counts, on=group, maintain_order="left")
    )


def _differential(delivery: Delivery) -> Content | None:
    rows, options = delivery.rows("differential_features"), delivery.settings.differential
    if options is None or rows.is_empty():
        return None
    in_view = {"contrast", "feature", "log_fc", "ci_low", "ci_high", "t", "p_value", "p_adjusted"}
    details = [name for name in rows.columns if name not in {*in_view, "direction"}]
    untested = rows["p_value"].null_count()
    return Content(
        {"criterion": words.criterion(options), "n_untested": untested, "size": options.min_log_fc},
        {"volcanoes": _points(rows, "contrast", "log_fc", "unit")},
        table(delivery, DIFFERENTIAL, details=details, where=_leading(rows, ["contrast"])),
    )


def _correlation(delivery: Delivery) -> Content | None:
    rows, options = delivery.rows("feature_correlations"), delivery.settings.correlation
    if options is None or not rows["p_value"].count():
        return None
    curves = delivery.rows("feature_trends").group_by(
        "outcome", "feature", "along", maintain_order=True
    )
    details = ["intercept", "method", "is_significant", "note"]
    return Content(
        {"criterion": words.criterion(options), "is_prepared": options.prepare_outcome},
        {
            "correlation_points": _points(
                rows, "outcome", "r" if options.method == "pearson" else "spearman", "method"
            ),
            "trend_curves": curves.agg("sample", "x", "y", "loess"),
        },
        table(delivery, CORRELATIONS, details=details, where=_leading(rows, ["outcome"])),
    )


def _markers(delivery: Delivery) -> Content | None:
    rows = delivery.rows("cluster_markers")
    if rows.is_empty():
        return None
    counts = rows.group_by("cluster", maintain_order=True).agg(pl.col("is_marker").sum())
    return Content(
        {"without": counts.filter(is_marker=0)["cluster"].to_list()},
        tables=table(delivery, MARKERS, details=["n", "t", "p_value"]),
    )


def _enrichment(delivery: Delivery) -> Content | None:
    rows, options = delivery.rows("enrichment"), delivery.settings.enrichment
    if options is None or rows.is_empty():
        return None
    details = [*KIND, "contrast", "method", "es", "expected", "n_chosen", "n_tested", "members"]
    where = _leading(rows, [*KIND, "contrast", "method"])
    return Content(
        {"fdr": options.fdr},
        tables=table(delivery, ENRICHMENT, details=details, where=where)
        | table(delivery, FAMILIES),
    )


def _agreement(delivery: Delivery) -> Content | None:
    places, features = delivery.rows("marker_map"), delivery.rows("congruent_features")
    if features.is_empty():
        return None
    lists = places.filter(pl.int_range(pl.len()).over(KIND) < MOST_LISTS)
    ours, theirs = [*KIND, "of_screen", "contrast"], [*KIND, "other_screen", "other_contrast"]
    pairs = delivery.rows("marker_similarity")
    for keys in (ours, theirs):
        pairs = pairs.join(lists, left_on=keys, right_on=ours, how="semi", nulls_equal=True)
    return Content(
        {"most": MOST_LISTS if lists.height < places.height else None},
        {"list_places": places.drop("screen"), "list_pairs": pairs.drop("screen")},
        table(delivery, CONGRUENT, details=KIND, where=_leading(features, KIND)),
    )


def _meta_analysis(delivery: Delivery) -> Content | None:
    rows, options = delivery.rows("meta_analysis"), delivery.settings.meta_analysis
    if options is None or rows.is_empty():
        return None
    score = {
        "sum": "rank_sum",
        "absolute": "absolute_sum",
        **{name: f"effect_{name}" for name in ("range", "sd", "variance")},
    }.get(options.method)
    in_view = {"rank", "feature", "n_contrasts", "n_agreeing", "mean_effect", "rank_median", score}
    in_view |= {"rank_product", "rank_product_p_adjusted"}
    in_view |= {"fisher_p_adjusted"} if rows["fisher_p"].count() else set()
    details = [name for name in rows.columns if name not in in_view]
    return Content(
        {"score": words.META_SCORES[options.method]},
        tables=table(delivery, META, details=details, where=_leading(rows, [*KIND, "direction"])),
    )


LISTINGS = [DIFFERENTIAL, CORRELATIONS, TRENDS, MARKERS, ENRICHMENT, FAMILIES]
LISTINGS += [SIMILARITY, CONGRUENT, META]

FEATURE = Feature(
    tuple(listing.name for listing in LISTINGS),
    [
        Section("differential", "Differential features", _differential),
        Section("correlation", "Correlation", _correlation),
        Section("markers", "Cluster markers", _markers),
        Section("enrichment", "Enrichment", _enrichment),
        Section("agreement", "Agreement", _agreement),
        Section("meta_analysis", "Meta-analysis", _meta_analysis),
    ],
    LISTINGS,
    words.methods,
    words.overview,
)
