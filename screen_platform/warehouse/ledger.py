"""What the warehouse holds, kept beside it: a client may have the file itself locked."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from screen_platform.home import Home, replacing
from screen_platform.provenance import file_stamp, software


class Ledger(BaseModel):
    stamp: str | None = None
    software: str = ""
    files: dict[str, dict[str, str]] = {}
    """The store file behind each screen's rows of each table."""
    annotations: dict[str, dict[str, list[str]]] = {}
    """The annotation columns that each screen has in each table."""


def _path(home: Home) -> Path:
    return home.store / "published.json"


def read_ledger(home: Home) -> Ledger | None:
    """None if the warehouse is gone, was changed by someone else, or is from other code."""
    try:
        ledger = Ledger.model_validate_json(_path(home).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return (
        ledger
        if (ledger.stamp, ledger.software) == (file_stamp(home.warehouse), software())
        else None
    )


def write_ledger(home: Home, ledger: Ledger) -> None:
    ledger.stamp, ledger.software = file_stamp(home.warehouse), software()
    with replacing(_path(home)) as draft:
        draft.write_text(ledger.model_dump_json())
