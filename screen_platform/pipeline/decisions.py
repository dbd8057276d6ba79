"""The job that records a decision from the Dagster UI."""

import dagster as dg
from pydantic import Field

from screen_platform.common.problems import InputError, did_you_mean
from screen_platform.engine.curve_bench import record_any_decision
from screen_platform.pipeline.resources import Platform
from screen_platform.screen.decisions.rows import ACTIONS, Decision
from screen_platform.warehouse.store import known_screens


class Proposal(dg.Config):
    screen: str = Field(description="Name of the screen.")
    plate: str | None = Field(
        None,
        description="Its barcode; with matching, by default all. "
        "Put quotes round one that looks like a number.",
    )
    action: str = Field(description=f"One of {', '.join(ACTIONS)}.")
    by: str = Field(description="Who decides.")
    reason: str = Field(description="Why.")
    well: str | None = Field(
        None, description="What to mask, such as B07, A01-B12, row B or column 3."
    )
    matching: str | None = Field(
        None, description="To mask the wells that hold something, such as lot=L2."
    )
    readout: str | None = Field(None, description="To mask or exclude one readout only.")
    value: str | None = Field(
        None,
        description="The right barcode, the repeat plate, the parameters to fix (hill=1), "
        "the class, or the id to revoke.",
    )
    curve: str | None = Field(None, description="A curve, such as Nutlin; cell_line=A549.")
    point: str | None = Field(
        None, description="Its point, such as P07 B03, or dose=0.1; replicate=2."
    )
    read: str | None = Field(None, description="The raw file to choose, or whose barcode is wrong.")


@dg.op
def record(
    context: dg.OpExecutionContext, config: Proposal, platform: dg.ResourceParam[Platform]
) -> None:
    store = platform.store(config.screen)
    known = [other.screen for other in known_screens(store.home)]
    if config.screen not in known:
        raise dg.Failure(f"There is no screen {config.screen}.{did_you_mean(config.screen, known)}")
    decision = Decision(**config.model_dump(exclude={"screen"}))
    try:
        decision = record_any_decision(store.folder(), decision, store.decision_lock(), store.cache)
    except InputError as error:
        raise dg.Failure(str(error)) from None
    context.log.info(f"Recorded as {decision.id}. The sensor will now run the screen.")


@dg.job
def decide() -> None:
    """Adds a decision to a screen's decisions.csv. Fill it in on the Launchpad."""
    record()
