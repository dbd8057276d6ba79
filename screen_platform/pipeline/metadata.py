"""What an analyst reads on a partition in the UI: its metadata, and its checks."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote

import dagster as dg
import polars as pl
from PIL.Image import Image

from screen_platform.analysis.plates.findings import VERDICTS
from screen_platform.common.problems import Problem, listing
from screen_platform.common.run_names import screen_key
from screen_platform.engine import RESULTS
from screen_platform.engine.transaction import Transaction
from screen_platform.pipeline import marks, pictures
from screen_platform.pipeline.specs import DELIVERABLES, WATCHED
from screen_platform.screen.provenance import digest
from screen_platform.tables import TABLES
from screen_platform.warehouse.models import load_models
from screen_platform.warehouse.trial import ModelPreview, run_models

PICTURED = [
    "score",
    "fold",
    "median_score",
    "verdict",
    "status",
    "severity",
    "is_current",
    "kind",
    "action",
    "code_version",
]
"""For a table that names none, the first of these that it has."""
STANDINGS = {"rejected": "REJECTED", "fail": "FAIL", "accepted": "fail, accepted", "warn": "warn"}
"""How the list of plates words each, the worst first."""
MOST_HITS = 10
CONDITIONS = ("treatment_2", "treatment_3", "dose", "cell_line", "time_h", "split", "readout")
OF_A_HIT = ("direction", "score", "fold")


def as_table(rows: pl.DataFrame) -> dg.TableMetadataValue:
    """Any column can be shown, as text."""
    return dg.MetadataValue.table(
        [
            dg.TableRecord({name: _as_text(value) for name, value in row.items()})
            for row in rows.iter_rows(named=True)
        ],
        dg.TableSchema([dg.TableColumn(name) for name in rows.columns]),
    )


def _as_text(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


class AssetSummary:
    """Of one screen, as a run has left it."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._table = transaction, transaction.table
        self._columns, self._screen = transaction.columns, transaction.store.screen
        self._pictured: dict[str, dict[str, pl.Series]] = {}
        self.out_of_date = marks.reasons_in(self._table("result_status"))
        rows = self._table("plate_status").select("plate", "status", "reason").rows()
        self.plates = {plate: (status, reason) for plate, status, reason in rows}

    def plate_status(self, plate: str) -> str:
        status, reason = self.plates.get(plate, ("gone", None))
        return f"{status}: {reason}" if reason else status

    def failure(self, asset: str, plate: str) -> str | None:
        entry = self._transaction.entries(asset).get(plate)
        return entry.failure if entry else None

    def applies(self, asset: str, plate: str) -> bool:
        return asset not in RESULTS or plate in self._transaction.entries(asset)

    def data_version(self, asset: str) -> str:
        """Of a screen's asset. It changes only with the rows, whose checksum names their file."""
        state = self._transaction.state
        if asset in DELIVERABLES:
            return digest([entry.fingerprint for entry in state.entries.get(asset, {}).values()])
        tables = load_models()[asset].tables if asset in load_models() else [asset]
        return digest([state.files.get(table) for table in tables])

    def metadata(self, asset: str, plate: str) -> dict[str, Any]:
        reason = self.out_of_date.get((asset, plate))
        if not self.applies(asset, plate):
            if plate and self.plates[plate][0] != "analysed":
                return {"status": f"no rows, as the plate is {self.plate_status(plate)}"}
            return {"status": "does not apply to this screen"} | ({} if plate else {"rows": 0})
        outcome = self._transaction.outcomes.get(asset, {}).get(plate)
        action = outcome.action if outcome else "unchanged" if plate else "computed"
        metadata: dict[str, Any] = {"status": f"out of date: {reason}" if reason else action}
        if asset in DELIVERABLES:
            name = self._transaction.store.home.deliverables(self._screen)[asset].name
            # Relative, so that it holds under any host name, and wherever the home is moved.
            link = dg.MetadataValue.url(f"/reports/{quote(name, safe='')}")
            return metadata | {"open": link} | self._review_link()
        if asset in load_models() and load_models()[asset].is_across_screens:
            return {"status": "a view across screens, which now takes in this one"}
        metadata |= self._summary(asset, plate)
        metadata["dagster/partition_row_count"] = metadata["rows"] = self._count(asset, plate)
        if metadata["rows"] and (picture := self._picture(asset, plate)):
            metadata["picture"] = dg.MetadataValue.md(pictures.as_markdown(picture))
        return metadata

    def _summary(self, asset: str, plate: str) -> dict[str, Any]:
        listed: dict[str, Any]
        if asset == "plate_qc" and plate in self._verdicts:
            verdict, reasons = self._verdicts[plate]
            if verdict == "pass":
                return {"verdict": verdict}
            page = (
                f"/assets/plate_status?view=partitions&partition={quote(screen_key(self._screen))}"
            )
            listed = {"verdict": verdict, "reasons": reasons, "list": dg.MetadataValue.url(page)}
            return listed | self._review_link(plate)
        if asset in ("plate_status", "screen_qc"):
            faults = self._faulty_plates
            listed = {"plates to look at": as_table(faults) if faults.height else "none"}
            return listed | self._review_link()
        summary: dict[str, Any] = {}
        if not plate and asset in RESULTS and (headline := RESULTS[asset].headline):
            line = self._transaction.state.headlines.get(headline[0])
            summary = {"summary": line} if line else {}
        if asset == "hits":
            hits = self._columns("hits", ["is_hit", "treatment", *CONDITIONS, *OF_A_HIT])
            hits = hits.filter("is_hit")
            summary = {"hits": hits.height} | summary | self._review_link()
            if hits.height:
                summary["strongest hits"] = as_table(_strongest(hits))
        return summary

    def _review_link(self, plate: str = "") -> dict[str, Any]:
        """Dagster's web server sends it on to the review pages, wherever those are by then."""
        place = f"#plate={quote(plate, safe='')}" if plate else ""
        return {"review": dg.MetadataValue.url(f"/review/{quote(self._screen, safe='')}{place}")}

    def _count(self, asset: str, plate: str) -> int:
        if asset in load_models():
            return self._previews[asset].n_rows if asset in self._previews else 0
        if asset in RESULTS:
            return self._transaction.entries(asset)[plate].rows
        return self._table(asset).height

    @cached_property
    def _previews(self) -> dict[str, ModelPreview]:
        store, files = self._transaction.store, self._transaction.state.files
        return run_models({name: store.path / file for name, file in files.items()}, PICTURED)

    @cached_property
    def _shades(self) -> dict[str, dict[str, Any]]:
        shown = {name: str(RESULTS[name].pictured) for name in ("raw_plates", "normalised_wells")}
        return {
            name: pictures.plate_shades(self._columns(name, [*pictures.PLACES, column]), column)
            for name, column in shown.items()
        }

    @cached_property
    def _verdicts(self) -> dict[str, tuple[str, str]]:
        """Each plate's worst verdict, with the reasons."""
        rows = self._table("plate_qc").sort(
            pl.col("verdict").cast(pl.Enum(VERDICTS)), descending=True, maintain_order=True
        )
        reasons = (
            pl.format("{}: {}", "readout", "reasons")
            .drop_nulls()
            .unique(maintain_order=True)
            .head(8)
            .str.join("\n")
        )
        by_plate = rows.group_by("plate").agg(pl.col("verdict").first(), reasons=reasons)
        return {plate: (verdict, text) for plate, verdict, text in by_plate.rows()}

    @cached_property
    def _failed(self) -> set[str]:
        """Those that failed QC in a readout for which no one has accepted them."""
        failed = self._table("plate_qc").filter(pl.col("accepted").is_null(), verdict="fail")
        return set(failed["plate"])

    @cached_property
    def _faulty_plates(self) -> pl.DataFrame:
        faults = {
            plate: ("accepted" if verdict == "fail" and plate not in self._failed else verdict, why)
            for plate, (verdict, why) in self._verdicts.items()
        } | {plate: fault for plate, fault in self.plates.items() if fault[0] == "rejected"}
        rows = [
            (plate, wording, why)
            for standing, wording in STANDINGS.items()
            for plate, (its_standing, why) in sorted(faults.items())
            if its_standing == standing
        ]
        columns = dict.fromkeys(("plate", "verdict", "reasons"), pl.String)
        return pl.DataFrame(rows, columns, orient="row")

    def _picture(self, asset: str, plate: str) -> Image | None:
        if plate:
            shown = "normalised_wells" if asset == "plate_qc" else asset
            if (shades := self._shades.get(shown, {}).get(plate)) is None:
                values = self._by_plate(asset).get(plate)
                return None if values is None else pictures.distribution(values)
            verdict = self._verdicts[plate][0] if asset == "plate_qc" else None
            return pictures.heat_map(shades, verdict)
        if asset in load_models():
            return pictures.distribution(self._previews[asset].column)
        if asset == "hits" and (
            ranked := pictures.ranked_scores(self._columns(asset, pictures.RANKED))
        ):
            return ranked
        named = RESULTS[asset].pictured if asset in RESULTS else None
        column = named or next((name for name in PICTURED if name in TABLES[asset].columns), None)
        return pictures.distribution(self._columns(asset, [column])[column]) if column else None

    def _by_plate(self, asset: str) -> dict[str, pl.Series]:
        if asset not in self._pictured:
            column = RESULTS[asset].pictured or "plate"
            rows = self._columns(asset, list(dict.fromkeys(["plate", column])))
            parts = rows.partition_by("plate", as_dict=True)
            self._pictured[asset] = {str(plate): part[column] for (plate,), part in parts.items()}
        return self._pictured[asset]

    def checks(self, asset: str, plate: str) -> Iterator[dict[str, Any]]:
        failure = self.failure(asset, plate)
        if asset in TABLES:
            yield _check("schema", failure is None, {"cause": failure} if failure else {})
        if asset in WATCHED:
            behind = self.out_of_date.get((asset, plate))
            if asset == "result_status":
                behind = next(iter(self.out_of_date.values()), None)
            yield marks.up_to_date_check(behind)
        if asset == "plate_qc":
            verdict, reasons = self._verdicts.get(plate, ("none", self.plate_status(plate)))
            # The UI draws a check that warns in the red of one that fails.
            yield _check(
                "verdict", plate not in self._failed, {"verdict": verdict, "reasons": reasons}
            )
        if asset == "plate_status":
            errors = self._table("problems").filter(severity="error")
            problems = [Problem(*row) for row in errors["message", "file", "line", "plate"].rows()]
            yield _check("input_accepted", not problems, {"errors": listing(problems, 20)})
            yield _check("plates_pass", not self._failed, self._summary(asset, plate))


def _check(name: str, passed: bool, metadata: dict[str, Any]) -> dict[str, Any]:
    return {"check_name": name, "passed": passed, "blocking": False, "metadata": metadata}


def _strongest(hits: pl.DataFrame) -> pl.DataFrame:
    """With the columns that tell a screen's rows apart."""
    first = hits.sort(pl.col("score").abs(), descending=True, nulls_last=True).head(MOST_HITS)
    varying = [name for name in CONDITIONS if hits[name].n_unique() > 1]
    return first.select("treatment", *varying, *OF_A_HIT)
