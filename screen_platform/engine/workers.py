"""Dask workers for the work on plates. They are started only if there is some."""

import logging
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from screen_platform.common.problems import InputError, Problem
from screen_platform.screen.provenance import software
from screen_platform.settings.home import FILE_NAME, Slurm

LOCAL_WORKERS = 2
KILLED = "every worker that took this plate died, as if out of memory. Give the workers more."


class NoWorkersError(InputError):
    """It is no result's fault, so it stops the run, and the earlier results stay."""


class DaskWorkers(Executor):
    """A task whose worker dies is run again by another. `shared` is a folder that all can see."""

    def __init__(self, where: str | Slurm, shared: Path) -> None:
        self._where, self._shared, self._opened = where, shared, ExitStack()

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        outcome: Future[Any] = Future()
        started = self._executor.submit(_on_worker, software(), task, *arguments, **options)
        started.add_done_callback(partial(self._pass_on, outcome))
        return outcome

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._opened.close()

    @cached_property
    def _executor(self) -> Executor:
        try:
            import dask
            from distributed import Client

            # A batch of plates travels with its task, which Dask would warn of.
            unwarned = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
            self._opened.enter_context(dask.config.set(unwarned))
            client = self._opened.enter_context(Client(self._cluster(), set_as_default=False))
        except ImportError:
            raise _refusal("install it with screen-platform[dask].") from None
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise _refusal(f"it cannot be started or reached ({error}). Check it.") from None
        return client.get_executor(pure=False)

    def _cluster(self) -> Any:
        from distributed import LocalCluster

        if self._where == "local":
            cluster = LocalCluster(
                n_workers=LOCAL_WORKERS,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                local_directory=str(self._shared),
                silence_logs=logging.ERROR,
            )
            return self._opened.enter_context(cluster)
        if not isinstance(self._where, Slurm):
            return self._where
        from dask_jobqueue import SLURMCluster

        self._shared.mkdir(parents=True, exist_ok=True)
        options: dict[str, Any] = {
            # The scheduler runs any code that it is sent, so it admits only our own workers.
            "security": True,
            "shared_temp_directory": str(self._shared),
            "log_directory": str(self._shared),
            "scheduler_options": {"dashboard_address": None},
            "worker_extra_args": ["--nthreads", "1", "--no-dashboard"],
            "processes": 1,
        }
        jobs = self._opened.enter_context(SLURMCluster(**options | self._where.slurm))
        jobs.adapt(minimum_jobs=1, maximum_jobs=self._where.jobs)
        return jobs

    def _pass_on(self, outcome: Future[Any], done: Future[Any]) -> None:
        """Tasks return their InputError, which then stops only their plates."""
        from distributed import KilledWorker

        if done.cancelled():
            outcome.set_exception(_refusal("its scheduler has gone. Start it, and run again."))
        elif isinstance(error := done.exception(), KilledWorker):
            outcome.set_result(InputError(Problem(KILLED)))
        elif error:
            outcome.set_exception(error)
        else:
            outcome.set_result(done.result())


def _refusal(message: str) -> NoWorkersError:
    return NoWorkersError(Problem(f"dask: {message}", FILE_NAME))


def _on_worker(expected: str, task: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    if software() != expected:
        raise _refusal("a worker has other versions than this machine. Give both one environment.")
    return task(*arguments, **options)
