"""docs/recipes.md names only settings, tables, columns and demos that exist."""

import re

import pytest

from screen_platform.common.features import feature_modules
from screen_platform.settings.file import FILE_NAME, read_settings
from screen_platform.warehouse.catalogue import create_tables, create_views
from screen_platform.warehouse.sql import connect
from screen_platform_tests.reference_pages import DOCS

PAGE = (DOCS / "recipes.md").read_text("utf-8")
RECIPES = {recipe.partition("\n")[0]: recipe for recipe in PAGE.split("\n## ")[1:]}
COLUMNS_OF_A_TABLE = re.compile(r"`(\w+)`\s\((`[^)]+)\)")


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_has_valid_settings_and_says_where_the_answer_is(title, tmp_path):
    blocks = re.findall(r"```yaml\n(.*?)```", RECIPES[title], re.DOTALL)
    assert blocks
    for block in blocks:
        (tmp_path / FILE_NAME).write_text(block)
        assert read_settings(tmp_path).model_fields_set >= set(re.findall(r"(?m)^\w+", block))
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
