"""Numbers that no reader used, and headers wider than their rows, never pass in silence."""

import pytest

from screen_platform.commands.read import print_file
from screen_platform.common.problems import InputError
from screen_platform.readers.instruments import Format, Read, Skipped, read_as
from screen_platform.readers.sheets import read_sheets
from screen_platform_tests.readers import writers
from screen_platform_tests.readers.files import read, save, save_workbook
from screen_platform_tests.readers.writers.runs import small_run

BLOCK = [[7.5, 1.25, 3.5, 9.5], [2.5, 8.75, 4.5, 6.5]]
WELLS = [f"{row}{column}" for row in "AB" for column in range(1, 7)]


def notes_of(tmp_path, rows, skipped=()):
    """Of a facility's format that takes the second cell of each line that starts with a well."""

    def read_second(sheet):
        own = [row for row in sheet.rows() if row.cells[0] in WELLS[:-1]]
        values = [str(float(row.cells[1])) for row in own]
        yield Read("glow", [row.cells[0] for row in own], values, [row.line for row in own])
        yield from skipped

    [sheet] = read_sheets(save(tmp_path / "a.csv", rows), "a.csv")
    export = read_as(Format("ACME", bool, read_second), sheet)
    return [note.message.partition(".")[0] for note in export.notes]


@pytest.mark.parametrize(
    ("header", "further", "below", "expected"),
    [
        (["Pos", "Glow"], [], [], []),
        (["Pos", "Glow", "Temp. [°C]"], [37.1], [["Gain", 80]], []),
        (["Pos", "Glow", "Read 2"], [12], [], ["not read: 11 numbers in lines 2-12"]),
        (["Pos", "Glow"], [], [["B6", 5]], ["not read: 1 number in line 13"]),
        (["Pos", "Glow"], [], [[], *BLOCK], ["not read: 8 numbers in lines 14-15"]),
        (
            ["Pos", "Glow", "x"],
            [],
            [],
            ["the header has 3 cells, and no row under it has more than 2"],
        ),
    ],
)
def test_a_plug_in_answers_for_what_it_leaves(tmp_path, header, further, below, expected):
    rows = [header, *([well, 100 + at, *further] for at, well in enumerate(WELLS[:-1])), *below]

    assert notes_of(tmp_path, rows) == expected


def test_what_a_format_knows_to_be_no_readings_raises_no_alarm(tmp_path):
    rows = [["A1", 5], [], *BLOCK]

    assert notes_of(tmp_path, rows, [Skipped("the calibration", [3, 4])]) == []


@pytest.mark.parametrize("name", writers.LAYOUTS)
def test_a_further_block_is_reported_by_every_reader(tmp_path, name):
    layout = writers.LAYOUTS[name]
    rows = list(layout.write(small_run([0, 90, 180] if layout.times[-1] else [None])))
    path = save(tmp_path / "a.txt", [["Extra"], *BLOCK, [], *rows], separator="\t")

    try:
        problems = read(path)[2]
    except InputError as error:
        problems = error.problems

    assert any(problem.severity != "info" for problem in problems)


@pytest.mark.parametrize("name", ["Em 485,530", "Area (px,total)", "Signal, raw"])
def test_a_name_that_holds_the_separator_is_refused(tmp_path, name):
    (tmp_path / "a.csv").write_text(f"well,{name},nuclei\nA1,5,7\nA2,6,8\n")

    with pytest.raises(InputError, match="is one name"):
        read(tmp_path / "a.csv")


def test_numbers_beside_a_table_in_a_workbook_are_reported(tmp_path):
    rows = [["well", "signal"], *([well, 5 + at, "", 0.5] for at, well in enumerate(WELLS))]

    _, found, [problem] = read(save(tmp_path / "a.xlsx", rows))

    assert (found.height, problem.message[:35]) == (12, "not read: 12 numbers in lines 2-13.")


def test_a_second_view_is_no_second_plate_and_read_says_so(tmp_path, capsys):
    run = small_run([None], plate="")
    views = ("bmg plate view", "bmg table view")
    sheets = {name: list(writers.LAYOUTS[name].write(run)) for name in views}
    path = save_workbook(tmp_path / "a.xlsx", sheets | {"Log": [["Gain", 80]]})

    assert print_file(path, None, None, by_well=False) == 0

    said = capsys.readouterr()
    assert len(said.out.splitlines()) == 1 + len(run.values)
    assert "skipped: sheet bmg table view, which shows" in said.err
    assert "skipped: sheet Log" in said.err and "warning" not in said.err


def test_a_grid_of_names_does_not_make_readings_a_map(tmp_path):
    run = small_run([None], size=96)
    grid = run.labelled("P1", 450)
    names = [
        grid[0],
        *([row[0], *(f"Sample {row[0]}{n}" for n in run.numbers)] for row in grid[1:]),
    ]

    _, rows, problems = read(save(tmp_path / "a.csv", [*grid, [], *names]))

    assert (rows["value"].count(), {problem.severity for problem in problems}) == (96, {"info"})
