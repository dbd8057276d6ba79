"""What is needed to repeat the analysis."""

import json

import yaml

from screen_platform.report.delivery import Delivery
from screen_platform.report.privacy import file_name, settings_without_folders


def run_facts(delivery: Delivery) -> dict[str, str]:
    facts = {"Random seed": str(delivery.settings.seed)}
    for first in delivery.rows("screen_record")["based_on"].drop_nulls():
        facts["Re-analysis of"] = file_name(first)
    runs = delivery.rows("runs")
    if runs.is_empty():
        return facts
    run = runs.row(-1, named=True)
    started = {"Analysed": f"{run['started_at']:%Y-%m-%d %H:%M} UTC"} if run["started_at"] else {}
    libraries = json.loads(run["library_versions"])
    return {
        **started,
        "Run": run["run_id"],
        **facts,
        "Code version": run["code_version"],
        "Libraries": ", ".join(f"{name} {version}" for name, version in libraries.items()),
    }


def settings_text(delivery: Delivery) -> str:
    """Every setting, defaults included, as it would stand in screen.yaml."""
    settings = settings_without_folders(delivery.settings.model_dump(mode="json"))
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None)
