"""Dagster's three processes, as children to supervise."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc
import yaml
from dagster._core.errors import DagsterUserCodeUnreachableError
from dagster._grpc.client import DagsterGrpcClient

from screen_platform.common.run_names import LOCATION
from screen_platform.common.supervisor import Child
from screen_platform.pipeline.instance import instance_of
from screen_platform.pipeline.liveness import end_launched_runs
from screen_platform.warehouse.home import Home


@contextmanager
def dagster_servers(home: Home, host: str, port: int) -> Iterator[list[Child]]:
    """The web server and the daemon share one code server, and so see the same definitions.

    Left to themselves they would start one each, and the daemon a new one every minute.
    """
    # Not in the home: a socket's path may have only about 100 characters.
    with TemporaryDirectory(prefix="screen-platform-") as private:
        socket, workspace = Path(private, "code"), Path(private, "workspace.yaml")
        location = {"socket": str(socket), "location_name": LOCATION}
        workspace.write_text(yaml.safe_dump({"load_from": [{"grpc_server": location}]}))

        def clear_up() -> None:
            socket.unlink(missing_ok=True)
            with instance_of(home) as instance:
                end_launched_runs(instance)

        python = [sys.executable, "-m"]
        code = [*python, "dagster", "code-server", "start", "--socket", str(socket)]
        code += ["--module-name", "screen_platform.served_definitions"]
        code += ["--location-name", LOCATION]
        quiet = ["--log-level", "warning"]
        shared = ["--workspace", str(workspace)]
        address = ["--host", host, "--port", str(port)]
        yield [
            Child(
                "code server",
                [*code, *quiet],
                clear_up,
                socket.exists,
                lambda: _has_lost_its_code(socket),
            ),
            Child("web server", [*python, "screen_platform.pipeline.webserver", *shared, *address]),
            Child("daemon", [*python, "screen_platform.pipeline.daemon", "run", *shared, *quiet]),
        ]
        clear_up()


def _has_lost_its_code(socket: Path) -> bool:
    """The code server keeps the definitions in a second process, and never replaces a dead one."""
    try:
        DagsterGrpcClient(socket=str(socket)).get_server_id(timeout=2)
    except DagsterUserCodeUnreachableError as error:
        cause = error.__cause__
        is_busy = isinstance(cause, grpc.Call) and cause.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        return not is_busy
    return False
