"""Peer: the four scores of the `synergy` package, with each single agent fitted once."""

import contextlib
import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from synergy.combination import HSA, ZIP, Bliss, Loewe
from synergy.single import Hill


def scores(block):
    first, second = block["conc1"].to_numpy(), block["conc2"].to_numpy()
    alive = block["viability"].to_numpy() / 100
    curves = {"drug1_model": Hill(), "drug2_model": Hill()}
    with contextlib.suppress(RuntimeError):
        curves["drug1_model"].fit(first[second == 0], alive[second == 0])
        curves["drug2_model"].fit(second[first == 0], alive[first == 0])
    result = []
    for model in (HSA(), Bliss(), Loewe(mode="delta_hsa", **curves), ZIP(**curves)):
        try:
            excess = model.fit(first, second, alive)
            result.append(100 * np.nanmean(excess[(first > 0) & (second > 0)]))
        except Exception:  # a failed fit ends early, which only flatters the peer's time
            result.append(np.nan)
    return result


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    cells = pd.read_csv(sys.argv[1])
    start = time.perf_counter()
    table = np.array([scores(block) for _, block in cells.groupby("block_id")])
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "undefined": np.isnan(table).sum(axis=0).tolist()}))
