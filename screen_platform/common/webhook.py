"""Post one message to a chat service's webhook."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

TIMEOUT_S = 10
TEAMS_HOSTS = (".powerplatform.com", ".powerautomate.com", ".logic.azure.com", ".office.com")
# Teams refuses a message of over 28 kB.
MOST_CARD_CHARACTERS, MOST_CARD_PLATES = 1_500, 100
FAULTS_OF_THE_MESSAGE = (400, 413, 422)


@dataclass(frozen=True)
class Message:
    text: str
    event: str
    screen: str | None
    plates: list[str]


@dataclass(frozen=True)
class Undelivered:
    cause: str
    """Never with the address, which is a secret."""
    retry_after_s: float | None = None
    spares_others: bool = False
    """Whether other messages may still get through."""


def post(url: str, style: str, message: Message) -> Undelivered | None:
    body = json.dumps(payload(url, style, message)).encode()
    request = Request(url, body, {"Content-Type": "application/json"})
    try:
        build_opener(_PostAgain).open(request, timeout=TIMEOUT_S).close()
    except HTTPError as answer:
        with answer:
            wait = _seconds(answer.headers.get("Retry-After", ""))
            return Undelivered(f"HTTP {answer.code}", wait, answer.code in FAULTS_OF_THE_MESSAGE)
    except (OSError, HTTPException, ValueError) as error:
        return Undelivered(type(error).__name__)
    return None


def payload(url: str, style: str, message: Message) -> dict[str, Any]:
    text = f"{message.screen}: {message.text}" if message.screen else message.text
    # Chat services read <...> in the text as links and mentions.
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    plain = asdict(message) | {"text": escaped}
    if style == "auto" and (urlsplit(url).hostname or "").endswith(TEAMS_HOSTS):
        style = "teams"
    if style != "teams":
        return plain
    # A TextRun, unlike a TextBlock, is not read as Markdown.
    run = {"type": "TextRun", "text": text[:MOST_CARD_CHARACTERS]}
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": [{"type": "RichTextBlock", "inlines": [run]}],
    }
    return plain | {
        "text": escaped[:MOST_CARD_CHARACTERS],
        "plates": message.plates[:MOST_CARD_PLATES],
        "type": "message",
        "attachments": [
            {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
        ],
    }


class _PostAgain(HTTPRedirectHandler):
    """Left to itself, urllib follows a redirect with a GET, and without the message."""

    def redirect_request(self, req: Request, *answer: Any) -> Request | None:
        target = answer[-1]
        if urlsplit(target).scheme not in ("https", req.type):
            return None
        return Request(target, req.data, req.headers)


def _seconds(retry_after: str) -> float | None:
    """The header has a number of seconds, or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None
