"""What the fork server does once, on import, so that no run has to.

Nothing here may query with Polars or leave a DuckDB connection open: their threads do not survive
a fork. The facility's assets are left to each run, which so sees them as they are.
"""

import gc
import os
from importlib import import_module

import numpy as np

from screen_platform.common.features import feature_modules
from screen_platform.common.processes import collect_garbage_seldom
from screen_platform.engine import STEPS
from screen_platform.engine.deliverables import WRITERS
from screen_platform.engine.fingerprints import code_of, deliverable_code
from screen_platform.pipeline.specs import screen_specs, with_view_columns
from screen_platform.screen.provenance import software

MODULES = [
    "dagster._core.storage.defs_state.blob_storage_state_storage",
    "dagster._core.storage.runs.sqlite",
    "dagster._core.storage.schedules.sqlite",
    "dagster._grpc.server",
    "numba",
    "scipy.special",
    "screen_platform.definitions",
    "screen_platform.pipeline.event_log",
]

collect_garbage_seldom()
for name in MODULES:
    import_module(name)
feature_modules("screen_platform.features.{}.report")
software()
for step in STEPS.values():
    code_of([step])
for name in WRITERS:
    deliverable_code(name)
for spec in screen_specs():
    with_view_columns(spec)
# A facility's assets would otherwise draw the same numbers in every run.
os.register_at_fork(after_in_child=np.random.seed)
gc.freeze()
