"""Which collections of sets are tested against which hits, clusters and rankings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from screen_platform.analysis.comparison import rankings
from screen_platform.analysis.comparison.enrichment import (
    Membership,
    match_sets,
    over_representation,
    ranked_enrichment,
)
from screen_platform.analysis.comparison.variables import as_classes, find_name
from screen_platform.analysis.matrix.model import Matrix, UnsuitableDataError
from screen_platform.analysis.matrix.spelling import name_key, name_keys
from screen_platform.common.problems import did_you_mean, listing

Unit = Literal["auto", "treatment", "gene"]
Collections = dict[str, pl.DataFrame]
"""Rows of `set_name` and `member`, by the name of their file or annotation column."""


@dataclass(frozen=True)
class Tests:
    smallest: int
    largest: int
    permutations: int
    seed: int

    def of_rankings(
        self, rows: pl.DataFrame, collection: str, members: pl.DataFrame
    ) -> Iterator[pl.DataFrame]:
        """Per contrast: its calls in each direction, and the ranking as a whole."""
        keys = ["source", "readout", "contrast"]
        for _, ranking in rows.group_by(keys, maintain_order=True):
            # Tied items in file order would put a set's neighbouring members side by side.
            shuffled = ranking.sort("feature").sample(fraction=1, shuffle=True, seed=self.seed)
            ranking = shuffled.sort("statistic", descending=True, maintain_order=True)
            sets = self.match(ranking["feature"], members)
            if not len(sets.names):
                continue
            statistics = ranking["statistic"].to_numpy()
            tables = [
                ranked_enrichment(sets, statistics, permutations=self.permutations, seed=self.seed)
            ]
            for side in ranking["call"].drop_nulls().unique().sort():
                is_chosen = ranking["call"].eq_missing(side).to_numpy()
                tables.append(
                    over_representation(sets, is_chosen).with_columns(direction=pl.lit(side))
                )
            labels = {key: pl.lit(ranking[key][0], pl.String) for key in keys}
            yield from (t.with_columns(**labels, collection=pl.lit(collection)) for t in tables)

    def match(self, items: pl.Series, members: pl.DataFrame) -> Membership:
        return match_sets(items, members, smallest=self.smallest, largest=self.largest)


def collections(members: pl.DataFrame | None, families: pl.DataFrame | None) -> Collections:
    found = (
        {}
        if members is None
        else {rows[0, "collection"]: rows for rows in members.partition_by("collection")}
    )
    if families is not None:
        found["protein families"] = families.select(set_name="family", member="protein")
    return found


def enrich(
    files: Collections,
    columns: Sequence[str],
    *,
    hits: pl.DataFrame | None,
    gene_scores: pl.DataFrame | None,
    samples: Matrix | None,
    clusters: pl.Series | None,
    ranked: pl.DataFrame,
    unit: Unit,
    tests: Tests,
) -> list[pl.DataFrame]:
    """Every collection against every list whose items it names. `ranked` holds features."""
    tables: list[pl.DataFrame] = []
    items = ranked["feature"].unique(maintain_order=True).head(3).to_list()
    annotations: list[str] = []
    if hits is not None and hits.height:
        tables += in_hits(hits, files, columns, unit, tests)
        if unit != "treatment":
            tables += in_genes(rankings.of_genes(gene_scores), hits, files, columns, tests)
        annotations += hits.select(pl.col(pl.String)).columns
        items += hits.select(pl.coalesce("gene", "treatment")).to_series().head(3).to_list()
    if samples is not None and clusters is not None:
        tables += in_clusters(samples, clusters, files, columns, tests)
        annotations += samples.samples.columns
    for name, members in files.items():
        tables += tests.of_rankings(ranked, name, members)
    if not items and clusters is None:
        raise UnsuitableDataError(
            "There are no hits, clusters, contrasts or correlations to test sets on."
        )
    for name in columns:
        if not find_name(name, list(set(annotations))):
            advice = did_you_mean(name, annotations)
            raise UnsuitableDataError(
                f"Neither hits nor clustered samples have a column {name}.{advice}"
            )
    has_no_calls = hits is not None and hits.height and not hits["is_hit"].count()
    if has_no_calls and not tables and (files or columns):
        return []
    if not files and not columns:
        raise UnsuitableDataError(
            "There are no sets. Name an annotation, feature_sets or protein_families."
        )
    if not tables:
        named = [member for rows in files.values() for member in rows["member"].head(2)]
        names = f" The sets name {listing(named, 3)}; the screen {listing(items, 3)}."
        if not named and not columns:
            raise UnsuitableDataError(
                "No protein matches a profile. Check the files of protein_families."
            )
        raise UnsuitableDataError(
            f"No set has {tests.smallest} to {tests.largest:,} members among what was measured."
            f"{names if named else ''} Check the names, or change min_size."
        )
    return tables


def annotation_sets(rows: pl.DataFrame, column: str, item: str) -> pl.DataFrame:
    """The items that share each value of an annotation column."""
    pairs = rankings.several_values(rows.select(set_name=column, member=item), "set_name")
    labels = as_classes(pairs["set_name"])
    names = pl.Series(labels.classes, dtype=pl.String).gather(labels.values.astype(np.intp))
    return pairs.with_columns(set_name=names).drop_nulls()


def _best_named(members: pl.DataFrame, rows: pl.DataFrame, columns: Sequence[str]) -> str:
    """The column whose names a collection uses most; the first of equals."""
    known = name_keys(members["member"]).unique().implode()
    return max(columns, key=lambda c: name_keys(rows[c]).unique().is_in(known).sum())


def in_hits(
    hits: pl.DataFrame, files: Collections, columns: Sequence[str], unit: Unit, tests: Tests
) -> Iterator[pl.DataFrame]:
    named = hits.with_columns(_reagent=rankings.reagent())
    genes = rankings.several_values(named, "gene")
    both = pl.concat([named.drop("gene"), genes], how="diagonal")
    for name, members in files.items():
        is_genes = _best_named(members, both, ["_reagent", "gene"]) == "gene"
        by_gene = is_genes if unit == "auto" else unit == "gene"
        if is_genes and not by_gene:
            of_genes = genes.select("_reagent", _key=name_key(pl.col("gene"))).unique()
            keyed = members.with_columns(_key=name_key(pl.col("member")))
            members = keyed.join(of_genes, on="_key", maintain_order="left").select(
                "set_name", member="_reagent"
            )
        yield from tests.of_rankings(rankings.of_hits(hits, by_gene=by_gene), name, members)
    for column in filter(None, (find_name(name, hits.columns) for name in columns)):
        by_gene = unit == "gene" and column != "gene"
        members = annotation_sets(
            *((genes, column, "gene") if by_gene else (named, column, "_reagent"))
        )
        yield from tests.of_rankings(rankings.of_hits(hits, by_gene=by_gene), column, members)


def in_genes(
    ranked: pl.DataFrame,
    hits: pl.DataFrame,
    files: Collections,
    columns: Sequence[str],
    tests: Tests,
) -> Iterator[pl.DataFrame]:
    """The scores of genes, against files of sets and the annotation of their reagents."""
    if ranked.is_empty():
        return
    for name, members in files.items():
        yield from tests.of_rankings(ranked, name, members)
    for column in filter(None, (find_name(name, hits.columns) for name in columns)):
        if column != "gene":
            yield from tests.of_rankings(ranked, column, annotation_sets(hits, column, "gene"))


def in_clusters(
    matrix: Matrix, clusters: pl.Series, files: Collections, columns: Sequence[str], tests: Tests
) -> Iterator[pl.DataFrame]:
    """Replicates count once: a treatment is in each cluster that holds one of its samples."""
    same = [pl.col(name) for name in matrix.replicate_columns] or [pl.col("sample")]
    item = pl.concat_str(same, separator=" + ", ignore_nulls=True).replace("", None)
    samples = matrix.samples.with_columns(
        _cluster=clusters, _item=pl.coalesce(item, "sample")
    ).drop_nulls("_cluster")
    names = ["_item", *(name for name in ("gene", "cell_line", "sample") if name in samples)]
    tested = [
        (name, _best_named(members, samples, names), members) for name, members in files.items()
    ] + [
        (column, "_item", annotation_sets(samples, column, "_item"))
        for column in filter(None, (find_name(name, matrix.samples.columns) for name in columns))
    ]
    for collection, key, members in tested:
        rows = rankings.several_values(samples, key) if key == "gene" else samples.drop_nulls(key)
        sets = tests.match(rows[key].unique(maintain_order=True), members)
        for cluster in rows["_cluster"].unique().sort() if len(sets.names) else []:
            inside = rows.filter(pl.col("_cluster") == cluster)[key].implode()
            yield over_representation(sets, sets.items.is_in(inside).to_numpy()).with_columns(
                source=pl.lit("clusters"),
                contrast=pl.lit(f"cluster {cluster}"),
                collection=pl.lit(collection),
            )
