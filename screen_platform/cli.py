"""The screen-platform command."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from screen_platform.commands.console import console, errors, plain, print_problems
from screen_platform.home import DEFAULT, VARIABLE, Home
from screen_platform.problems import InputError

app = typer.Typer(
    help="Plate QC, hits, SQL tables and reports for a screening facility.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
HomeOption = Annotated[
    Path,
    typer.Option(
        "--home", envvar=VARIABLE, metavar="DIR", help="Where the warehouse and reports are."
    ),
]


@app.command()
def run(
    screen_dirs: Annotated[
        list[Path], typer.Argument(metavar="SCREEN_DIR...", help="Folders with a screen.yaml.")
    ],
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Ingest, analyse, publish and report.

    Exits with 0; with 1 if some input was rejected and the rest published; with 2 if nothing could
    run.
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
def demo(home: HomeOption = Path(DEFAULT)) -> None:
    """Simulate screens with planted effects in the home's screens folder, and run them."""
    from screen_platform.demo import write_demo_screens

    run(list(write_demo_screens(Home.at(home).screens)), home)


@app.command()
def serve(
    home: HomeOption = Path(DEFAULT),
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000,
    host: Annotated[
        str, typer.Option(help="The UI has no log-in: think before changing this.")
    ] = "127.0.0.1",
) -> None:
    """Start the Dagster UI, its daemon and the sensors."""
    from screen_platform.pipeline import launch

    console.print(f"The Dagster UI will be at http://{host}:{port}. Stop it with Ctrl-C.")
    launch.serve(Home.at(home), host, port)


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


def main() -> None:
    # Collecting garbage during imports, and tearing the interpreter down, cost a quarter of a run.
    gc.set_threshold(500_000, 50, 50)
    try:
        app()
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else int(bool(stop.code))
    except InputError as error:
        print_problems(error.problems, errors)
        code = 2
    except OSError as error:
        errors.print(f"error: {plain(error)}. Check the path, its permissions and the free space.")
        code = 2
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
