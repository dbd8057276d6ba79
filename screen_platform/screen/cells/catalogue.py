"""What each export holds, remembered between runs so that an unchanged one is not read again."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from screen_platform.problems import InputError
from screen_platform.provenance import digest, software
from screen_platform.screen.cells.survey import PLACE, Located, Survey, survey
from screen_platform.screen.settings import Settings

READING_KEYS: dict[str, Any] = {
    **dict.fromkeys(["columns", "constants", "missing", "decimal", "plate_size"], True),
    **dict.fromkeys(["well_order", "readouts", "split_by"], True),
    "scores": {"group_by"},
    "imaging": {"compartments", "focus", "focus_iqr", "aggregate", "hours_per_timepoint"},
    "cell_cycle": {"dna"},
    "morphology": {"mechanism"},
}
"""The settings that a reduction depends on."""
MOST_KEPT_BYTES = 64 * 2**20


class Contents(NamedTuple):
    kind: str
    plates: list[str]
    first_image: str | None = None
    """Of an export with several wells."""
    is_empty: bool = False


OTHER = Contents("other", [])


class Catalogue:
    def __init__(self, exports: list[Located], settings: Settings, root: Path) -> None:
        context = digest(software(), settings.model_dump(include=READING_KEYS))
        self.exports = {_stamp(context, one): one for one in exports}
        self.failures: dict[str, InputError] = {}
        self._settings, self._path = settings, root / "contents.json"
        self._kept: dict[str, Survey] = {}
        self._kept_bytes = 0
        self._known: dict[str, Contents] = {}
        with suppress(OSError, ValueError, TypeError):
            stored = json.loads(self._path.read_text())
            self._known = {s: Contents(*held) for s, held in stored.items() if s in self.exports}

    def contents(self) -> dict[str, Contents]:
        """Of the exports that are not for the ordinary reader, broken ones too."""
        found = {stamp: self._known.get(stamp) or self._look(stamp) for stamp in self.exports}
        has_cells = any(held.kind == "cells" for held in found.values())
        others = ("other", "wells") if has_cells else ("other",)
        return {stamp: held for stamp, held in found.items() if held.kind not in others}

    def _look(self, stamp: str) -> Contents:
        try:
            found = self._survey(stamp)
        except InputError as error:
            if not self._is_surely_imaging(self.exports[stamp]):
                return OTHER
            self.failures[stamp] = error
            return Contents("broken", [])
        self._known[stamp] = _contents_of(found) if found else OTHER
        # Keeping a survey saves reading its file's keys a second time.
        if found and self._kept_bytes < MOST_KEPT_BYTES:
            self._kept[stamp] = found
            self._kept_bytes += 0 if found.image_of_row is None else found.image_of_row.nbytes
            self._kept_bytes += 30 * sum(len(part.headers) for part in found.parts)
        return self._known[stamp]

    def _is_surely_imaging(self, located: Located) -> bool:
        if located.export.is_certain or self._settings.asks_for_imaging:
            return True
        with suppress(InputError):
            headers = located.export.open().objects[0].headers
            return bool(re.search(r"(?i)object.?n(o\b|umber)", " ".join(headers)))
        return False

    def _survey(self, stamp: str) -> Survey | None:
        tables = self.exports[stamp].export.open()
        try:
            return survey(self.exports[stamp], tables, self._settings)
        finally:
            tables.release()

    def surveys(self, stamps: list[str]) -> list[Survey]:
        found = (self._kept.pop(stamp, None) or self._survey(stamp) for stamp in stamps)
        return [one for one in found if one]

    def save(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_text(json.dumps(self._known))


def _contents_of(found: Survey) -> Contents:
    images = found.images
    places = [images[name] for name in PLACE if name in images.columns]
    has_several_wells = any(place.n_unique() > 1 for place in places)
    return Contents(
        found.kind,
        sorted(set(images["plate"].drop_nulls())),
        digest([place[0] for place in (*places, images["_image"])]) if has_several_wells else None,
        found.kind == "cells" and images["_n_cells"].max() == 0,
    )


def _stamp(context: str, located: Located) -> str:
    """With the time of the last change, which a copy that keeps the date does not keep."""
    states = []
    for path in located.export.paths:
        with suppress(OSError):
            status = path.stat()
            states.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    source = located.file.source.model_dump(exclude={"path"})
    return digest(context, located.names, states, source, located.stated_plate, located.named_plate)
