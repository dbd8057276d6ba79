"""Small screen folders whose results can be worked out by hand."""

import numpy as np
import polars as pl
import yaml

WELLS = [f"{row}{column:02}" for row in "ABCDEFGH" for column in range(1, 13)]
PLANTED = {"B03": 0.2, "E07": 0.35, "G09": 1.9}
"""The fold of the hits, by well."""


def role_of(well):
    return {"01": "negative", "12": "positive"}.get(well[1:], "sample")


def plate(name, *, replicate=1, positive_fold=0.05, seed=0, **columns):
    """96 wells, with negatives of about 1,000 in column 1 and positives in column 12."""
    roles = [role_of(well) for well in WELLS]
    folds = [positive_fold if role_of(w) == "positive" else PLANTED.get(w, 1) for w in WELLS]
    noise = np.random.default_rng([seed, replicate]).normal(1, 0.03, len(WELLS))
    controls = {"negative": "DMSO", "positive": "Staurosporine"}
    return pl.DataFrame(
        {
            "plate": name,
            "well": WELLS,
            "role": roles,
            "treatment": [controls.get(role_of(well), f"drug {well}") for well in WELLS],
            "replicate": replicate,
            "signal_rlu": (1000 * noise * folds).round(),
            **columns,
        }
    )


def write_screen(folder, plates, *, decisions="", **settings):
    (folder / "raw").mkdir(parents=True)
    for number, rows in enumerate(plates):
        rows.write_csv(folder / "raw" / f"export{number}.csv")
    if decisions:
        (folder / "decisions.csv").write_text(f"plate,well,action,reason\n{decisions}\n")
    (folder / "screen.yaml").write_text(yaml.safe_dump(settings))
    return folder


def troubled_screen(folder):
    """Two good plates, ten whose positive control failed, one rejected and one excluded."""
    good = [plate(f"good{n}", replicate=n) for n in (1, 2)]
    failed = [plate(f"failed{n:02}", replicate=n, positive_fold=1) for n in range(3, 13)]
    twice_read = pl.concat([plate("garbled", replicate=13, seed=seed) for seed in (1, 2)])
    return write_screen(
        folder,
        [*good, *failed, twice_read, plate("dropped", replicate=14)],
        decisions="good1,C04 G09,mask,bubbles\ndropped,,exclude,fell on the floor",
    )
