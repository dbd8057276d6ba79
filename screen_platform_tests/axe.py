"""Accessibility checks by axe-core, which `make test` installs with npm."""

import os
from pathlib import Path

import pytest

AXE = Path(__file__).parents[1] / "node_modules" / "axe-core" / "axe.min.js"


def serious_findings(page, within="html"):
    """A line for each serious or critical finding in the part of the page that a selector names.

    Without axe-core the test is skipped, or fails under CI.
    """
    if not AXE.exists():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("axe-core is not installed: run `npm install`")
    # Evaluated, since the page's policy would refuse a script element.
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = page.evaluate(
        """async within => {
            const options = { resultTypes: ["violations"], preload: false };
            return (await axe.run(within, options)).violations;
        }""",
        within,
    )
    return [
        f"{violation['id']} at {node['target']}: {node['failureSummary']}"
        for violation in violations
        for node in violation["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
