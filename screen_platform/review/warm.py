"""A screen kept in memory, on which decisions and settings are tried through the one evaluator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Lock, RLock

import polars as pl

from screen_platform.common.problems import InputError, Problem
from screen_platform.engine.evaluator import Evaluator
from screen_platform.engine.watch import last_seen
from screen_platform.engine.workspace import Workspace
from screen_platform.review.published import Published, read_published
from screen_platform.review.versions import Files, InputSnapshot, Versions, files_of
from screen_platform.screen.decisions.log import ARCHIVED, as_proposed, require_followed
from screen_platform.screen.decisions.rows import Decision, as_frame
from screen_platform.screen.files.inventory import stays_archived
from screen_platform.screen.load import Screen, load_screen
from screen_platform.screen.memory import ReadMemory
from screen_platform.screen.plates import LoadOptions
from screen_platform.screen.provenance import Inputs, input_stamp
from screen_platform.settings import Settings
from screen_platform.warehouse.store import ScreenState, ScreenStore

UNSIGNED = "preview"


class Draft(Workspace):
    """Starts from earlier tables as a run starts from the store, so that only what has another
    fingerprint is computed. It is never committed."""

    is_stored = True

    def __init__(
        self, screen: str, folder: Path, state: ScreenState, tables: Mapping[str, pl.DataFrame]
    ) -> None:
        super().__init__(screen, folder, "preview")
        self._tables = dict(tables)
        self.state.entries = {
            asset: {partition: entry.model_copy() for partition, entry in entries.items()}
            for asset, entries in state.entries.items()
        }

    def copy(self) -> "Draft":
        return Draft(self.screen, self.folder, self.state, self._tables)


class TrialAnalysis:
    """A loaded screen and its results, each computed when it is first asked for."""

    def __init__(self, screen: Screen, draft: Draft) -> None:
        self.screen, self._draft = screen, draft
        self._lock = RLock()

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.screen, self._draft)

    def __getitem__(self, name: str) -> pl.DataFrame:
        """One that failed raises InputError."""
        with self._lock:
            return self._evaluator[name]

    @property
    def plates(self) -> dict[str, tuple[str, str | None]]:
        """Each plate's status and reason, as in the table plate_status."""
        with self._lock:
            self["plate_qc"]
            rejected = self._evaluator.held_back
        return self.screen.plates | {plate: ("rejected", why) for plate, why in rejected.items()}

    def then(self, screen: Screen) -> "TrialAnalysis":
        """Another input, which keeps every result of this one that it does not touch."""
        with self._lock:
            return TrialAnalysis(screen, self._draft.copy())

    def with_settings(self, settings: Settings) -> "TrialAnalysis":
        """Only for settings that do not bear on how the files are read."""
        return self.then(replace(self.screen, settings=settings))


@dataclass(frozen=True)
class Present:
    """The screen's files as they are now, whether or not a run has taken them in."""

    trial: TrialAnalysis
    version: str
    stamp: str
    options: LoadOptions


def is_archived(store: ScreenStore) -> bool:
    """Its files may then be gone, and even its folder."""
    seen = last_seen(store)
    return seen.is_archived and stays_archived(seen.folder)


class WarmScreen:
    """Any thread may use it. Trials of different people do not wait for each other."""

    def __init__(self, store: ScreenStore, versions: Versions) -> None:
        self.store, self.versions = store, versions
        self._published: Published | None = None
        self._present: Present | None = None
        self._checksums: dict[str, str] = {}
        self._options = LoadOptions(store.cache)
        self._remembered: Files | None = None
        self._reading_store, self._reading_files = Lock(), Lock()

    def published(self) -> Published | None:
        """None before its first run."""
        with self._reading_store:
            self._published = read_published(self.store, self._published)
            return self._published

    def present(self) -> Present:
        """The files are read again only if one was touched. Raises InputError if they cannot be."""
        with self._reading_files:
            folder = self.store.folder()
            while (stamp := input_stamp(folder)) != (self._present and self._present.stamp):
                self._present = self._read(folder, stamp)
            assert self._present
            return self._present

    def _read(self, folder: Path, stamp: str) -> Present:
        published = self.published()
        known = (published.state.checksums if published else {}) | self._checksums
        inputs = Inputs.of(folder, known)
        files = files_of(
            (file.name, file.kind, checksum)
            for file, checksum in zip(inputs.files, inputs.checksums, strict=True)
        )
        # A file that could not be read has no checksum, and is tried again.
        readable = {name: file for name, file in files.items() if file[0] != "decisions"}
        if readable != self._remembered or not all(inputs.checksums):
            self._remembered, self._options = readable, replace(self._options, memory=ReadMemory())
        self._checksums, options = inputs.remembered, self._options
        screen = load_screen(folder, options)
        if self._present and not (published and published.state.input_stamp == stamp):
            trial = self._present.trial.then(screen)
        else:
            state = published.state if published else ScreenState(folder="")
            tables = published.tables if published else {}
            trial = TrialAnalysis(screen, Draft(screen.name, folder, state, tables))
        decisions = screen.frames.get("decision_rows", as_frame([]))
        version = self.versions.remember(InputSnapshot(files, decisions))
        return Present(trial, version, stamp, options)

    def require_unarchived(self) -> None:
        if is_archived(self.store):
            raise InputError(Problem(ARCHIVED))

    def load_with(self, present: Present, decisions: Sequence[Decision]) -> Screen:
        """Raises InputError if one of them could not be followed."""
        options = replace(present.options, proposed=decisions)
        screen = load_screen(self.store.folder(), options)
        require_followed(screen)
        return screen

    def preview(self, decisions: Sequence[Decision]) -> tuple[Present, TrialAnalysis]:
        """The screen as it is, and as a run would publish it after these decisions."""
        self.require_unarchived()
        present = self.present()
        proposed = [
            as_proposed(replace(d, by=d.by or UNSIGNED, reason=d.reason or UNSIGNED))
            for d in decisions
        ]
        return present, present.trial.then(self.load_with(present, proposed))
