"""What can be asked for. The settings import this at start-up, so it imports no library."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from screen_platform.analysis.matrix.model import Matrix

Normalise = Literal["auto", "median", "none"]
Counts = Literal["none", "cpm", "tpm"]
Log = Literal["none", "log2", "log10", "ln"]
Scaling = Literal["none", "auto", "center", "scale", "range", "pareto", "vast", "level", "robust_z"]
Impute = Literal["median", "mean", "minimum", "none"]
Features = Literal["measured", "sets", "components"]
Sensitivity = Literal["auc", "e_max", "ic50", "gr_aoc", "gr_max", "gr50", "fold"]


@dataclass(frozen=True)
class Recipe:
    """The steps, in their order. None leaves a choice to the kind of data."""

    counts: Counts | None = None
    log: Log | None = None
    pseudocount: float | None = None
    max_missing: float = 0.5
    """A feature missing from a greater share of the samples is dropped."""
    scaling: Scaling | None = None
    clip: float | None = None
    impute: Impute | None = None
    features: Features = "measured"
    components: int | None = None

    def settled(self, matrix: "Matrix") -> "Recipe":
        """Counts become centred log2(CPM + 1): scaling would inflate the noise of rare genes.

        Robust Z-scores and categories are not rescaled.
        """
        counts = self.counts or ("cpm" if matrix.is_counts else "none")
        is_counted = matrix.is_counts or counts != "none"
        is_comparable = matrix.is_robust_z or matrix.categories is not None
        usual_scaling: Scaling = "center" if is_counted else "auto"
        return replace(
            self,
            counts=counts,
            log=self.log or ("log2" if is_counted else "none"),
            pseudocount=float(is_counted) if self.pseudocount is None else self.pseudocount,
            scaling=self.scaling or ("none" if is_comparable else usual_scaling),
            impute=self.impute or "median",
        )
