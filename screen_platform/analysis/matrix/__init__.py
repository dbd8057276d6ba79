"""A samples x features matrix, whatever its source, and its preparation; see docs/profiles.md."""
