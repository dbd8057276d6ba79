"""Other hit limits, a second analysis that keeps them, and a pick list of ticked treatments."""
