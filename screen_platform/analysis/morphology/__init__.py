"""Morphology profiles: from wells by features to distances from the negative controls."""
