"""Per-cell exports on a real Dask scheduler, whose workers are other processes on the loopback."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import dask
import pytest

from screen_platform.common.problems import InputError
from screen_platform.engine.workers import DaskWorkers
from screen_platform.screen import provenance
from screen_platform_tests.features.imaging import exports
from screen_platform_tests.features.imaging.exports import imaging_screen, simulate_cells
from screen_platform_tests.pipeline.served import free_port, wait_for
from screen_platform_tests.simulated import Lab

TABLES = ["image_qc", "cell_cycle_fractions", "well_profiles", "phenotype_distances", "hits"]
# The first task of this worker is half done when it is killed.
STALL = """
import pathlib, time
from screen_platform.screen.cells import cache

def stall(reduction, folder):
    folder.mkdir(parents=True)
    (folder / "wells.arrow").write_text("half")
    pathlib.Path({marker!r}).touch()
    time.sleep(600)

cache.save = stall
"""
SBATCH = """#!/bin/sh
cp "$1" "$0.script"
setsid bash "$0.script" > "$0.log" 2>&1 &
echo "Submitted batch job $!"
"""


class Screen:
    def __init__(self, path):
        self.path, self.name = imaging_screen(path), path.name
        kinds = [exports.csv_folder, exports.cellprofiler_database, exports.cytotable]
        for seed, write in enumerate(kinds):
            write(path / "raw", simulate_cells(f"P{seed}", seed))


def tables(lab):
    return [lab.sql(f"from {name} order by all") for name in (*TABLES, "plate_status")]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    root = tmp_path_factory.mktemp("local")
    lab, screen = Lab(root / "home"), Screen(root / "pilot")
    lab.run(screen, TABLES)
    assert all(tables(lab))
    return screen, tables(lab)


@pytest.fixture
def start(tmp_path):
    """Starts `dask` with these arguments, until the test ends."""
    with ExitStack() as running:

        def started(*arguments):
            command = [Path(sys.executable).with_name("dask"), *map(str, arguments)]
            process = running.enter_context(
                subprocess.Popen(
                    [*command, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
                    stderr=subprocess.DEVNULL,
                    cwd=tmp_path,
                )
            )
            running.callback(process.kill)
            return process

        yield started


def test_killing_a_worker_loses_nothing(local, start, tmp_path, monkeypatch):
    screen, expected = local
    address, marker = f"tcp://127.0.0.1:{(port := free_port())}", tmp_path / "stalled"
    (tmp_path / "stall.py").write_text(STALL.format(marker=str(marker)))
    start("scheduler", "--port", port)
    worker = ["worker", address, "--nthreads", 1, "--no-nanny"]
    doomed = start(*worker, "--preload", tmp_path / "stall.py")
    monkeypatch.setattr(provenance, "WORTH_SENDING_BYTES", 0)
    lab = Lab(tmp_path / "home", dask=address)
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(lab.run, screen, TABLES)
        wait_for(lambda: marker.exists() or run.done())
        assert marker.exists(), run.result()
        start(*worker), start(*worker)
        doomed.send_signal(signal.SIGKILL)
        run.result()
    assert tables(lab) == expected
    assert lab.sql("from run_inputs where sha256 is null") == []


def test_a_local_cluster_from_the_command_line(local, tmp_path):
    screen, expected = local
    lab = Lab(tmp_path / "home", dask="local")
    (screen.path / "screen.yaml").write_text(
        (screen.path / "screen.yaml").read_text() + "clustering: null\n"
    )
    assert lab.command("run", screen.path).returncode == 0
    assert tables(lab) == expected


def test_slurm_jobs_through_a_stand_in_for_sbatch(local, tmp_path, monkeypatch):
    screen, expected = local
    for name, script in (("sbatch", SBATCH), ("scancel", '#!/bin/bash\nkill -9 -- "-$1"\n')):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    job = {"queue": "imaging", "cores": 2, "memory": "4 GB", "interface": "lo"}
    lab = Lab(tmp_path / "home", dask={"slurm": job, "jobs": 1})
    lab.run(screen, TABLES)
    assert tables(lab) == expected
    script = (tmp_path / "sbatch.script").read_text()
    assert all(part in script for part in ("-p imaging", "tls://127.0.0.1", "--cpus-per-task=2"))


def test_a_task_that_kills_every_worker_fails_alone(tmp_path):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        DaskWorkers("local", tmp_path) as workers,
    ):
        assert "out of memory" in str(workers.submit(os._exit, 1).result())
        assert workers.submit(abs, -3).result() == 3


def test_an_absent_scheduler_is_named(local, tmp_path):
    lab = Lab(tmp_path / "home", dask=f"tcp://127.0.0.1:{free_port()}")
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.raises(InputError, match="dask: it cannot be started or reached"),
    ):
        lab.run(local[0], TABLES)
