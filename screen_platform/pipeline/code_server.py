"""The definitions as `serve` loads them: its runs are forked from a process that is warm already.

Dagster would start a new interpreter for each. A reload replaces the code server's process, and
the fork server with it. This is built on Dagster's private API.
"""

import multiprocessing
from multiprocessing import forkserver
from multiprocessing.context import BaseContext

from dagster._grpc.server import DagsterApiServer

from screen_platform.common.source_code import software_stamp
from screen_platform.definitions import defs

__all__ = ["defs"]


def _fork_runs() -> None:
    loaded = software_stamp()
    forkserver.set_forkserver_preload(["screen_platform.pipeline.warm"])
    forkserver.ensure_running()

    def context(_: DagsterApiServer) -> BaseContext:
        """After an upgrade a fork would mix the old code with what it has yet to import."""
        return multiprocessing.get_context("forkserver" if software_stamp() == loaded else "spawn")

    DagsterApiServer._mp_ctx = property(context, lambda *_: None)  # type: ignore[assignment]


# Each run imports this module too.
if multiprocessing.parent_process() is None:
    _fork_runs()
