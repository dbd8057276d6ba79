"""A home with a large warehouse: a new screen in it, and each mart."""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import polars as pl

from screen_platform.engine import RESULTS
from screen_platform.pipeline import partitions
from screen_platform.pipeline.instance import instance_of
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.publish import publish
from screen_platform.warehouse.sql import connect
from screen_platform.warehouse.store import ScreenStore
from screen_platform_tests.benchmarks import screens
from screen_platform_tests.benchmarks.timing import cost_of, seconds_of, typical
from screen_platform_tests.simulated import PROGRAM, Lab

N_PLATES, N_NEW_PLATES, N_ANALYSED = 250, 50, 2
SCREEN_MEGABYTES = 20
TWO_SCREENS = "where screen = 's0' and other_screen = 's1'"


def filled_home(parent, megabytes):
    """Two screens of one library are analysed. The rest are their results under other names, each
    pair with a library of its own."""
    lab, plates = Lab(parent / "large"), {}
    for first in range(N_ANALYSED):
        folder, scratch = screens.viability(parent / f"s{first}", N_PLATES), Lab(parent / "scratch")
        draft = scratch.run(SimpleNamespace(path=folder, name=folder.name), RESULTS)
        for n in range(first, max(megabytes // SCREEN_MEGABYTES, N_ANALYSED), N_ANALYSED):
            store, state = ScreenStore(lab.home, f"s{n}"), draft.state.model_copy(deep=True)
            library = f"{n // N_ANALYSED}-" + pl.col("^(treatment|gene)$")
            with store.locked():
                for table in state.files:
                    rows = draft.table(table).with_columns(
                        library.name.keep(), screen=pl.lit(f"s{n}")
                    )
                    state.files[table] = store.write(table, rows)
                store.commit(state)
            plates[store.screen] = state.plates
        shutil.rmtree(scratch.home.root)
    publish(lab.home)
    with instance_of(lab.home) as instance:
        partitions.register(instance, plates)
    size = lab.home.warehouse.stat().st_size / 2**20
    print(f"Warehouse: {size:,.0f} MB, of {len(plates)} screens of {N_PLATES} plates")
    return lab.home


def new_screens(home, parent):
    """The last comes while a client holds the spare, so that the warehouse is copied."""
    empty = Lab(parent / "empty")
    empty.command("run", screens.viability(parent / "tiny", 2))

    def run(name, homes):
        folder = screens.viability(parent / name, N_NEW_PLATES)
        return [cost_of(PROGRAM, "run", folder, "--home", each.root) for each in homes]

    rounds = [run(f"new{n}", (empty.home, home)) for n in range(2)]
    with home.warehouse.open("rb"):
        rounds.append(run("new2", (empty.home, home)))
        (copying,) = run("new3", [home])
    alone, among = map(typical, zip(*rounds, strict=True))
    ratio = among.seconds / alone.seconds
    print(f"A new screen: {among}; in an empty home {alone}: {ratio:.2f}x (target: at most 2x)")
    print(f"  while a client holds the spare: {copying}: {copying.seconds / alone.seconds:.2f}x")


def marts(home):
    """Each query reads every column of every row."""
    with connect(str(home.warehouse), read_only=True) as database:

        def seconds(source):
            query = f"select count(*), sum(hash(*columns(*))) from {source}"
            return seconds_of(lambda: database.execute(query).fetchall(), 3)

        print(f"Scan of well_scores: {(scan := seconds('well_scores')):.2f} s (target: 5x that)")
        for name, model in load_models().items():
            source = f"{name} {TWO_SCREENS}" if name == "score_against_score" else name
            if model.layer == "marts":
                print(f"  {source}: {(taken := seconds(source)):.2f} s, {taken / scan:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=5000, help="of the warehouse, roughly")
    with TemporaryDirectory() as scratch:
        home = filled_home(Path(scratch), parser.parse_args().megabytes)
        new_screens(home, Path(scratch))
        marts(home)
