"""Doses as a user types them."""

import re
from typing import NamedTuple

from screen_platform.common.problems import InputError, Problem
from screen_platform.screen.layout.doses import standard_dose
from screen_platform.screen.parsing.descriptions import split_quantity


class Dose(NamedTuple):
    """Molar doses are in uM."""

    amount: float
    unit: str | None

    def __str__(self) -> str:
        return f"{self.amount:g} {self.unit or ''}".rstrip()


def typed_dose(text: str, option: str) -> Dose:
    try:
        return Dose(*standard_dose(*split_quantity(text.strip(), option)))
    except InputError as error:
        raise InputError(Problem(error.problems[0].message)) from None


def typed_doses(text: str | None) -> list[Dose]:
    """Such as `10,3,1 uM`, where a number without a unit takes the next one's."""
    doses, unit = [], ""
    for part in reversed(re.split(r"[,;]", text) if text else []):
        typed_dose(part, "--doses")
        unit = re.sub(r"^[\d.\s]*([eE][+-]?\d+)?", "", part) or unit
        doses.append(typed_dose(part if part.endswith(unit) else f"{part} {unit}", "--doses"))
        if not doses[-1].amount:
            raise InputError(Problem("--doses: 0 is no dose. Write decimals with a point: 0.3."))
    return doses[::-1]
