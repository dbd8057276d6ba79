"""What people decide about curves; see docs/decisions.md."""
