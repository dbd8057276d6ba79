"""Dagster's side of a command's runs, in a second process while the first analyses.

The two take turns on a pipe, for each screen:

1. The command names the screen. The recorder starts a run, and answers once its step has begun.
2. The command sends the outline of its transaction, and the recorder answers once it has made the
   metadata. Meanwhile the command writes the report and publishes, and keeps the screen locked.
   Should the report fail, this turn is taken again.
3. The command says how publishing went. The recorder writes the events, and answers with the
   run's end, which it may also do in place of any earlier answer.

Nothing here imports Dagster in the command's own process, unless that cannot fork.
"""

import gc
import multiprocessing
import pickle
import sys
import traceback
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from screen_platform.common.problems import InputError
from screen_platform.common.processes import can_fork, end_with_parent
from screen_platform.warehouse.home import Home
from screen_platform.warehouse.store import ScreenStore

if TYPE_CHECKING:
    from screen_platform.engine.refresh import Progress
    from screen_platform.engine.transaction import Transaction

DIED = "the process that tells Dagster was killed. The warehouse is whole"


class RunEnded(Exception):
    """With why it failed, if it did. That is an InputError if Dagster's records are unusable."""

    def __init__(self, failure: str | InputError | None) -> None:
        super().__init__(failure)
        self.failure = failure


class Recorder:
    """Call `start` with no lock held. Unless that could fork, all is done in this process."""

    def __init__(self, home: Home, *, may_fork: bool = True) -> None:
        self._home, self._may_fork = home, may_fork
        self._pipe: Connection | None = None

    def start(self) -> None:
        if self._pipe is None and self._may_fork and can_fork():
            self._pipe, theirs = multiprocessing.Pipe()
            gc.freeze()
            context = multiprocessing.get_context("fork")
            self._process = context.Process(target=_record, args=(self._home, theirs))
            self._process.start()
            theirs.close()

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
            self._pipe = None
            self._process.kill()
            self._process.join()

    def run(self, screen: str, progress: "Progress") -> str | None:
        """Returns what stopped the run, if anything did."""
        if self._pipe is None:
            from screen_platform.pipeline.launch import run_screen

            return run_screen(self._home, screen, progress)
        try:
            self._send((screen, run_id := str(uuid4())))
            outcome = self._refresh(screen, run_id, progress)
            progress("recording in Dagster", 0.95)
            self._send(outcome)
            while True:
                self._await_answer()
        except RunEnded as end:
            if isinstance(end.failure, InputError):
                raise end.failure from None
            return end.failure

    def _refresh(self, screen: str, run_id: str, progress: "Progress") -> BaseException | None:
        from screen_platform.engine.deliverables import WRITERS
        from screen_platform.engine.refresh import STOPPING, refresh
        from screen_platform.warehouse.publish import publish

        told: list[Future[None]] = []

        def await_told() -> None:
            while told:
                told.pop().result()

        def announce(transaction: "Transaction") -> None:
            await_told()
            # In a thread, as the recorder may still be importing Dagster.
            told.append(teller.submit(self._tell, pickle.dumps(transaction.outline())))

        def commit(transaction: "Transaction") -> None:
            await_told()
            transaction.save()
            transaction.forget_tables()
            publish(self._home)
            # The answer is left to `run`: whatever it is, the results stand, and alerts are due.
            assert self._pipe
            self._pipe.poll(None)

        store = ScreenStore(self._home, screen)
        with ThreadPoolExecutor(1) as teller:
            try:
                refresh(
                    store,
                    WRITERS,
                    run_id=run_id,
                    progress=progress,
                    announce=announce,
                    commit=commit,
                )
            except RunEnded:
                raise
            except Exception as error:
                await_told()
                return error if isinstance(error, STOPPING) else _portable(error)
        return None

    def _tell(self, outline: bytes) -> None:
        self._await_answer()
        self._send(outline)

    def _send(self, message: object) -> None:
        assert self._pipe
        # If the recorder has died, its answer tells.
        with suppress(BrokenPipeError, ConnectionResetError):
            self._pipe.send(message)

    def _await_answer(self) -> None:
        assert self._pipe
        try:
            answer = self._pipe.recv()
        except (EOFError, ConnectionResetError):
            self.close()
            answer = RunEnded(DIED)
        if answer is not None:
            raise answer


def _portable(error: Exception) -> RuntimeError:
    """Not every exception can be pickled."""
    fault = RuntimeError(f"{type(error).__name__}: {error}")
    fault.add_note("".join(traceback.format_exception(error)))
    return fault


def _record(home: Home, pipe: Connection) -> None:
    end_with_parent()

    def receive() -> Any:
        pipe.send(None)
        if isinstance(message := pipe.recv(), BaseException):
            raise message
        return message

    def refreshing() -> Iterator["Transaction"]:
        return map(pickle.loads, iter(receive, None))

    while True:
        # Anything else was meant for a run that ended early.
        if isinstance(request := pipe.recv(), tuple):
            from screen_platform.pipeline.launch import run_screen

            screen, run_id = request
            try:
                end = RunEnded(run_screen(home, screen, run_id=run_id, refreshing=refreshing))
            except InputError as error:
                end = RunEnded(error)
            sys.stdout.flush()
            pipe.send(end)
