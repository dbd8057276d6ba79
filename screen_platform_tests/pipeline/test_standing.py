"""The colour and label that each partition has in the UI, as a screen's files change."""

import dagster as dg

from screen_platform.commands.remove import remove_screen
from screen_platform.pipeline import history
from screen_platform.pipeline.launch import run_screen
from screen_platform_tests.pipeline.in_process import (
    colour,
    evaluate,
    faults,
    materialise,
    shown,
    tick,
    unsynced,
)
from screen_platform_tests.simulated import Folder, map_text


def run(lab, screen="pilot"):
    return run_screen(lab.home, screen, lambda *_: None)


def test_results_are_unsynced_from_a_change_until_they_are_made_again(
    lab, dropped, definitions, instance
):
    assert run(lab) is None
    Folder(lab.home.screens / "other", plates=["Q1"])
    assert materialise(definitions, instance, ["raw_plates"], "other/Q1").success
    assert unsynced(definitions, instance, "pilot", "pilot/P1") == set()
    hits, scores = (
        instance.fetch_materializations(dg.AssetKey(name), 1).records[0]
        for name in ("hits", "well_scores")
    )
    made_from = dg.DataProvenance.from_tags(hits.asset_materialization.tags)
    assert made_from.input_storage_ids[scores.asset_key] == scores.storage_id

    dropped.write("plate_maps/map.csv", map_text(B03="corrected"))
    tick(definitions, instance, None)
    assert {"hits", "well_scores", "report"} <= unsynced(definitions, instance, "pilot")
    check = dg.AssetCheckKey(dg.AssetKey("hits"), "up_to_date")
    assert instance.get_latest_asset_check_evaluation_record(check).status.value == "FAILED"
    assert history.shown(instance, "plate_qc", "pilot/P1") == history.MARKED

    assert materialise(definitions, instance, ["hits"], "pilot").success
    behind = unsynced(definitions, instance, "pilot", "pilot/P1")
    assert "report" in behind
    assert not behind & {"hits", "well_scores", "plate_qc", "image_qc"}

    assert run(lab) is None
    assert unsynced(definitions, instance, "pilot", "pilot/P1") == set()
    assert instance.get_latest_asset_check_evaluation_record(check).status.value == "SUCCEEDED"
    assert history.shown(instance, "plate_qc", "pilot/P1") == history.MATERIALISED


def test_a_plate_is_green_only_while_it_has_rows(lab, dropped, definitions, instance):
    def colours():
        return [colour(instance, "plate_qc", f"pilot/P{n}") for n in (1, 2, 3)]

    def run_hits():
        assert materialise(definitions, instance, ["hits"], "pilot").success

    dropped.write("plates.csv", "plate\nP1\nP2\nP3\n")
    run_hits()
    assert colours() == ["green", "green", "green"]
    assert shown(instance, "image_qc", "pilot/P1")["status"] == "does not apply to this screen"

    whole = (dropped.path / "raw/P2.csv").read_text()
    dropped.write("raw/P2.csv", whole[:400])
    (dropped.path / "raw/P3.csv").unlink()
    for _ in range(2):
        run_hits()
        assert colours() == ["green", "red", "grey"]
    (message,) = faults(instance, "rejected_plates")
    assert message.startswith("pilot/P2: ")
    assert not materialise(definitions, instance, ["plate_qc"], "pilot/P2").success
    assert colours() == ["green", "red", "grey"]

    dropped.write("raw/P2.csv", whole)
    run_hits()
    plan = instance.get_latest_planned_materialization_info(dg.AssetKey("plate_qc"), "pilot/P2")
    assert instance.get_run_by_id(plan.run_id).is_success
    assert colours() == ["green", "green", "grey"]

    settings = (dropped.path / "screen.yaml").read_text()
    dropped.write("screen.yaml", "controls: [")
    assert not materialise(definitions, instance, ["hits"], "pilot").success
    assert colours() == ["red", "red", "red"]
    dropped.write("screen.yaml", settings)
    run_hits()
    assert colours() == ["green", "green", "grey"]


def test_a_removed_screen_leaves_nothing_to_the_next_of_its_name(
    lab, definitions, instance, folder
):
    Folder(lab.home.screens / "pilot_2", plates=["P1"])
    lab.store(folder).path.mkdir(parents=True)
    lab.store(folder).claim(folder.path)
    for screen in ("pilot_2", "pilot"):
        materialise(definitions, instance, ["hits"], screen)
    assert colour(instance, "hits", "pilot") == "green"

    remove_screen(lab.home, "pilot", is_confirmed=True)
    instance.add_dynamic_partitions("screens", ["pilot"])
    instance.add_dynamic_partitions("plates", ["pilot/P1"])
    assert colour(instance, "hits", "pilot") == colour(instance, "plate_qc", "pilot/P1") == "grey"
    assert colour(instance, "plate_qc", "pilot_2/P1") == "green"
    last = instance.get_latest_materialization_event(dg.AssetKey("hits"))
    assert last.asset_materialization.partition == "pilot_2"


def test_a_folder_that_is_no_screen_and_each_sql_model_are_reported_once(
    lab, dropped, definitions, instance
):
    lab.analyse(dropped)
    (lab.home.screens / "forgotten").mkdir()
    (lab.home.models / "strong.sql").write_text(
        "-- Strong hits.\n-- size: How far.\n"
        "select treatment, abs(score) as size from {{ ref('hits') }}"
    )
    (lab.home.models / "wrong.sql").write_text("select nothing from {{ ref('hits') }}")
    cursor = None
    for _ in range(4):
        result = evaluate(definitions, instance, cursor)
        cursor = result.cursor
    assert "screens/forgotten has no screen.yaml" in result.skip_message
    assert len(faults(instance, "no_screen_yaml")) == 1
    assert [fault[:16] for fault in faults(instance, "broken_model")] == ["models/wrong.sql"]
    treatment, size = shown(instance, "strong")["dagster/column_schema"].columns
    assert (size.type, size.description) == ("double", "How far.")
    assert treatment.description.startswith("The first compound")
