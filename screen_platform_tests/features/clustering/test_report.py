import numpy as np
import polars as pl
import pytest

from screen_platform_tests.analysis.matrix.inputs import planted
from screen_platform_tests.axe import serious_findings
from screen_platform_tests.profile_screens import QUICK, matrix_screen, write_screen
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import (
    drawn,
    opened,
    section_names,
    sheet_rows,
    shown_rows,
    traces,
    workbook,
)

MARKUP = "<b>=lung</b>"


@pytest.fixture(scope="module")
def delivery(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    values, groups = planted([12, 8, 5])
    samples = {
        "id": [f"<i>{n}" for n in range(25)],
        "tissue": np.array([MARKUP, "skin", "gut"])[groups],
        "age": np.arange(25) + 0.5,
    }
    files = {"matrix.csv": pl.DataFrame(samples).hstack(pl.DataFrame(values))}
    clustering = QUICK | {"method": ["hierarchical", "pam"]}
    write_screen(
        folder, files, matrix={"file": "matrix.csv", "metadata": "age"}, clustering=clustering
    )
    return deliver(folder)


def test_the_figures_show_the_results(browser, delivery, tmp_path):
    with opened(browser, delivery, tmp_path) as page:
        section = drawn(page, "clusters")
        heat, *others = traces(section, "heat_map")
        assert np.shape(heat["z"]) == (30, 25)
        tops = [y for trace in others if trace["type"] == "scatter" for y in trace["y"][1::5]]
        heights = delivery.rows("clusters")["merge_height"].drop_nulls().sort()
        assert sorted(tops) == pytest.approx(heights.to_list(), rel=1e-6)
        assert MARKUP in section.locator(".legendtext").all_text_contents()
        for colouring in ("tissue", "cluster"):
            section.get_by_label("Colour by").select_option(colouring)
            _, *others = traces(section, "heat_map")
            legend = {
                round(x - width / 2 + 0.5 + step): bar["marker"]["color"]
                for bar in others
                if bar["showlegend"]
                for x, width in zip(bar["x"], bar["width"], strict=True)
                for step in range(width)
            }
            leaves = {
                x: line["line"]["color"]
                for line in others
                if line["type"] == "scatter"
                for x, y in zip(line["x"], line["y"], strict=True)
                if y == 0
            }
            assert leaves == legend and len(set(legend.values())) == 3

        members = section.locator("details:has([data-table=clusters])")
        members.locator("summary").click()
        members.get_by_label("Method", exact=True).select_option("pam")
        members.get_by_label("Cluster", exact=True).select_option("3")
        assert [(r["method"], r["cluster"]) for r in shown_rows(members)] == [("pam", "3")] * 5
        for name in section_names(page):
            for table in drawn(page, name).locator("thead").all():
                headings = table.locator("th").all_text_contents()
                assert len(set(headings)) == len(headings)
        assert serious_findings(page) == []

        section = drawn(page, "embeddings")
        assert [len(trace["x"]) for trace in traces(section, "map")] == [12, 8, 5]
        section.get_by_label("Colour by").select_option("tissue")
        sizes = {trace["name"]: len(trace["x"]) for trace in traces(section, "map")}
        assert (sizes["skin"], sizes["gut"]) == (8, 5)
        section.get_by_label("Colour by").select_option("age")
        assert traces(section, "map")[0]["name"] == "0.5 to 3.5"
        assert traces(section, "scree")[0]["y"][0] == pytest.approx(
            delivery.rows("pca_variance")["proportion"][0]
        )

        section = drawn(page, "cluster_choice")
        assert traces(section, "elbow")[1]["x"] == [3]
        assert [len(trace["y"]) // 2 for trace in traces(section, "silhouettes")] == [12, 8, 5]
        assert np.shape(traces(drawn(page, "cluster_signatures"), "signatures")[0]["z"]) == (30, 3)


def test_the_workbook_lists_each_sample_with_its_cluster_and_annotation(delivery, tmp_path):
    book = workbook(delivery, tmp_path)
    members = [tuple(row.values()) for row in sheet_rows(book["Cluster members"])]
    assert len(members) == 50
    assert {row[2] for row in members if MARKUP in row} == {1}
    assert book["PCA loadings"].max_row == 31


@pytest.mark.parametrize(
    ("sizes", "options"),
    [([1, 1], {}), ([2, 1], {"embeddings": ["pca", "umap"]}), ([30], {"k": 1, "method": "pam"})],
)
def test_degenerate_results_still_draw(browser, tmp_path, sizes, options):
    matrix_screen(tmp_path / "screen", planted(sizes, 2)[0], **options)
    with opened(browser, deliver(tmp_path / "screen"), tmp_path) as page:
        names = section_names(page)
        assert ("clusters" in names) == (sum(sizes) > 2)
        for name in names:
            drawn(page, name)
