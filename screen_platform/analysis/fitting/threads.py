"""Spread a kernel over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")


def run_in_chunks(kernel: Callable[..., None], count: int, chunk: int, *arrays: object) -> None:
    """Call `kernel(start, stop, *arrays)`, which must release the GIL, over `range(count)`.

    Plain threads, because numba's `parallel=True` compiles several times slower and its
    fallback threading layer aborts the process when two threads enter it.
    """
    starts = range(0, count, chunk)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(len(starts), cores or 1)
    if workers <= 1:
        kernel(0, count, *arrays)
        return
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(lambda start: kernel(start, min(start + chunk, count), *arrays), starts))


def on_all_cores(tasks: Sequence[Callable[[], T]]) -> list[T]:
    """For tasks whose matrices are too small for LAPACK's own threads to help."""
    found: dict[int, T] = {}

    def fill(start: int, stop: int) -> None:
        found.update({index: tasks[index]() for index in range(start, stop)})

    with threadpool_limits(1):
        run_in_chunks(fill, len(tasks), 1)
    return [found[index] for index in range(len(tasks))]
