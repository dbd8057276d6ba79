"""Each public export that allotropy also reads, from its path to its values."""

import subprocess
from functools import partial
from pathlib import Path

from screen_platform_tests.benchmarks.peer_environments import peer_python
from screen_platform_tests.benchmarks.timing import seconds_of
from screen_platform_tests.public_data import public_data
from screen_platform_tests.readers.files import read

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


def main():
    for name, vendor in VENDORS.items():
        path = public_data("instruments") / name
        command = [peer_python(PEERS), PEERS / "allotropy_read.py", vendor, path]
        theirs, ours = float(subprocess.check_output(command)), seconds_of(partial(read, path), 25)
        print(
            f"{name}: {1000 * ours:.1f} ms, allotropy {1000 * theirs:.0f} ms: "
            f"{theirs / ours:.0f}x (target 20x)"
        )
