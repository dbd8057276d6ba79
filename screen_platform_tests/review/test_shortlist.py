"""Other limits, second analyses and pick lists."""

from io import BytesIO
from zipfile import ZipFile

import polars as pl
import pytest

from screen_platform import analyse
from screen_platform.commands.pick import pick_hits
from screen_platform.delivery.picking.order import Dosing, PickChoice, Plating
from screen_platform_tests.review.reviewing import review_server
from screen_platform_tests.simulated import HITS, WELLS, Folder, Lab

STRICT = [{"limits": {"z": 2, "fold_below": 0.25, "fold_above": 1.5}}]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    root = tmp_path_factory.mktemp("shortlist")
    lab, folder = Lab(root / "home"), Folder(root / "pilot")
    stored = "".join(f"drug {well},SRC1,{well}\n" for well in WELLS if well != "H05")
    folder.write("library.csv", f"treatment,source_plate,source_well\n{stored}")
    lab.run(folder)
    with review_server(lab.home) as server:
        yield lab, lambda path, **body: server.post(f"/screens/pilot/{path}", body)


def test_a_stricter_limit_loses_the_weaker_planted_hit(running):
    _, post = running
    listed = post("shortlist", limits=STRICT).json
    assert listed["counts"] == {"hits": 2, "gained": 0, "lost": 1, "all": 84}
    assert (listed["rows"][0]["name"], listed["rows"][0]["change"]) == ("drug E07", "lost")
    assert set(post("shortlist/names", limits=STRICT).json) == {"drug B03", "drug G09"}
    assert "fold_below" in post("shortlist", limits=[{"limits": {"fold_below": 2}}]).json["message"]


def test_a_long_list_comes_in_pages_and_can_be_searched(running):
    _, post = running
    pages = [post("shortlist", show="all", page=page).json["rows"] for page in range(6)]
    assert len({row["name"] for rows in pages for row in rows}) == 84
    found = post("shortlist", show="all", search="DRUG c0").json
    assert {row["name"] for row in found["rows"]} == {f"drug C0{n}" for n in range(2, 10)}


def test_a_second_analysis_has_the_hits_that_were_listed_and_overwrites_nothing(running):
    lab, post = running
    assert post("analyses", name="strict v2", limits=STRICT).json["path"] == "screens/strict%20v2"
    second = analyse(lab.home.screens / "strict v2")
    assert set(second["hits"].filter("is_hit")["treatment"]) == {"drug B03", "drug G09"}
    assert second.screen.based_on == "pilot"
    for name in ("Strict V2", "pilot"):
        assert "is taken" in post("analyses", name=name, limits=STRICT).json["message"]
    for name in ("../out", "a/b", ".hidden", "", "-x", "x.", "a\nb", "x" * 81):
        assert "a name has" in post("analyses", name=name, limits=STRICT).json["message"]
    assert "Move one first" in post("analyses", name="same").json["message"]
    assert [path.name for path in lab.home.screens.iterdir()] == ["strict v2"]


def test_a_readouts_own_limits_are_the_ones_that_move(lab, folder):
    folder.configure(readouts={"signal": {"hits": {"fold_below": 0.25}}})
    lab.analyse(folder)
    with review_server(lab.home) as server:
        (own,) = server.get("/screens/pilot/limits").json
        assert (own["readout"], own["limits"]["fold_below"]) == ("signal", 0.25)
        own["limits"]["fold_below"] = 0.4
        assert set(server.post("/screens/pilot/shortlist/names", {"limits": [own]}).json) == {*HITS}
        server.post("/screens/pilot/analyses", {"limits": [own], "name": "loose"})
    assert analyse(lab.home.screens / "loose")["hits"]["is_hit"].sum() == len(HITS)


def test_the_pick_list_is_that_of_pick(running, tmp_path):
    lab, post = running
    ticked = ["drug G09", "drug B03", "drug C04", "drug H05"]
    answer = post("shortlist/picks", treatments=ticked, volume_nl=25)
    choice, out = PickChoice(add=ticked[2:], remove=["drug E07"]), tmp_path / "pilot_follow_up"
    pick_hits(lab.home, "pilot", out, (choice, Dosing(25), Plating()), is_stamped=False)
    with ZipFile(BytesIO(answer.content)) as archive:
        archive.extractall(tmp_path / "ours")

    def contents(folder):
        return {p.relative_to(folder): p.is_dir() or p.read_bytes() for p in folder.rglob("*")}

    assert contents(tmp_path / "ours" / out.name) == contents(out)
    assert answer.headers["X-Unfilled"] == "1"
    assert "no drug X" in post("shortlist/picks", treatments=["drug X"]).json["message"]


def test_the_table_has_the_ticked_treatments(running):
    table = running[1]("shortlist/table", treatments=["drug B03", "drug C04"]).content
    assert pl.read_csv(table)["treatment", "status"].rows() == [
        ("drug B03", "hit"),
        ("drug C04", "inactive"),
    ]
