"""Let the code server fork its runs from a process that is warm already.

Dagster would start a new interpreter for each. A reload replaces the code server's process, and
the fork server with it. This is built on Dagster's private API.
"""

import multiprocessing
from multiprocessing import forkserver
from multiprocessing.context import BaseContext

from dagster._grpc.server import DagsterApiServer

from screen_platform.screen.provenance import software_stamp


def fork_runs() -> None:
    loaded = software_stamp()
    forkserver.set_forkserver_preload(["screen_platform.pipeline.warm"])
    forkserver.ensure_running()

    def context(_: DagsterApiServer) -> BaseContext:
        """After an upgrade a fork would mix the old code with what it has yet to import."""
        return multiprocessing.get_context("forkserver" if software_stamp() == loaded else "spawn")

    DagsterApiServer._mp_ctx = property(context, lambda *_: None)  # type: ignore[assignment]
