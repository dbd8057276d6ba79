"""The wiring of structures, support and series."""

import polars as pl

from screen_platform.analysis.compounds import calls
from screen_platform.analysis.compounds.alerts import find_alerts
from screen_platform.analysis.compounds.evidence import Evidence, support_for_every_hit, weigh_hits
from screen_platform.analysis.compounds.molecules import describe_structures
from screen_platform.features.compounds import problems
from screen_platform.graph import result, shared
from screen_platform.screen.structures.cache import by_structure
from screen_platform.screen.structures.pains import read_pains
from screen_platform.tables import compounds as schemas


@shared
def described_compounds(structure_rows: pl.DataFrame) -> pl.DataFrame:
    cache, smiles = structure_rows["_cache"][0], structure_rows["smiles"]
    described = by_structure(cache, "parents", smiles, describe_structures)
    return structure_rows.join(described, on="smiles", how="left", maintain_order="left")


@shared
def compound_calls(hits: pl.DataFrame, structure_rows: pl.DataFrame) -> pl.DataFrame:
    """It names the structures so as to apply only to a screen that has some."""
    return calls.compound_calls(hits)


@shared
def hit_evidence(
    compound_calls: pl.DataFrame, described_compounds: pl.DataFrame
) -> Evidence | None:
    return weigh_hits(compound_calls, described_compounds)


@result(schemas.COMPOUND_STRUCTURES, group="compounds", find_problems=problems.on_structures)
def compound_structures(described_compounds: pl.DataFrame) -> pl.DataFrame:
    is_unusable = pl.col("reason").is_not_null()
    return described_compounds.with_columns(pl.when(is_unusable).then(pl.col("file", "line")))


@result(schemas.COMPOUND_SUPPORT, group="compounds", pictured="support")
def compound_support(
    compound_calls: pl.DataFrame, described_compounds: pl.DataFrame, hit_evidence: Evidence | None
) -> pl.DataFrame:
    supported = hit_evidence.support if hit_evidence else None
    hits = support_for_every_hit(compound_calls, supported, described_compounds)
    parents = hits["parent_smiles"].drop_nulls()
    cache = described_compounds["_cache"][0]
    # Without RDKit there are no parents, and no patterns to read.
    alerts = by_structure(
        cache, "alerts", parents, lambda new: find_alerts(new, read_pains() if len(new) else ())
    )
    return hits.join(alerts, on="parent_smiles", how="left", maintain_order="left")


@result(
    schemas.COMPOUND_SERIES,
    group="compounds",
    headline=("Series", problems.sum_up_series),
    pictured="enrichment",
)
def compound_series(hit_evidence: Evidence) -> pl.DataFrame:
    return hit_evidence.series


@result(schemas.SERIES_MEMBERS, group="compounds")
def series_members(hit_evidence: Evidence) -> pl.DataFrame:
    return hit_evidence.members


@result(schemas.COMPOUND_NEIGHBOURS, group="compounds")
def compound_neighbours(hit_evidence: Evidence) -> pl.DataFrame:
    return hit_evidence.neighbours
