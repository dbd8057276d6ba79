"""The keys of screen.yaml and their defaults."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from screen_platform.analysis.geometry import PLATE_SHAPES
from screen_platform.screen.names import column_name


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


def _shorthand(key: str) -> BeforeValidator:
    """Lets `x` stand for `{key: x}`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


OneOrMany = BeforeValidator(_as_list)
OurColumn = Annotated[str, AfterValidator(column_name)]
ColumnMapping = dict[OurColumn, Annotated[list[str], OneOrMany]]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _default_for_empty_keys(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        return {key: value for key, value in keys.items() if value is not None}


class Source(Section):
    """A file, folder or glob, with what is particular to those files."""

    path: str = Field(validation_alias=AliasChoices("path", "file"))
    columns: ColumnMapping = {}
    constants: dict[OurColumn, str] = {}
    header: bool = True
    sheet: str | None = None
    plate_columns: Annotated[list[str], OneOrMany] = []


Sources = Annotated[list[Annotated[Source, _shorthand("path")]], OneOrMany]


class Readout(Section):
    column: str | None = None


class Control(Section):
    treatment: str
    dose: str | None = None


ControlList = Annotated[list[Annotated[Control, _shorthand("treatment")]], OneOrMany]


class Controls(Section):
    negative: ControlList = []
    reference: ControlList = []
    positive: ControlList = []
    blank: ControlList = []
    empty: ControlList = []
    other: ControlList = []


class Qc(Section):
    z_prime_fail: float = 0
    z_prime_warn: float = 0.3
    z_prime_excellent: float = 0.5
    cv_fail_pct: PositiveFloat = 24
    cv_warn_pct: PositiveFloat = 15
    lethal_fold: PositiveFloat = 0.2
    failed_positive_fold: PositiveFloat = 0.5
    spatial_effect: PositiveFloat = 0.1


class Scores(Section):
    group_by: Annotated[list[OurColumn], OneOrMany] = ["cell_line", "time_h"]
    b_score: Literal["auto", "always"] = "auto"


class Hits(Section):
    score: Literal["auto", "z_samples", "z_negative", "b_score"] = "auto"
    z: PositiveFloat = 2
    fold_below: float = Field(0.5, le=1)
    fold_above: float = Field(1.5, ge=1)


class Viability(Section):
    readout: str | None = None
    cuts: list[float] = Field([0.5, 0.8, 1.15], min_length=1)
    labels: list[str] | None = None

    @model_validator(mode="after")
    def _bins_agree(self) -> Self:
        if self.cuts != sorted(set(self.cuts)):
            raise ValueError("list the cuts in rising order")
        if self.labels is not None and len(set(self.labels)) != len(self.cuts) + 1:
            raise ValueError(f"{len(self.cuts)} cuts need {len(self.cuts) + 1} different labels")
        return self


class Outliers(Section):
    over: Literal["auto", "readouts", "replicates"] = "auto"
    components: PositiveInt = 2
    refine: bool = True


class Settings(Section):
    raw: Sources = [Source(path="raw")]
    plate_maps: Sources = [Source(path="plate_maps")]
    plates: Sources = [Source(path="plates.csv")]
    annotations: Sources = [Source(path="library.csv")]
    decisions: Sources = [Source(path="decisions.csv")]
    columns: ColumnMapping = {}
    constants: dict[OurColumn, str] = {}
    missing: Annotated[list[str], OneOrMany] = []
    decimal: Literal["auto", "point", "comma"] = "auto"
    plate_size: int | None = None
    well_order: Literal["rows", "columns"] = "rows"
    readouts: dict[str, Annotated[Readout, _shorthand("column")]] = {}
    controls: Controls = Controls()
    normalise: Literal["auto", "negative", "samples"] = "auto"
    qc: Qc = Qc()
    scores: Scores = Scores()
    hits: Hits = Hits()
    viability: Viability = Viability()
    outliers: Outliers = Outliers()
    split_by: Annotated[list[OurColumn], OneOrMany] = []
    seed: int = Field(20250117, ge=0, lt=2**63)

    @field_validator("readouts", mode="before")
    @classmethod
    def _readouts_by_name(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: readout or {} for name, readout in value.items()}
        return {str(name): {} for name in _as_list(value)}

    @field_validator("plate_size")
    @classmethod
    def _standard_size(cls, value: int) -> int:
        if value not in PLATE_SHAPES:
            raise ValueError(f"use one of {', '.join(map(str, PLATE_SHAPES))}")
        return value
