"""The planted truth comes back from the simulated cascade, and into its reports."""

import polars as pl
import pytest

from screen_platform import analyse
from screen_platform.features.triage import demo
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import drawn, opened, sheet_rows, traces, workbook


@pytest.fixture(scope="module")
def cascade(tmp_path_factory):
    parent = tmp_path_factory.mktemp("cascade")
    for name, simulate in demo.SIMULATIONS.items():
        simulate(parent / name)
    return parent


def test_the_counter_screen_catches_the_interferers(cascade):
    rows = analyse(cascade / demo.PRIMARY)["triage"].join(demo.planted(), on="treatment")
    assert rows.height == demo.N_COMPOUNDS
    assert set(rows["truth", "is_counter_screened", "outcome", "rule"].rows()) == {
        ("inactive", False, "drop", "active"),
        ("interferer", True, "drop", "not_active"),
        ("inhibitor", False, "undecided", "not_active"),
        ("inhibitor", True, "advance", None),
        ("artefact", True, "advance", None),
    }
    ranks = dict(rows.filter(outcome="advance").group_by("truth").agg(pl.median("rank")).rows())
    assert ranks["inhibitor"] < ranks["artefact"]


def test_the_potent_inhibitors_come_out_of_the_follow_up(cascade, browser, tmp_path):
    delivery = deliver(cascade / demo.DOSES)
    truth = demo.planted().filter("is_counter_screened", truth="inhibitor")
    potent = truth.filter(pl.col("ic50_um") < 1)
    advancing = (
        delivery.rows("triage")
        .filter(outcome="advance")
        .join(potent, on="treatment", how="left", maintain_order="left")
    )
    assert set(advancing["treatment"]) == set(potent["treatment"])
    assert advancing["ic50_um"].is_sorted()

    n_picked = truth.height + demo.N_ARTEFACTS
    with opened(browser, delivery, tmp_path, width=390) as page:
        funnel = drawn(page, "triage").locator(".funnel strong").all_inner_texts()
        assert list(map(int, funnel)) == [n_picked, *[truth.height] * 3, potent.height]
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        section = drawn(page, "confirmation")
        assert f"{truth.height} of {n_picked} retested hits" in section.inner_text()
        assert sorted(traces(section, "series")[0]["x"]) == [0, 100, 100]
    assert len(sheet_rows(workbook(delivery, tmp_path)["Triage"])) == n_picked
