"""Screen folders around a supplied matrix."""

import polars as pl
import yaml

import screen_platform

QUICK = {"embeddings": "pca", "bootstraps": 10}


def write_screen(folder, files, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else content.write_csv())
    (folder / "screen.yaml").write_text(yaml.safe_dump(settings))
    return screen_platform.analyse(folder)


def matrix_screen(folder, values, groups=None, matrix=(), **clustering):
    ids = pl.DataFrame({"id": [f"s{row}" for row in range(len(values))]})
    if groups is not None:
        ids = ids.with_columns(group=pl.Series([f"g{group}" for group in groups]))
    cells = pl.DataFrame(values, orient="row").fill_nan(None)
    options = {"file": "matrix.csv", **dict(matrix)}
    files = {"matrix.csv": ids.hstack(cells)}
    return write_screen(folder, files, matrix=options, clustering=QUICK | clustering)


def rand_with(analysis, annotation):
    return analysis["cluster_agreement"].filter(annotation=annotation)["adjusted_rand"].to_list()


def messages(analysis, severity):
    return "\n".join(analysis["problems"].filter(severity=severity)["message"])
