"""A new protocol takes one class, one script, and one line that lists it."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from annotation.campaigns.estimate import estimate
from annotation.campaigns.lifecycle import create_campaign
from annotation.campaigns.methods import methods_paragraph
from annotation.design import Design, parse_design
from annotation.pages.campaign_form import CampaignForm
from annotation.protocols.registry import PROTOCOLS
from annotation.results.export import export_answers
from annotation.results.raters import rater_records
from tests.examples.post_editing import PostEditing
from tests.fixtures import leaderboard_of
from tests.journeys.visitor import Rater
from tests.services import chromium

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def post_editing(monkeypatch, settings):
    monkeypatch.setitem(PROTOCOLS, PostEditing.name, PostEditing())
    # As if the script lay beside the others.
    settings.STATICFILES_DIRS = [("annotation/protocols", EXAMPLES)]


@pytest.mark.sqlite_only
def test_a_new_protocol_goes_from_a_design_to_a_column_and_an_export(post_editing, live_server, wide):
    assert ("post-editing", "Post-editing") in list(CampaignForm(wide, None).fields["protocol"].choices)
    assert "post-editing" in Design.model_json_schema()["properties"]["protocol"]["enum"]
    design = parse_design({"name": "edits", "protocol": "post-editing", "systems": ["s0", "s1"], "items": 2})
    # 30 seconds to answer, and 2 to read seven words.
    assert "at 32 seconds a screen" in estimate(wide, design).summary
    campaign = create_campaign(wide, design)

    with chromium() as browser:
        rater = Rater(browser, live_server.url)
        rater.start(campaign.rater_path)
        for _ in rater.screens():
            box = rater.page.get_by_label("Corrected text")
            box.fill(box.input_value().replace("five 0", "six 1"))
            rater.look("post-editing")
            rater.click("Submit", "button")
        expect(rater.page.locator("#end-title")).to_have_text("Thank you")

    board = leaderboard_of(wide)
    assert board["s0"]["human:fluency"]["value"] == pytest.approx(100 * 5 / 7)
    assert board["s1"]["human:fluency"]["value"] == 100
    rows = [json.loads(line) for line in export_answers(campaign.pool, "jsonl").file]
    edits = [row["edited"] for row in rows if row["system"] == "s0"]
    assert len(edits) == 2
    assert all(edit.startswith("one two three four six 1") for edit in edits)
    assert "Raters corrected each output" in methods_paragraph(campaign, rater_records(campaign.pool, identified=False))
