"""Potency across runs, and how well it repeats; see docs/methods/potency.md."""

from screen_platform.analysis.potency.runs import for_single_runs, potency_runs
from screen_platform.analysis.potency.summary import potency_summary, run_agreement

__all__ = ["for_single_runs", "potency_runs", "potency_summary", "run_agreement"]
