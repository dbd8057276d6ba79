"""The sections that are mostly words."""

import polars as pl

from screen_platform.report.delivery import Delivery
from screen_platform.report.methods import write_methods
from screen_platform.report.record import run_facts, settings_text
from screen_platform.report.section import Content, table
from screen_platform.report.summary import summarise


def summary(delivery: Delivery) -> Content:
    return Content({"summary": summarise(delivery)})


def problems(delivery: Delivery) -> Content | None:
    tables = table(delivery, "plate_status", where=pl.col("status") != "analysed")
    tables |= table(delivery, "problems")
    return Content(tables=tables) if tables else None


def methods(delivery: Delivery) -> Content | None:
    paragraphs = write_methods(delivery)
    return Content({"paragraphs": paragraphs}) if paragraphs else None


def decisions(delivery: Delivery) -> Content | None:
    tables = table(delivery, "decisions")
    return Content(tables=tables) if tables else None


def record(delivery: Delivery) -> Content:
    text = {"facts": run_facts(delivery), "settings": settings_text(delivery)}
    return Content(text, tables=table(delivery, "run_inputs"))
