"""Data platform for a high-throughput screening facility."""
