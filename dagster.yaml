# Read by a plain `dagster dev` in this folder. `screen-platform serve` uses the one in the home.
telemetry:
  enabled: false
