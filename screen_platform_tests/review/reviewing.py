"""The review server on a home: alone in a thread of the test, or as part of the real `serve`."""

import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

import uvicorn

from screen_platform.review.addresses import Addresses
from screen_platform.review.app import review_app
from screen_platform_tests.pipeline.served import free_port, served, wait_for
from screen_platform_tests.simulated import PLANTED, Folder


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict
    content: bytes

    @property
    def text(self):
        return self.content.decode()

    @property
    def json(self):
        return json.loads(self.content)


@dataclass(frozen=True)
class Reviewed:
    port: int
    dagster: str | None = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def send(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=240)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.send("GET", path, headers=headers)

    def post(self, path, body, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        return self.send("POST", path, json.dumps(body), headers)

    def view(self, screen):
        """What a freshly opened page knows, such as its version."""
        page = self.get(f"/screens/{screen}").text
        return json.loads(page.partition('id="view">')[2].partition("</script>")[0])


@contextmanager
def review_server(home):
    """Without Dagster, so that saving starts no run: `lab.run(folder)` stands in for it."""
    with socket.create_server(("127.0.0.1", 0)) as listening, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = listening.getsockname()[1]
        app = review_app(home, Addresses("127.0.0.1", deaf.getsockname()[1], port))
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listening],), daemon=True)
        thread.start()
        try:
            yield Reviewed(port)
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@contextmanager
def served_for_review(home):
    """The real `serve`, with Dagster."""
    port = free_port()
    with served(home, review_port=port) as dagster:
        reviewed = Reviewed(port, dagster)
        wait_for(lambda: reviewed.get("/"), ignoring=[OSError])
        yield reviewed


def troubled(path, **settings):
    """P1 is sound. P2 was read twice, P3 has two dead vehicle wells, and P4 lay turned round."""
    folder = Folder(path, ("P1", "P2", "P5", "P6"), **settings)
    folder.add_plate("P2", file="P2_again")
    folder.add_plate("P3", folds=PLANTED | {"A01": 0.2, "B01": 0.3})
    folder.add_plate("P4", turned=True)
    return folder
