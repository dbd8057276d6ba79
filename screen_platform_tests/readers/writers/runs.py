"""A simulated run: the values of some plates, which the writers lay out."""

from dataclasses import dataclass
from itertools import product

from screen_platform.common.wells import PLATE_SHAPES, ROW_NAMES


@dataclass
class Run:
    size: int
    plates: list[str]
    channels: list[int]
    minutes: list[int | None]
    values: dict
    """Text by plate, channel, minute, row and column, from 0. An unread well is absent."""

    @property
    def shape(self):
        return PLATE_SHAPES[self.size]

    @property
    def places(self):
        return list(product(*map(range, self.shape)))

    def cell(self, plate, channel, minute, place):
        return self.values.get((plate, channel, minute, *place), "")

    def line(self, plate, channel, minute):
        return [self.cell(plate, channel, minute, place) for place in self.places]

    def grid(self, plate, channel, minute=None):
        line, width = self.line(plate, channel, minute), self.shape[1]
        return [line[start : start + width] for start in range(0, self.size, width)]

    def labelled(self, plate, channel, minute=None, corner="", letters=ROW_NAMES):
        rows = zip(letters, self.grid(plate, channel, minute), strict=False)
        return [[corner, *self.numbers], *([letter, *cells] for letter, cells in rows)]

    @property
    def numbers(self):
        return [str(number + 1) for number in range(self.shape[1])]

    @property
    def wells(self):
        return [f"{ROW_NAMES[row]}{column + 1}" for row, column in self.places]

    def by_well(self, plate, minute=None):
        """Each well's place, name, and a cell per channel."""
        for place, well in zip(self.places, self.wells, strict=True):
            yield place, well, [self.cell(plate, c, minute, place) for c in self.channels]


def simulate(rng, size, plates, channels, minutes, unread=0.0, decimal=".", overflows=True):
    """Now and then a value is an overflow, or so small that it could pass for a column number."""
    values = {}
    for plate in plates:
        for place in product(*map(range, PLATE_SHAPES[size])):
            if place == (1, 1) or rng.random() >= unread:
                for read in product(channels, minutes):
                    number = f"{rng.uniform(-9, 9999):.2f}".replace(".", decimal)
                    choices = [number, str(rng.randint(1, 12)), "OVRFLW"]
                    values[plate, *read, *place] = rng.choices(choices, [20, 4, overflows])[0]
    return Run(size, plates, channels, minutes, values)


def small_run(minutes, size=24, plate="P1", channels=(450, 620)):
    """Each value spells out its channel, minute, row and column: 450.00900102."""
    keys = product([plate], channels, minutes, *map(range, PLATE_SHAPES[size]))
    values = {key: f"{key[1]}.{key[2] or 0:04}{key[3] + 1:02}{key[4] + 1:02}" for key in keys}
    return Run(size, [plate], list(channels), list(minutes), values)
