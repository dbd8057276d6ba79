"""Dose-response, GR and synergy."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
)

from screen_platform.settings.base import Keys, OneOrMany, SettingsSection, Source, shorthand


class Responses(Source):
    scale: Literal["auto", "percent", "fraction"] = "auto"
    """Whether full viability is 100 or 1. `auto` is percent, but refuses apparent fractions."""
    baseline: float | None = None
    """The vehicle's level in the column `response`, where no row has the dose 0."""
    replicate_columns: Annotated[list[str], OneOrMany] = []
    """Names or globs of the columns that each hold one replicate, such as `viability*`."""


def _as_pair(value: object) -> object:
    return value if value is None or isinstance(value, list | tuple) else (value, value)


def _in_order(pair: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    if pair[0] is not None and pair[1] is not None and pair[0] > pair[1]:
        raise ValueError("give the lower limit first")
    return pair


_FIXED_OR_BOUNDED = BeforeValidator(_as_pair), AfterValidator(_in_order)
Level = Annotated[tuple[float | None, float | None], *_FIXED_OR_BOUNDED]
Positive = Annotated[tuple[PositiveFloat | None, PositiveFloat | None], *_FIXED_OR_BOUNDED]


class ParameterLimits(SettingsSection):
    baseline: Level | None = None
    """The response without drug. A number fixes a parameter, and `[low, high]` bounds it."""
    plateau: Level | None = None
    """The response at high doses: a relative count, a percent effect or a signal."""
    ec50: Positive | None = None
    """In the curve's `dose_unit`, which is uM for every molar dose."""
    hill: Positive | None = None
    """The slope, which is positive for rising and falling curves alike."""


class CurveLimits(ParameterLimits):
    treatment: str | None = None
    """Only the curves of this drug."""
    readout: str | None = None
    """Only those of this readout."""
    cell_line: str | None = None
    """Only those of this cell line."""


class DoseResponse(ParameterLimits):
    curves: Annotated[list[CurveLimits], OneOrMany] = []
    """Limits for some curves, in place of the screen's. Later entries win."""
    constraints: bool = True
    """False gives the plain optimum of four parameters: one phase, through every well."""
    outliers: Literal["set aside", "keep"] = "set aside"
    """Whether a well that lies far from the curve through the others leaves the fit."""
    p_cutoff: float = Field(default=0.05, gt=0, le=1)
    """A fit is flat unless the p-value of its F-test is below this."""
    cap: bool = False
    """Clip relative counts and GR values at 1 before fitting."""


class Growth(SettingsSection):
    doubling_time_h: PositiveFloat | dict[str, PositiveFloat] | None = None
    """For GR without a time-0 count: one value, or one per cell line. Such a column wins."""
    min_doublings: NonNegativeFloat = 0.2
    """Controls that doubled less often than this did not grow, and give no GR."""
    dead_readouts: dict[str, str] | None = None
    """Each live-cell readout's dead-cell readout. By default they are told from their names."""


class Synergy(SettingsSection):
    threshold: PositiveFloat = 10
    """Scores above this are synergistic, and those below its negative antagonistic."""
    call_by: Literal["majority", "hsa", "bliss", "loewe", "zip"] = "majority"
    """The model that decides a block's call, or the majority of the four."""
    correct_baseline: bool = False
    """Rescale each block so that its lowest fitted single-agent inhibition is 0."""
    bootstrap_rounds: int = Field(default=100, ge=0, le=2000)
    """Rounds for the intervals of blocks with replicates; 0 turns them off."""

    @field_validator("call_by", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value


class DoseKeys(Keys):
    responses: Annotated[list[Annotated[Responses, shorthand("path")]], OneOrMany] = []
    """Tables of doses and responses that have no plates."""
    endpoint_h: NonNegativeFloat | None = None
    """Hits of a time course use the read nearest this time.

    Without it they use the last read, or every read after time 0 where there are at most five.
    In a table of responses, plates that were read once, within an eighth of it, count as read then.
    """
    dose_response: DoseResponse = DoseResponse()
    """How curves are fitted."""
    gr: Growth = Growth()
    """Growth-rate metrics."""
    synergy: Synergy = Synergy()
    """Scores and calls of drug combinations."""

    def sources(self) -> Iterator[tuple[str, Source]]:
        yield from super().sources()
        yield from (("responses", source) for source in self.responses)
