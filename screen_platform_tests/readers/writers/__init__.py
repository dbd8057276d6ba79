"""Simulated plates in each instrument's layout. A writer gives rows of cells."""

from dataclasses import dataclass
from functools import partial
from itertools import product

from screen_platform_tests.readers.writers.further_readers import (
    bmg_ascii,
    bmg_modes,
    glomax,
    kaleido,
    multiskan,
    skanit,
)
from screen_platform_tests.readers.writers.imagers import (
    arrayscan,
    columbus,
    harmony,
    incucyte,
    metaxpress,
    opera,
)
from screen_platform_tests.readers.writers.maps import ECHO_COLUMNS, d300, echo, incucyte_map
from screen_platform_tests.readers.writers.plate_readers import (
    bmg_plate_view,
    bmg_table_view,
    envision,
    flipr,
    gen5,
    icontrol,
    magellan_grid,
    magellan_list,
    softmax,
)
from screen_platform_tests.readers.writers.runs import simulate

__all__ = ["ECHO_COLUMNS", "LAYOUTS", "d300", "echo", "incucyte_map", "simulate"]


def plain_grids(run):
    for plate, channel in product(run.plates, run.channels):
        yield from [
            ["Plate", plate],
            ["Readout", f"OD{channel}"],
            *run.labelled(plate, channel),
            [],
        ]


def plain_table(run):
    yield ["Plate", "Well", *(f"OD{channel}" for channel in run.channels)]
    for plate in run.plates:
        yield from ([plate, well, *cells] for _, well, cells in run.by_well(plate))


@dataclass(frozen=True)
class Layout:
    format: str
    write: object
    times: tuple[bool, ...] = (False,)
    """Whether it can hold an endpoint (False) and a time course (True)."""
    most_plates: int = 3
    is_text_only: bool = False
    names_plates: bool = True
    is_full: bool = False
    """Whether every well must have a value."""
    largest: int = 1536


BOTH, KINETIC = (False, True), (True,)
LAYOUTS = {
    "envision": Layout("EnVision", envision),
    "envision bare": Layout("EnVision", partial(envision, has_labels=False), is_text_only=True),
    "envision information last": Layout("EnVision", partial(envision, information_last=True)),
    "bmg plate view": Layout("BMG MARS", bmg_plate_view, BOTH),
    "bmg table view": Layout("BMG MARS", bmg_table_view, BOTH),
    "bmg ascii grid": Layout("BMG ASCII", bmg_ascii, BOTH),
    "bmg ascii list": Layout("BMG ASCII", partial(bmg_ascii, layout="wells"), BOTH),
    "bmg modes list": Layout("BMG ASCII", bmg_modes, KINETIC, most_plates=1),
    "skanit grid": Layout("SkanIt", skanit),
    "skanit across": Layout("SkanIt", partial(skanit, layout="across"), KINETIC),
    "skanit list": Layout("SkanIt", partial(skanit, layout="list"), BOTH),
    "multiskan": Layout("Multiskan", multiskan, is_full=True),
    "glomax grid": Layout("GloMax", glomax, most_plates=1, names_plates=False),
    "glomax list": Layout("GloMax", partial(glomax, layout="list"), BOTH, 1, largest=384),
    "glomax list by well": Layout(
        "GloMax", partial(glomax, layout="by well"), BOTH, 1, names_plates=False, largest=384
    ),
    "kaleido 2": Layout("Kaleido", kaleido),
    "kaleido 3": Layout("Kaleido", partial(kaleido, version=3)),
    "gen5 grid": Layout("Gen5", gen5),
    "gen5 list": Layout("Gen5", partial(gen5, layout="list")),
    "gen5 kinetic": Layout("Gen5", partial(gen5, layout="kinetic"), KINETIC),
    "softmax plate": Layout("SoftMax Pro", softmax, BOTH),
    "softmax columns": Layout("SoftMax Pro", partial(softmax, layout="TimeFormat"), BOTH),
    "icontrol grid": Layout("Tecan i-control", icontrol),
    "icontrol list": Layout("Tecan i-control", partial(icontrol, layout="list")),
    **{
        f"icontrol {layout}": Layout("Tecan i-control", partial(icontrol, layout=layout), KINETIC)
        for layout in ("wells across", "wells down", "per well")
    },
    "flipr": Layout("FLIPR", flipr, KINETIC),
    "magellan list": Layout("Tecan Magellan", magellan_list),
    "magellan grid": Layout("Tecan Magellan", magellan_grid, most_plates=1),
    "harmony": Layout("Harmony or Columbus", harmony, BOTH, most_plates=1),
    "columbus": Layout("Harmony or Columbus", columbus),
    "opera grid": Layout("Opera", opera),
    "opera table": Layout("Opera", partial(opera, is_table=True), most_plates=1),
    "arrayscan": Layout("ArrayScan", arrayscan),
    "arrayscan from 0": Layout(
        "ArrayScan", partial(arrayscan, names=("Row", "Col", "UPD"), first=0)
    ),
    "incucyte": Layout("Incucyte", incucyte, KINETIC),
    "metaxpress numbered": Layout("MetaXpress", metaxpress),
    "metaxpress features": Layout("MetaXpress", partial(metaxpress, is_numbered=False)),
    "plain grids": Layout("plate grid", plain_grids),
    "plain table": Layout("long table", plain_table),
}
