import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.optimize import curve_fit

from screen_platform import analyse
from screen_platform.common.problems import InputError
from screen_platform.features.dose_response.demo import simulate_drug_panel
from screen_platform.report.delivery import Delivery
from screen_platform.report.exclusions import without_excluded_plates
from screen_platform.tables import TABLES
from screen_platform_tests.features.dose_response.decided import (
    IC50,
    SPOILT,
    curve,
    decide,
    planted_responses,
    responses_screen,
    write_decisions,
)
from screen_platform_tests.report.pages import drawn

METRICS = "dose_response_metrics"
POTENCIES = ("ic50", "ic50_relation", "ic50_low", "ec50", "ec50_relation", "pec50", "hill", "dss")


def sigmoid(dose, baseline, plateau, log_ec50, hill):
    return baseline + (plateau - baseline) / (1 + (np.exp(log_ec50) / dose) ** hill)


def errors(analysis):
    return [problem for problem in analysis.problems if problem.severity == "error"]


@pytest.fixture
def screen(tmp_path):
    return responses_screen(tmp_path)


@pytest.fixture(scope="module")
def undecided(tmp_path_factory):
    return analyse(responses_screen(tmp_path_factory.mktemp("undecided")))


@pytest.fixture(scope="module")
def decided(tmp_path_factory):
    folder = responses_screen(tmp_path_factory.mktemp("decided"))
    write_decisions(
        folder,
        ("put_back", "spoilt", SPOILT),
        ("leave_out", "Drug 1", "dose=10000 nM"),
        ("fix", "Drug 2", None, "hill=3"),
        ("fix", "Drug 2", None, "Hill=2, top=1; bottom=0"),
        ("classify", "Drug 3", None, "inactive"),
        ("classify", "Drug 4", None, "inconclusive"),
        ("classify", "Drug 5", None, "single point"),
        ("classify", "Drug 6", None, "partial"),
        ("classify", "Bell", None, "partial"),
        ("reject", "Drug 7"),
    )
    return analyse(folder)


def test_planted_faults_are_doubted_and_plain_curves_are_not(undecided):
    doubts = dict(undecided[METRICS].filter("needs_review")["treatment", "doubts"].rows())

    assert doubts.keys() == {"Spoilt", "Bell"}
    assert "outlier" in doubts["Spoilt"]
    assert "two_phases" in doubts["Bell"]


def test_points_left_out_or_put_back_give_scipys_fit(undecided, decided):
    rows = planted_responses()
    for name, kept in (("Spoilt", rows), ("Drug 1", rows.filter(pl.col("dose") < 10))):
        dose, percent = kept.filter(treatment=name)["dose", "viability_pct"].to_numpy().T
        (_, log_ec50, _), _ = curve_fit(
            lambda x, *free: sigmoid(x, 1, *free), dose, percent / 100, (0.1, -2, 1),
            bounds=([0, -9, 0.1], [1, 5, 5]),
        )  # fmt: skip
        assert curve(decided, name)["ec50"] == pytest.approx(np.exp(log_ec50), rel=1e-3)

    assert curve(undecided, "Spoilt")["ic50"] == pytest.approx(IC50, rel=0.1)
    assert [curve(a, "Spoilt")["n_set_aside"] for a in (undecided, decided)] == [1, 0]
    assert [curve(decided, "Drug 1")[n] for n in ("n_left_out", "n_wells")] == [2, 18]
    omitted = decided["set_aside_wells"]
    assert omitted["treatment", "dose"].rows() == [("Drug 1", 10.0)] * 2
    assert set(omitted["decision"]) == set(decided["decisions"].filter(action="leave_out")["id"])


def test_fixed_parameters_hold_and_the_later_decision_wins(decided):
    dose, percent = planted_responses().filter(treatment="Drug 2")["dose", "viability_pct"]
    (log_ec50,), _ = curve_fit(lambda x, mid: sigmoid(x, 1, 0, mid, 2), dose, percent / 100, [-2])

    fitted = curve(decided, "Drug 2")
    assert fitted["fixed"] == "baseline=1; plateau=0; hill=2"
    assert [fitted[n] for n in ("baseline", "plateau", "hill")] == pytest.approx([1, 0, 2])
    assert fitted["ec50"] == pytest.approx(np.exp(log_ec50), rel=1e-3)
    outcomes = decided["curve_decisions"].filter(action="fix")["outcome"]
    assert outcomes.to_list() == ["superseded", "standing"]


