"""Pure functions on frames and arrays: no files, clock or Dagster."""
