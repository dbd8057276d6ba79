"""CCLE's 11,670 curves, table in to metrics out, beside a SciPy loop and Thunor."""

import polars as pl

from screen_platform.analysis.dose_response import dose_points, dose_response_metrics
from screen_platform_tests.analysis.dose_response.public import as_responses, ccle_table, read
from screen_platform_tests.benchmarks import curve_peers as peers


def main():
    count = peers.peer_count(__doc__, default=1000)
    table = ccle_table()
    responses = as_responses(table.rename({"agent": "treatment"}))

    def analyse():
        return dose_response_metrics(dose_points(responses=responses))

    ours = peers.time_ours(analyse)
    sample, scale = peers.seeded_sample(table, "curve_id", count)
    loop = peers.run_peer("scipy_loop.py", sample)
    peers.print_ratio("SciPy curve_fit loop", scale * loop["seconds"], ours, 200)
    peers.print_ratio(
        "Thunor", scale * peers.run_peer("thunor_fit.py", sample)["seconds"], ours, 100
    )

    names = table.select("curve_id", "cell_line", treatment="agent").unique()
    loop_rss = pl.Series(loop["rss"], dtype=pl.Float64)
    for name, fits in (
        ("screen_platform", analyse().join(names, on=["cell_line", "treatment"])),
        ("SciPy loop", sample.select(pl.col("curve_id").unique().sort(), rss=loop_rss)),
    ):
        fits = fits.join(read("expected/ccle_all_best.csv.gz"), on="curve_id")
        share = (fits["rss"] <= 1.001 * fits["best_rss"] + 1e-9).fill_null(False).mean()
        print(f"{name}: {share:.2%} of {fits.height:,} fits within 0.1% of the best known residual")
