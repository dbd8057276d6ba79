"""A run in the layouts of BMG's ASCII export, SkanIt, Multiskan, GloMax and Kaleido."""

from itertools import product

from screen_platform.common.wells import ROW_NAMES
from screen_platform_tests.readers.writers.plate_readers import BMG_ROWS, clock


def dashed(cells):
    return [cell or "-" for cell in cells]


def bmg_ascii(run, layout="grid"):
    seconds = [str(60 * (minute or 0)) for minute in run.minutes]
    wells = [f"{BMG_ROWS[row]}{column + 1:02}" for row, column in run.places]
    for plate in run.plates:
        yield from [["Testname: Simulated"], ["Date: 02/01/2025  Time: 09:00:00"]]
        yield [f"ID1: {plate}  ID2:   ID3: "]
        yield [f"No. of Channels / Multichromatics: {len(run.channels)}"]
        yield from [[f"No. of Cycles: {len(seconds)}"], ["Used filter settings and gain values:"]]
        yield from ([f"  {n}: {channel}nm      1200"] for n, channel in enumerate(run.channels, 1))
        yield from [["  5: -"], ["End_of_header"], []]
        for number, channel in enumerate(run.channels, 1):
            lines = [dashed(run.line(plate, channel, minute)) for minute in run.minutes]
            if layout == "wells":
                yield from [[f"Chromatic: {number}"], [f"Cycle: 1...{len(seconds)}"]]
                yield from [["Time [s]:"], seconds, ["T[°C]:"], ["25"] * len(seconds)]
                for well, first, *rest in zip(wells, *lines, strict=True):
                    yield [f"{well}:   {first}", *rest]
                yield []
            for cycle, minute in enumerate(run.minutes) if layout != "wells" else ():
                yield from [[f"Chromatic: {number}"], [f"Cycle: {cycle + 1}"]]
                yield from [[f"Time [s]: {seconds[cycle]}"], ["T[°C]: 25"]]
                yield from [*map(dashed, run.grid(plate, channel, minute)), []]


def bmg_modes(run):
    yield from [["Version", "1"], ["Result name", " Simulated"], ["ID1", f" {run.plates[0]}"]]
    yield from [["ID2", ""], ["No. of Modes", str(len(run.channels))], []]
    for number, channel in enumerate(run.channels, 1):
        yield from [["Mode name", f" ABS: {channel} nm"], ["Mode", *str(number) * len(run.minutes)]]
        yield ["Time [s]", *(str(60 * minute) for minute in run.minutes)]
        lines = [run.line(run.plates[0], channel, minute) for minute in run.minutes]
        yield from [*map(list, zip(run.wells, *lines, strict=True)), []]


def skanit(run, layout="grid"):
    yield from [["Measurement results"], ["simulated.skax"], ["1/2/2025 9:00:00 AM"], []]
    yield from [["Absorbance 1"]]
    if layout == "list":
        yield ["Plate", "Well", "Sample", "Wavelength [nm]", "Abs", "Meas. time [s]"]
    for plate, channel in product(run.plates, run.channels):
        if layout != "list":
            yield from [[f"Wavelength: {channel} nm"], [], [plate], []]
        if layout == "grid":
            yield from [*run.labelled(plate, channel, corner="Abs"), [], ["Sample", *run.numbers]]
            for row, *cells in run.labelled(plate, channel)[1:]:
                yield [row, *(cell and "Un0001" for cell in cells)]
            yield []
        elif layout == "across":
            yield ["Reading", "avg. time [s]", *(f"Un0001 ({well})" for well in run.wells)]
            for number, minute in enumerate(run.minutes, 1):
                yield [str(number), str(60 * minute), *run.line(plate, channel, minute)]
            yield []
        for (at, well), minute in product(enumerate(run.wells), run.minutes * (layout == "list")):
            if value := run.cell(plate, channel, minute, run.places[at]):
                # Wells are read in turn, a millisecond apart.
                seconds = f"{60 * (minute or 0) + at / 1000:.4f}"
                yield [plate, well, "Un0001", str(channel), value, seconds]
    yield from [[], ["Autoloading range A1 - M28"]]


def multiskan(run):
    yield from [["Results of Photometric"], []]
    for plate, channel in product(run.plates, run.channels):
        yield from [["", f"Plate:{plate} - Wavelength:{channel}"], [], ["", "Iteration: 1"]]
        for row in run.grid(plate, channel):
            yield ["", *(padded for cell in row for padded in [cell, ""][: 1 + (len(cell) < 3)])]
        yield []


