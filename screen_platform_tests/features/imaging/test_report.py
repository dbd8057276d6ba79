import re

import numpy as np
import pytest

from screen_platform.features.cell_cycle import demo as cell_cycle
from screen_platform.features.morphology import demo as morphology
from screen_platform_tests.features.imaging import public
from screen_platform_tests.features.imaging import test_omitted_wells as omitted
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import (
    drawn,
    illegible_labels,
    opened,
    section_names,
    sheet_rows,
    shown_rows,
    traces,
    workbook,
)


def test_cell_cycle_bars_gates_and_maps_show_what_was_planted(browser, tmp_path):
    cell_cycle.simulate(tmp_path / "cycle")
    (tmp_path / "cycle/decisions.csv").write_text("plate,action\nCC3,exclude\n")
    delivery = deliver(tmp_path / "cycle")
    with opened(browser, delivery, tmp_path) as page:
        assert "4 of 15 treatments moved" in drawn(page, "summary").inner_text()
        bars = {trace["name"]: trace for trace in traces(drawn(page, "cell_cycle"), "bars")}
        assert bars["G2/M"]["hovertext"][1].startswith("Mitotic blocker")
        assert bars["G2/M"]["x"][:2] == pytest.approx([0.2, 0.7], abs=0.04)

        gates = drawn(page, "dna_gates")
        gates.get_by_label("Plate").select_option(index=1)
        shapes = gates.locator("[data-plot=density]").evaluate("node => node.layout.shapes")
        at = np.array([shape["x0"] for shape in shapes]) / cell_cycle.PEAKS["CC2"]
        assert at == pytest.approx([0, 0.75, 1.25, 1.75, 2.25, 1, 2], rel=0.02)
        gates.locator("[data-well=E08]").hover()
        assert "stain drift" in gates.locator(".well-reading").inner_text()
    assert len(sheet_rows(workbook(delivery, tmp_path)["Cell-cycle fractions"])) == 120


def test_a_plate_with_debris_is_not_pooled_and_its_link_opens_its_own_density(browser, tmp_path):
    cell_cycle.simulate(tmp_path / "cycle")
    delivery = deliver(tmp_path / "cycle")
    pooled = delivery.rows("cell_cycle_shifts")
    for name, planted in {"DMSO": cell_cycle.NORMAL, **cell_cycle.PLANTED}.items():
        row = pooled.filter(treatment=name)
        assert row["sub_g1"].item() == pytest.approx(planted[0], abs=0.04)
        assert row["plates_with_debris"].item() == cell_cycle.WITH_DEBRIS
    with opened(browser, delivery, tmp_path, width=390) as page:
        page.get_by_role("link", name="Check the cell-cycle gates").click()
        gates = page.locator("#dna_gates")
        gates.get_by_text("not the highest").first.wait_for()
        [curve] = traces(gates, "density")
        debris = 0.15 * cell_cycle.PEAKS["CC3"]
        assert curve["x"][np.argmax(curve["y"])] == pytest.approx(debris, rel=0.2)
        assert illegible_labels(gates) == []


def test_morphology_figures_and_sheets_hold_the_profiles(browser, tmp_path):
    morphology.simulate(tmp_path / "paint")
    delivery = deliver(tmp_path / "paint")
    profiles = dict(delivery.rows("treatment_profiles")["treatment", "robust_z"].rows())
    with opened(browser, delivery, tmp_path) as page:
        active = traces(drawn(page, "phenotypes"), "significance")[-1]["hovertext"]
        planted = {name for names in morphology.MECHANISMS.values() for name in names}
        assert planted <= {text.partition("<")[0] for text in active}

        (signature,) = traces(drawn(page, "signatures"), "signature")
        assert sorted(signature["y"]) == pytest.approx(
            sorted(profiles[signature["name"]]), abs=0.01
        )

        (circles,) = traces(drawn(page, "profile_correlations"), "grid")
        for text, r in list(zip(circles["hovertext"], circles["marker"]["color"], strict=True))[
            ::97
        ]:
            one, other, _ = text.split("<br>")
            assert r == pytest.approx(np.corrcoef(profiles[one], profiles[other])[0, 1], abs=0.01)

        n_features, n_dropped = re.search(
            r"the (\d+) cleaned features, of which (\d+) were then dropped",
            drawn(page, "embeddings").inner_text(),
        ).groups()
        assert int(n_features) - int(n_dropped) == len(signature["y"])

        dropped = traces(drawn(page, "images"), "focus")[1]["hovertext"]
        assert any(text.startswith("C05, image 2") for text in dropped)
    row = sheet_rows(workbook(delivery, tmp_path)["Treatment profiles"])[0]
    scores = [value for name, value in row.items() if name.startswith("Z ")]
    assert scores == pytest.approx(profiles[row["treatment"]])


@pytest.mark.parametrize(
    "make",
    [
        public.bbbc021,
        public.columbus,
        lambda folder: public.rpe1(folder, "rpe1_sirna_plate1860", control="CCNA2"),
        lambda folder: public.single_cells(folder, "single_cell/example_human", cell_cycle={}),
    ],
    ids=["bbbc021", "columbus", "arrested controls", "no controls"],
)
def test_real_exports_reach_a_report_whose_every_section_draws(browser, tmp_path, make):
    delivery = deliver(make(tmp_path / "real"))
    with opened(browser, delivery, tmp_path) as page:
        names = section_names(page)
        for name in names:
            drawn(page, name)
    assert {"phenotypes", "dna_gates", "problems"} & set(names)
    assert "Columns" in workbook(delivery, tmp_path).sheetnames


def test_wells_that_may_be_killed_or_skipped_stand_beside_the_hits(browser, tmp_path):
    cells = omitted.simulate(fields={"B06": 0, "C05": 1}, density={"D06": 3})
    omitted.run(tmp_path / "gaps", omitted.plain_table, cells)
    delivery = deliver(tmp_path / "gaps")
    with opened(browser, delivery, tmp_path) as page:
        names = section_names(page)
        assert names[names.index("hits") + 1] == "omitted_wells"
        assert "1 well without a call" in drawn(page, "summary").inner_text()
        table = drawn(page, "omitted_wells").locator("[data-table=uncalled_wells]")
        assert [row["well"] for row in shown_rows(table)] == ["B06"]
    sheet = workbook(delivery, tmp_path)["Wells without a call"]
    assert [row["treatment"] for row in sheet_rows(sheet)] == ["B06"]
