"""The files that one run of a D300 leaves, simulated."""

import pytest

from screen_platform import InputError, analyse
from screen_platform_tests.readers import writers
from screen_platform_tests.readers.files import read, save
from screen_platform_tests.simulated import Folder

DESIGN = {"P1": {(1, 1): {"Nutlin": 10}, (1, 2): {"Nutlin": 1}, (1, 3): {}}}
REPORT = """<?xml version="1.0" encoding="utf-8"?>
<Report><Protocol>run.tdd</Protocol><Simulated>False</Simulated>
<Fluids>
<Fluid Index="0"><Name>Nutlin</Name><Concentration>10</Concentration>
<ConcentrationUnit>mM</ConcentrationUnit></Fluid>
<Fluid Index="1"><Name>Nutlin - 1:100</Name><Concentration>0.1</Concentration>
<ConcentrationUnit>mM</ConcentrationUnit></Fluid>
<Fluid Index="2"><Name>DMSO normalization</Name><IsNormalization>True</IsNormalization></Fluid>
</Fluids>
<Plates><Plate Index="0"><ID>P1</ID><AssayVolume>49500</AssayVolume></Plate></Plates>
<Dispensed VolumeUnit="nL"><Plate Index="0">
<Well R="1" C="1"><Fluid Index="0" TotalVolume="50"/><Fluid Index="2" TotalVolume="450"/></Well>
<Well R="1" C="2"><Fluid Index="1" TotalVolume="500"/></Well>
<Well R="1" C="3"><Fluid Index="2" TotalVolume="500"/></Well>
</Plate></Dispensed></Report>"""
DETAIL = [
    ["Plate ID", "Plate", "Dispensed\nwell", "Fluid name", "Dispensed\nconcentration", "Units"],
    ["P1", 1, "B02", "Nutlin", 10, "µM"],
    ["P1", 1, "B02", "DMSO normalization", "", ""],
    ["P1", 1, "B03", "Nutlin - 1:100", 1, "µM"],
    ["P1", 1, "B04", "DMSO normalization", "", ""],
]
AS_DESIGNED = [("B02", "Nutlin", 10), ("B03", "Nutlin", 1), ("B04", "DMSO", 0)]


def doses_in(path):
    rows = read(path, by_well=True)[1].cast({"dose": float})
    return sorted(rows["well", "treatment", "dose"].rows())


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def randomised(*moves):
    """Each move is the column that is dispensed into, and the one of the design."""
    wells = "".join(f'<Well R="1" C="{to}" ToR="1" ToC="{designed}"/>' for to, designed in moves)
    text = writers.d300(DESIGN).replace("<Randomize />", f"<Randomize>{wells}</Randomize>")
    return text.replace("<Protocol>", "<Root><Protocol>") + "</Root>"


def as_xml_workbook(rows):
    cells = ("".join(f"<Cell><Data>{cell}</Data></Cell>" for cell in row) for row in rows)
    return (
        '<Workbook xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">\n'
        f'<Worksheet ss:Name="Tabular detail"><Table><Row>{"</Row><Row>".join(cells)}</Row>'
        "</Table></Worksheet></Workbook>"
    )


def test_a_randomised_protocol_of_version_4_gives_the_wells_that_got_the_doses(tmp_path):
    path = written(tmp_path / "run.tdd", randomised((1, 2), (2, 3), (3, 1)))
    assert doses_in(path) == [("B02", "Nutlin", 1), ("B03", "DMSO", 0), ("B04", "Nutlin", 10)]


def test_a_randomisation_that_loses_wells_is_refused_with_the_file_to_use(tmp_path):
    with pytest.raises(InputError, match=r"\.DATA\.xml"):
        read(written(tmp_path / "run.tdd", randomised((1, 2), (2, 3))))


def test_each_report_gives_the_doses_of_the_design(tmp_path):
    assert doses_in(written(tmp_path / "run.DATA.xml", REPORT)) == AS_DESIGNED
    assert doses_in(written(tmp_path / "run.xml", as_xml_workbook(DETAIL))) == AS_DESIGNED
    assert doses_in(save(tmp_path / "run.xlsx", DETAIL)) == AS_DESIGNED


@pytest.mark.parametrize("plate", ["P1", "Plate 1"])
def test_a_protocol_and_its_reports_count_once(tmp_path, plate):
    folder = Folder(tmp_path / "pilot", plates=[plate])
    for name, text in {
        "run.tdd": writers.d300(DESIGN),
        "run 2026-01-05 0915.DATA.xml": REPORT,
        "run 2026-01-05 0915.xml": as_xml_workbook(DETAIL),
    }.items():
        folder.write(f"plate_maps/{name}", text.replace(">P1<", f">{plate}<"))
    wells = analyse(folder.path)["normalised_wells"].filter(treatment="Nutlin")
    assert wells["well", "dose"].rows() == [("B02", 10), ("B03", 1)]
