"""What RDKit has worked out, kept in the store's cache so that no later run repeats it."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

import polars as pl

from screen_platform.analysis.compounds.toolkit import rdkit_version
from screen_platform.common.files import replacing
from screen_platform.common.source_code import installed_code

CODE = (
    "screen_platform/analysis/compounds/molecules.py",
    "screen_platform/analysis/compounds/alerts.py",
    "screen_platform/analysis/compounds/drawings.py",
    "screen_platform/screen/structures/pains.py",
)
READING = ("screen_platform/screen/structures/sd_library.py",)


def by_structure(
    cache: str | Path | None,
    kind: str,
    smiles: pl.Series,
    compute: Callable[[pl.Series], pl.DataFrame],
    keep: pl.Series | None = None,
) -> pl.DataFrame:
    """`compute` gives a row for each SMILES, with that as its first column. It gets only those
    that are new. When some are, all but `keep` are forgotten; by default that is `smiles`."""
    wanted = smiles.unique(maintain_order=True)
    if cache is None:
        return compute(wanted)
    path = _path(Path(cache), kind, CODE)
    known = _load(path)
    if known is None:
        return _save(compute(wanted), path)
    known = known.filter(known.to_series().is_in((wanted if keep is None else keep).implode()))
    new = wanted.filter(~wanted.is_in(known.to_series().implode()))
    return _save(pl.concat([known, compute(new)]), path) if len(new) else known


def by_file(
    cache: Path | None,
    name: str,
    checksum: Callable[[], str | None],
    compute: Callable[[], pl.DataFrame],
) -> pl.DataFrame:
    if cache is None:
        return compute()
    path = _path(cache, sha256(name.encode()).hexdigest()[:16], READING, checksum())
    known = _load(path)
    return _save(compute(), path) if known is None else known


def _path(cache: Path, kind: str, code: tuple[str, ...], content: str | None = None) -> Path:
    made_from = repr((installed_code().digest(*code), rdkit_version(), content))
    return cache / "structures" / f"{kind}-{sha256(made_from.encode()).hexdigest()[:16]}.arrow"


def _load(path: Path) -> pl.DataFrame | None:
    """None if it is absent or damaged."""
    try:
        return pl.read_ipc(path.read_bytes())
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None


def _save(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    path.parent.mkdir(parents=True, exist_ok=True)
    for outdated in path.parent.glob(f"{path.name.partition('-')[0]}-*"):
        outdated.unlink()
    with replacing(path) as draft:
        rows.write_ipc(draft, compression="lz4")
    return rows
