"""Normalisation, plate QC, scores and hits."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from screen_platform.screen.settings.base import Keys, OneOrMany, OurColumn, Section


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
    fold_below: float = Field(default=0.5, le=1)
    fold_above: float = Field(default=1.5, ge=1)


class Viability(Section):
    readout: str | None = None
    cuts: list[float] = Field(default=[0.5, 0.8, 1.15], min_length=1)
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


class ViabilityKeys(Keys):
    normalise: Literal["auto", "negative", "samples"] = "auto"
    qc: Qc = Qc()
    scores: Scores = Scores()
    hits: Hits = Hits()
    viability: Viability = Viability()
    outliers: Outliers = Outliers()
