"""`serve`: keep a home's servers running."""

import errno
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from screen_platform.commands.console import console, errors, plain, print_problems
from screen_platform.common.problems import InputError, Problem
from screen_platform.common.supervisor import Child, supervise
from screen_platform.review.addresses import Addresses
from screen_platform.settings.home import FILE_NAME, home_settings
from screen_platform.warehouse.home import Home


def serve_home(home: Home, host: str, port: int, review_port: int) -> None:
    settings = home_settings(home.root)
    home.create()
    with _only_server(home):
        _require_free(host, port, "--port")
        if review_port == port:
            raise InputError(Problem(f"--port and --review-port are both {port}. Change one."))
        _require_free(host, review_port, "--review-port")
        # Imported after the refusals, which need not wait for Dagster.
        from screen_platform.pipeline.nightly import nightly_timing
        from screen_platform.pipeline.servers import dagster_servers

        for warning in nightly_timing(settings).warnings:
            _warn(warning, str(home.root / FILE_NAME))
        addresses = Addresses(host, port, review_port)
        addresses.tell_children()
        review = Child("review server", [sys.executable, "-m", "screen_platform.review", home.root])
        with dagster_servers(home, host, port) as children:
            console.print(
                f"The review pages will be at {plain(addresses.local(review_port))}, and the "
                f"Dagster UI at {plain(addresses.local(port))}. Stop them with Ctrl-C."
            )
            supervise([review, *children], home.dagster, _warn)


def _warn(message: str, file: str | None = None) -> None:
    print_problems([Problem(message, file, severity="warning")], errors)


@contextmanager
def _only_server(home: Home) -> Iterator[None]:
    """Two daemons would run everything twice. The system frees the lock if its holder dies."""
    try:
        held = FileLock(home.dagster / "serve.lock").acquire(timeout=0)
    except Timeout:
        message = "this home is already being served. Use that server, or stop it first."
        raise InputError(Problem(message, str(home.root))) from None
    with held:
        yield


def _require_free(host: str, port: int, option: str) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"port {port} is in use. Stop what uses it, or choose another with {option}."
        else:
            cause = str(error.strerror).partition(" (")[0]
            message = f"cannot listen on {host}, port {port}: {cause}. Check --host and {option}."
        raise InputError(Problem(message)) from None
