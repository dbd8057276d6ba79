"""The samples x features matrix, and its preparation."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from screen_platform.analysis.matrix.recipe import (
    Counts,
    Features,
    Impute,
    Log,
    Normalise,
    Recipe,
    Scaling,
    Sensitivity,
)
from screen_platform.common.names import column_name
from screen_platform.settings.base import Keys, OneOrMany, OurColumn, SettingsSection, Source

MatrixSource = Literal["file", "morphology", "readouts", "sensitivity"]
ANALYSES_OF_A_MATRIX = ("morphology", "clustering", "forest", "differential", "correlation")


def loosely(choices: Any, **synonyms: str) -> BeforeValidator:
    """Reads one of a Literal's choices in any letter case or punctuation."""

    def letters(word: object) -> str:
        return column_name(str(word)).replace("_", "")

    known = {letters(choice): choice for choice in get_args(choices)}
    known |= {letters(word): choice for word, choice in synonyms.items()}
    return BeforeValidator(lambda word: word if word is None else known.get(letters(word), word))


class PreparationKeys(SettingsSection):
    counts: Annotated[Counts | None, loosely(Counts, true="cpm", false="none")] = None
    """cpm or tpm for raw counts, or none. By default cpm if the values look like counts."""
    log: Annotated[Log | None, loosely(Log, true="log2", false="none")] = None
    """none, log2, log10 or ln. By default log2 for counts, and otherwise none."""
    pseudocount: float | None = Field(None, ge=0)
    """Added before the logarithm. By default 1 for counts, and otherwise 0."""
    max_missing: float | None = Field(None, ge=0, le=1)
    """A feature that is missing from a greater share of the samples is left out. By default 0.5."""
    scaling: Annotated[Scaling | None, loosely(Scaling, centre="center", false="none")] = None
    """none, auto (mean 0, SD 1), center, scale, range, pareto, vast, level or robust_z.
    By default auto; center for counts, and none for values that are robust Z already."""
    clip: float | None = Field(None, gt=0)
    """Scaled values beyond plus or minus this are set to it."""
    impute: Annotated[Impute | None, loosely(Impute, false="none")] = None
    """Fill gaps with the feature's median, mean or minimum. By default the median, and only for
    methods that cannot skip a gap."""
    features: Annotated[Features | None, loosely(Features, pca="components")] = None
    """measured (the default), sets (a score for each of feature_sets) or components."""
    components: int | None = Field(None, ge=1)
    """How many, with features: components. By default those that reach 80% of the variance."""


def recipe_for(*sections: PreparationKeys | None) -> Recipe:
    """Later sections override earlier ones."""
    stated = {
        key: getattr(section, key)
        for section in sections
        for key in PreparationKeys.model_fields
        if getattr(section, key, None) is not None
    }
    return Recipe(**stated)


class MatrixSettings(PreparationKeys):
    source: Annotated[MatrixSource | None, loosely(MatrixSource)] = None
    """file, morphology, sensitivity or readouts. By default the first that the screen has."""
    file: str | None = Field(None, validation_alias=AliasChoices("file", "path"))
    """A table of samples x features."""
    sheet: str | None = None
    """Its sheet, in a workbook of several."""
    samples: str | None = None
    """A table that describes the samples; its first column is the sample id."""
    samples_in: Literal["auto", "rows", "columns"] = "auto"
    """auto is rows, unless the ids of the samples table are the file's headers."""
    header_rows: int | None = Field(None, ge=1, le=20)
    """By default, the rows of text above the numbers. The last with distinct names is used."""
    id: str = "1"
    """The column of ids, by name or position; none numbers the rows."""
    metadata: Annotated[list[str], OneOrMany] = []
    """Columns that are annotation and not measurements. Those without a number always are."""
    categorical: bool = False
    """The values are categories, whether written as words or as numbers."""
    lengths: str | None = None
    """A table of each feature and its length, for TPM."""
    normalise: Annotated[Normalise, loosely(Normalise, true="median", false="none")] = "auto"
    """median takes unequal loading out of a file's samples, and none leaves it. auto does so for
    50 or more features of which most move together. Counts go by counts instead."""
    replicates: Annotated[list[OurColumn], OneOrMany] = []
    """Samples that agree in these columns are replicates: a forest never parts them, and tests
    average them. By default a forest goes by treatment, if there is such a column."""
    metric: Annotated[Sensitivity | None, loosely(Sensitivity)] = None
    """For sensitivity: auc, e_max, ic50, gr_aoc, gr_max, gr50 or fold. By default auc, or fold
    where there are no dose series."""
    compare: Literal["cell_lines", "treatments"] = "cell_lines"
    """For sensitivity: which are the samples. The others are the features."""

    @model_validator(mode="after")
    def _file_agrees_with_source(self) -> Self:
        if self.source and (self.source == "file") != bool(self.file):
            raise ValueError("give either a file, or a source other than file")
        if self.normalise == "median" and (self.categorical or not self.file):
            raise ValueError("normalise: median is for a file of amounts")
        return self


class MatrixKeys(Keys):
    matrix: MatrixSettings | None = None
    """Where the samples x features matrix comes from, and how every analysis prepares it."""

    @model_validator(mode="after")
    def _implied_by_its_analyses(self) -> Self:
        is_wanted = any(getattr(self, key, None) for key in ANALYSES_OF_A_MATRIX)
        if self.matrix is None and is_wanted:
            self.matrix = MatrixSettings()
        return self

    def sources(self) -> Iterator[tuple[str, Source]]:
        yield from super().sources()
        if self.matrix:
            for path in filter(None, (self.matrix.file, self.matrix.samples, self.matrix.lengths)):
                yield "matrix", Source(path=path)
