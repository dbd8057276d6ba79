"""The results that the platform makes, what each needs, and how they are brought up to date."""

from screen_platform.results import viability
from screen_platform.results.graph import Result

RESULTS: dict[str, Result] = {
    result.name: result
    for module in (viability,)
    for result in vars(module).values()
    if isinstance(result, Result)
}
"""Each comes after those that it needs."""
