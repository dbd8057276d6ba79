import polars as pl
import pytest
from playwright.sync_api import expect

from screen_platform_tests.axe import serious_findings
from screen_platform_tests.browser import watch_errors
from screen_platform_tests.features.dose_response.decided import (
    IC50,
    SPOILT,
    decide,
    planted_responses,
    responses_screen,
    run_curves,
)
from screen_platform_tests.review.reviewing import review_server

HOSTILE = '<img src=x onerror=alert(1)>; readout="x"'


class Desk:
    def __init__(self, page):
        self.page, self.errors = page, watch_errors(page)
        self.part = page.locator("#curves").locator

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def shows(self, treatment):
        expect(self.part(".editor[aria-busy=false] h3")).to_have_text(treatment)

    def figures(self, name):
        """As saved, and if saved."""
        expect(self.part(".editor[aria-busy=false] th", has_text="If saved")).to_be_visible()
        return self.part("tr", has_text=name).first.locator("td").all_inner_texts()

    def has_counted(self, text):
        expect(self.part(".tally")).to_contain_text(text)


@pytest.fixture
def folder(tmp_path):
    table = planted_responses().with_columns(pl.col("treatment").replace("Drug 1", HOSTILE))
    return responses_screen(tmp_path, table)


@pytest.fixture
def desk(lab, folder, browser):
    run_curves(lab, folder)
    expect.set_options(timeout=25_000)
    with review_server(lab.home) as server, browser.new_context() as context:
        desk = Desk(context.new_page())
        desk.page.goto(f"{server.url}/screens/curves#curves")
        desk.shows("Bell")
        expect(desk.part("[role=listbox]")).to_be_focused()
        yield desk


def test_each_decision_on_a_curve_reaches_the_warehouse(lab, folder, desk):
    desk.part("[name=by]").fill("ann")
    desk.press("Enter", "w")
    desk.page.keyboard.type("precipitate, a mess")
    desk.press("Enter", "r")

    desk.shows("Spoilt")
    desk.part(f'.point.outlier[data-name="{SPOILT}"] .mark').click()
    saved, if_saved = (float(text.split()[0]) for text in desk.figures("IC50"))
    assert saved == pytest.approx(IC50, rel=0.1)
    assert if_saved > 1.5 * saved
    assert serious_findings(desk.page, "#review_curves") == []
    desk.press("j")
    expect(desk.part(".unsaved")).to_contain_text("Save (S) or discard (Esc) first")
    desk.press("a")

    desk.shows(HOSTILE)
    desk.press("ArrowLeft", "Space")
    assert desk.figures("Wells fitted") == ["20", "19"]
    desk.press("a")

    desk.shows("Drug 2")
    desk.press("f", "Tab", "Tab", "Tab", "-", "2", "Enter")
    expect(desk.part(".unsaved")).to_contain_text("Hill must lie between")
    desk.part("[data-parameter=hill]").fill("2")
    desk.press("Enter")
    assert float(desk.figures("Hill slope")[1]) == 2
    desk.press("s")
    expect(desk.part(".history")).to_contain_text("fix hill=2")
    desk.press("ArrowDown")

    desk.shows("Drug 3")
    desk.part("[name=class]").select_option("inactive")
    assert desk.figures("IC50")[1] == "–"
    desk.part("[data-does=approve]").click()
    for n in (4, 5, 6):
        desk.shows(f"Drug {n}")
        desk.press("a")
    desk.press("k")
    desk.shows("Drug 6")
    desk.part(".history").get_by_role("button", name="Revoke approve").click()
    expect(desk.part(".unsaved")).to_contain_text("revoke approve")
    desk.press("s")
    expect(desk.part(".history li")).to_have_count(0)
    desk.has_counted("0 of 16 curves waiting · 5 approved · 1 rejected")

    run_curves(lab, folder)
    assert lab.sql(
        "select treatment, review, n_left_out, n_set_aside, fixed, curve_class, ic50 is null "
        "from dose_response_metrics where review is not null or fixed is not null order by 1"
    ) == [
        (HOSTILE, "approved", 1, 0, None, "complete", False),
        ("Bell", "rejected", 0, 0, None, None, True),
        ("Drug 2", None, 0, 0, "hill=2", "complete", False),
        ("Drug 3", "approved", 0, 0, None, "inactive", True),
        ("Drug 4", "approved", 0, 0, None, "complete", False),
        ("Drug 5", "approved", 0, 0, None, "complete", False),
        ("Spoilt", "approved", 0, 0, None, "complete", False),
    ]
    [(ic50,)] = lab.sql("select ic50 from dose_response_metrics where treatment = 'Spoilt'")
    assert ic50 == pytest.approx(if_saved, rel=0.005)
    signature = lab.sql("select \"by\", reason from curve_decisions where action = 'reject'")
    assert signature == [("ann", "precipitate, a mess")]
    assert [error for error in desk.errors if "422" not in error] == []


def test_a_verdict_on_a_curve_that_has_changed_is_refused_in_sight(folder, desk):
    decide(folder, "leave_out", "Bell", point="dose=10")

    desk.press("a")

    expect(desk.part(".refusals")).to_contain_text("ann decided: leave out dose=10 (seen).")
    desk.page.get_by_role("button", name="Show it").click()
    desk.shows("Bell")
    expect(desk.part(".point.omitted")).to_have_count(2)
    desk.press("a")
    desk.has_counted("1 approved")
    assert pl.read_csv(folder / "decisions.csv")["action"].to_list() == ["leave_out", "approve"]
