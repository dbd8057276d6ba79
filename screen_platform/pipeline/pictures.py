"""PNGs for Dagster's materialisation view."""

import base64
import io
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from PIL import Image, ImageDraw, ImageFont

from screen_platform.analysis.groups import by_group, varying
from screen_platform.common.problems import counted
from screen_platform.screen.parsing.wells import with_position

BLUE, WHITE, RED, GREY = (33, 102, 172), (255, 255, 255), (178, 24, 43), (170, 170, 170)
VERDICT_COLOURS = {"pass": (46, 139, 87), "warn": (230, 160, 0), "fail": RED}
STEPS = 64
"""Palette entries from blue to red; the next is grey, and the one after it the frame's."""
SCALE = [
    round(channel)
    for step in np.linspace(0, 2, STEPS + 1)
    for channel in (np.interp(step, [0, 1, 2], ends) for ends in zip(BLUE, WHITE, RED, strict=True))
]
WIDTH = 192
INKS = 16
"""A chart's first palette entries, from white to black, in which its text is set."""
LEFT, TOP, LINE = 72, 52, 18
LARGEST = 1e150
NAMED = 4
"""Of the hits in each direction."""
PLACES = ("plate", "well", "readout", "time_h")
RANKED = ("treatment", "score", "score_name", "is_hit", "direction")
"""The columns that `plate_shades` and `ranked_scores` read."""


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    is_count: bool = False


def as_markdown(image: Image.Image) -> str:
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return f"![picture](data:image/png;base64,{base64.b64encode(png.getvalue()).decode()})"


def plate_shades(wells: pl.DataFrame, column: str) -> dict[str, np.ndarray]:
    """Each plate's first readout at its last time: blue 0, white the median, red twice that."""
    readout, time = pl.col("readout"), pl.col("time_h")
    if varying(wells, ["readout"]):
        wells = wells.filter(readout == readout.first().over("plate"))
    if varying(wells, ["time_h"]):
        wells = wells.filter(time.eq_missing(time.max().over("plate")))
    by_plate = by_group(with_position(wells), ["plate"], pl.col("row", "col", column))
    shades = {}
    for plate, *lists, middle in zip(*by_plate, by_plate[column].list.median(), strict=True):
        rows, columns, values = (one.to_numpy() for one in lists)
        with np.errstate(all="ignore"):
            steps = np.rint((values / np.float64(middle)).clip(0, 2) * STEPS / 2)
        shades[plate] = np.full((rows.max(), columns.max()), STEPS + 1, np.uint8)
        shades[plate][rows - 1, columns - 1] = np.nan_to_num(steps, nan=STEPS + 1)
    return shades


def heat_map(shades: np.ndarray, verdict: str | None = None) -> Image.Image:
    size = WIDTH // max(shades.shape[1], 6)
    frame = 5 if verdict else 1
    pixels = np.full([n * size + 2 * frame for n in shades.shape], STEPS + 2, np.uint8)
    pixels[frame:-frame, frame:-frame] = shades.repeat(size, 1).repeat(size, 0)
    image = Image.fromarray(pixels)
    image.putpalette([*SCALE, *GREY, *VERDICT_COLOURS.get(verdict or "", GREY)])
    return image


class Chart:
    """Titled axes with ticks, on which to draw in the data's own units."""

    def __init__(self, title: str, x: Axis, y: Axis, size: tuple[int, int] = (560, 280)) -> None:
        self.image, self.draw = _canvas(title, size)
        self._x, self._y, self._right, self._bottom = x, y, size[0] - 24, size[1] - 46
        self.draw.line([(LEFT, TOP), (LEFT, self._bottom), (self._right, self._bottom)], GREY)
        for tick in _ticks(x):
            across, _ = self.at(tick, y.low)
            self.draw.line([(across, self._bottom), (across, self._bottom + 4)], GREY)
            _write(self.image, (across, self._bottom + 14), f"{tick:,.6g}", "m")
        for tick in _ticks(y):
            _, down = self.at(x.low, tick)
            self.draw.line([(LEFT - 4, down), (LEFT, down)], GREY)
            _write(self.image, (LEFT - 8, down), f"{tick:,.6g}", "r")
        _write(self.image, ((LEFT + self._right) / 2, size[1] - 12), x.label, "m")
        _write(self.image, (8, TOP - 14), y.label)

    def at(self, x: Any, y: Any) -> tuple[Any, Any]:
        across = (x - self._x.low) / (self._x.high - self._x.low)
        up = (y - self._y.low) / (self._y.high - self._y.low)
        return LEFT + across * (self._right - LEFT), self._bottom - up * (self._bottom - TOP)


def _canvas(title: str, size: tuple[int, int]) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    """With a palette, as that is several times quicker to compress."""
    image = Image.new("P", size, 0)
    image.putpalette(np.linspace(255, 20, INKS).round().repeat(3).astype(int).tolist())
    _write(image, (size[0] / 2, 14), title, "m")
    return image, ImageDraw.Draw(image)


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(14)


