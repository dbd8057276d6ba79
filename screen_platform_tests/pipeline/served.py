"""`screen-platform serve` as a process of the test's own, on a free port of the loopback."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import Request, urlopen

from screen_platform_tests.simulated import PROGRAM

PATIENCE_S = 240
STOP_SENSOR = "mutation($id: String!) { stopSensor(id: $id) { __typename } }"
SENSORS = """{ repositoriesOrError { ... on RepositoryConnection {
    nodes { sensors { name sensorState { id status } } } } } }"""


def wait_for(condition, *, ignoring=(), every_s=0.5):
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if answer := condition():
                return answer
        time.sleep(every_s)
    raise TimeoutError("the condition never held")


def graphql(address, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = Request(f"{address}/graphql", body, {"Content-Type": "application/json"})
    with urlopen(request, timeout=60) as response:
        return json.load(response)["data"]


def stop_sensors(address, only=None):
    """Until it holds: the daemon writes back the state that it read for a tick, and so undoes a
    stop that comes in between."""

    def stop_running():
        (repository,) = graphql(address, SENSORS)["repositoriesOrError"]["nodes"]
        states = [s["sensorState"] for s in repository["sensors"] if only in (None, s["name"])]
        running = [state["id"] for state in states if state["status"] == "RUNNING"]
        return [graphql(address, STOP_SENSOR, id=each) for each in running]

    wait_for(lambda: not stop_running(), every_s=1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def served(home, command=None, review_port=None, **options):
    port = free_port()
    command = command or [PROGRAM, "serve", "--home", home.root]
    if "serve" in command:
        command = [*command, "--review-port", str(review_port or free_port())]
    with (home.root / "serve.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "--port", str(port)],
            stdout=log,
            stderr=log,
            start_new_session=True,
            **options,
        )
    try:
        address = f"http://127.0.0.1:{port}"
        wait_for(
            lambda: graphql(address, "{ assetNodes { id } }")["assetNodes"], ignoring=[OSError]
        )
        yield address
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@contextmanager
def webhook():
    """Its address, and the list that gathers what it is sent."""
    messages = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook", messages
        server.shutdown()
