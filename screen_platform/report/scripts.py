"""The report's ES modules, joined into the one script that its page may run.

A browser cannot import from inside a single file unless the page's policy lets in scripts by
address, where it now names them by hash. So each module becomes a function that returns its
exports. That is exact for named imports and constant exports without cycles; the rest is refused.
"""

import os
import re
from collections.abc import Iterable
from graphlib import TopologicalSorter
from pathlib import Path

IMPORT = re.compile(r'^import \{([\w\s,]*)\} from "(\.\.?/[^"]+)";', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)
KEYWORD = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)


def read_modules(entries: Iterable[Path]) -> dict[Path, str]:
    """The text of these modules and of all that they import, each after its own imports."""
    texts: dict[Path, str] = {}
    order: TopologicalSorter[Path] = TopologicalSorter()
    waiting = [entry.resolve() for entry in entries]
    while waiting:
        module = waiting.pop(0)
        if module not in texts:
            texts[module] = module.read_text(encoding="utf-8")
            imported = [_target(module, found) for found in IMPORT.finditer(texts[module])]
            order.add(module, *imported)
            waiting += imported
    return {module: texts[module] for module in order.static_order()}


def join_modules(modules: dict[Path, str]) -> str:
    """One script, in which each module still has its names to itself."""
    variables = {module: f"$module{number}" for number, module in enumerate(modules)}
    return "".join(_enclosed(module, text, variables) for module, text in modules.items())


def _enclosed(module: Path, text: str, variables: dict[Path, str]) -> str:
    def as_constants(found: re.Match[str]) -> str:
        names = re.sub(r"\s+as\s+", ": ", found[1])
        return f"const {{{names}}} = {variables[_target(module, found)]};"

    exports = ", ".join(name for _, name in EXPORT.findall(text))
    body = EXPORT.sub(r"\1", IMPORT.sub(as_constants, text))
    if other := KEYWORD.search(body):
        raise ValueError(
            f"{module}: the report cannot join `{other[0]}`. Write "
            '`import { name } from "./file.js";`, and `export` before a const, function or class.'
        )
    return f"const {variables[module]} = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();\n"


def _target(module: Path, found: re.Match[str]) -> Path:
    return Path(os.path.normpath(module.parent / found[2]))
