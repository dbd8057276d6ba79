"""The results that the platform makes, what each needs, and how they are brought up to date."""

from screen_platform.common.features import feature_modules
from screen_platform.graph import LENT, Graph, Step
from screen_platform.screen.frames import FRAMES

GRAPH = Graph(
    (
        step
        for module in feature_modules("screen_platform.features.{}.results")
        for step in vars(module).values()
        if isinstance(step, Step)
    ),
    given=[*FRAMES, *LENT],
)
STEPS, RESULTS, upstream = GRAPH.steps, GRAPH.results, GRAPH.upstream
