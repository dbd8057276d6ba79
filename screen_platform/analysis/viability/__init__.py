"""Normalisation, quality control, scores and hits for well-level readouts."""
