"""Simulated dispensing protocols, transfer reports and vendors' plate maps."""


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
