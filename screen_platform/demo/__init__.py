"""Simulated screens with planted effects, one of each kind."""

from pathlib import Path

from screen_platform.demo.viability import simulate_sirna_library

SIMULATIONS = {"demo_sirna_library": simulate_sirna_library}


def write_demo_screens(parent: Path) -> list[Path]:
    """A demo folder that is already there is left as its user has it."""
    folders = [parent / name for name in SIMULATIONS]
    for folder in folders:
        if not (folder / "screen.yaml").exists():
            SIMULATIONS[folder.name](folder)
    return folders
