"""Simulated plates in each instrument's layout. A writer gives rows of cells."""

from dataclasses import dataclass
from functools import partial
from itertools import product

from screen_platform.analysis.geometry import PLATE_SHAPES, ROW_NAMES

BMG_ROWS = [*ROW_NAMES[:26], *"abcdef"]


@dataclass
class Run:
    size: int
    plates: list[str]
    channels: list[int]
    minutes: list[int | None]
    values: dict
    """Text by plate, channel, minute, row and column, from 0. An unread well is absent."""

    @property
    def shape(self):
        return PLATE_SHAPES[self.size]

    @property
    def places(self):
        return list(product(*map(range, self.shape)))

    def cell(self, plate, channel, minute, place):
        return self.values.get((plate, channel, minute, *place), "")

    def line(self, plate, channel, minute):
        return [self.cell(plate, channel, minute, place) for place in self.places]

    def grid(self, plate, channel, minute=None):
        line, width = self.line(plate, channel, minute), self.shape[1]
        return [line[start : start + width] for start in range(0, self.size, width)]

    def labelled(self, plate, channel, minute=None, corner="", letters=ROW_NAMES):
        rows = zip(letters, self.grid(plate, channel, minute), strict=False)
        return [[corner, *self.numbers], *([letter, *cells] for letter, cells in rows)]

    @property
    def numbers(self):
        return [str(number + 1) for number in range(self.shape[1])]

    @property
    def wells(self):
        return [f"{ROW_NAMES[row]}{column + 1}" for row, column in self.places]

    def by_well(self, plate, minute=None):
        """Each well's place, name, and a cell per channel."""
        for place, well in zip(self.places, self.wells, strict=True):
            yield place, well, [self.cell(plate, c, minute, place) for c in self.channels]


def clock(minute):
    return f"{minute // 60}:{minute % 60:02}:00"


def envision(run, has_labels=True, information_last=False):
    for (number, plate), channel in product(enumerate(run.plates, 1), run.channels):
        information = [
            ["Plate information "],
            ["Plate", "Repeat", "Barcode", "Label", "Measurement date", ""],
            [str(number), "1", f'="{plate}"', f"A{channel}", "1/2/2025 9:00:00 AM", ""],
            [],
        ]
        if has_labels:
            grid = [[f"Results for A{channel} - channel 1 (A)"], *run.labelled(plate, channel), []]
        else:
            grid = [*([*row, ""] for row in run.grid(plate, channel)), []]
        yield from [*grid, *information] if information_last else [*information, *grid]
    yield from [["Basic assay information "], ["Assay ID: ", "", "", "", "7"], [], ["Platemap:"]]
    yield from [["", *run.numbers], ["A", *["- "] * len(run.numbers)], []]
    yield ["Exported with EnVision Workstation version 1.14"]


def bmg_header(plate):
    yield ["User: USER", "Path: C:\\Data", "Test run no.: 4"]
    yield ["Test name: Simulated", "Date: 02/01/2025", "Time: 09:00:00"]
    yield from [[], [f"ID1: {plate}"], ["Absorbance"], []]


def bmg_plate_view(run):
    for plate in run.plates:
        yield from bmg_header(plate)
        for channel in run.channels:
            yield [f"Raw Data ({channel})"]
            for cycle, minute in enumerate(run.minutes, 1):
                yield (
                    []
                    if minute is None
                    else [f"Cycle {cycle} ({minute // 60} h {minute % 60} min)"]
                )
                yield from [*run.labelled(plate, channel, minute, letters=BMG_ROWS), []]


def bmg_table_view(run):
    reads = list(product(run.channels, run.minutes))
    for plate in run.plates:
        yield from bmg_header(plate)
        yield ["Well Row", "Well Col", "Content", *(f"Raw Data ({c})" for c, _ in reads)]
        if run.minutes != [None]:
            yield ["", "", "Time", *(f"{minute} min " for _, minute in reads)]
        for place in run.places:
            cells = [run.cell(plate, *one, place) for one in reads]
            yield [BMG_ROWS[place[0]], str(place[1] + 1), "Sample X1", *cells]


