"""The review pages: see a screen, try a decision, and save it."""