@lru_cache(1024)
def _glyph(character: str) -> tuple[Image.Image, Image.Image, float]:
    """Its inks, mask and width. Setting whole lines would take longer than all of a picture."""
    width = _font().getlength(character)
    glyph = Image.new("L", (round(width) + 2, LINE))
    ImageDraw.Draw(glyph).text((0, 0), character, INKS - 1, _font())
    return glyph.convert("P"), glyph.point(lambda ink: 255 if ink else 0), width


def _write(image: Image.Image, place: tuple[float, float], text: str, align: str = "l") -> None:
    glyphs = list(map(_glyph, " ".join(text.split())))
    left = round(place[0] - sum(width for *_, width in glyphs) * {"l": 0, "m": 0.5, "r": 1}[align])
    for inks, mask, width in glyphs:
        image.paste(inks, (left, round(place[1]) - LINE // 2), mask)
        left += round(width)


def _axis(label: str, low: float, high: float) -> Axis:
    margin = 0 if high - low > 1e-9 * max(abs(low), 1e-200) else abs(low) / 2 or 1
    return Axis(label, low - margin, high + margin)


def _ticks(axis: Axis) -> np.ndarray:
    """Up to six round numbers."""
    least = max((axis.high - axis.low) / 5, 1 if axis.is_count else 0)
    step = next(s for s in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 20]) if s >= least)
    return np.arange(np.ceil(axis.low / step), np.floor(axis.high / step) + 1) * step + 0.0


def distribution(values: pl.Series) -> Image.Image | None:
    """A histogram of numbers, or a bar per value of anything else."""
    values = values.drop_nulls()
    if values.dtype.is_float():
        values = values.filter(values.abs() < LARGEST)
    if values.is_empty():
        return None
    return _histogram(values) if values.dtype.is_float() else _bars(values)


def _histogram(values: pl.Series) -> Image.Image:
    numbers = values.cast(pl.Float64).to_numpy()
    x = _axis(values.name, numbers.min(), numbers.max())
    counts, edges = np.histogram(numbers, 48, (x.low, x.high))
    title = f"{values.name} in {counted(len(values), 'row')}"
    chart = Chart(title, x, Axis("rows", 0, counts.max(), is_count=True))
    for count, low, high in zip(counts, edges[:-1], edges[1:], strict=True):
        if count:
            (left, top), (right, bottom) = chart.at(low, count), chart.at(high, 0)
            chart.draw.rectangle((left + 1, min(top, bottom - 2), right - 1, bottom), BLUE)
    return chart.image


def _bars(values: pl.Series) -> Image.Image:
    commonest = values.cast(pl.String).alias("value").value_counts(sort=True).head(8).rows()
    title = f"{values.name} in {counted(len(values), 'row')}"
    image, draw = _canvas(title, (560, 40 + 26 * len(commonest)))
    for index, (label, count) in enumerate(commonest):
        middle, right = 46 + 26 * index, 200 + 280 * count / commonest[0][1]
        _write(image, (192, middle), label[:22], "r")
        draw.rectangle((200, middle - 8, right, middle + 8), BLUE)
        _write(image, (right + 8, middle), f"{count:,}")
    return image


def ranked_scores(calls: pl.DataFrame) -> Image.Image | None:
    """Every row of `hits` by its score, with the hits in colour and the strongest named."""
    ranked = calls.filter(pl.col("score").abs() < LARGEST).sort("score")
    if ranked.is_empty():
        return None
    scores, n_hits = ranked["score"].to_numpy(), int(calls["is_hit"].sum())
    margin = (scores[-1] - scores[0]) / 25
    chart = Chart(
        f"{counted(n_hits, 'hit')} in {counted(calls.height, 'row')}",
        Axis("rank by score", -len(scores) / 40, 1 + len(scores) * 1.025, is_count=True),
        _axis(f"score ({ranked['score_name'][0]})", scores[0] - margin, scores[-1] + margin),
        (720, 420),
    )
    across, down = chart.at(np.arange(1, len(scores) + 1), scores)
    ranked = ranked.with_columns(x=across.round(), y=down.round())
    hits = ranked.filter("is_hit")
    kinds = {
        "no hit": (ranked.filter(pl.col("is_hit").not_().fill_null(True)), GREY),
        "hit, down": (hits.filter(direction="down"), BLUE),
        "hit, up": (hits.filter(direction="up"), RED),
    }
    for index, (label, (rows, colour)) in enumerate(kinds.items()):
        for x, y in [*rows["x", "y"].unique().rows(), (LEFT + 24, TOP + 10 + LINE * index)]:
            chart.draw.ellipse((x - 3, y - 3, x + 3, y + 3), colour)
        _write(chart.image, (LEFT + 34, TOP + 10 + LINE * index), f"{label} ({rows.height:,})")
    for rows, side in ((kinds["hit, down"][0], 1), (kinds["hit, up"][0].reverse(), -1)):
        _name_points(chart, rows.head(NAMED), side)
    return chart.image


def _name_points(chart: Chart, rows: pl.DataFrame, side: int) -> None:
    """From the most extreme inwards, each name clear of the last."""
    last = side * np.inf
    for name, x, y in rows["treatment", "x", "y"].rows():
        last = side * min(side * y, side * last - LINE)
        chart.draw.line([(x + 5 * side, y), (x + 36 * side, last)], GREY)
        _write(chart.image, (x + 40 * side, last), str(name)[:30], "l" if side > 0 else "r")
