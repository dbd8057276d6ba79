"""From an export's path to its values: public files, and large simulated ones in each layout."""

import random
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from screen_platform_tests.benchmarks.peer_environments import peer_python
from screen_platform_tests.benchmarks.timing import seconds_of
from screen_platform_tests.public_data import public_data
from screen_platform_tests.readers.files import read, save, save_workbook
from screen_platform_tests.readers.writers import LAYOUTS, simulate
from screen_platform_tests.readers.writers.further_readers import kaleido, magellan_cycles

PEERS = Path(__file__).with_name("reader_peers")
VENDORS = {
    "envision/luminescence_two_plates.csv": "PERKIN_ELMER_ENVISION",
    "bmg_mars/clariostar_1536.csv": "BMG_MARS",
    "bmg_mars/pherastar_384_partial.csv": "BMG_MARS",
    "gen5/cytation_cell_count.txt": "AGILENT_GEN5_IMAGE",
    "gen5/overflow_96.txt": "AGILENT_GEN5",
    "softmax/absorbance_grid_decimal_comma.txt": "MOLDEV_SOFTMAX_PRO",
    "softmax/luminescence_columns_utf16.txt": "MOLDEV_SOFTMAX_PRO",
    "tecan/magellan_list_96.xlsx": "TECAN_MAGELLAN",
    "echo/cherry_pick.csv": "BECKMAN_ECHO_CHERRY_PICK",
    "echo/failed_transfers.csv": "BECKMAN_ECHO_CHERRY_PICK",
}


def large_files():
    """A name, the rows of a simulated file, its suffix, and allotropy's name for the format."""

    def run(size, n_plates, n_channels=1, n_times=0):
        plates = [f"Plate {number + 1}" for number in range(n_plates)]
        minutes = list(range(0, 10 * n_times, 10)) or [None]
        channels = list(range(400, 400 + n_channels))
        return simulate(random.Random(0), size, plates, channels, minutes, overflows=False)

    for name, simulated, suffix, vendor in [
        ("bmg ascii grid", run(1536, 50, 2), ".csv", None),
        ("bmg ascii list", run(384, 1, 2, 200), ".csv", None),
        ("bmg modes list", run(384, 1, 2, 200), ".csv", None),
        ("gen5 kinetic", run(384, 1, 2, 200), ".csv", None),
        ("glomax grid", run(384, 1, 200), ".xlsx", None),
        ("glomax list", run(384, 1, 1, 200), ".csv", None),
        ("glomax list by well", run(384, 1, 1, 200), ".csv", None),
        ("multiskan", run(384, 100, 2), ".csv", None),
        ("skanit across", run(384, 1, 2, 200), ".xlsx", None),
        ("skanit list", run(384, 1, 1, 200), ".csv", None),
        ("skanit grid", run(384, 20, 2), ".xlsx", "THERMO_SKANIT"),
    ]:
        yield name, list(LAYOUTS[name].write(simulated)), suffix, vendor
    yield "magellan cycles", list(magellan_cycles(run(384, 1, 1, 200))), ".xlsx", None
    yield "kaleido 3", list(kaleido(run(1536, 1), version=3)), ".csv", "REVVITY_KALEIDO"


def as_typed(cell):
    """Instruments store numbers as numbers."""
    return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell


def compare(name, path, vendor, repeats):
    ours = seconds_of(partial(read, path), repeats)
    said = f"{name}: {read(path)[1].height:,} values in {1000 * ours:.1f} ms"
    if vendor:
        command = [peer_python(PEERS), PEERS / "allotropy_read.py", vendor, path]
        theirs = float(subprocess.check_output(command))
        said += f", allotropy {1000 * theirs:.0f} ms: {theirs / ours:.0f}x (target 20x)"
    print(said, flush=True)


def main():
    for name, vendor in VENDORS.items():
        compare(name, public_data("instruments") / name, vendor, 25)
    with tempfile.TemporaryDirectory() as folder:
        for name, rows, suffix, vendor in large_files():
            path = Path(folder, name).with_suffix(suffix)
            if suffix == ".xlsx":
                save_workbook(path, {"Absorbance 1": [list(map(as_typed, row)) for row in rows]})
            else:
                save(path, rows)
            compare(f"simulated {name}", path, vendor, 5)