def test_the_numbers_agree_with_an_overruled_class(undecided, decided):
    for name, shape in (
        ("Drug 3", "inactive"),
        ("Drug 4", "inconclusive"),
        ("Drug 5", "single_point"),
    ):
        row = curve(decided, name)
        assert (row["curve_class"], row["automatic_class"]) == (shape, "complete")
        assert "class_overruled" in row["flags"]
        assert [row[n] for n in (*POTENCIES, "efficacy")] == [None] * 9
        assert "by decision" in row["reason"]
    assert curve(decided, "Drug 6")["ic50"] == pytest.approx(curve(undecided, "Drug 6")["ic50"])
    bell = curve(decided, "Bell")
    assert (bell["curve_class"], bell["fit_height_2"], bell["ec50_2"]) == ("partial", None, None)
    assert [p for p in decided.problems if p.severity != "info"] == []


def test_decisions_move_no_other_curve(undecided, decided):
    others = ~pl.col("treatment").is_in(decided["curve_decisions"]["treatment"].implode())

    before, after = (a[METRICS].filter(others) for a in (undecided, decided))

    assert before.height == 7
    assert_frame_equal(before, after, check_exact=True)


def test_a_rejected_curve_gives_no_potency_anywhere(tmp_path):
    triage = {"active": {"direction": "down"}, "potency_below": "1 uM"}
    folder = responses_screen(tmp_path, triage=triage)
    write_decisions(folder, ("reject", "Drug 1"), ("classify", "Drug 3", None, "inactive"))
    analysis = analyse(folder)

    row = curve(analysis, "Drug 1")
    assert [row[n] for n in (*POTENCIES, "auc", "e_max", "curve_class")] == [None] * 11
    assert [row[n] for n in ("status", "reviewed_by", "review_reason")] == [
        "rejected",
        "ann",
        "seen",
    ]
    for name, has_potency in (("Drug 1", False), ("Drug 2", True), ("Drug 3", False)):
        assert (curve(analysis, name, "potency_summary")["ec50"] is not None) == has_potency
        assert (curve(analysis, name, "triage")["outcome"] == "advance") == has_potency
        history = analysis["treatment_history"].filter(treatment=name, result=METRICS)
        assert history["value"].count() == has_potency
    assert set(analysis["potency_runs"].filter(treatment="Drug 1")["outcome"]) == {"rejected"}


def test_each_run_follows_the_decisions_on_its_points(tmp_path):
    folder = responses_screen(tmp_path)
    write_decisions(
        folder,
        ("leave_out", "Drug 1", "dose=10; replicate=2"),
        ("fix", "Drug 1", None, "ec50=200 nM"),
    )

    runs = analyse(folder)["potency_runs"].filter(treatment="Drug 1")

    assert runs["run", "dose_max"].rows() == [("1", 10.0), ("2", 3.33)]
    assert runs["ec50"].to_list() == pytest.approx([IC50] * 2, rel=0.25)


def test_an_approval_lapses_with_its_own_data_alone(tmp_path, screen):
    decide(screen, "approve", "Spoilt")
    rows, value = planted_responses(), pl.col("viability_pct")

    def review_after(change, where, **settings):
        changed = rows.with_columns(viability_pct=pl.when(where).then(change).otherwise(value))
        return curve(analyse(responses_screen(tmp_path, changed.reverse(), **settings)), "Spoilt")

    is_own = pl.col("treatment") == "Spoilt"
    kept = review_after(value * 1.5, ~is_own)
    assert (kept["review"], kept["needs_review"]) == ("approved", False)
    assert review_after(value * (1 + 1e-10), is_own)["review"] == "approved"
    assert review_after(value, is_own, dose_response={"outliers": "keep"})["review"] == "lapsed"
    lapsed = review_after(
        value + 0.01, is_own & (pl.col("dose") == 10) & (pl.col("replicate") == 1)
    )
    assert (lapsed["review"], lapsed["needs_review"]) == ("lapsed", True)
    assert "approval_lapsed" in lapsed["flags"]
    assert any("1 approval lapsed" in problem.message for problem in analyse(screen).problems)


