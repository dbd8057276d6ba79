import re
import shlex

import pytest
import typer
import yaml

from screen_platform.commands.cli import app
from screen_platform.settings.file import read_settings
from screen_platform.settings.home import HomeSettings, home_settings
from screen_platform.warehouse.catalogue import create_tables, create_views
from screen_platform.warehouse.sql import connect
from screen_platform_tests.reference_pages import DOCS, pages

PAGES = [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]


def test_the_reference_pages_describe_the_code_as_it_is():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "run make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def examples(language):
    blocks = (re.findall(rf"(?s)```{language}\n(.*?)```", p.read_text("utf-8")) for p in PAGES)
    return [block for of_page in blocks for block in of_page]


def test_every_example_of_settings_is_valid(tmp_path):
    ours = [block for block in examples("yaml") if not block.startswith("# dagster/")]
    for number, block in enumerate(ours):
        (folder := tmp_path / str(number)).mkdir()
        if yaml.safe_load(block).keys() <= HomeSettings.model_fields.keys():
            (folder / "platform.yaml").write_text(block, "utf-8")
            assert home_settings(folder).model_fields_set, block
        else:
            (folder / "screen.yaml").write_text(block, "utf-8")
            assert read_settings(folder).model_fields_set, block


def test_every_example_of_sql_runs():
    with connect() as database:
        create_tables(database)
        create_views(database, {})
        for query in examples("sql"):
            assert database.sql(re.sub(r"{{ ref\('(\w+)'\) }}", r"\1", query)).fetchall() == []


def test_every_example_of_a_command_has_options_that_exist():
    commands = typer.main.get_command(app).commands
    for block in examples("sh"):
        for line in re.findall(r'(?m)^screen-platform ((?:"[^"]*"|.)*)', block):
            name, *arguments = shlex.split(line, comments=True)
            assert commands[name].make_context(name, arguments).args == []