def gen5(run, layout="grid"):
    for number, plate in enumerate(run.plates, 1):
        yield from [[], ["Software Version", "3.12.08"], [], ["Plate Number", f"Plate {number}"]]
        yield from [["Barcode", plate], ["Time", "9:00:00 AM"], [], ["Procedure Details"], []]
        yield from [["Read", "Absorbance Endpoint"], ["", "Wavelengths:  450"], []]
        yield from [["Layout"], ["", *run.numbers]]
        yield from ([row, *run.numbers, "Conc/Dil"] for row in ROW_NAMES[: run.shape[0]])
        if layout == "grid":
            yield from [[], ["Results"], ["", *run.numbers]]
            grids = [run.grid(plate, channel) for channel in run.channels]
            for row, (index, channel) in product(range(run.shape[0]), enumerate(run.channels)):
                yield ["" if index else ROW_NAMES[row], *grids[index][row], f"OD:{channel}"]
        elif layout == "list":
            yield from [[], ["Results"], ["Well ID", "Well", *map(str, run.channels)]]
            yield from (["SPL1", well, *cells] for _, well, cells in run.by_well(plate))
        for channel in run.channels if layout == "kinetic" else ():
            yield from [[], [str(channel)], [], ["Time", f"T° {channel}", *run.wells]]
            yield from ([clock(m), "30", *run.line(plate, channel, m)] for m in run.minutes)
            yield from [["0:00:00"]] * 2
        yield []


def softmax(run, layout="PlateFormat"):
    yield from [[f"##BLOCKS= {len(run.plates) + 1}"], ["Note:"], ["Simulated."], ["~End"]]
    kind = "Endpoint" if run.minutes == [None] else "Kinetic"
    for plate in run.plates:
        wavelengths = [str(len(run.channels)), " ".join(map(str, run.channels))]
        yield [
            *("Plate:", plate, "1.3", layout, kind, "Absorbance", "Raw", "FALSE", "1", *[""] * 5),
            *(*wavelengths, "1", run.numbers[-1], str(run.size), "1", str(run.shape[0])),
        ]
        steps = {minute: "" if minute is None else clock(minute) for minute in run.minutes}
        if layout == "TimeFormat":
            yield ["", "Temperature(°C)", *run.wells]
            for channel in run.channels:
                yield from ([step, "25", *run.line(plate, channel, m)] for m, step in steps.items())
                yield []
        else:
            yield ["", "Temperature(°C)", *[*run.numbers, ""] * len(run.channels)]
            for minute, step in steps.items():
                grids = [run.grid(plate, channel, minute) for channel in run.channels]
                for row in range(run.shape[0]):
                    start = ["", ""] if row else [step, "25"]
                    yield [*start, *(cell for grid in grids for cell in [*grid[row], ""])]
                yield []
        yield ["~End"]


def icontrol(run, layout="grid"):
    for plate in run.plates:
        yield ["Application: Tecan i-control", "", "", "", "Tecan i-control , 2.0.10.0"]
        yield from [["Plate-ID (Stacker)", "", "", "", plate], []]
        for channel in run.channels:
            yield from [[f"Label: OD{channel}"], ["Start Time:", "1/2/2025 9:00:00 AM"], []]
            seconds = [str(60 * (minute or 0)) for minute in run.minutes]
            cycles = [str(cycle + 1) for cycle in range(len(seconds))]
            lines = [run.line(plate, channel, minute) for minute in run.minutes]
            wells = list(zip(run.wells, zip(*lines, strict=True), strict=True))
            if layout == "grid":
                yield from [
                    ["", "Temperature: 21.7 °C"],
                    *run.labelled(plate, channel, corner="<>"),
                ]
            elif layout == "list":
                yield ["Well", "Mean", "StDev", "1;2"]
                yield from ([well, *cells, "0", "7"] for well, cells in wells)
            elif layout == "wells across":
                yield ["Cycle Nr.", "Time [s]", "Temp. [°C]", *run.wells]
                yield from (
                    [c, s, "37", *v] for c, s, v in zip(cycles, seconds, lines, strict=True)
                )
            elif layout == "wells down":
                yield from [["Cycle Nr.", *cycles], ["Time [s]", *seconds], ["Temp. [°C]", *cycles]]
                yield from ([well, *cells] for well, cells in wells)
            else:
                for well, cells in wells:
                    yield from [["Cycles / Well"], [well, *cycles], ["Time [s]", *seconds]]
                    yield from [["Temp. [°C]", *cycles], ["Mean", *cells], ["StDev", *cycles], []]
            yield from [[], ["End Time:", "1/2/2025 9:05:00 AM"], []]


