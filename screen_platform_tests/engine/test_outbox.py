import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from screen_platform.common.webhook import Message, payload
from screen_platform.warehouse import outbox
from screen_platform.warehouse.home import Home


class Chat(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, and then takes everything."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers = self.server.answers.pop(0) if self.server.answers else (202, {})
        self.server.requests.append((status, self.path, body))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()


@pytest.fixture
def chat():
    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        server.answers, server.requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/secret"
        server.taken = lambda: [b["text"] for status, _, b in server.requests if status == 202]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def home(tmp_path, chat):
    (tmp_path / "platform.yaml").write_text(f"webhook: {chat.url}\n")
    return Home(tmp_path)


@pytest.fixture
def wait(monkeypatch):
    def move_the_clock(seconds):
        now = time.time
        monkeypatch.setattr(outbox.time, "time", lambda: now() + seconds)

    return move_the_clock


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_followed_with_the_message(chat, home, status):
    chat.answers = [(status, {"Location": "/moved"})]
    outbox.notify(home, "plate_rejected", "s", "a <b>", ["P1"])
    sent = {"text": "s: a &lt;b&gt;", "event": "plate_rejected", "screen": "s", "plates": ["P1"]}
    assert chat.requests[1:] == [(202, "/moved", sent)]
    assert outbox.send_waiting(home) == 0


@pytest.mark.parametrize("as_date", [False, True])
def test_nothing_is_sent_before_retry_after_and_all_in_order_after_it(chat, home, wait, as_date):
    after = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    chat.answers = [(429, {"Retry-After": after})]
    for text in ("first", "second"):
        outbox.notify(home, "run_failed", None, text)
    wait(500)
    assert (outbox.send_waiting(home), len(chat.requests)) == (2, 1)
    wait(101)
    assert outbox.send_waiting(home) == outbox.send_waiting(home) == 0
    assert chat.taken() == ["first", "second"]


def test_a_short_wait_is_sat_out(chat, home):
    chat.answers = [(429, {"Retry-After": "1"})]
    start = time.monotonic()
    outbox.notify(home, "run_failed", None, "text")
    assert chat.taken() == ["text"]
    assert time.monotonic() - start >= 1


def test_failures_are_tried_ever_less_often_and_logged_without_the_address(
    chat, home, wait, caplog
):
    chat.answers = [(503, {})] * 100
    outbox.notify(home, "run_failed", None, "text")
    for _ in range(240):
        wait(15)
        assert outbox.send_waiting(home) == 1
    assert 5 < len(chat.requests) < 15
    assert "HTTP 503" in caplog.text and "secret" not in caplog.text


def test_a_message_that_is_refused_holds_up_no_other(chat, home, wait):
    chat.answers = [(413, {}), (413, {})]
    outbox.notify(home, "run_failed", None, "refused")
    wait(60)
    outbox.notify(home, "run_failed", None, "next")
    assert (chat.taken(), outbox.send_waiting(home)) == (["next"], 1)


def test_a_corrected_address_gets_what_waits_at_once(chat, home):
    chat.answers = [(404, {"Retry-After": "600"})]
    outbox.notify(home, "run_failed", None, "text")
    (home.root / "platform.yaml").write_text(f"webhook: {chat.url}2\nwebhook_format: teams\n")
    assert outbox.send_waiting(home) == 0
    assert chat.requests[-1][2]["attachments"][0]["content"]["type"] == "AdaptiveCard"


def test_an_address_of_teams_gets_a_small_card_in_which_text_stays_text():
    """Only the body is made; nothing is sent."""
    message = Message("[a](b) *c*" + "µ" * 9000, "plate_rejected", "s", ["P" * 20] * 10_000)
    sent = payload("https://x.environment.api.powerplatform.com/invoke", "auto", message)
    (attachment,) = sent["attachments"]
    assert sent["type"] == "message"
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    (run,) = attachment["content"]["body"][0]["inlines"]
    assert (run["type"], run["text"][:13]) == ("TextRun", "s: [a](b) *c*")
    assert len(json.dumps(sent)) < 28_000
    assert "attachments" not in payload("https://chat.example.org/hook", "auto", message)
