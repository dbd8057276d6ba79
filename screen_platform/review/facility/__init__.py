"""The front page: every screen of the home, and what waits for a person."""
