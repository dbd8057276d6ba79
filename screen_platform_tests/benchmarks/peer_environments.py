"""Each group of peers has an environment of its own, as their requirements clash with ours."""

import subprocess
import sys
from functools import cache
from pathlib import Path

ENVIRONMENTS = Path(__file__).parents[2] / ".venv-peers"


@cache
def peer_python(folder):
    """An interpreter with what the folder's requirements.txt lists."""
    uv, environment = Path(sys.executable).with_name("uv"), ENVIRONMENTS / folder.name
    subprocess.check_call([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, environment])
    install = ["-q", "--compile-bytecode", "-p", environment, "-r", folder / "requirements.txt"]
    subprocess.check_call([uv, "pip", "install", *install])
    return environment / "bin/python"
