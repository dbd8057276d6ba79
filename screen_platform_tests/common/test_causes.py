"""One cause gives one message."""

from screen_platform import analyse
from screen_platform.common.causes import one_per_cause
from screen_platform.common.problems import Problem
from screen_platform_tests.simulated import Folder, plate_text


def test_a_column_that_holds_no_wells_is_one_error_however_many_plates_have_it(tmp_path):
    folder = Folder(tmp_path / "pilot", plates=["good"])
    for n in range(5):
        header, *rows = plate_text(f"P{n}").splitlines()
        folder.write(f"raw/P{n}.csv", "\nslot-".join([header, *rows]))
    analysis = analyse(folder.path)
    [error] = [problem for problem in analysis.problems if problem.severity == "error"]
    assert (error.file, error.line, error.plate) == ("raw/P0.csv", 2, None)
    assert "479 more like it, such as 'slot-A02' on line 3 and" in error.message
    assert error.message.endswith("5 plates: P0, P1, P2, P3, P4.")
    rejected = analysis["plate_status"].filter(status="rejected")
    assert [reason.partition(",")[0] for reason in rejected["reason"]] == [
        f"raw/P{n}.csv" for n in range(5)
    ]


def test_other_causes_and_a_few_of_one_keep_their_own_lines():
    many = [
        Problem(f"dose '{word}' is no number.", "a.csv", 2 + n) for n, word in enumerate("vwxyz")
    ]
    few = [Problem(f"well Z{n} is on no plate.", "a.csv", 9 + n) for n in range(3)]
    elsewhere = Problem("dose 'v' is no number.", "b.csv", 2)
    first, *others = one_per_cause([*many, *few, elsewhere])
    assert first.message == (
        "dose 'v' is no number. There are 4 more like it, such as 'w' on line 3 and 'x' on line 4."
    )
    assert others == [*few, elsewhere]


def test_notes_on_excluded_plates_stay_with_their_plates():
    notes = [Problem("it is cut short.", f"P{n}.csv", 9, f"P{n}", "info") for n in range(6)]
    assert one_per_cause(notes) == notes


def test_names_need_no_quotes():
    names = ["Monday", "Tuesday", "Friday", "Sunday"]
    [told] = one_per_cause(Problem(f"there is no plate {n}. Correct it.", "a.csv") for n in names)
    assert told.message.endswith("3 more like it, such as Tuesday and Friday.")
