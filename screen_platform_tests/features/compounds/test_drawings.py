"""Drawings are kept between runs."""

import polars as pl

from screen_platform.analysis.compounds import drawings
from screen_platform.features.compounds import shown
from screen_platform.report.delivery import Delivery
from screen_platform.settings import Settings


def test_a_structure_is_drawn_once_and_stays_with_its_compound(tmp_path, monkeypatch):
    drawn, lay_out = [], drawings.laid_out
    monkeypatch.setattr(drawings, "laid_out", lambda one: drawn.append(one) or lay_out(one))

    def shown_for(cache, **structures):
        library = pl.DataFrame(
            {"treatment": list(structures), "parent_smiles": structures.values()}
        )
        delivery = Delivery("pilot", Settings(), {"compound_structures": library}, cache=cache)
        names = library["treatment"]
        sheets = [shown.pictures(delivery, part, (90, 60)) for part in (names[:2], names[2:])]
        return shown.sketches(delivery).rows(), sheets

    first = shown_for(tmp_path, a="CCO", b=None, c="CCN", d="CCO")
    assert sorted(drawn) == ["CCN", "CCN", "CCO", "CCO"]
    assert shown_for(tmp_path, a="CCO", b=None, c="CCN", d="CCO") == first
    changed = shown_for(tmp_path, a="CCN", b="CCS", c=None)
    assert drawn[4:] == ["CCS", "CCS"]
    assert changed == shown_for(None, a="CCN", b="CCS", c=None)
    assert changed[0] == [("a", drawings.sketch("CCN")), ("b", drawings.sketch("CCS"))]
