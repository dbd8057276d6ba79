"""What the report and the workbook do for a very large screen, tried with lowered limits."""

import json

import numpy as np
import polars as pl
import pytest

from screen_platform.features.plates.sections import wells
from screen_platform.features.viability import report as viability
from screen_platform.report import crowds, listings, section
from screen_platform.report.packing import as_shown, pack
from screen_platform.report.page import HERE
from screen_platform.report.scripts import join_modules, read_modules
from screen_platform_tests.benchmarks import screens
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import (
    drawn,
    opened,
    sheet_rows,
    shown_rows,
    traces,
    workbook,
)

N_PLATES = 70


@pytest.fixture(scope="module")
def delivery(tmp_path_factory):
    folder = screens.viability(tmp_path_factory.mktemp("many") / "s", N_PLATES, 96, seed=1)
    with pytest.MonkeyPatch.context() as patch:
        for module, name, value in [
            (wells, "WELLS_PER_PART", 1000),
            (wells, "MANY_WELLS", 1000),
            (wells, "MOST_DOTS", 3000),
            (viability, "MOST_TESTS", 500),
            (section, "MANY_ROWS", 200),
            (crowds, "FEW_DOTS", 200),
        ]:
            patch.setattr(module, name, value)
        yield deliver(folder)


@pytest.fixture(scope="module")
def page(browser, delivery, tmp_path_factory):
    with opened(browser, delivery, tmp_path_factory.mktemp("page")) as page:
        yield page


def called(page, module, function, argument):
    """A function of the report's own scripts."""
    modules = read_modules([HERE / "assets" / module])
    script = f"{join_modules(modules)} return ({function})($module{len(modules) - 1}, argument);"
    return page.evaluate(f"async argument => {{ {script} }}", argument)


