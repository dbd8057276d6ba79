"""Random plates, written in each format, come back as they were."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screen_platform.common.wells import well_name
from screen_platform_tests.readers import writers
from screen_platform_tests.readers.files import read, save

BARCODES = ["00123", "1E5", "NA", "BC-0007", "plate µ"]
SAVED_AS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
    }
)
PLATE = st.dictionaries(
    st.tuples(st.integers(0, 31), st.integers(0, 47)),
    st.dictionaries(st.sampled_from(["NA", "1E5", "Taxol"]), st.sampled_from([0.001, 1.234, 10.0])),
    min_size=1,
    max_size=20,
).filter(lambda plate: any(plate.values()))


@pytest.mark.parametrize("name", writers.LAYOUTS)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), saved_as=SAVED_AS)
def test_readings_come_back(tmp_path_factory, name, seed, saved_as):
    layout, rng = writers.LAYOUTS[name], random.Random(seed)
    size = rng.choices([24, 96, 384, 1536], [2, 5, 2, 1 - ("per well" in name)])[0]
    size = min(size, layout.largest)
    # To MetaXpress, NA says that there is no barcode.
    barcodes = [code for code in BARCODES if code != "NA" or layout.format != "MetaXpress"]
    plates = rng.sample(barcodes, rng.randint(1, layout.most_plates if size < 384 else 1))
    is_workbook = size < 384 and rng.random() < 0.25 and not layout.is_text_only
    run = writers.simulate(
        rng,
        size,
        plates=plates if layout.names_plates else ["run"],
        channels=rng.sample([450, 562, 620], rng.randint(1, 2)),
        minutes=[0, 90, 1500] if rng.choice(layout.times) else [None],
        unread=0 if layout.is_full else rng.choice([0, 0.3, 0.9]),
        decimal="," if saved_as["separator"] != "," and rng.random() < 0.5 else ".",
    )
    path = tmp_path_factory.mktemp("run") / ("run.xlsx" if is_workbook else "run.txt")

    found, rows, problems = read(save(path, list(layout.write(run)), **saved_as))

    assert (found, problems) == (layout.format, [])
    assert rows.height == len(run.values)
    assert {
        (
            row["plate"],
            int(re.search(r"\d{3}", row["readout"])[0]),
            row.get("time_h") and round(row["time_h"] * 60),
            row["well"],
        ): row["flag"] or row["value"]
        for row in rows.to_dicts()
    } == {
        (plate, channel, minute, well_name(row + 1, column + 1)): (
            text if text == "OVRFLW" else float(text.replace(",", "."))
        )
        for (plate, channel, minute, row, column), text in run.values.items()
    }


def doses_in(rows):
    """{well: {drug: dose}} of a plate map, without solvent."""
    return {
        row["well"]: {
            row[f"treatment{slot}"]: float(row[f"dose{slot}"])
            for slot in ("", "_2", "_3")
            if float(row.get(f"dose{slot}") or 0)
        }
        for row in rows.to_dicts()
    }


def by_name(plate):
    return {well_name(row + 1, column + 1): drugs for (row, column), drugs in plate.items()}


@given(plate=PLATE)
def test_d300_protocols_come_back(tmp_path_factory, plate):
    path = tmp_path_factory.mktemp("map") / "protocol.tdd"
    path.write_text(writers.d300({"00123": plate}), encoding="utf-8")

    found, rows, _ = read(path, by_well=True)

    assert (found, set(rows["plate"]), doses_in(rows)) == ("D300", {"00123"}, by_name(plate))


@given(plate=PLATE)
def test_incucyte_maps_come_back(tmp_path_factory, plate):
    path = tmp_path_factory.mktemp("map") / "layout.PlateMap"
    path.write_text(writers.incucyte_map(plate), encoding="utf-8-sig")

    _, rows, _ = read(path, by_well=True)

    assert (set(rows["cell_line"]), doses_in(rows)) == ({"HeLa"}, by_name(plate))


@given(plate=PLATE, saved_as=SAVED_AS)
def test_echo_reports_come_back(tmp_path_factory, plate, saved_as):
    further = ["Destination Concentration", "Destination Concentration Units"]
    halves = [
        ["S1", "A1", "1E5", well, drug, "2.5", "2.5", "", f"{dose / 2e6:e}", "M"]
        for well, drugs in by_name(plate).items()
        for drug, dose in drugs.items()
    ]
    report = writers.echo(halves * 2, columns=writers.ECHO_COLUMNS + further)

    _, rows, problems = read(
        save(tmp_path_factory.mktemp("map") / "a.csv", report, **saved_as), by_well=True
    )

    assert (problems, set(rows["plate"])) == ([], {"1E5"})
    assert doses_in(rows) == {well: drugs for well, drugs in by_name(plate).items() if drugs}
