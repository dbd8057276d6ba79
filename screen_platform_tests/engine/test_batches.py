"""Plate results on a Dask cluster on the loopback, beside those of this process."""

import os
from unittest import mock

import dask
import distributed  # noqa: F401 (its settings must be there before any is changed)
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from screen_platform.analysis.plates import normalise
from screen_platform.common.problems import InputError, Problem
from screen_platform.engine import RESULTS, batches
from screen_platform.engine.evaluator import PLATE_RESULTS, Evaluator
from screen_platform.engine.workers import DaskWorkers, NoWorkersError
from screen_platform.engine.workspace import Workspace
from screen_platform.screen.load import load_screen
from screen_platform_tests.engine.test_evaluator import break_a_plate, imaged
from screen_platform_tests.pipeline.served import free_port
from screen_platform_tests.simulated import Folder, Lab

PLATES = [f"P{n}" for n in (10, 9, 1, 2, 3, 4, 5)]


class Watched(DaskWorkers):
    """Notes the results that it is sent, and has each task run by `through`."""

    def submit(self, task, *arguments):
        if task is not batches.compute_batch:
            self.others.append(task)
            return super().submit(task, *arguments)
        self.sent.append(arguments[0])
        return super().submit(self.through or task, *arguments)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        Watched("local", tmp_path_factory.mktemp("dask")) as workers,
    ):
        yield workers


@pytest.fixture
def workers(cluster):
    cluster.sent, cluster.others, cluster.through = [], [], None
    return cluster


def evaluated(folder, workers=None):
    workspace = Workspace(folder.name, folder.path, "run")
    evaluator = Evaluator(load_screen(folder.path), workspace, workers)
    evaluator.update(RESULTS)
    return evaluator


def assert_same(here, there):
    assert here.held_back == there.held_back
    for name in RESULTS:
        assert_frame_equal(here.workspace.table(name), there.workspace.table(name))


def test_images_give_the_same_tables_and_share_their_work(workers, folder, monkeypatch):
    monkeypatch.setattr(batches, "FEWEST_PLATES", 2)
    imaged(folder, PLATES[:3])
    here = evaluated(folder)
    assert_same(here, evaluated(folder, workers))
    made = [name for name in PLATE_RESULTS if here.wanted[name] and name != "plate_qc"]
    assert {"normalised_wells", "cell_cycle_fractions", "well_profiles"} < set(made)
    assert sorted(name for names in workers.sent for name in names) == sorted(2 * made)
    assert ["profile_scales", "well_profiles"] in workers.sent
    assert here["well_distances"]["m_dist"].count()
    assert len(workers.others) > len(PLATES[:3])


def test_workers_that_are_lost_during_a_screen_result_stop_the_run(workers, folder, monkeypatch):
    imaged(folder, PLATES[:3])
    evaluator = Evaluator(load_screen(folder.path), Workspace("s", folder.path, "run"), workers)
    evaluator.update(PLATE_RESULTS)
    monkeypatch.setattr(workers, "submit", mock.Mock(side_effect=NoWorkersError(Problem("gone"))))
    with pytest.raises(NoWorkersError):
        evaluator.update(RESULTS)
    assert evaluator.workspace.failures() == []


def test_a_plate_that_breaks_a_result_is_rejected_alone(workers, tmp_path):
    break_a_plate(folder := Folder(tmp_path / "pilot", PLATES))
    there = evaluated(folder, workers)
    assert list(there.held_back) == ["P3"]
    assert_same(evaluated(folder), there)


def of_plate(given, plate):
    return "wells" in given and plate in given["wells"]["plate"]


def panicking(names, screen, given):
    panic = pl.exceptions.PanicException("planted") if of_plate(given, "P4") else None
    with mock.patch.object(normalise, "normalise", wraps=normalise.normalise, side_effect=panic):
        return batches.compute_batch(names, screen, given)


def dying(names, screen, given):
    if of_plate(given, "P2"):
        os._exit(1)
    return batches.compute_batch(names, screen, given)


@pytest.mark.parametrize(
    ("task", "plates", "cause"),
    [(panicking, ["P4", *PLATES[:4]], "PanicException: planted"), (dying, ["P2", "P1"], "memory")],
)
def test_a_plate_that_breaks_its_worker_is_rejected_alone(workers, tmp_path, task, plates, cause):
    workers.through = task
    there = evaluated(Folder(tmp_path / "pilot", plates), workers)
    assert list(there.held_back) == plates[:1]
    assert cause in there.held_back[plates[0]]
    assert set(there["hits"]["n_replicates"]) == {len(plates) - 1}


def test_an_absent_scheduler_rejects_no_plate_and_loses_no_result(tmp_path, folder):
    hits = (lab := Lab(tmp_path / "home")).run(folder, ["hits"]).table("hits")
    (lab.home.root / "platform.yaml").write_text(
        f"dask: tcp://127.0.0.1:{free_port()}\nsettle_seconds: 0"
    )
    assert not lab.run(folder, ["hits"]).has_acted
    folder.add_plate("P4")
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}),
        pytest.raises(InputError, match="dask: it cannot be started or reached"),
    ):
        lab.run(folder, ["hits"])
    assert set(lab.statuses().values()) == {"analysed"}
    assert len(lab.sql("from hits")) == hits.height
