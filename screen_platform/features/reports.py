"""The report and the workbook of a screen, from the `FEATURE` in each feature's report.py."""

import os
from pathlib import Path

from screen_platform.common.features import FEATURES, feature_modules
from screen_platform.report import page, workbook
from screen_platform.report.delivery import Delivery, once_a_delivery
from screen_platform.report.feature import Feature
from screen_platform.report.privacy import without_folders
from screen_platform.report.sections.records import sections_around
from screen_platform.report.summary import Summary, summarise

SECTION_FOLDERS = [Path(__file__).parent / name / "sections" for name in FEATURES]


def features_of(delivery: Delivery) -> dict[str, Feature]:
    """By name and in reading order, those that have something to show. The plates come last."""
    modules = feature_modules("screen_platform.features.{}.report")
    known = {module.__name__.split(".")[-2]: module.FEATURE for module in modules}
    known["plates"] = known.pop("plates")
    return {name: one for name, one in known.items() if any(map(delivery.has, one.tables))}


@once_a_delivery
def summary_of(delivery: Delivery) -> Summary:
    return summarise(delivery, features_of(delivery))


def write_report(delivery: Delivery, path: str | os.PathLike[str]) -> None:
    delivery = without_folders(delivery)
    page.write_page(delivery, sections_around(summary_of(delivery)), SECTION_FOLDERS, path)


def write_workbook(delivery: Delivery, path: str | os.PathLike[str]) -> None:
    delivery = without_folders(delivery)
    workbook.write_sheets(delivery, summary_of(delivery), path)