def test_a_later_decision_lapses_an_approval_until_it_is_revoked(screen):
    decide(screen, "approve", "Drug 1")
    decide(screen, "approve", "Drug 2")
    left_out = decide(screen, "leave_out", "Drug 1", point="dose=10")
    assert curve(analyse(screen), "Drug 1")["review"] == "lapsed"

    with pytest.raises(InputError, match="no decision without a plate matches approve"):
        decide(screen, "revoke", value="approve")
    decide(screen, "revoke", value=left_out.id)
    decide(screen, "revoke", "drug 2", value="approve")

    analysis = analyse(screen)
    assert [curve(analysis, f"Drug {n}")["review"] for n in (1, 2)] == ["approved", None]


MISTAKES = {
    ("reject", "Spoylt"): "no curve of Spoylt. Did you mean Spoilt?",
    ("reject", "Flat; cell_line=A549"): "no curve of Flat has A549 as its cell_line",
    ("reject", "Flat; fit=gr"): "no GR values",
    ("reject", None): "reject needs its curve",
    ("reject", "Flat", "dose=10"): "about a whole curve",
    ("leave_out", "Flat"): "as its point",
    ("leave_out", "Flat", "dose=7"): "has no point dose=7",
    ("leave_out", "Flat", "B07"): "has no point B07",
    ("leave_out", "Flat", "replicate=1"): "names 10 points",
    ("leave_out", "Flat", "dose=10 mg/mL"): "Give it in uM",
    ("leave_out", "Flat", "response=1 x"): "Leave the unit out",
    ("fix", "Flat", None, "top=100"): "It is a relative count",
    ("fix", "Flat", None, "hill=-1"): "positive for a falling curve",
    ("fix", "Flat", None, "hill=nan"): "not a number",
    ("fix", "Flat", None, "height=1"): "fixes no parameter",
    ("classify", "Flat", None, "compleet"): "Did you mean complete?",
    ("classify", "Drug 1", None, "bell"): "cannot be bell",
    ("approve", "Flat"): "needs the seal",
    ("mask", "Flat"): "mask is not about a curve",
}


def test_each_mistake_is_an_error_on_its_line(screen):
    write_decisions(screen, *MISTAKES)

    analysis = analyse(screen)

    found = {(problem.file, problem.line): problem.message for problem in errors(analysis)}
    assert len(found) == len(MISTAKES)
    for line, expected in enumerate(MISTAKES.values(), 2):
        assert expected in found["decisions.csv", line]
    assert curve(analysis, "Drug 1")["ic50"] is None


def test_decide_refuses_what_could_not_be_followed(screen):
    for action, cells, message in (
        ("leave_out", {"point": "dose=7"}, "no point"),
        ("classify", {"value": "bell"}, "cannot be bell"),
    ):
        with pytest.raises(InputError, match=message):
            decide(screen, action, "Drug 1", **cells)
    assert not (screen / "decisions.csv").exists()


def test_decisions_on_plates_reach_gr_and_its_parts(tmp_path):
    simulate_drug_panel(folder := tmp_path / "panel")
    name = "Cytotoxic A; cell_line=Fast"
    with pytest.raises(InputError, match="Add cell_line, as in"):
        decide(folder, "reject", "Cytotoxic A")
    recorded = decide(folder, "leave_out", name, plate="Fast-1", well="c4")
    decide(folder, "fix", f"{name}; fit=gr", value="hill=1.5")
    decide(folder, "reject", "Cytotoxic B; cell_line=Slow")
    decide(folder, "reject", "Cytotoxic B; cell_line=Fast; fit=gr")

    analysis = analyse(folder)

    assert recorded.point == "Fast-1 C04"
    assert recorded.curve == f"{name}; time_h=72; readout=live_cells; dose_unit=uM"
    tables = (METRICS, "gr_metrics", "static_toxic_metrics")
    fits = [curve(analysis, "Cytotoxic A", table, cell_line="Fast") for table in tables]
    assert [(fit["n_left_out"], fit["fixed"]) for fit in fits] == [
        (1, None),
        (1, "hill=1.5"),
        (1, None),
    ]
    planted = pl.read_csv(folder / "planted.csv").filter(treatment="Cytotoxic A", cell_line="Fast")
    assert fits[1]["gr50"] == pytest.approx(planted["gr50"].item(), rel=0.1)
    for line, first in (("Slow", "rejected"), ("Fast", "ok")):
        statuses = [curve(analysis, "Cytotoxic B", t, cell_line=line)["status"] for t in tables]
        assert statuses == [first, "rejected", "rejected"]
    assert errors(analysis) == []


