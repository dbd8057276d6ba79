"""Tables with a row per cell, read a piece at a time."""
