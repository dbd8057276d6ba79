"""The hit table."""

from screen_platform.analysis.keys import CONTEXT
from screen_platform.analysis.viability.hits import SCORES
from screen_platform.report.delivery import Delivery
from screen_platform.report.methods import hit_rule
from screen_platform.report.section import Content, table


def hit_table(delivery: Delivery) -> Content | None:
    details = [*SCORES, "inhibition_pct", "score_name", "direction", "is_hit", "wells", "note"]
    if not delivery.rows("hits")["is_unreliable"].any():
        details.append("is_unreliable")
    tables = table(delivery, "hits", details=details)
    if not tables:
        return None
    # The hits are a block of their own, so that opening the page unpacks only them.
    only_hits = tables["hits"].rows.filter("is_hit")
    contexts = {name: delivery.rows("hits")[name].unique().sort().to_list() for name in CONTEXT}
    filters = {name: values for name, values in contexts.items() if len(values) > 1}
    return Content(
        {"rule": hit_rule(delivery), "filters": filters}, {"only_hits": only_hits}, tables
    )
