"""Decisions on wells and plates: what waits for one, what one would do, and those made."""