def test_earlier_decisions_keep_their_ids_whatever_columns_their_file_has(screen):
    text = "plate,well,action,by,reason,curve\nP07,F10-G11,mask,qc,bubbles,the steep one\n"
    (screen / "decisions.csv").write_text(text)

    [mask] = analyse(screen)["decisions"].to_dicts()

    assert mask["id"] == "d6ecf6db"


def test_the_command_line_decides_and_a_release_has_it(lab, screen, tmp_path):
    write_decisions(screen, ("leave_out", "Drug 1", "dose=10"))

    decided = lab.command("decide", screen, "reject", "--curve", "bell", "--reason", "a mess")
    released = lab.command("release", "curves", "--out", tmp_path / "out")

    assert (decided.returncode, released.returncode) == (0, 0), decided.stdout + released.stdout
    rejected = pl.read_csv(tmp_path / "out/csv/dose_response_metrics.csv").filter(review="rejected")
    assert rejected["treatment", "review_reason"].rows() == [("Bell", "a mess")]
    sheet = openpyxl.load_workbook(tmp_path / "out/workbook.xlsx")["Curve decisions"]
    assert "a mess" in str(list(sheet.values))
    explained = lab.command("explain", "curves", "Drug 1").stdout
    assert ("leave_out" in explained, "a mess" in explained) == (True, False)


def test_the_report_marks_decisions_and_gives_three_digits(browser, decided, tmp_path):
    page = browser.new_page()
    page.goto(decided.write_report(tmp_path / "report.html").as_uri())
    section = drawn(page, "dose_response")
    section.get_by_label("Order").select_option("By name")

    assert "By decision: 1 curve rejected, 2 curves with points" in page.inner_text("#summary")
    cards = section.locator(".curve-card")
    assert cards.nth(1).locator(".omitted").count() == 2
    assert "rejected: seen" in cards.filter(has_text="Drug 7").inner_text()
    section.get_by_label("Order").select_option("Most potent first")
    section.locator(".curve-table tbody tr", has_text="Potent").get_by_label("Details").click()
    potent = curve(decided, "Potent")
    for shown in (cards.filter(has_text="Potent"), section.locator(".curve-table table")):
        for value in (potent["ic50_low"], potent["ic50_high"]):
            assert f"{value:.3g}" in shown.inner_text()
    assert "0.000508" in section.locator(".curve-table table").inner_text()
    cards.get_by_role("link", name="Potent").click()
    assert page.url.endswith("#treatment=Potent")
    page.close()


def test_a_client_learns_of_no_curve_on_an_excluded_plate(tmp_path):
    simulate_drug_panel(folder := tmp_path / "panel")
    decide(folder, "reject", "Weak; cell_line=Slow")
    decide(folder, "reject", "Weak; cell_line=Fast")
    with (folder / "decisions.csv").open("a") as file:
        file.writelines(f"Slow-{n},,,exclude,,,ann,today,theirs,\n" for n in ("T0", 1, 2))
    analysis = analyse(folder)

    tables = {name: analysis[name] for name in TABLES}
    client = without_excluded_plates(Delivery("panel", analysis.settings, tables))

    for name in ("decisions", "curve_decisions"):
        assert client.rows(name)["curve"].drop_nulls().str.contains("Fast").to_list() == [True]
    assert errors(analysis) == []


def test_excluding_a_plate_sets_its_curve_decisions_aside_but_hides_no_mistake(tmp_path):
    simulate_drug_panel(folder := tmp_path / "panel")
    wells = analyse(folder)["dose_points"].filter(plate="Slow-1", treatment="Weak")["well"]
    weak = "Weak; cell_line=Slow"
    decide(folder, "leave_out", weak, point=f"Slow-1 {wells[0]}")
    decide(folder, "reject", "Weak; cell_line=Fast")
    with (folder / "decisions.csv").open("a") as file:
        file.write("Slow-1,,,exclude,,,ann,today,dropped,,\n")
        file.write(f",,,leave_out,,,ann,today,typo,{weak},Slow-1 Z99\n")
        file.write(f",,,classify,bel,,ann,today,typo,{weak},\n")
    analysis = analyse(folder)

    outcomes = analysis["curve_decisions"].sort("line")["outcome"].to_list()
    assert outcomes == ["superseded", "standing", "not followed", "not followed"]
    assert [error.line for error in errors(analysis)] == [5, 6]
