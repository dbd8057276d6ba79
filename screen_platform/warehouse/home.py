"""The folder that holds the warehouse, the reports and the platform's own records."""

import os
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from screen_platform.common.files import replacing
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.stamps import until_changed

FORMAT_VERSION = 2
READABLE_VERSIONS = [str(version) for version in range(1, FORMAT_VERSION + 1)]
VARIABLE = "SCREEN_PLATFORM_HOME"
DEFAULT = "screen_home"


@until_changed
def _read_version(path: Path) -> str:
    return path.read_text(errors="replace").strip()


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, path: str | Path | None = None) -> "Home":
        """Refuses a home that a newer version wrote. Creates nothing."""
        home = cls(Path(path or os.environ.get(VARIABLE) or DEFAULT).expanduser().resolve())
        if home._version_file.is_file():
            version = _read_version(home._version_file)
            if version not in READABLE_VERSIONS:
                message = (
                    f"this home has format version {version}, and this screen-platform reads "
                    f"up to {FORMAT_VERSION}. Upgrade screen-platform, or choose another home."
                )
                raise InputError(Problem(message, str(home.root)))
        return home

    def create(self) -> None:
        """Call it before writing. An older version then refuses the home, and so cannot damage
        it."""
        users = (self.reports, self.screens, self.models, self.assets)
        for folder in (*users, self.store, self.dagster):
            folder.mkdir(parents=True, exist_ok=True)
        if (
            not self._version_file.exists()
            or _read_version(self._version_file) in READABLE_VERSIONS[:-1]
        ):
            with FileLock(self.store / "setup.lock"), replacing(self._version_file) as draft:
                draft.write_text(f"{FORMAT_VERSION}\n")

    @property
    def _version_file(self) -> Path:
        return self.root / "format_version"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def warehouse_mark(self) -> Path:
        """It exists while a newer warehouse waits to be put in place."""
        return self.store / "warehouse.waits"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def screens(self) -> Path:
        return self.root / "screens"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def assets(self) -> Path:
        return self.root / "assets"

    @property
    def outputs(self) -> Path:
        """What the facility's assets return."""
        return self.root / "outputs"

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    def deliverables(self, screen: str) -> dict[str, Path]:
        """The client's files, by the name of their asset."""
        return {
            "report": self.reports / f"{screen}.html",
            "workbook": self.reports / f"{screen}.xlsx",
        }
