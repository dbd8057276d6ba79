"""A screen gives the same results however its tables were saved."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from screen_platform import analyse
from screen_platform_tests.readers.files import save
from screen_platform_tests.simulated import CONTROLS, WELLS

PLATES = ["00123", "1E5"]
NAMES = {well: CONTROLS.get(well, f"drug {well}") for well in WELLS} | {"B03": "NA", "C04": "Café"}
ROLES = {"DMSO": "negative", "Stauro": "positive"}
SIGNALS = np.random.default_rng(0).normal(12_000, 400, (2, 96)).round(1) + 0.02
SIGNALS[:, [NAMES[well] in ("Stauro", "NA") for well in WELLS]] = [[812.25], [790.5]]
TABLES = {
    "raw/values": [
        ["plate", "well", "signal"],
        *([p, w, SIGNALS[i, j]] for i, p in enumerate(PLATES) for j, w in enumerate(WELLS)),
    ],
    "plate_maps/map": [
        ["well", "role", "treatment", "dose", "dose_unit"],
        *([w, ROLES.get(name, "sample"), name, 0.25, "µM"] for w, name in NAMES.items()),
    ],
    "plates": [["plate", "cell_line", "time_h"], *([plate, "HeLa", 72.5] for plate in PLATES)],
    "library": [["treatment", "gene"], ["NA", "PLK1"], ["Café", "TP53"]],
    "decisions": [["plate", "well", "action", "reason"], ["00123", "D05", "mask", "a bubble, big"]],
    "doses": [
        ["cell_line", "treatment", "dose", "dose_unit", "viability_pct"],
        *(["A549", "NA", d, "µM", round(100 / (1 + d), 2)] for d in (0.01, 0.1, 0.5, 2.5, 50.5)),
    ],
}
STYLES = st.fixed_dictionaries(
    {
        "separator": st.sampled_from([",", ";", "\t", "xlsx"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "numbers": st.sampled_from(["1234.5", "1,234.5", "1234,5", "1.234,5", "1 234,5"]),
        "case": st.sampled_from([str.lower, str.upper, str.title]),
        **dict.fromkeys(["title", "gaps", "trailing", "spaces", "short_wells"], st.booleans()),
    }
)


def spelled(number, like):
    text = f"{round(number, 6):,}" if like[1] != "2" else f"{round(number, 6)}"
    return text.translate({ord(","): like[1], ord("."): like[-2]})


def as_saved(rows, style):
    header, *body = rows

    def cell(column, value):
        if not isinstance(value, str):
            return value if style["separator"] == "xlsx" else spelled(value, style["numbers"])
        if column == "well" and style["short_wells"]:
            value = f"{value[0].lower()}{int(value[1:])}"
        value = style["case"](value) if column in ("role", "action") else value
        return f" {value} " if style["spaces"] else value

    rows = [
        [cell(None, style["case"](name)) for name in header],
        *([cell(*pair) for pair in zip(header, row, strict=True)] for row in body),
    ]
    if style["gaps"]:
        rows = [*rows[:2], [""] * len(header), *rows[2:], [], []]
    rows = [["Screen of 4 March"], [], *rows] if style["title"] else rows
    return [[*row, "", ""] if style["trailing"] else row for row in rows]


def results(folder, style=None):
    (folder / "raw").mkdir(parents=True)
    suffix = ".xlsx" if style and style["separator"] == "xlsx" else ".csv"
    for name, rows in TABLES.items():
        options = (
            {key: style[key] for key in ("separator", "encoding", "line_end")} if style else {}
        )
        save(folder / f"{name}{suffix}", as_saved(rows, style) if style else rows, **options)
    (folder / "screen.yaml").write_text(f"responses: doses{suffix}\nreadouts: [signal]\n")
    analysis = analyse(folder)
    assert analysis["problems"].filter(severity="error").is_empty(), analysis["problems"].rows()
    return [analysis[name] for name in ("normalised_wells", "hits", "dose_response_metrics")]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return results(tmp_path_factory.mktemp("clean") / "pilot")


def test_names_stay_text(clean):
    wells, hits, curves = clean
    assert set(wells["plate"]) == set(PLATES)
    assert hits.filter("is_hit")["treatment", "gene", "dose"].rows() == [("NA", "PLK1", 0.25)]
    assert wells.filter("is_masked")["plate", "well"].rows() == [("00123", "D05")]
    assert curves.filter(cell_line="A549")["ic50"].item() == pytest.approx(1, rel=0.01)


@given(STYLES)
def test_any_way_of_saving_gives_the_clean_result(clean, style):
    with tempfile.TemporaryDirectory() as parent:
        for ours, theirs in zip(results(Path(parent, "pilot"), style), clean, strict=True):
            assert_frame_equal(ours, theirs)
