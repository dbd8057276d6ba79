"""What Dagster calls our things, for the code that talks to it without importing it."""

import re

LOCATION = "screen_platform"
JOB = "analyse_screen"
INPUT_STAMP = "screen_platform/input_stamp"
"""The tag of a run that was started for the input with this stamp."""

# Dagster forbids some of these in a key, and its UI reads others as list or range syntax.
UNSAFE = re.compile(r"[%/|,\[\]\x00-\x1f]|\.(?=\.)")


def screen_key(screen: str) -> str:
    return UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", screen)
