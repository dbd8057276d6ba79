"""plotly.js, which every report carries, and the notices that must travel with it."""

import re
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path


def plotly_file() -> Path:
    """Found in the package without importing it, which is slow."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("the report needs the plotly package")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"


@cache
def plotly_notices() -> str:
    """Its banner, the licence that the banner only names, and the notices of what it bundles."""
    script = plotly_file().read_text(encoding="utf-8")
    starts = [0, *(found.end() for found in re.finditer(r"\n(?=/\*!)", script))]
    banner, *bundled = (script[start : script.index("*/", start) + 2] for start in starts)
    package = distribution("plotly")
    names = package.metadata.get_all("License-File", [])
    # Older wheels have no folder for their licences.
    licences = [package.read_text(f"{folder}{n}") for n in names for folder in ("licenses/", "")]
    return "\n\n".join(filter(None, [banner, *licences, *bundled]))
