"""The screen-platform command."""

import getpass
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from screen_platform.commands import delivering
from screen_platform.commands.console import errors, plain, print_problems
from screen_platform.commands.options import HomeOption, ScreenArgument
from screen_platform.common.problems import InputError, explain
from screen_platform.common.processes import collect_garbage_seldom
from screen_platform.warehouse.home import DEFAULT, Home

app = typer.Typer(
    help="Plate QC, hits, SQL tables and reports for a screening facility.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def run(
    screen_dirs: Annotated[
        list[Path], typer.Argument(metavar="SCREEN_DIR...", help="Folders with a screen.yaml.")
    ],
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Ingest, analyse, publish and report.

    Exits with 0; with 1 if it published but reports an error, such as a rejected plate; with 2 if
    nothing could run.
    """
    from screen_platform.commands.run import run_screens

    raise typer.Exit(run_screens(screen_dirs, Home.at(home)))


@app.command()
def check(
    screen_dir: Annotated[Path, typer.Argument(help="A folder with a screen.yaml.")],
    home: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """List every problem in a screen's input. Writes nothing, and exits as run would."""
    from screen_platform.commands.check import check_screen

    raise typer.Exit(check_screen(screen_dir))


@app.command()
def demo(
    exports: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Only write a simulated screen's raw files, to try init."),
    ] = None,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Simulate screens with planted effects in the home's screens folder, and run them."""
    if exports:
        from screen_platform.features.viability.demo_exports import simulate_exports

        simulate_exports(exports)
        typer.echo(f"Wrote simulated exports to {exports}. Its README.md says what was planted.")
        return
    from screen_platform.commands.demo import run_demo

    raise typer.Exit(run_demo(Home.at(home)))


@app.command()
def serve(
    home: HomeOption = Path(DEFAULT),
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000,
    review_port: Annotated[int, typer.Option(min=1, max=65535, help="Of the review pages.")] = 3001,
    host: Annotated[
        str, typer.Option(help="The pages have no log-in: think before changing this.")
    ] = "127.0.0.1",
) -> None:
    """Start the review pages, the Dagster UI, its daemon and the sensors."""
    from screen_platform.commands.serve import serve_home

    serve_home(Home.at(home), host, port, review_port)


@app.command()
def status(
    screen: Annotated[
        str | None, typer.Argument(help="One screen, to list every plate of it.")
    ] = None,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Show which plates are expected, waiting, analysed, rejected or excluded, and why."""
    from screen_platform.commands.status import show_status

    show_status(Home.at(home), screen)


@app.command()
def decide(
    screen: ScreenArgument,
    action: Annotated[
        str,
        typer.Argument(
            help=(
                "mask, exclude, accept, rotate, correct_barcode, choose_read, replace; for a "
                "curve leave_out, put_back, fix, classify, approve, reject; note or revoke."
            )
        ),
    ],
    reason: Annotated[str, typer.Option(help="Why.")],
    plate: Annotated[
        str | None, typer.Option(help="The plate's barcode. With --matching, by default all.")
    ] = None,
    wells: Annotated[
        str | None,
        typer.Option("--wells", "--well", help='Such as "B07 C01-C12", "row B" or "column 3".'),
    ] = None,
    readout: Annotated[str | None, typer.Option(help="Mask or exclude only this readout.")] = None,
    matching: Annotated[
        str | None, typer.Option(help='Mask the wells that hold this, such as "lot=L2".')
    ] = None,
    value: Annotated[
        str | None,
        typer.Option(
            help='The right barcode, the repeat plate, what to fix ("hill=1"), the class, '
            "or the id or action to revoke."
        ),
    ] = None,
    curve: Annotated[str | None, typer.Option(help='Such as "Nutlin; cell_line=A549".')] = None,
    point: Annotated[
        str | None, typer.Option(help='Of the curve, such as "P07 B03" or "dose=0.1; replicate=2".')
    ] = None,
    read: Annotated[
        str | None, typer.Option(help="The raw file to choose, or whose barcode is wrong.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="Who decides. By default your user name.")] = None,
    then_run: Annotated[
        bool, typer.Option("--run/--no-run", help="Bring the screen up to date now.")
    ] = True,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Record a decision in the screen's decisions.csv, with who, when and why."""
    from screen_platform.commands.decide import decide
    from screen_platform.screen.decisions.rows import Decision

    decision = Decision(
        plate,
        wells,
        readout,
        action,
        value,
        read,
        by or getpass.getuser(),
        reason=reason,
        matching=matching,
        curve=curve,
        point=point,
    )
    raise typer.Exit(decide(Home.at(home), screen, decision, then_run=then_run))


@app.command()
def structures(
    screen: ScreenArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: SCREEN_structures.sdf.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every compound.")] = False,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Write a screen's hits, and its compounds with curves, as an SD file."""
    from screen_platform.commands.structures import export_structures

    export_structures(Home.at(home), screen, out, everything=everything)


@app.command()
def remove(
    screen: ScreenArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Delete a screen's results and report from the home. Its own folder stays."""
    from screen_platform.commands.remove import remove_screen

    remove_screen(Home.at(home), screen, is_confirmed=yes)


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help='Such as "from hit_list limit 5".')],
    home: HomeOption = Path(DEFAULT),
    output: Annotated[
        Literal["table", "csv", "json"] | None,
        typer.Option("--format", help="By default a table on a terminal, and CSV otherwise."),
    ] = None,
) -> None:
    """Query the warehouse, read-only."""
    from screen_platform.commands.query import run_query

    run_query(query, Home.at(home), output or ("table" if sys.stdout.isatty() else "csv"))


@app.command()
def read(
    file: Annotated[Path, typer.Argument(help="An instrument export, a table or a plate map.")],
    wells: Annotated[
        bool, typer.Option("--wells", help="Combine images and transfers by well, as run does.")
    ] = False,
    screen: Annotated[
        Path | None, typer.Option(metavar="SCREEN_DIR", help="Use this screen's settings.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="For numbers such as 1,234.")
    ] = None,
    home: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Print what we see in a file, as CSV."""
    from screen_platform.commands.read import print_file

    raise typer.Exit(print_file(file, screen, decimal, wells))


@app.command()
def init(
    screen_dir: Annotated[Path, typer.Argument(help="The folder to write screen.yaml in.")],
    origin: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="DIR", help="Exports, or a cellHTS2 project. Default: SCREEN_DIR."
        ),
    ] = None,
    home: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Look at a folder of exports, and write a commented screen.yaml for it."""
    from screen_platform.commands.init import init_screen

    raise typer.Exit(init_screen(screen_dir, origin))


@app.command()
def schema() -> None:
    """Print the JSON Schema of screen.yaml, for editors."""
    from screen_platform.settings.schema import settings_schema

    sys.stdout.buffer.write(settings_schema().encode())


app.add_typer(delivering.app)


def main() -> None:
    collect_garbage_seldom()
    # Polars' allocator would otherwise keep what it has freed for over a second.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:500,muzzy_decay_ms:0")
    # OpenBLAS's idle threads would otherwise spin on the core that others need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    try:
        app()
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else int(bool(stop.code))
    except InputError as error:
        print_problems(error.problems, errors)
        code = 2
    except OSError as error:
        errors.print(f"error: {plain(explain(error))}")
        code = 2
    sys.stdout.flush()
    sys.stderr.flush()
    # Tearing the interpreter down takes a quarter of a second.
    os._exit(code)
