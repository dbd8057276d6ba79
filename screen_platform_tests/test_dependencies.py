import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def normalised(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_library_that_the_source_imports_is_declared_with_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        r for name, of in project["optional-dependencies"].items() if name != "dev" for r in of
    ]
    declared = {normalised(r) for r in [*project["dependencies"], *extras] if ">=" in r}
    imported = set()
    for path in (ROOT / "screen_platform").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    foreign = imported - sys.stdlib_module_names - {"screen_platform"}
    assert [m for m in foreign if declared.isdisjoint(map(normalised, providers[m]))] == []
