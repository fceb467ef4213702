import pytest

from annotation.campaigns.outlook import describe
from annotation.models import Rater
from annotation.results.raters import rater_records
from tests.raters import ScriptedRater

MTURK = {"workerId": "AZ34", "assignmentId": "A1", "hitId": "H1", "turkSubmitTo": "https://workersandbox.mturk.com/"}


def test_prolific_gets_its_placeholders_and_a_rater_the_code_only_at_the_end(open_campaign):
    campaign = open_campaign(platform="prolific", completion_code="I2PW", screens_per_rater=3)
    link = describe(campaign, "https://example.org")["link"]
    assert link.endswith("/?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}&STUDY_ID={{%STUDY_ID%}}")
    query = {"PROLIFIC_PID": "p1", "SESSION_ID": "s1", "STUDY_ID": "t1"}
    rater = ScriptedRater(campaign, **query)
    rater.work(2)
    assert "I2PW" not in "".join([rater.page.text, *rater.received])
    on_another_device = ScriptedRater(campaign, **query)
    assert len(on_another_device.work()) == 1 and Rater.objects.count() == 1
    assert on_another_device.reply["completion"]["link"] == "https://app.prolific.com/submissions/complete?cc=I2PW"


@pytest.mark.parametrize(
    ("platform", "query"),
    [
        ("mturk", MTURK | {"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}),
        ("mturk", {}),
        ("prolific", {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}),
    ],
)
def test_a_preview_shows_the_instructions_and_can_store_nothing(open_campaign, platform, query):
    visitor = ScriptedRater(open_campaign(platform=platform, completion_code="C"), **query)
    assert "token" not in visitor.settings and visitor.settings["tutorial"] and "accept the task" in visitor.page.text


def test_mturk_can_frame_the_page_and_each_assignment_takes_its_own_screens(open_campaign):
    campaign = open_campaign(platform="mturk", screens_per_rater=4, raters_per_output=2)
    first = ScriptedRater(campaign, **MTURK)
    second = ScriptedRater(campaign, **MTURK | {"assignmentId": "A2"})
    assert "X-Frame-Options" not in first.page.headers and not first.page.cookies
    assert first.page.headers["Content-Security-Policy"].endswith("mturk.com; frame-ancestors https://*.mturk.com")
    assert first.settings["mturk"] == {
        "action": "https://workersandbox.mturk.com/mturk/externalSubmit",
        "assignmentId": "A1",
    }
    assert len({screen["texts"][0] for screen in first.work() + second.work()}) == 8
    assert [record.submissions for record in rater_records(campaign.pool, identified=True)] == [{"A1": 4, "A2": 4}]
    elsewhere = ScriptedRater(campaign, **MTURK | {"turkSubmitTo": "https://example.org"})
    assert elsewhere.settings["mturk"]["action"].startswith("https://www.mturk.com/")


def test_no_other_campaign_can_be_framed(open_campaign):
    assert ScriptedRater(open_campaign()).page.headers["X-Frame-Options"] == "DENY"
