"""Tell the home's webhook what needs a person. A message is kept until it is delivered."""

import json
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from screen_platform.common.files import replacing
from screen_platform.common.problems import counted
from screen_platform.common.webhook import Message, Undelivered, post
from screen_platform.settings.home import home_settings
from screen_platform.warehouse.home import Home

log = logging.getLogger(__name__)

FIRST_PAUSE_S, LONGEST_PAUSE_S, LONGEST_ASKED_PAUSE_S = 5, 900, 86_400
PATIENCE_S = 5
"""The longest that a caller is held up, besides the request under way."""


@dataclass(frozen=True)
class Pause:
    address: str
    """A checksum, so that a corrected address is tried at once."""
    until: float = 0
    n_failures: int = 0


def notify(
    home: Home, event: str, screen: str | None, text: str, plates: Sequence[str] = ()
) -> None:
    """Stops nothing, whatever becomes of the message."""
    settings, message = home_settings(home.root), Message(text, event, screen, list(plates))
    if settings.webhook is None:
        return
    try:
        _outbox(home).mkdir(parents=True, exist_ok=True)
        _write(_outbox(home) / f"{time.time_ns()}-{uuid4().hex}.json", message)
    except OSError:
        # A full disk is just when someone should hear.
        post(str(settings.webhook), settings.webhook_format, message)
    else:
        send_waiting(home)


def send_waiting(home: Home) -> int:
    """Oldest first. Returns how many still wait."""
    settings = home_settings(home.root)
    if settings.webhook is None or not _waiting(home):
        return 0
    with suppress(Timeout, OSError), FileLock(_outbox(home) / "lock", timeout=PATIENCE_S):
        _send(home, str(settings.webhook), settings.webhook_format)
    return len(_waiting(home))


def _send(home: Home, url: str, style: str) -> None:
    record, pause = _outbox(home) / "pause", Pause(sha256(url.encode()).hexdigest())
    if record.exists() and (kept := Pause(**_read(record))).address == pause.address:
        pause = kept
    if pause.until > time.time():
        return
    give_up, failure = time.monotonic() + PATIENCE_S, None
    for path in _waiting(home):
        if not (its_failure := _post_patiently(url, style, Message(**_read(path)), give_up)):
            path.unlink()
        failure = its_failure or failure
        if time.monotonic() > give_up or (its_failure and not its_failure.spares_others):
            break
    if failure is None:
        record.unlink(missing_ok=True)
        return
    wait = min(FIRST_PAUSE_S * 2 ** min(pause.n_failures, 10), LONGEST_PAUSE_S)
    if failure.retry_after_s is not None:
        wait = min(failure.retry_after_s, LONGEST_ASKED_PAUSE_S)
    _write(record, Pause(pause.address, time.time() + wait, pause.n_failures + 1))
    log.warning(
        "The webhook did not take a message (%s). %s kept, for `serve` or the next `run` to send.",
        failure.cause,
        counted(len(_waiting(home)), "message"),
    )


def _post_patiently(url: str, style: str, message: Message, give_up: float) -> Undelivered | None:
    """A short wait is sat out, as the next `run` may be a day away."""
    while failure := post(url, style, message):
        if failure.retry_after_s is None:
            break
        if time.monotonic() + (wait := max(failure.retry_after_s, 1)) > give_up:
            break
        time.sleep(wait)
    return failure


def _outbox(home: Home) -> Path:
    return home.store / "outbox"


def _waiting(home: Home) -> list[Path]:
    return sorted(_outbox(home).glob("[0-9]*.json"))


def _read(path: Path) -> dict:
    return json.loads(path.read_bytes())


def _write(path: Path, record: Message | Pause) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(asdict(record)), encoding="utf-8")
