"""Peer: Thunor's three-parameter viability fit, with IC50, EC50, AUC, slope and Emax."""

import json
import sys
import time
import warnings

import pandas as pd
from thunor.curve_fit import HillCurveLL3u, fit_params_from_base, fit_params_minimal

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    points = pd.read_csv(sys.argv[1])
    wells = pd.DataFrame(
        {
            "drug": [(agent,) for agent in points["agent"]],
            "cell_line": points["cell_line"],
            "dose": [(dose * 1e-6,) for dose in points["concentration"]],
            "well_id": points.index,
            "viability": points["viability"] / 100,
        }
    ).set_index(["drug", "cell_line", "dose", "well_id"])
    start = time.perf_counter()
    metrics = fit_params_from_base(
        fit_params_minimal(None, wells, fit_cls=HillCurveLL3u),
        custom_ic_concentrations={50},
        custom_ec_concentrations={50},
        include_auc=True,
        include_hill=True,
        include_emax=True,
        include_einf=True,
        include_response_values=False,
    )
    print(json.dumps({"seconds": time.perf_counter() - start, "curves": len(metrics)}))
