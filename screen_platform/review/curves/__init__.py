"""Review a screen's curves, one at a time."""
