"""The tutorial's commands, taken from its page, against what was planted in its screen."""

import csv
import re

import duckdb
import pytest

from screen_platform.common.problems import InputError
from screen_platform.features.viability.demo_exports import simulate_exports
from screen_platform.warehouse.home import Home
from screen_platform_tests.review.reviewing import served_for_review
from screen_platform_tests.tutorial import steps, typed

BUBBLES = {"siL1-F10", "siL1-F11", "siL1-G10", "siL1-G11"}
LINES = {"essential": ["HeLa", "A549"], "essential in HeLa": ["HeLa"]}
DOWN = "select treatment, cell_line from hits where is_hit and direction = 'down'"


def rows(database, query):
    with duckdb.connect(database, read_only=True) as opened:
        return opened.sql(query).fetchall()


def look_at_the_pages(home):
    with served_for_review(home) as server:
        assert [one["screen"] for one in server.get("/overview").json["screens"]] == ["pilot"]
        assert server.get("/screens/pilot").status == 200
    strongest = f"{DOWN} order by score limit 4"
    assert {treatment for treatment, _ in rows(home.warehouse, strongest)} == BUBBLES


def test_the_tutorial_prints_what_it_quotes_and_finds_what_was_planted(tmp_path):
    for commands, quoted in steps():
        if commands == [["serve"]]:
            look_at_the_pages(Home.at(tmp_path / "screen_home"))
            continue
        printed = "".join(typed(arguments, tmp_path) for arguments in commands)
        assert set(quoted) <= set(map(str.strip, printed.splitlines())), printed

    notes = (tmp_path / "exports/README.md").read_text()
    planted = re.findall(r"\| (si\S+) \| (\w+), (.*) \|", notes)
    killing = [(name, gene, line) for name, gene, how in planted for line in LINES.get(how, [])]
    released = tmp_path / "for_client/results.duckdb"
    assert set(rows(released, DOWN)) == {(name, line) for name, _, line in killing}
    genes = "select gene, cell_line from gene_scores where is_hit and direction = 'down'"
    assert set(rows(released, genes)) == {(gene, line) for _, gene, line in killing}
    raised = rows(released, "select gene from gene_scores where is_hit and direction = 'up'")
    assert len(set(raised)) == 2
    assert {gene for _, gene, _ in planted if (gene,) in raised} == {"SIMG59"}
    up = rows(released, "select treatment from hits where is_hit and direction = 'up'")
    assert set(up) == {(name,) for name, _, how in planted if how == "restrains growth"}
    with (tmp_path / "pilot_follow_up/picks.csv").open(encoding="utf-8-sig") as picks:
        assert {row["treatment"] for row in csv.DictReader(picks)} == {n for n, _, _ in killing}


def test_simulated_exports_replace_nothing(tmp_path):
    (tmp_path / "library.csv").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        simulate_exports(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