def test_packing_loses_nothing(page):
    rng, n = np.random.default_rng(0), 5000
    awkward = [None, 1e300, -1e-300, 2.0**31, -(2.0**30) + 1, 0.1 + 0.2, 0.0]
    rows = pl.DataFrame(
        {
            "value": awkward + rng.normal(0, 50, n - 7).round(2).tolist(),
            "count": rng.integers(-(2**29), 2**29, n),
            "huge": rng.integers(0, 2**50, n),
            "role": [None, "\n", '"é', ""] * (n // 4),
            "name": [f"c{i}" for i in range(n)],
            "is_so": [True, None, False, False] * (n // 4),
            "nothing": pl.Series([None] * n, dtype=pl.String),
            "lists": [[], [None], [1.5, 2.5, None], [3.0]] * (n // 4),
            "texts": [["a", None], None] * (n // 2),
        }
    )
    unpack = "async ({ unpack }, text) => JSON.stringify(await unpack(text))"
    for some in (rows, rows.head(3), rows.clear()):
        [columns] = json.loads(called(page, "data.js", unpack, pack(some)))
        assert list(columns.items()) == list(some.to_dict(as_series=False).items())


def test_a_figure_reads_the_same_with_only_its_shown_digits(page):
    rng = np.random.default_rng(1)
    figures = pl.Series(10 ** rng.uniform(-9, 13, 3000) * rng.choice([-1, 1], 3000))
    write = "({ formatNumber }, figures) => figures.map(formatNumber)"
    exact, short = (
        called(page, "text.js", write, some.to_list())
        for some in (figures, pl.select(as_shown(pl.lit(figures))).to_series())
    )
    as_numbers = [
        [float(t.replace("−", "-").replace(",", "")) for t in ts] for ts in (exact, short)
    ]
    assert as_numbers[0] == as_numbers[1] == pytest.approx(figures.to_list(), rel=5e-3)
    assert called(page, "text.js", write, [0.00481, 0.000734]) == ["0.00481", "0.000734"]


def test_only_inactive_tests_are_left_out_and_the_page_says_which(page, delivery):
    hits, part = delivery.rows("hits"), drawn(page, "hits")
    note = part.locator(".left-out").text_content()
    limit = float(note.partition("±")[2].partition(";")[0])
    absent = hits.filter(pl.col("score").abs() <= limit, status="inactive")
    assert f"{absent.height:,} inactive" in note and "workbook" in note
    part.get_by_label("Show", exact=True).select_option("All treatments")
    part.get_by_text(f"of {hits.height - absent.height} rows").wait_for()

    name = absent["treatment"][-1]
    part.get_by_label("Search").fill(name)
    assert note in part.locator("tr.nothing").text_content()
    page.evaluate("detail => dispatchEvent(new CustomEvent('dotclick', { detail }))", [name])
    subject = page.locator("#subject[data-state]")
    subject.wait_for()
    its = delivery.rows("normalised_wells").filter(treatment=name)
    shown = shown_rows(subject.locator("[data-part=Wells]"))
    assert {r["plate"]: float(r["value"].replace(",", "")) for r in shown} == dict(
        its["plate", "value"].rows()
    )
    assert note in subject.text_content()
    subject.get_by_role("button", name="Close").click()


def test_a_thinned_ranking_keeps_true_ranks_and_both_ends(page, delivery):
    folds = delivery.rows("hits")["fold"].sort()
    dots = {
        x: y
        for t in traces(drawn(page, "hit_plot"), "calls")
        for x, y in zip(t["x"], t["y"], strict=True)
    }
    assert len(dots) < len(folds) / 3
    assert dots == pytest.approx({rank: folds[rank - 1] for rank in dots}, rel=1e-6)
    assert (min(dots.values()), max(dots.values())) == pytest.approx(folds[[0, -1]], abs=0.01)


def test_a_table_that_opens_with_its_first_rows_counts_and_finds_them_all(page, delivery):
    genes, part = (
        delivery.rows("gene_scores").filter(pl.col("n_reagents") > 1),
        drawn(page, "genes"),
    )
    down = genes.filter(direction="down")
    table = part.locator("[data-listing]")
    assert table.get_by_role("status").text_content() == f"1–15 of {down.height} rows"
    last = down["gene"][-1]
    table.get_by_label("Search").fill(last)
    page.wait_for_function(
        "name => genes.querySelector('.plot').data[0].hovertext[0].startsWith(name + '<')",
        arg=last,
    )
    assert shown_rows(table)[0]["gene"] == last


def test_a_plate_far_down_the_wall_is_painted_when_reached_and_has_its_own_values(page, delivery):
    part = drawn(page, "heat_maps")
    assert 0 < part.locator(".thumbnail canvas").count() < N_PLATES
    assert page.locator("[id^=block-read_values]").count() == N_PLATES * 96 // 1000 + 1
    page.evaluate("location.hash = 'plate=P69'")
    part.locator(".thumbnail[title=P69][aria-pressed] canvas").wait_for()
    part.locator("[data-well=D05]").hover()
    well = delivery.rows("normalised_wells").filter(plate="P69", well="D05").row(0, named=True)
    reading = part.locator(".well-reading").text_content()
    assert f"{well['treatment']} · " in reading
    assert f"Value {well['value']:g} · fold {well['fold']:.3f}" in reading


def test_many_plates_show_their_ranges_and_some_their_wells(page, delivery):
    part = drawn(page, "dot_plots")
    samples = delivery.rows("normalised_wells").filter(role="sample")
    low, high, middle = (trace["y"] for trace in traces(part, "value")[:3])
    of_p11 = samples.filter(plate="P11")["value"]
    assert (low[11], high[11]) == (of_p11.min(), of_p11.max())
    assert middle[11] == pytest.approx(of_p11.median(), abs=0.5)
    part.get_by_label("Plates").select_option("P48 to P69")
    page.wait_for_function("() => document.querySelector('#dot_plots .plot').data[0].marker")
    some = samples.filter(pl.col("plate").str.slice(1).cast(int) >= 48)
    assert sorted(traces(part, "value")[0]["y"]) == sorted(some["value"])


def test_a_workbook_too_large_for_excel_says_what_it_lacks(tmp_path, monkeypatch):
    small = deliver(screens.viability(tmp_path / "s", 4, 96, seed=2))
    monkeypatch.setattr(listings, "MOST_LISTED", 100)
    book = workbook(small, tmp_path)
    assert {row["role"] for row in sheet_rows(book["Analysed data"])} == {"negative", "positive"}
    called_hits = small.rows("hits").filter(pl.col("status") != "inactive")
    assert len(sheet_rows(book["Hits"])) == called_hits.height
    summary = " ".join(str(cell) for row in book.worksheets[0].values for cell in row)
    assert "only the controls and masked wells" in summary and "normalised_wells" in summary
