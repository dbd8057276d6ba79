"""platform.yaml: how a home is run, as opposed to how a screen is analysed."""

from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, HttpUrl

from screen_platform.common.stamps import until_changed
from screen_platform.settings.yaml_files import YamlFile

FILE_NAME = "platform.yaml"


class Slurm(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    slurm: dict[str, Any]
    """The options of dask-jobqueue's SLURMCluster for one job, which takes one task at a time."""
    jobs: int = Field(default=20, ge=1)
    """The most jobs at a time."""


class ReviewSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    url: HttpUrl | None = None
    """Where browsers find the review pages behind a proxy. It may end in a path."""
    dagster_url: HttpUrl | None = None
    """Where they find the Dagster UI. By default the same host name, with Dagster's port."""
    hosts: list[str] = []
    """Further host names under which the pages answer."""
    user_header: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]+$")] | None = None
    """The header in which the proxy names the logged-in user, who then signs every decision."""


class HomeSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    watch_seconds: int = Field(default=3, ge=1)
    """How often the sensor looks at the screens' files. Restart `serve` after changing it."""
    settle_seconds: float = Field(default=2, ge=0, le=600)
    """A file counts only once it has not changed for this long."""
    pause_seconds: float = Field(default=15, ge=0, le=600)
    """How long the sensor waits instead for a file that may be only the start of a copy."""
    # Judged by pipeline/nightly.py, which warns: a mistake here must not stop runs or the UI.
    nightly: Annotated[str, BeforeValidator(str)] = "0 2 * * *"
    """When every screen's checksums are compared, as a cron line. Restart `serve` after changing
    it."""
    timezone: ZoneInfo | None = None
    """Of that schedule, such as Europe/Berlin. By default the machine's own."""
    webhook: HttpUrl | None = None
    """Is sent a JSON message when a run fails, or a plate fails QC or is rejected."""
    webhook_format: Literal["auto", "json", "teams"] = "auto"
    """`teams` adds an Adaptive Card, as `auto` does for an address at Microsoft."""
    spare_warehouse: bool = True
    """Keeps a second copy of a warehouse over 256 MB, so that a run need not make one."""
    dask: Annotated[str, Field(pattern=r"^(local|(tcp|tls)://\S+)$")] | Slurm | None = None
    """Where the work on plates is done: `local`, a scheduler's address, or `slurm` and `jobs`."""
    review: ReviewSettings = ReviewSettings()
    """The review pages behind a proxy: `url`, `dagster_url`, `hosts` and `user_header`."""


@until_changed
def _read(path: Path) -> HomeSettings:
    if not path.exists():
        return HomeSettings()
    file = YamlFile(path, str(path))
    return file.validate(HomeSettings, file.typed())


def home_settings(root: Path) -> HomeSettings:
    return _read(root / FILE_NAME)
