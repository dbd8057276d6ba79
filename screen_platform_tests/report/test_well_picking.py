"""The command that the heat map offers for masking wells."""

import shlex
from dataclasses import replace

import polars as pl
import pytest
from typer.testing import CliRunner

from screen_platform.commands.cli import app
from screen_platform_tests.axe import serious_findings
from screen_platform_tests.report.deliveries import deliver
from screen_platform_tests.report.pages import drawn, opened
from screen_platform_tests.report.screens import WELLS, plate, write_screen

PLATE = "-P1 $(echo x)"
REASON = 'it\'s `dry`; "very"'


@pytest.mark.parametrize("screen", ["my screen", "-dashed"])
def test_the_command_masks_the_picked_wells(browser, tmp_path, monkeypatch, screen):
    folder = write_screen(tmp_path / screen, [plate(PLATE, spots=pl.int_range(96, eager=True))])
    with opened(browser, replace(deliver(folder), screen=screen), tmp_path) as page:
        section = drawn(page, "heat_maps")
        assert section.locator(".mask-command").is_hidden()
        section.locator("[data-well=B04]").hover()
        page.mouse.down()
        section.locator("[data-well=C06]").hover()
        page.mouse.up()
        section.locator("[data-well=B05]").click()
        section.locator("text[data-row='7']").click()
        section.locator("text[data-column='1']").click()
        section.get_by_label("Only signal_rlu").check()
        section.get_by_label("Reason").fill(REASON)
        command = section.locator(".well-picker pre").text_content()
    assert f"--plate={shlex.quote(PLATE)}" in command

    monkeypatch.chdir(tmp_path)
    _, verb, *arguments = shlex.split(command)
    result = CliRunner().invoke(app, [verb, "--no-run", "--home=home", *arguments])
    assert result.exit_code == 0, result.output
    masked = deliver(folder).rows("normalised_wells").filter("is_masked")
    expected = {"B04", "B06", "C04", "C05", "C06"}
    expected |= {f"H{n:02}" for n in range(1, 13)} | {f"{row}02" for row in "ABCDEFGH"}
    assert set(masked["well"]) == expected
    assert set(masked["readout"]) == {"signal_rlu"}
    assert REASON in masked["mask_reason"][0]


def test_wells_picked_by_keys_are_announced_and_outlast_every_choice(browser, tmp_path):
    spots = pl.int_range(96, eager=True)
    folder = write_screen(
        tmp_path / "s", [plate(f"P{n}", replicate=n, spots=spots + n) for n in (1, 2)]
    )
    with opened(browser, deliver(folder), tmp_path) as page:
        section = drawn(page, "heat_maps")
        page.evaluate("document.addEventListener('wells-picked', e => window.picks = e.detail)")
        section.get_by_role("application").focus()
        for key in ["ArrowDown", "Space", "End", "Shift+ArrowLeft", "Shift+ArrowDown"]:
            page.keyboard.press(key)
        on_first = ["B01", "B11", "B12", "C11", "C12"]
        assert page.evaluate("picks") == {"readout": "signal_rlu", "wells": {"P1": on_first}}
        assert section.locator(".well-reading strong").text_content() == "C11"

        section.get_by_label("Colour by").select_option(index=1)
        section.get_by_label("Readout").select_option(index=1)
        page.wait_for_function("() => picks.readout === 'spots'")
        assert section.locator("rect.picked").count() == len(on_first)

        section.locator(".thumbnail[title=P2]").press("Enter")
        section.get_by_role("application").press("r")
        page.keyboard.press("c")
        assert set(page.evaluate("picks.wells.P2")) == {w for w in WELLS if "A" in w or "01" in w}
        section.get_by_role("button", name="Select plate").press("Enter")
        assert page.evaluate("picks.wells") == {"P1": on_first, "P2": WELLS}
        assert len(section.locator(".mask-command pre").text_content().splitlines()) == 2

        page.evaluate("document.dispatchEvent(new Event('unpick-wells'))")
        assert page.evaluate("picks.wells") == {}
        assert serious_findings(page, "#heat_maps") == []
