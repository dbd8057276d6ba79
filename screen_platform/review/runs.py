"""Start and follow a screen's runs, through the GraphQL API of Dagster's web server."""

import json
import time
from dataclasses import dataclass
from functools import lru_cache
from http.client import HTTPException
from threading import Lock, Thread
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from screen_platform.common.problems import InputError
from screen_platform.common.run_names import INPUT_STAMP, JOB, LOCATION, screen_key
from screen_platform.engine.turns import claim_run
from screen_platform.engine.watch import last_seen
from screen_platform.screen.provenance import input_stamp
from screen_platform.warehouse.store import ScreenStore

PATIENCE_S = 30
POLL_S = 0.5
GIVE_UP_S = 120
"""If Dagster does not answer for this long, the change is left to its sensor."""
UNFINISHED = ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")

LAST_RUN = """query($filter: RunsFilter!) { runsOrError(filter: $filter, limit: 1) {
    ... on Runs { results { id status creationTime tags { key value } } } } }"""
ADD_PARTITION = """mutation($repository: RepositorySelector!, $key: String!) {
    addDynamicPartition(
        repositorySelector: $repository, partitionsDefName: "screens", partitionKey: $key
    ) { __typename } }"""
LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) {
    __typename ... on Error { message } } }"""
FAILURES = """query($id: ID!) { logsForRun(runId: $id) { ... on EventConnection { events {
    ... on ExecutionStepFailureEvent { error { message causes { message } } }
    ... on RunFailureEvent { message } } } } }"""


class DagsterUnreachableError(Exception):
    """It is starting, or has died."""


@dataclass(frozen=True)
class DagsterRun:
    id: str
    status: str
    created_at: float
    input_stamp: str | None
    """Of the input that the review pages started it for."""

    @property
    def is_unfinished(self) -> bool:
        return self.status in UNFINISHED


class DagsterRuns:
    def __init__(self, address: str) -> None:
        self._address = address
        self.failure = lru_cache(maxsize=100)(self._failure)
        self._due: dict[str, float] = {}
        self._lock = Lock()

    def soon(self, store: ScreenStore, delay_s: float = 0) -> None:
        """Has the screen run, after any run that is under way. Wishes that come meanwhile share
        that one run, and the last one's delay counts."""
        with self._lock:
            if store.screen not in self._due:
                Thread(target=self._see_to, args=(store,), daemon=True).start()
            self._due[store.screen] = time.monotonic() + delay_s

    def is_due(self, screen: str) -> bool:
        return screen in self._due

    def _see_to(self, store: ScreenStore) -> None:
        answered_at = time.monotonic()
        while True:
            with self._lock:
                due = self._due[store.screen]
            is_done = False
            if time.monotonic() >= due:
                try:
                    is_done, answered_at = self._start_if_idle(store), time.monotonic()
                except (DagsterUnreachableError, InputError, OSError):
                    is_done = time.monotonic() - answered_at > GIVE_UP_S
            with self._lock:
                if is_done and self._due[store.screen] == due:
                    del self._due[store.screen]
                    return
            time.sleep(POLL_S)

    def _start_if_idle(self, store: ScreenStore) -> bool:
        if (last := self.last(store.screen)) and last.is_unfinished:
            return False
        seen, stamp = last_seen(store), input_stamp(store.folder())
        if seen.is_complete and seen.input_stamp == stamp:
            return True
        if (claimed_at := claim_run(store, stamp, "review")) is not None:
            return last is not None and last.created_at >= claimed_at
        self._launch(store.screen, stamp, is_new=last is None)
        return True

    def last(self, screen: str) -> DagsterRun | None:
        tag = {"key": "dagster/partition", "value": screen_key(screen)}
        found = self._ask(LAST_RUN, filter={"pipelineName": JOB, "tags": [tag]})["runsOrError"]
        for run in found.get("results", []):
            tags = {tag["key"]: tag["value"] for tag in run["tags"]}
            return DagsterRun(run["id"], run["status"], run["creationTime"], tags.get(INPUT_STAMP))
        return None

    def _launch(self, screen: str, stamp: str, *, is_new: bool) -> None:
        """The input's stamp tells the sensor not to start another run for it."""
        repository = {"repositoryLocationName": LOCATION, "repositoryName": "__repository__"}
        tags = {"dagster/partition": screen_key(screen), INPUT_STAMP: stamp}
        run = {
            "selector": repository | {"jobName": JOB},
            "executionMetadata": {"tags": [{"key": k, "value": v} for k, v in tags.items()]},
        }
        if is_new:
            self._ask(ADD_PARTITION, repository=repository, key=screen_key(screen))
        if (answer := self._ask(LAUNCH, run=run)["launchRun"])["__typename"] != "LaunchRunSuccess":
            raise DagsterUnreachableError(answer.get("message", answer["__typename"]))

    def _failure(self, run: DagsterRun) -> str:
        """The first cause that the run logged."""
        for event in self._ask(FAILURES, id=run.id)["logsForRun"].get("events", []):
            if error := event.get("error"):
                return str([error, *error["causes"]][-1]["message"]).split(": ", 1)[-1].strip()
            if event:
                return str(event["message"])
        return "it was stopped"

    def _ask(self, query: str, **variables: Any) -> Any:
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = Request(f"{self._address}/graphql", body, {"Content-Type": "application/json"})
        try:
            # It is on this machine, whatever http_proxy says.
            with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_S) as response:
                answer = json.load(response)
        except (OSError, HTTPException, ValueError) as error:
            raise DagsterUnreachableError(str(error)) from None
        if not answer.get("data"):
            raise DagsterUnreachableError(str(answer.get("errors")))
        return answer["data"]
