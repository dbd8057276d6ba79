"""What a user must be told about a tree, wherever it is shown."""

from collections.abc import Iterator

import polars as pl


def tree_warnings(trials: pl.DataFrame, least: float) -> Iterator[str]:
    for tree in trials.filter("is_chosen", pl.col("verdict") != "passes").rows(named=True):
        n_tried = trials.filter(method=tree["method"]).height
        score = "undefined" if tree["cophenetic"] is None else f"{tree['cophenetic']:.2f}"
        peels = ", but it merely peels off outliers" * (tree["verdict"] == "peels off outliers")
        yield (
            f"No useful tree has a cophenetic correlation above {least:g} ({n_tried} tried). "
            f"That of the one in use, {tree['distance']} with {tree['linkage']}, is "
            f"{score}{peels}. Check the stability of its clusters before relying on them."
        )
