"""What one kind of analysis adds to the report and the workbook."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from screen_platform.report.delivery import Delivery
from screen_platform.report.listings import Listing
from screen_platform.report.section import Section

Tone = Literal["fail", "warn", "info"]
MOST_NAMED = 8
"""As many as `listing` names."""


class Finding(NamedTuple):
    """A sentence under the headline. The gravest sets the colour of the verdict."""

    tone: Tone
    text: str
    section: str
    """The section that it links to."""
    plates: Sequence[str] = ()
    """Those that it names, in that order. Each name opens its plate in the section."""

    def pieces(self) -> list[tuple[str, str | None]]:
        """The text in pieces, each with the plate that it names, if any."""
        rest = self.text
        pieces: list[tuple[str, str | None]] = []
        # From the end, since a count at the start may read like the name of a plate.
        for plate in reversed(self.plates):
            if found := list(re.finditer(rf"(?<= ){re.escape(plate)}(?=[,;. ]|$)", rest)):
                start, end = found[-1].span()
                pieces += [(rest[end:], None), (plate, plate)]
                rest = rest[:start]
        return [(rest, None), *reversed(pieces)]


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
