"""Synergy scores, combination indices and potency shifts; see docs/methods/synergy.md."""

from screen_platform.analysis.synergy.combinations import Combinations
from screen_platform.analysis.synergy.flags import FLAGS
from screen_platform.analysis.synergy.models import MODELS
from screen_platform.analysis.synergy.scores import synergy_scores, withheld_synergy
from screen_platform.analysis.synergy.tables import (
    combination_indices,
    potency_shifts,
    synergy_cells,
    synergy_single_agents,
)

__all__ = [
    "FLAGS",
    "MODELS",
    "Combinations",
    "combination_indices",
    "potency_shifts",
    "synergy_cells",
    "synergy_scores",
    "synergy_single_agents",
    "withheld_synergy",
]
