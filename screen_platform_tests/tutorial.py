"""The commands of docs/tutorial.md, and the output that it quotes."""

import os
import re
import shlex
import subprocess

from screen_platform_tests.reference_pages import DOCS
from screen_platform_tests.simulated import PROGRAM

STEP = re.compile(r"```sh\n(.*?)```(?:\s+```text\n(.*?)```)?", re.DOTALL)


def steps():
    """For each block, the arguments of its commands, and the lines that they should print."""
    for commands, quoted in STEP.findall((DOCS / "tutorial.md").read_text("utf-8")):
        before, *each = re.split(r"(?m)^screen-platform ", commands)
        assert not before
        yield [shlex.split(command) for command in each], quoted.splitlines()


def typed(arguments, folder):
    """What the command prints, on a machine that has no home of its own."""
    env = {name: value for name, value in os.environ.items() if name != "SCREEN_PLATFORM_HOME"}
    done = subprocess.run(
        [PROGRAM, *arguments], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
