"""How the loops of the analyses of profiles are compiled.

They are given their arrays, as each way of making one takes a tenth of a second to compile.
"""

from typing import Any

from numba import njit

# Sums may be reordered, so that they vectorise; NaN keeps its meaning.
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
}
UNWRAPPED: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True}

compiled = njit(cache=True, nogil=True, **OPTIONS)
inner = njit(**UNWRAPPED)
"""For what only compiled code calls."""
