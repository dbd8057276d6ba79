"""docs/recipes.md names only tables, columns and demos that exist. test_docs.py reads its YAML."""

import re

import pytest

from screen_platform.common.features import feature_modules
from screen_platform.warehouse.catalogue import create_tables, create_views
from screen_platform.warehouse.sql import connect
from screen_platform_tests.reference_pages import DOCS

PAGE = (DOCS / "recipes.md").read_text("utf-8")
RECIPES = {recipe.partition("\n")[0]: recipe for recipe in PAGE.split("\n## ")[1:]}
COLUMNS_OF_A_TABLE = re.compile(r"`(\w+)`\s\((`[^)]+)\)")


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_has_settings_and_says_where_the_answer_is(title):
    assert "```yaml" in RECIPES[title]
    answer = RECIPES[title].partition("**Answer:**")[2]
    assert COLUMNS_OF_A_TABLE.search(answer)
    assert "`" not in COLUMNS_OF_A_TABLE.sub("", answer)


def test_the_tables_have_the_columns_that_are_named():
    with connect() as database:
        create_tables(database)
        create_views(database, {})
        for table, columns in COLUMNS_OF_A_TABLE.findall(PAGE):
            assert set(re.findall(r"\w+", columns)) <= set(database.table(table).columns), table


def test_the_examples_are_screens_of_the_demo():
    demos = feature_modules("screen_platform.features.{}.demo")
    assert set(re.findall(r"demo_\w+", PAGE)) <= {name for one in demos for name in one.SIMULATIONS}
