"""What the warehouse holds, kept beside it: a client may have the file itself locked."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from screen_platform.common.files import replacing
from screen_platform.common.stamps import file_stamp
from screen_platform.screen.provenance import digest, software
from screen_platform.warehouse.home import Home


class Ledger(BaseModel):
    stamp: str | None = None
    software: str = ""
    files: dict[str, dict[str, str]] = {}
    """The store file behind each screen's rows of each table."""
    states: dict[str, str] = {}
    """The stamp of each screen's state file, which saves opening those that are unchanged."""
    annotations: dict[str, dict[str, dict[str, str]]] = {}
    """The annotation columns that each screen has in each table, with their published names."""
    own_models: str = ""
    """The stamp of the facility's SQL models."""
    model_columns: dict[str, dict[str, str]] = {}
    """Of those that work, with their types."""
    model_errors: dict[str, str] = {}


def _path(home: Home) -> Path:
    return home.store / "published.json"


def contents_stamp(database: Path) -> str | None:
    """Renaming the file, or moving the home, does not change it."""
    status = database.stat() if database.exists() else None
    return status and f"{status.st_size}:{status.st_mtime_ns}"


def read_ledger(home: Home) -> Ledger | None:
    """None if the warehouse is gone, was changed by someone else, or is from other code."""
    try:
        ledger = Ledger.model_validate_json(_path(home).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    is_current = ledger.stamp == contents_stamp(home.warehouse) and ledger.software == software()
    return ledger if is_current else None


def write_ledger(home: Home, ledger: Ledger) -> None:
    ledger.stamp, ledger.software = contents_stamp(home.warehouse), software()
    with replacing(_path(home)) as draft:
        draft.write_text(ledger.model_dump_json())


def model_files(home: Home) -> list[Path]:
    return sorted(home.models.glob("[!.]*.sql"))


def asset_files(home: Home) -> list[Path]:
    return sorted(home.assets.glob("[!._]*.py"))


def assets_stamp(home: Home) -> str | None:
    """Of the facility's Python files, and the models that they may read. None if it has none."""
    if not asset_files(home):
        return None
    paths = sorted(home.assets.rglob("[!.]*.py"))
    return digest([(path.name, file_stamp(path)) for path in paths], models_stamp(home))


def models_stamp(home: Home) -> str:
    return digest([(path.name, file_stamp(path)) for path in model_files(home)])
