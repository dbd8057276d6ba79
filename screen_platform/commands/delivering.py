"""The options of the commands that hand results on."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from screen_platform.commands.options import HomeOption, ScreenArgument
from screen_platform.warehouse.home import DEFAULT, Home

app = typer.Typer()
WHICH, HOW_MUCH, WHERE = "Which treatments", "How much", "Follow-up plates"
SideArgument = Annotated[str, typer.Argument(help="A screen, or the folder of a release.")]


@app.command()
def explain(
    screen: ScreenArgument,
    treatment: Annotated[str, typer.Argument(help="A treatment or a gene.")],
    cell_line: Annotated[str | None, typer.Option(help="Only this cell line.")] = None,
    readout: Annotated[str | None, typer.Option(help="Only this readout.")] = None,
    dose: Annotated[str | None, typer.Option(help='Only this dose, such as "10 uM".')] = None,
    output: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Trace a hit back to its wells, plates, files, settings, decisions and code version."""
    from screen_platform.commands.explain import explain_treatment

    explain_treatment(
        Home.at(home),
        screen,
        treatment,
        cell_line=cell_line,
        readout=readout,
        dose=dose,
        output=output,
    )


@app.command()
def diff(
    before: SideArgument,
    after: SideArgument,
    output: Annotated[
        Literal["text", "json", "csv"], typer.Option("--format", help="csv has the hits only.")
    ] = "text",
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Show the hits, settings, decisions and files that differ between two analyses."""
    from screen_platform.commands.diff import show_differences

    show_differences(Home.at(home), before, after, output)


@app.command()
def release(
    screen: Annotated[
        str, typer.Argument(help="A screen or, with --verify, the folder of a release.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder. Default: in HOME/releases.")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check a release. Exits with 1 if it has changed.")
    ] = False,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Freeze one screen into a folder for its client, or verify such a folder."""
    from screen_platform.commands.release import release_screen, verify_release

    if verify:
        raise typer.Exit(verify_release(Path(screen)))
    release_screen(Home.at(home), screen, out)


def _option(panel: str, about: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=about, rich_help_panel=panel, **limits)


@app.command()
def pick(
    screen: ScreenArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder. Default: SCREEN_follow_up.")
    ] = None,
    add: Annotated[
        list[str] | None, _option(WHICH, "A treatment, a gene, or a table of them. Repeatable.")
    ] = None,
    remove: Annotated[list[str] | None, _option(WHICH, "Likewise, to leave out.")] = None,
    direction: Annotated[Literal["down", "up"] | None, _option(WHICH, "Only these hits.")] = None,
    cell_line: Annotated[
        list[str] | None, _option(WHICH, "Only its hits, and plates of it. Repeatable.")
    ] = None,
    readout: Annotated[str | None, _option(WHICH, "Only hits in this readout.")] = None,
    top: Annotated[int | None, _option(WHICH, "Only the best hits.", min=0)] = None,
    by: Annotated[
        Literal["auto", "score", "potency", "support"],
        _option(WHICH, "What is best. auto is the triage's rank, or else the score."),
    ] = "auto",
    potency_below: Annotated[
        str | None, _option(WHICH, 'Only hits with an IC50 or EC50 below this, such as "1 uM".')
    ] = None,
    undecided: Annotated[
        bool, _option(WHICH, "Also the hits that the triage could not decide.", "--undecided")
    ] = False,
    spread: Annotated[
        bool, _option(WHICH, "The best of each series before the second of any.", "--spread")
    ] = False,
    per_series: Annotated[int | None, _option(WHICH, "At most so many of a series.", min=1)] = None,
    neighbours: Annotated[
        int, _option(WHICH, "Add so many inactive neighbours of each hit.", min=0, max=3)
    ] = 0,
    stamped: Annotated[
        bool, _option(WHICH, "Each layout is a copy of the source plate of its name.", "--stamped")
    ] = False,
    volume_nl: Annotated[
        float | None, _option(HOW_MUCH, "One volume for every pick.", min=0.1, max=10_000)
    ] = None,
    doses: Annotated[str | None, _option(HOW_MUCH, 'A series, such as "10,3,1,0.3 uM".')] = None,
    stock: Annotated[
        str | None, _option(HOW_MUCH, 'Such as "10 mM", where the library gives none.')
    ] = None,
    assay_volume_ul: Annotated[
        float | None, _option(HOW_MUCH, "The final volume in a well.", min=0.1, max=10_000)
    ] = None,
    intermediates: Annotated[
        bool, _option(HOW_MUCH, "Reach low doses through a dilution plate.", "--intermediates")
    ] = False,
    droplet_nl: Annotated[float, _option(HOW_MUCH, "25 for an Echo 525.", min=0.1, max=100)] = 2.5,
    max_solvent_pct: Annotated[
        float, _option(HOW_MUCH, "The most that a transfer may be of a well.", min=0.01, max=100)
    ] = 1,
    plate_size: Annotated[int, _option(WHERE, "Wells per plate.")] = 384,
    replicates: Annotated[int, _option(WHERE, "Copies of each plate.", min=1, max=50)] = 2,
    edge: Annotated[int, _option(WHERE, "Outer rows and columns left empty.", min=0)] = 1,
    control_columns: Annotated[
        str | None, _option(WHERE, "Left free. Default: the outermost inside the edge, as 2,23.")
    ] = None,
    counter_screen: Annotated[
        bool, _option(WHERE, "They are for another assay, and confirm nothing.", "--counter-screen")
    ] = False,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Write an Echo cherry-pick list of a screen's hits, and the follow-up screen's folder.

    Exits with 1 if some picks could not be filled.
    """
    from screen_platform.commands.pick import pick_hits, typed_columns
    from screen_platform.delivery.picking.order import Dosing, PickChoice, Plating
    from screen_platform.delivery.quantities import typed_dose, typed_doses

    choice = PickChoice(
        add or (),
        remove or (),
        direction,
        cell_line or (),
        readout,
        top,
        by=by,
        potency_below=potency_below,
        undecided=undecided,
        spread=spread,
        per_series=per_series,
        neighbours=neighbours,
    )
    dosing = Dosing(
        volume_nl,
        typed_doses(doses),
        typed_dose(stock, "--stock") if stock else None,
        assay_volume_ul,
        droplet_nl,
        max_solvent_pct,
        intermediates,
    )
    plating = Plating(plate_size, edge, typed_columns(control_columns), replicates, counter_screen)
    order = (choice, dosing, plating)
    raise typer.Exit(pick_hits(Home.at(home), screen, out, order, is_stamped=stamped))


@app.command()
def compare(
    screens: Annotated[
        list[str] | None, typer.Argument(metavar="[SCREEN]...", help="By default all in the home.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: HOME/comparison.html.")
    ] = None,
    home: HomeOption = Path(DEFAULT),
) -> None:
    """Write one report of shared and selective hits, histories and QC drift across screens."""
    from screen_platform.commands.compare import compare_screens

    compare_screens(Home.at(home), screens or [], out)