def magellan_list(run):
    yield [*(f"OD{channel}" for channel in run.channels), "Well positions", "Plate"]
    for plate in run.plates:
        for place, well, cells in run.by_well(plate):
            yield [*cells, well, plate if place[0] == 0 else ""]
    yield from [["Date of measurement: 2025-01-02/Time of measurement: 09:00:00"], ["Unit: OD"]]


def magellan_grid(run):
    for channel in run.channels:
        yield from [[f"OD{channel}"], *run.labelled(run.plates[0], channel, corner="<>")]
    yield ["Date of measurement: 2025-01-02/Time of measurement: 09:00:00"]
    yield from [[f"Barcode: {run.plates[0]}"], ["Unit: OD"]]


def harmony(run):
    yield from [["Database Name", "Simulated"], ["Plate Name", run.plates[0]], [], ["[Data]"]]
    features = [f"Intensity {channel} [µm²]" for channel in run.channels]
    yield ["Row", "Column", "Timepoint", *features, "Time [s]", "Compound", ""]
    for point, minute in enumerate(run.minutes):
        for (row, column), _, cells in run.by_well(run.plates[0], minute):
            seconds = str(60 * (minute or 0) + column % 3)
            yield [str(row + 1), str(column + 1), str(point), *cells, seconds, "DMSO", ""]


def columbus(run):
    yield ["PlateName", "MeasurementID", "WellName", "Row", "Column", *map(str, run.channels)]
    for plate in run.plates:
        for (row, column), well, cells in run.by_well(plate):
            yield [plate, "7", well, str(row + 1), str(column + 1), *cells]


def opera(run, is_table=False):
    for plate in run.plates:
        yield from [["Date: ", "02.01.2025"], ["Barcode: ", plate], ["Measurement: ", "a.mea"]]
        if is_table:
            yield ["Row", "Column", *(f"Mean {channel}" for channel in run.channels)]
            yield from ([ROW_NAMES[r], str(c + 1), *v] for (r, c), _, v in run.by_well(plate))
        for channel in () if is_table else run.channels:
            yield from [["Parameter: ", f"Mean {channel}"], *run.labelled(plate, channel), []]


def arrayscan(run, names=("plateRow", "plateColumn", "Plate ID"), first=1):
    yield ["Barcode", *names, *(f"MEAN_Ch{channel}" for channel in run.channels)]
    for plate in run.plates:
        for (row, column), _, cells in run.by_well(plate):
            yield [plate, str(row + first), str(column + first), "503", *cells]


def incucyte(run):
    for plate, channel in product(run.plates, run.channels):
        yield from [[f"Vessel Name: {plate}"], [f"Metric: Count {channel}"], ["Notes: "], []]
        yield ["Date Time", "Elapsed", *run.wells]
        for minute in run.minutes:
            yield ["02/01/2025 09:00:00", f"{minute / 60:g}", *run.line(plate, channel, minute)]


def metaxpress(run, is_numbered=True):
    for plate, channel in product(run.plates, run.channels if is_numbered else [None]):
        yield from [["Barcode", plate], ["Plate Name", "Simulated"], ["Plate ID", "12"]]
        yield from [["Description", ""], ["Acquisition User", "MolDev"]]
        if is_numbered:
            yield from [["Measurement", f"Count {channel}"], ["", "1"]]
            yield from map(list, zip(run.wells, run.line(plate, channel, None), strict=True))
        else:
            yield ["Well", *(f"Count {channel}" for channel in run.channels)]
            yield from ([well, *cells] for _, well, cells in run.by_well(plate))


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


