"""Dagster's metadata leads to the review pages."""

from screen_platform.pipeline.metadata import AssetSummary
from screen_platform_tests.review.reviewing import troubled


def test_a_screen_and_its_failed_plate_link_to_their_review(lab, tmp_path):
    summary = AssetSummary(lab.run(troubled(tmp_path / "pilot 2")))
    for asset in ("report", "hits", "plate_status"):
        assert summary.metadata(asset, "")["review"].url == "/review/pilot%202"
    assert summary.metadata("plate_qc", "P3")["review"].url == "/review/pilot%202#plate=P3"
