"""What a user asks of a cherry-pick."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from screen_platform.delivery.quantities import Dose


@dataclass(frozen=True)
class PickChoice:
    """Which treatments."""

    add: Sequence[str] = ()
    remove: Sequence[str] = ()
    direction: str | None = None
    cell_lines: Sequence[str] = ()
    readout: str | None = None
    top: int | None = None
    by: str = "auto"
    """score, potency or support. `auto` is the order of the triage, or else the score."""
    potency_below: str | None = None
    undecided: bool = False
    """Also the hits that the triage could not decide."""
    spread: bool = False
    """The best of each series before the second best of any."""
    per_series: int | None = None
    neighbours: int = 0
    """Inactive ones, for each hit."""
    only: Collection[str] | None = None
    """Exactly these, by their exact names. One that is not offered as a hit counts as added."""


@dataclass(frozen=True)
class Dosing:
    """How much of each: one volume, or doses. With neither, the dose at which it was a hit."""

    volume_nl: float | None = None
    doses: Sequence[Dose] = ()
    stock: Dose | None = None
    """Of the treatments whose annotation gives none."""
    assay_volume_ul: float | None = None
    droplet_nl: float = 2.5
    max_solvent_pct: float = 1
    intermediates: bool = False


@dataclass(frozen=True)
class Plating:
    """Where they go."""

    plate_size: int = 384
    edge: int = 1
    """Outer rows and columns that stay empty."""
    control_columns: Sequence[int] = ()
    """By default the first and the last inside the edge."""
    replicates: int = 2
    is_counter_screen: bool = False
    """Another assay, in which a hit is no confirmation."""
