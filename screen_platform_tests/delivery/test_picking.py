"""From hits to an Echo list, and through a simulated bench to the follow-up's results."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screen_platform import analyse
from screen_platform.commands.pick import pick_hits
from screen_platform.common.problems import InputError
from screen_platform.delivery.picking.choice import Pick
from screen_platform.delivery.picking.order import Dosing, PickChoice, Plating
from screen_platform.delivery.picking.volumes import TOLERANCE, portions
from screen_platform.delivery.quantities import Dose, typed_doses
from screen_platform_tests.delivery.bench import library_text, padded, rows_of, run_assay
from screen_platform_tests.simulated import PLANTED, WELLS


@pytest.fixture
def pick(lab, folder, tmp_path):
    folder.write("library.csv", library_text(well for well in WELLS if well != "D04"))
    lab.run(folder)

    def picked(dosing, choice=None, plating=None):
        order = (choice or PickChoice(), dosing, plating or Plating())
        out = tmp_path / "next"
        return pick_hits(lab.home, "pilot", out, order, is_stamped=False), out

    return picked


def test_additions_removals_and_picks_that_cannot_be_filled(pick):
    choice = PickChoice(add=["drug A05", "drug D04"], remove=["drug G09"])
    code, out = pick(Dosing(volume_nl=50), choice)
    transfers = rows_of(out / "echo/pick_list.csv")
    assert sorted(row["Source Well"] for row in transfers) == sorted(["A5", "B3", "E7"] * 2)
    assert {row["Transfer Volume"] for row in transfers} == {"50"}
    assert not {row["Destination Well"][1:] for row in transfers} & {"1", "2", "23", "24"}
    assert (code, [row["treatment"] for row in rows_of(out / "unfilled.csv")]) == (1, ["drug D04"])

    run_assay(out, lambda well, _: PLANTED.get(well, 1))
    hits = analyse(out)["hits"]
    assert set(hits["score_name"]) == {"z_negative"}
    assert dict(hits["treatment", "direction"].rows()) == {
        "drug A05": None,
        "drug B03": "down",
        "drug E07": "down",
    }


def test_a_dose_series_gives_back_the_planted_potency(pick):
    dosing = Dosing(doses=typed_doses("40, 20, 10, 5, 2.5, 1.2, 0.5 uM"), assay_volume_ul=50)
    code, out = pick(dosing, PickChoice(direction="down"), Plating(plate_size=96))
    ic50 = {"B03": 3.0, "E07": 8.0}
    # 10 mM into 50 uL gives 0.2 uM for each nL.
    run_assay(out, lambda well, nl: 1 / (1 + (0.2 * nl / ic50[well]) ** 2))
    curves = analyse(out)["dose_response_metrics"].filter(pl.col("treatment") != "Stauro")
    assert code == 0
    assert dict(curves["treatment", "ic50"].rows()) == {
        f"drug {well}": pytest.approx(value, rel=0.05) for well, value in ic50.items()
    }
    solvent = {}
    for row in rows_of(out / "echo/pick_list.csv") + rows_of(out / "echo/backfill.csv"):
        well = row["Destination Plate Name"], padded(row["Destination Well"])
        solvent[well] = solvent.get(well, 0) + float(row["Transfer Volume"])
    assert set(solvent.values()) == {200}


def test_a_screen_that_does_not_say_where_its_compounds_are(lab, folder, tmp_path):
    lab.run(folder)
    order = (PickChoice(), Dosing(volume_nl=50), Plating())
    with pytest.raises(InputError, match="source_plate and source_well"):
        pick_hits(lab.home, "pilot", tmp_path / "next", order, is_stamped=False)
    assert not (tmp_path / "next").exists()


@given(st.floats(1e-5, 1e3), st.sampled_from([2.5, 25]), st.booleans())
def test_a_dose_is_whole_droplets_near_what_was_asked_or_is_refused(dose, droplet, intermediates):
    source = Pick("x", None, "added", None, None, None, "S", "A01", Dose(10_000, "uM"))
    dosing = Dosing(None, [Dose(dose, "uM")], None, 40, droplet, 1, intermediates)
    (portion,) = portions([source], dosing)
    if portion.obstacle:
        assert portion.dose is None
    else:
        given_um = 10_000 / portion.dilution * portion.volume_nl / 40_000
        assert portion.dose.amount == pytest.approx(given_um, rel=1e-3)
        assert given_um == pytest.approx(dose, rel=TOLERANCE + 1e-9)
        assert portion.volume_nl % droplet == 0
        assert portion.volume_nl <= 400