def glomax(run, layout="grid"):
    plate = run.plates[0]
    if layout == "list":
        yield ["PlateID", "WellPosition", *(f"RLU {nm}" for nm in run.channels), "Timestamp(ms)"]
        for minute in run.minutes:
            for _, well, cells in run.by_well(plate, minute):
                yield [plate, f"{well[0]}:{well[1:]}", *cells, str(60_000 * (minute or 0))]
        return
    yield from [[], ["", "", "", "Protocol: Simulated"], ["", "", "", "Result: Simulated 1"], []]
    for channel in run.channels if layout == "grid" else ():
        yield from [["Absorbance"], ["", "Measurement Filter:", "", str(channel)]]
        yield ["", "Reading:", "", "1", "", *run.numbers]
        for row, *cells in run.labelled(plate, channel)[1:]:
            yield ["", "", "", "", row, *(cell or "X" for cell in cells)]
        yield []
    for place, well, cells in run.by_well(plate, run.minutes[0]) if layout == "by well" else ():
        if any(cells):
            yield [f"{well[0]}:{well[1:]}", "", "", "n", "t(sec)", "value"]
            for channel, (n, minute) in product(run.channels, enumerate(run.minutes, 1)):
                value = run.cell(plate, channel, minute, place)
                yield ["", f"Absorbance {channel}", "", str(n), str(60 * (minute or 0)), value]
            yield []


def kaleido(run, version=2):
    yield from [["EnSight Results from"], ["Protocol Name", "Simulated"]] * (version == 3)
    for plate, channel in product(run.plates, run.channels):
        yield from [[], [f"Result{'s' * (version == 2)} for Absorbance 1 at {channel}"]]
        if version == 2:
            yield from [[], [f"Barcode: {plate}", " PlateRepeat: 1", " WellRepeat: 1"]]
        else:
            yield from [
                ["Barcode", "Repeat", "Loop no", "Analysis Parameter"],
                [plate, "1", "", ""],
                [],
            ]
        yield from run.labelled(plate, channel)
    yield from [[], ["Measurement Information"], ["Measurement Started", "", "1/2/2025 09:00"]]
    yield from [["Instrument Serial Number", "", "7"], ["Software Version", "", "Kaleido 3.5.1"]]
    yield from [["Protocol Name", "", "Simulated"], ["Protocol Signature", "", "1"]]
    yield from [["Measurement Signature", "", "2"], [], ["Plate Type Information"], []]
    yield from [["Platemap"], ["", *run.numbers]]
    yield from ([row, *"-" * len(run.numbers)] for row in ROW_NAMES[: run.shape[0]])
    yield from [[], ["Details of Measurement Sequence"], [], ["Operation", "", "", "Absorbance 1"]]
    yield ["Number of Flashes", "", "", "100"]
    yield from [["Excitation Wavelength [nm]", "", "", "450"], [], ["Post Processing Sequence"], []]
    yield ["Exported with Kaleido 3.5.1"]


def magellan_cycles(run):
    for minute in run.minutes:
        yield [f"Thursday, January 2, 2025: 09:00:00 / {60 * minute} sec / 37.1°C"]
    lines = [run.line(run.plates[0], run.channels[0], minute) for minute in run.minutes]
    yield from [[], *map(list, zip(run.wells, *lines, strict=True))]


def gen5_unquoted(run, layout="kinetic"):
    """Without its header, and with readouts such as GFP:485,450, whose comma is not quoted."""
    plate, names = run.plates[0], [f"GFP:485,{channel}" for channel in run.channels]
    for name, channel in zip(names, run.channels, strict=True) if layout == "kinetic" else ():
        yield from [name, "", ",".join(["Time", f"T° {name}", *run.wells])]
        yield from (",".join([clock(m), "37", *run.line(plate, channel, m)]) for m in run.minutes)
        yield ""
    if layout != "kinetic":
        yield from ["Procedure Summary", "Plate Type,96 WELL PLATE", "", "Results"]
    if layout == "across":
        yield ",".join(["Well", *run.wells])
        for name, channel in zip(names, run.channels, strict=True):
            yield ",".join([name, *run.line(plate, channel, None)])
    elif layout == "down":
        yield ",".join(["Well", *names])
        yield from (",".join([well, *cells]) for _, well, cells in run.by_well(plate))
