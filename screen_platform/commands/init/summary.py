"""What `init` understood of a screen, in a few lines and a picture of its layout."""

from collections import Counter
from collections.abc import Iterator

import polars as pl
from rich.text import Text

from screen_platform.analysis.plates.design import SERIES_DOSES
from screen_platform.commands.console import plain
from screen_platform.commands.init.controls import UNNAMED
from screen_platform.common.problems import counted, listing
from screen_platform.common.wells import PLATE_SHAPES, ROW_NAMES
from screen_platform.screen.load import Screen

MARKS = {
    "negative": ("N", "bold blue"),
    "positive": ("P", "bold red"),
    "blank": ("B", "bold cyan"),
    "other": ("O", "yellow"),
    "sample": ("o", ""),
    "empty": (".", "dim"),
}
DOSE_MARKS = "123456789abcdefghijklmn"
MOST_NAMED = 6


def described_wells(screen: Screen) -> pl.DataFrame | None:
    """A row per reading of the analysed plates; per well, for profiles that have no count."""
    wells = screen.frames.get("wells")
    if wells is None or wells.is_empty():
        wells = screen.frames.get("imaged_wells")
    return None if wells is None or wells.is_empty() else wells


def understood(screen: Screen) -> Iterator[str]:
    frames, wells = screen.frames, described_wells(screen)
    if screen.plates:
        yield _plates(screen, wells)
    if wells is not None and "readout" in wells.columns:
        readouts = wells["readout"].unique(maintain_order=True).to_list()
        yield f"{counted(len(readouts), 'readout')}: {listing(readouts, MOST_NAMED)}."
        if (
            n_times := wells.select(pl.col("time_h").n_unique().over("plate", "well").max()).item()
        ) > 1:
            yield f"{n_times} time points, up to {wells['time_h'].max():g} h."  # type: ignore[str-bytes-safe]
    if wells is not None:
        yield from _contents(wells.filter(role="sample"))
        yield from _controls(wells)
    if (rows := frames.get("response_rows")) is not None:
        yield f"{counted(rows.height, 'response')}, without plates."
        yield from _contents(rows.filter(pl.col("dose") > 0))
    if "supplied_samples" in frames:
        samples, features = (frames[f"supplied_{side}"].height for side in ("samples", "features"))
        yield f"A matrix of {counted(samples, 'sample')} and {counted(features, 'feature')}."


def _plates(screen: Screen, wells: pl.DataFrame | None) -> str:
    read = [plate for plate, (status, _) in screen.plates.items() if status != "expected"]
    sizes: list[int] = [] if wells is None else sorted(wells["plate_size"].unique())
    size = f" ({' or '.join(map(str, sizes))} wells)" if sizes else ""
    others = Counter(status for status, _ in screen.plates.values() if status != "analysed")
    left = ", ".join(f"{n:,} {status}" for status, n in others.items())
    return f"{counted(len(read), 'plate')}{size}: {listing(read, MOST_NAMED)}." + (
        f" Not analysed: {left}." if left else ""
    )


def _contents(samples: pl.DataFrame) -> Iterator[str]:
    names = samples["treatment"].drop_nulls().unique(maintain_order=True)
    if names.is_empty():
        yield "No samples."
        return
    if names.str.contains(UNNAMED).all():
        n_genes = samples["gene"].drop_nulls().n_unique() if "gene" in samples.columns else 0
        known = f"for {counted(n_genes, 'gene')}" if n_genes else "without names"
        yield f"{counted(len(names), 'sample')}, {known}."
        return
    doses = samples.filter(pl.col("dose") > 0).group_by("treatment").agg(pl.col("dose").n_unique())
    series = f", at up to {n} doses" if (n := doses["dose"].max()) and n != 1 else ""  # type: ignore[str-bytes-safe]
    yield f"{counted(len(names), 'treatment')}{series}: {listing(names.to_list(), MOST_NAMED)}."
    if lines := samples["cell_line"].drop_nulls().unique(maintain_order=True).to_list():
        yield f"{counted(len(lines), 'cell line')}: {listing(lines, MOST_NAMED)}."


def _controls(wells: pl.DataFrame) -> Iterator[str]:
    places = wells.unique(["plate", "well"], keep="last", maintain_order=True)
    for role in ("negative", "positive", "blank"):
        own = places.filter(role=role)
        if own.is_empty():
            yield from [f"No {role} control."] * (role != "blank")
            continue
        names = own["treatment"].drop_nulls().unique(maintain_order=True).to_list()
        usual = own.group_by("plate").len()["len"].mode().max()
        line = f"{role.title()}: {listing(names, MOST_NAMED) or 'as the map says'}"
        references = own.filter("is_reference")["treatment"].drop_nulls().unique().sort().to_list()
        normalises = (
            f" {listing(references)} normalises." if 0 < len(references) < len(names) else ""
        )
        yield f"{line}, in {counted(usual, 'well')} a plate.{normalises}"  # type: ignore[arg-type]


def layout_picture(wells: pl.DataFrame) -> Text:
    """Of the first plate that has samples, and as many roles as any."""
    places = wells.unique(["plate", "well"], keep="last", maintain_order=True)
    roles = places.group_by("plate", maintain_order=True).agg(
        kinds=pl.col("role").n_unique() + 2 * (pl.col("role") == "sample").any()
    )
    plate = roles["plate"][roles["kinds"].arg_max() or 0]
    dose = pl.when(pl.col("role") == "sample", pl.col("dose") > 0).then("dose")
    own = places.filter(plate=plate).with_columns(
        step=pl.when(dose.drop_nulls().n_unique().over("treatment") >= SERIES_DOSES).then(
            dose.rank("dense").over("treatment")
        )
    )
    marks = {
        (row, column): (DOSE_MARKS[min(step, len(DOSE_MARKS)) - 1], "") if step else MARKS[role]
        for row, column, role, step in own["row", "col", "role", "step"].rows()
    }
    n_rows, n_columns = PLATE_SHAPES[own["plate_size"][0]]
    width = 3 if n_columns <= 24 else 2
    numbers = (f"{n:>{width}}" if width == 3 or n % 2 else "  " for n in range(1, n_columns + 1))
    picture = Text(f"Layout of {plain(plate)}:\n    {''.join(numbers)}\n")
    for row in range(1, n_rows + 1):
        picture.append(f"  {ROW_NAMES[row - 1]:2}")
        for column in range(1, n_columns + 1):
            mark, style = marks.get((row, column), MARKS["empty"])
            picture.append(f"{mark:>{width}}", style)
        picture.append("\n")
    key = [f"{mark} {role}" for role, (mark, _) in MARKS.items() if MARKS[role] in marks.values()]
    key += ["1, 2, ... a sample's doses from the lowest"] * bool(own["step"].count())
    return picture.append(f"  {'   '.join(key)}", "dim")