BOTH, KINETIC = (False, True), (True,)
LAYOUTS = {
    "envision": Layout("EnVision", envision),
    "envision bare": Layout("EnVision", partial(envision, has_labels=False), is_text_only=True),
    "envision information last": Layout("EnVision", partial(envision, information_last=True)),
    "bmg plate view": Layout("BMG MARS", bmg_plate_view, BOTH),
    "bmg table view": Layout("BMG MARS", bmg_table_view, BOTH),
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


def simulate(rng, size, plates, channels, minutes, unread=0.0, decimal="."):
    """Now and then a value is an overflow, or so small that it could pass for a column number."""
    values = {}
    for plate in plates:
        for place in product(*map(range, PLATE_SHAPES[size])):
            if place == (1, 1) or rng.random() >= unread:
                for read in product(channels, minutes):
                    number = f"{rng.uniform(-9, 9999):.2f}".replace(".", decimal)
                    choices = [number, str(rng.randint(1, 12)), "OVRFLW"]
                    values[plate, *read, *place] = rng.choices(choices, [20, 4, 1])[0]
    return Run(size, plates, channels, minutes, values)


def d300(wells):
    """From {plate: {(row, column): {drug: µM}}}. Odd wells take a diluted stock."""
    drugs = sorted({drug for plate in wells.values() for well in plate.values() for drug in well})
    fluids = "".join(
        "<Fluid "
        f'ID="{2 * i}"><Name>{drug}</Name><ConcentrationUnit>mM</ConcentrationUnit></Fluid>\n'
        f'<Fluid ID="{2 * i + 1}"><Name>{drug} - 1:100</Name><RootFluidID>{2 * i}</RootFluidID>'
        "<ConcentrationUnit>mM</ConcentrationUnit></Fluid>\n"
        for i, drug in enumerate(drugs)
    )
    plates = backfill = ""
    for number, (name, plate) in enumerate(wells.items()):
        plates += f"<Plate><Name>{name}</Name><Wells>\n"
        for (row, column), well in plate.items():
            backfill += f'<Well P="{number}" R="{row}" C="{column}"/>\n'
            doses = "".join(
                f'<Fluid ID="{2 * drugs.index(drug) + column % 2}">{dose}</Fluid>'
                for drug, dose in well.items()
            )
            plates += f'<Well Row="{row}" Col="{column}">{doses}</Well>\n'
        plates += "</Wells><Randomize /></Plate>\n"
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<Protocol>\n'
        f"<MolarityConcentrationUnit>µM</MolarityConcentrationUnit>\n<Fluids>{fluids}</Fluids>\n"
        f'<Plates>{plates}</Plates><Backfills><Backfill ClassID="0"><Wells>{backfill}</Wells>'
        "</Backfill></Backfills>\n</Protocol>"
    )


def incucyte_map(plate):
    """From {(row, column): {drug: µM}}."""
    wells = "".join(
        f'<well row="{row}" col="{column}"><items>'
        '<wellItem type="CellType"><referenceItem description="HeLa"/></wellItem>'
        + "".join(
            f'<wellItem type="Compound" concentration="{dose}" concentrationUnits="µM">'
            f'<referenceItem description="{drug}" displayName="short"/></wellItem>'
            for drug, dose in well.items()
        )
        + "</items></well>\n"
        for (row, column), well in plate.items()
    )
    return f"<plateMap>\n<wellStore><wells>{wells}</wells></wellStore></plateMap>"


ECHO_COLUMNS = [
    *("Source Plate Barcode", "Source Well", "Destination Plate Barcode", "Destination Well"),
    *("Sample Name", "Transfer Volume", "Actual Volume", "Transfer Status"),
]


def echo(transfers, failed=(), columns=ECHO_COLUMNS, run="1"):
    yield from [["Run ID", run], ["Application Name", "Echo Cherry Pick"], []]
    if failed:
        yield from [["[EXCEPTIONS]"], columns, *failed, []]
    yield from [["[DETAILS]"], columns, *transfers, []]
    yield from [["Instrument Name", "E5XX"], ["Instrument Model", "Echo 655"]]
