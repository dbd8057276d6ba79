"""What the code server of `serve` loads: the definitions, with a fork server for their runs."""

import multiprocessing

from screen_platform.definitions import defs
from screen_platform.pipeline.fork_server import fork_runs

__all__ = ["defs"]

# Each run imports this module too.
if multiprocessing.parent_process() is None:
    fork_runs()
