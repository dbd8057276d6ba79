"""The wiring of image QC. The loader has judged the images, as the cell counts depend on them."""

from collections.abc import Iterator

import polars as pl

from screen_platform.analysis.imaging import NO_CELLS
from screen_platform.problems import Problem, counted
from screen_platform.results.graph import result
from screen_platform.screen.settings import Settings
from screen_platform.tables import imaging as schemas


def _on_images(images: pl.DataFrame, settings: Settings) -> Iterator[Problem]:
    unchecked = images.filter(pl.col("focus").is_null(), pl.col("reason").is_null())
    if settings.morphology and unchecked.height:
        message = (
            f"{counted(unchecked.height, 'image')} without a focus measure, kept unchecked. Export "
            "the DNA channel's PowerLogLogSlope, or name a column under imaging.focus."
        )
        yield Problem(message, severity="info")


def _headline(images: pl.DataFrame) -> str:
    kept, empty = images.filter("is_kept").height, images.filter(reason=NO_CELLS).height
    return f"{kept:,} kept, {images.height - kept - empty:,} out of focus, {empty:,} without cells"


@result(
    schemas.IMAGE_QC,
    group="imaging",
    grain="plate",
    after=("raw_plates",),
    remarks=_on_images,
    headline=("Images", _headline),
)
def image_qc(image_rows: pl.DataFrame) -> pl.DataFrame:
    return image_rows


@result(schemas.DROPPED_CELLS, group="imaging", grain="plate")
def dropped_cells(image_qc: pl.DataFrame, dropped_cell_rows: pl.DataFrame) -> pl.DataFrame:
    return dropped_cell_rows


def user_annotation(imaged_wells: pl.DataFrame) -> list[str]:
    """The columns that users added to their maps and lists."""
    from screen_platform.tables.wells import NORMALISED_WELLS

    return [
        name
        for name in imaged_wells.columns
        if name not in NORMALISED_WELLS.columns and not name.startswith("_")
    ]
