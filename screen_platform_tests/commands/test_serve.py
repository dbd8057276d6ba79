"""What `serve` refuses before it starts anything."""

import socket

import pytest
from filelock import FileLock

from screen_platform.commands.serve import serve_home
from screen_platform.common.problems import InputError


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening.getsockname()[1]


def test_a_port_in_use_is_named_with_the_remedy(lab, taken_port):
    with pytest.raises(InputError, match=rf"port {taken_port} is in use.*--port"):
        serve_home(lab.home, "127.0.0.1", taken_port, 0)


def test_a_second_server_on_one_home_is_refused(lab, taken_port):
    with (
        FileLock(lab.home.dagster / "serve.lock"),
        pytest.raises(InputError, match="already being served"),
    ):
        serve_home(lab.home, "127.0.0.1", taken_port, 0)
