"""The 466 Mathews blocks, table in to four scores out, beside the `synergy` package."""

from screen_platform.analysis.dose_response import dose_points
from screen_platform.analysis.synergy import MODELS, Combinations, synergy_scores
from screen_platform_tests.analysis.synergy.public import FILES, as_responses, read
from screen_platform_tests.benchmarks import curve_peers as peers


def main():
    count = peers.peer_count(__doc__, default=80)
    table = read(FILES["mathews466"])
    responses = as_responses(table)

    def analyse():
        return synergy_scores(Combinations.of(dose_points(responses=responses)), seed=peers.SEED)

    ours = peers.time_ours(analyse)
    sample, scale = peers.seeded_sample(table, "block_id", count)
    peer = peers.run_peer("synergy_package.py", sample)
    peers.print_ratio("synergy", scale * peer["seconds"], ours, 100)
    undefined = list(analyse().select(MODELS).null_count().row(0))
    print(f"Blocks without a score {MODELS}: ours {undefined}, synergy {peer['undefined']}")
