"""A second warehouse file, which is caught up and swapped in, so that none has to be copied.

It is the one that was last replaced, or one that has not been published yet. Use it only while
holding the publishing lock.
"""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from screen_platform.common.files import replacing
from screen_platform.common.problems import InputError
from screen_platform.common.stamps import file_stamp
from screen_platform.screen.provenance import software
from screen_platform.settings.home import home_settings
from screen_platform.warehouse.file_system import is_unused, knows_its_readers
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.ledger import Ledger, contents_stamp

LARGE_BYTES = 256 * 2**20
"""A smaller warehouse is copied sooner than a spare is caught up."""


class SpareRecord(BaseModel):
    ledger: Ledger
    identity: str
    """No copy has it, so a spare that a backup caught half written is never used."""
    was_published: bool


class Spare:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.path = home.root / ".spare.duckdb"
        self._record = home.store / "spare.json"

    def is_large(self) -> bool:
        warehouse = self._home.warehouse
        return warehouse.exists() and warehouse.lstat().st_size >= LARGE_BYTES

    def is_worth_keeping(self) -> bool:
        """Between runs."""
        with suppress(InputError):
            return (
                self.is_large()
                and knows_its_readers(self._home.root)
                and home_settings(self._home.root).spare_warehouse
            )
        return False

    def usable(self) -> SpareRecord | None:
        """None if it was touched, is from other code, or may still have a reader."""
        try:
            record = SpareRecord.model_validate_json(self._record.read_bytes())
            # The stamps come last: a client might write to the file and then close it.
            is_usable = (
                (not record.was_published or is_unused(self.path))
                and record.identity == self._identity()
                and record.ledger.stamp == contents_stamp(self.path)
                and record.ledger.software == software()
            )
        except (FileNotFoundError, ValidationError):
            return None
        return record if is_usable else None

    def take(self, draft: Path) -> None:
        self._record.unlink()
        self.path.rename(draft)
        draft.chmod(0o644)

    def keep(self, draft: Path, ledger: Ledger) -> None:
        """Of a draft that is on the disk, and that no client has seen."""
        self.drop()
        draft.rename(self.path)
        stamps = {"stamp": contents_stamp(self.path), "software": software()}
        self.note(ledger.model_copy(update=stamps), was_published=False)

    def hold_warehouse(self) -> bool:
        """Gives the warehouse a second name, which it keeps when it is replaced."""
        self.drop()
        with suppress(OSError):
            self.path.hardlink_to(self._home.warehouse)
        return self.path.exists()

    def note(self, ledger: Ledger, *, was_published: bool) -> None:
        record = SpareRecord(ledger=ledger, identity=self._identity(), was_published=was_published)
        with replacing(self._record) as draft:
            draft.write_text(record.model_dump_json())

    def drop(self) -> None:
        self._record.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)

    def _identity(self) -> str:
        return f"{self.path.stat().st_ino}:{file_stamp(self.path)}"
