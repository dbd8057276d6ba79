"""The report's sections, in the order in which they are read."""

from screen_platform.report.section import Section
from screen_platform.report.sections import hits, quality, records, wells

SECTIONS = [
    Section("summary", "Summary", records.summary),
    Section("hits", "Hits", hits.hit_table),
    Section("problems", "Problems", records.problems),
    Section("heat_maps", "Heat maps", wells.heat_maps),
    Section("quality", "Quality control", quality.verdicts),
    Section("distributions", "Distributions", quality.distributions),
    Section("dot_plots", "Values by plate", wells.dot_plots),
    Section("replicates", "Replicates", quality.replicates),
    Section("outliers", "Outliers", quality.outliers),
    Section("methods", "Methods", records.methods),
    Section("decisions", "Decisions", records.decisions),
    Section("record", "Reproducibility", records.record),
]
