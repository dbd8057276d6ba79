"""The real servers, through a kill, a reload and a stop."""

from contextlib import suppress

import psutil

from screen_platform_tests.pipeline.served import graphql, served, wait_for
from screen_platform_tests.simulated import HITS, Folder, Lab

RUNS = "{ runsOrError { ... on Runs { results { status } } } }"
RELOAD = """mutation { reloadRepositoryLocation(repositoryLocationName: "screen_platform") {
    __typename } }"""
SCHEDULES = """{ repositoriesOrError { ... on RepositoryConnection {
    nodes { schedules { cronSchedule } } } } }"""
SLOW = """import multiprocessing, pathlib, time
gate = pathlib.Path({gate!r})
if multiprocessing.parent_process() and not gate.exists():
    gate.write_text(type(multiprocessing.current_process()).__name__)
    time.sleep(600)
"""
"""Holds up the first run as it loads the definitions, and notes how it was started."""


def with_argument(argument, processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if argument in process.cmdline():
                return process
    return None


def test_a_screen_whose_run_is_killed_as_it_starts_is_run_again(tmp_path):
    lab = Lab(tmp_path / "home", watch_seconds=1, nightly="0 25 * * *")
    gate = tmp_path / "gate"
    (lab.home.assets / "slow.py").write_text(SLOW.format(gate=str(gate)))
    with served(lab.home) as address:

        def statuses():
            return [run["status"] for run in graphql(address, RUNS)["runsOrError"]["results"]]

        server = with_argument(str(lab.home.root), psutil.Process().children())
        code = with_argument("grpc", server.children(recursive=True))
        Folder(tmp_path / "pilot").path.rename(lab.home.screens / "pilot")
        wait_for(lambda: statuses() == ["STARTING"] and gate.exists())
        for process in (code, *code.children(recursive=True)):
            process.kill()
        wait_for(lambda: statuses() == ["SUCCESS", "FAILURE"])
        assert lab.hits("pilot") == HITS
        assert gate.read_text() == "ForkServerProcess"

        (lab.home.root / "platform.yaml").write_text("nightly: 30 3 * * *")
        graphql(address, RELOAD)
        reloaded = [{"schedules": [{"cronSchedule": "30 3 * * *"}]}]
        wait_for(
            lambda: graphql(address, SCHEDULES)["repositoriesOrError"].get("nodes") == reloaded
        )

        everyone = [server, *server.children(recursive=True)]
        server.terminate()
        wait_for(lambda: server.status() == psutil.STATUS_ZOMBIE)
        wait_for(lambda: not with_argument("-m", everyone))
    assert "'0 25 * * *' is not a cron line" in (lab.home.root / "serve.log").read_text()
