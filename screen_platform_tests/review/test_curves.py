"""The server's side of the review of curves."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import polars as pl
import pytest

from screen_platform.analysis.dose_response import metrics
from screen_platform.features.dose_response.demo import simulate_drug_panel
from screen_platform.review import warm
from screen_platform.review.curves.order import CURVES_PER_PAGE
from screen_platform.tables.dose_response import DOSE_RESPONSE_METRICS, GR_METRICS
from screen_platform_tests.features.dose_response.decided import (
    decide,
    planted_responses,
    responses_screen,
    run_curves,
)
from screen_platform_tests.review.reviewing import review_server


class Reviewer:
    def __init__(self, server, screen="curves", name="ann"):
        self.server, self.path, self.name = server, f"/screens/{screen}/curves", name

    def page(self, **asked):
        return self.server.get(f"{self.path}?{urlencode(asked)}").json

    def open(self, curve):
        return self.server.get(f"{self.path}/one?{urlencode({'curve': curve})}").json

    def preview(self, view, *decisions):
        body = {"curve": view["name"], "decisions": decisions}
        return self.server.post(f"{self.path}/preview", body)

    def save(self, view, *decisions):
        seen = {"seal": view["seal"], "seen": [one["id"] for one in view["decisions"]]}
        said = {"curve": view["name"], "decisions": decisions, "by": self.name, "reason": "seen"}
        return self.server.post(f"{self.path}/decisions", said | seen)


APPROVE = {"action": "approve"}


@pytest.fixture
def server(lab):
    with review_server(lab.home) as running:
        yield running


def test_a_preview_is_what_the_run_then_publishes(lab, server, tmp_path):
    simulate_drug_panel(folder := tmp_path / "panel")
    with (folder / "screen.yaml").open("a") as settings:
        settings.write("readouts: {live_cells: {}, dead_cells: {assay: measurement}}\n")
        settings.write("gr: {dead_readouts: {}}\n")
    run_curves(lab, folder)
    ann, previews = Reviewer(server, "panel"), []
    live, dead = (f"cell_line=Medium; readout={name}_cells" for name in ("live", "dead"))
    for name, decision in (
        (f"Cytotoxic A; {live}", None),
        (f"Cytotoxic B; {live}; fit=gr", {"action": "fix", "value": "hill=2"}),
        (f"Cytotoxic C; {live}", {"action": "fix", "value": "bottom=0"}),
        (f"Cytotoxic A; {dead}", None),
        (f"Cytotoxic B; {dead}", {"action": "classify", "value": "partial"}),
        (f"Cytostatic A; {dead}", {"action": "fix", "value": "hill=1"}),
    ):
        view = ann.open(name)
        steps = [{"action": "leave_out", "point": view["points"][17]["name"]}, decision]
        previews.append(ann.preview(view, *filter(None, steps)).json["fit"])
        assert previews[-1]["n_wells"] == view["fit"]["n_wells"] - 1
        assert ann.save(view, *filter(None, steps)).status == 200

    tables = run_curves(lab, folder)

    for preview in previews:
        schema = GR_METRICS if "gr50" in preview else DOSE_RESPONSE_METRICS
        keys = {key: preview[key] for key in ("treatment", "cell_line", "readout")}
        published = tables(schema.name).filter(**keys).drop("screen").row(0, named=True)
        assert {name: preview[name] for name in published} == pytest.approx(published)


def test_approvals_in_a_row_neither_go_stale_nor_refit_the_screen(
    lab, server, tmp_path, monkeypatch
):
    folder = responses_screen(tmp_path, planted_responses(n_plain=CURVES_PER_PAGE + 6))
    run_curves(lab, folder)
    ann = Reviewer(server)
    first = ann.page()
    assert [curve["treatment"] for curve in first["curves"][:4]] == [
        *("Bell", "Spoilt", "Drug 1", "Drug 2")
    ]
    views = [ann.open(curve["name"]) for curve in first["curves"][:12]]
    monkeypatch.delattr(warm, "load_screen")
    monkeypatch.delattr(metrics, "describe_curves")

    with ThreadPoolExecutor(2) as two_at_once:
        answers = list(two_at_once.map(lambda view: ann.save(view, APPROVE).status, views))

    assert answers == [200] * 12
    second = ann.page(after=first["curves"][-1]["name"])
    assert second["tally"] == {"all": 60, "waiting": 0, "approved": 12, "rejected": 0, "lapsed": 0}
    assert (second["start"], len(second["curves"])) == (CURVES_PER_PAGE, 10)
    again = ann.page(before=second["curves"][0]["name"])["curves"]
    assert [curve["name"] for curve in again] == [curve["name"] for curve in first["curves"]]
    assert [ann.page(search=text)["shown"] for text in ("DRUG 5", "rug 5")] == [1, 12]
    assert ann.page(show="approved")["shown"] == 12


def test_a_view_is_stale_only_if_its_own_curve_has_changed(lab, server, tmp_path):
    run_curves(lab, folder := responses_screen(tmp_path))
    ann, bob = Reviewer(server), Reviewer(server, name="bob")
    views = {name: ann.open(name) for name in ("Drug 1", "Drug 2", "Drug 3")}
    bob.save(bob.open("Drug 1"), {"action": "leave_out", "point": "dose=10"})
    decide(folder, "approve", "Drug 2")
    views["Drug 2"] = ann.open("Drug 2")
    shift = (pl.col("treatment") == "Drug 2").cast(int)
    responses_screen(tmp_path, planted_responses().with_columns(pl.col("viability_pct") + shift))

    answers = {name: ann.save(view, APPROVE) for name, view in views.items()}

    assert [answer.status for answer in answers.values()] == [409, 409, 200]
    assert answers["Drug 1"].json["changes"] == ["bob decided: leave out dose=10 (seen)."]
    assert "Its data" in answers["Drug 2"].json["changes"][0]
    assert ann.page()["curves"][0]["review"] == "lapsed"
    assert pl.read_csv(folder / "decisions.csv")["by"].to_list() == ["bob", "ann", "ann"]


def test_what_cannot_be_followed_is_refused_and_nothing_is_saved(lab, server, tmp_path):
    run_curves(lab, folder := responses_screen(tmp_path))
    ann = Reviewer(server)
    view = ann.open("Drug 1")

    for decision, message in (
        ({"action": "leave_out", "point": "dose=7"}, "no point"),
        ({"action": "leave_out"}, "as its point"),
        ({"action": "classify", "value": "bell"}, "cannot be bell"),
        ({"action": "revoke", "value": "d1234567"}, "no decision"),
    ):
        answer = ann.save(view, decision, APPROVE)
        assert (answer.status, message in answer.json["message"]) == (422, True)
    assert "no curve" in ann.open("Nothing")["message"]
    assert "no GR" in ann.page(fit="gr")["message"]
    folder.chmod(0o555)
    assert "read-only" in ann.save(view, APPROVE).json["message"]
    folder.chmod(0o755)
    assert not (folder / "decisions.csv").exists()
