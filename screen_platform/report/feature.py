"""What one kind of analysis adds to the report and the workbook."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from screen_platform.report.delivery import Delivery
from screen_platform.report.listings import Listing
from screen_platform.report.section import Section

Tone = Literal["fail", "warn", "info"]


class Finding(NamedTuple):
    """A sentence under the headline. The gravest sets the colour of the verdict."""

    tone: Tone
    text: str
    section: str
    """The section that it links to."""


class Tile(NamedTuple):
    """A number in large type."""

    label: str
    value: int | str
    tone: str = ""
    """pass, warn, fail, down or up."""


@dataclass(frozen=True)
class Overview:
    """A feature's share of the summary."""

    headline: str = ""
    findings: Sequence[Finding] = ()
    tiles: Sequence[Tile] = ()
    counts: Sequence[tuple[str, str]] = ()
    """Further labelled lines for the workbook's summary sheet."""
    leads: bool = False
    """Whether this is what the screen was run for. It then comes before the hits."""


@dataclass(frozen=True)
class Feature:
    tables: tuple[str, ...]
    """Unless one of these has rows, the feature is left out and none of its functions is called."""
    sections: Sequence[Section] = ()
    listings: Sequence[Listing] = ()
    """Its sheets in the workbook."""
    methods: Callable[[Delivery], Mapping[str, str]] = lambda _: {}
    """Paragraphs by title."""
    overview: Callable[[Delivery], Overview] = lambda _: Overview()
