"""Wells that are read more than once: the steps of a time course, or reads to be kept apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from typing import TypeVar

from screen_platform.readers.instruments.interface import Read

Cell = TypeVar("Cell")


def as_read(read: Read, number: int) -> Read:
    """A second read of one name is a readout of its own, so that nothing pools the two."""
    return replace(read, readout=f"{read.readout} (read {number})") if number > 1 else read


def kept_apart(reads: Iterable[Read]) -> Iterator[Read]:
    """Numbers the reads that have the plate, name, time and some well of an earlier one."""
    earlier: dict[tuple[str, str, float | None], list[Read]] = defaultdict(list)
    for read in reads:
        alike = earlier[read.plate, read.readout, read.time_h]
        wells = set(read.wells) if alike else set()
        yield as_read(read, 1 + sum(not wells.isdisjoint(other.wells) for other in alike))
        alike.append(read)


def rounds(wells: Sequence[str]) -> list[list[int]]:
    """Where a list has each well for the first time, where for the second, and so on."""
    seen: Counter[str] = Counter()
    found: dict[int, list[int]] = defaultdict(list)
    for index, well in enumerate(wells):
        found[seen[well]].append(index)
        seen[well] += 1
    return list(found.values())


def picked(cells: Sequence[Cell], at: Sequence[int]) -> Sequence[Cell]:
    return itemgetter(*at)(cells) if len(at) > 1 else [cells[index] for index in at]


def part_of(read: Read, at: Sequence[int]) -> Read:
    return replace(
        read,
        wells=picked(read.wells, at),
        values=picked(read.values, at),
        lines=picked(read.lines, at),
        described={name: picked(cells, at) for name, cells in read.described.items()},
    )


def time_course(read: Read, times_h: Sequence[float]) -> Iterator[Read]:
    """A list with a time for each value. Wells are read in turn, so a round has its first time.

    Where wells share their times, or some lack a round, the times are taken as they are.
    """
    steps = rounds(read.wells)
    if len(steps) == 1:
        yield read
        return
    spans = [(min(own), max(own)) for at in steps for own in [picked(times_h, at)]]
    is_regular = all(len(at) == len(steps[0]) for at in steps[:-1])
    if is_regular and len({start for start, _ in spans}) == len(steps) and _in_turn(spans, steps):
        for at, (start, _) in zip(steps, spans, strict=True):
            yield replace(part_of(read, at), time_h=start)
        return
    by_time: dict[float, list[int]] = defaultdict(list)
    for index, time_h in enumerate(times_h):
        by_time[time_h].append(index)
    yield from (replace(part_of(read, at), time_h=time_h) for time_h, at in by_time.items())


def _in_turn(spans: Sequence[tuple[float, float]], steps: Sequence[Sequence[int]]) -> bool:
    """A short last round is a run that was stopped, unless a well has skipped an earlier one."""
    is_apart = all(end < start for (_, end), (start, _) in pairwise(spans))
    return is_apart or len(steps[-1]) == len(steps[0])
