"""The PAINS patterns that come with RDKit."""

import csv
from pathlib import Path

from screen_platform.analysis.compounds.alerts import Pains


def read_pains() -> Pains:
    from rdkit import RDConfig

    with Path(RDConfig.RDDataDir, "Pains", "wehi_pains.csv").open(encoding="utf-8") as file:
        return tuple(
            (label.removeprefix("<regId=").partition("(")[0], pattern)
            for pattern, label in csv.reader(file)
        )
