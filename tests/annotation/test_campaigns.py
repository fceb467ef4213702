"""Setting a campaign up, and steering it."""

import json
from collections import Counter

import pytest

from annotation.campaigns.design_files import read_design
from annotation.campaigns.estimate import estimate
from annotation.campaigns.lifecycle import change_campaign, progress_of
from annotation.campaigns.methods import methods_paragraph
from annotation.design import parse_design
from annotation.models import Assignment, Campaign, Rater, Rating
from annotation.results.raters import rater_records
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.changes import set_withdrawn
from metrics.errors import InputError
from metrics.rubrics import RUBRICS
from tests.fixtures import OUTPUTS, REFERENCES, SOURCES, leaderboard_of
from tests.raters import ScriptedRater, page_settings


def test_the_page_shows_the_rubric_and_nothing_of_the_system(open_campaign):
    rater = ScriptedRater(open_campaign())
    assert not Rater.objects.exists()
    assert all(anchor.split(": ")[0] in rater.page.text for anchor in RUBRICS["fluency"].anchors)
    rater.work()
    assert not any(word in "".join([rater.page.text, *rater.received]) for word in [*SOURCES, "toy", "pilot"])
    assert not any(word in "".join(rater.received) for word in OUTPUTS)


def test_systems_meet_the_same_items_in_a_seeded_random_order(open_campaign):
    def order(name, seed):
        return [screen["texts"][0] for screen in ScriptedRater(open_campaign(name=name, items=3, seed=seed)).work()]

    first = order("a", 1)
    owners = {text: (at, name) for name, texts in OUTPUTS.items() for at, text in enumerate(texts)}
    assert first == order("b", 1) != order("c", 2)
    groups = [[owners[text] for text in first[start : start + 3]] for start in (0, 3, 6)]
    assert all(len({position for position, _ in group}) == 1 for group in groups)
    assert len({tuple(system for _, system in group) for group in groups}) > 1


def test_each_criterion_is_asked_with_its_own_context_and_less_comes_first(open_campaign, wide):
    criteria = ["overall_coherence", "meaning", "fluency", "formality"]
    rater = ScriptedRater(open_campaign(wide, criteria=criteria, right_field="end"))
    steps = [[question["name"] for question in step] for step in rater.settings["steps"]]
    assert steps == [["fluency", "formality"], ["meaning"], ["overall_coherence"]]
    screen = rater.work(1)[0]
    item = screen["texts"][0].split()[-1]
    assert screen["context"] == {"source": f"source {item}", "left": f"source {item}", "right": f"end {item}"}
    one_by_one = ScriptedRater(open_campaign(name="b", criteria=["fluency", "formality"], one_at_a_time=True))
    assert list(map(len, one_by_one.settings["steps"])) == [1, 1]


def test_an_own_criterion_has_its_own_scale_and_can_show_the_reference(open_campaign, toy):
    wit = {
        "name": "wit",
        "question": "Witty?",
        "anchors": ["Dull", "Mild", "Witty: it sparkles"],
        "context": ["reference"],
    }
    rater = ScriptedRater(open_campaign(criteria=[wit]))
    screen = rater.sync()["screens"][0]
    assert screen["context"]["reference"] in REFERENCES
    assert "from 1 to 3" in rater.answer(screen, 4)["problem"]
    rater.work()
    assert leaderboard_of(toy)["good"]["human:wit"]["value"] == 3


def test_the_reference_is_rated_blind_and_a_text_that_it_shares_only_once(open_campaign, toy):
    campaign = open_campaign(include_reference=True)
    screens = ScriptedRater(campaign, lambda text: 5 if text in REFERENCES else 1).work()
    assert len(screens) == 15 and Counter(screen["texts"][0] for screen in screens)[REFERENCES[0]] == 1
    board = leaderboard_of(toy)
    assert [board[system]["human:fluency"]["value"] for system in ("refA", "good", "fair")] == [5, 2, 1]


def test_a_system_that_joins_midway_catches_up_and_inherits_ratings_of_its_very_texts(open_campaign, toy, store, write):
    campaign = open_campaign()
    rater = ScriptedRater(campaign, lambda text: 5 if text in OUTPUTS["good"] else 2)
    rater.work()
    store(plan_outputs, toy, [write("late.txt", [*OUTPUTS["good"][:3], "something new"])])
    change_campaign(campaign, add_systems=["late", "late", "good"])
    assert leaderboard_of(toy)["late"]["human:fluency"]["n"] == 3
    assert [screen["texts"] for screen in rater.work()] == [["something new"]]
    assert leaderboard_of(toy)["late"]["human:fluency"]["value"] == 17 / 4
    store(plan_outputs, toy, [write("part.csv", ["id,output", "1,x"])], partial=True)
    with pytest.raises(InputError, match="lacks 3 items"):
        change_campaign(campaign, add_systems=["part"])


def test_a_pause_takes_answers_and_hands_out_nothing_and_a_close_does_neither(open_campaign):
    campaign = open_campaign()
    rater = ScriptedRater(campaign)
    first, second = rater.sync()["screens"]
    change_campaign(campaign, state="paused")
    assert rater.answer(first)["problem"] is None and not rater.screens
    assert not ScriptedRater(campaign).sync()["held"] and Rater.objects.count() == 1
    change_campaign(campaign, state="closed")
    assert rater.sync(rater.submission(second))["receipts"] == [] and Rating.objects.count() == 1
    change_campaign(campaign, state="open")
    assert len(rater.work()) == 11


def test_the_estimate_counts_what_the_campaign_then_asks_and_stores_nothing(open_campaign, toy):
    settings = {"name": "pilot", "include_reference": True, "raters_per_output": 2, "protocol": "pairwise"}
    guess = estimate(toy, parse_design(settings))
    assert not toy.systems.filter(is_reference=True).exists() and not Campaign.objects.exists()
    assert guess.ratings == progress_of(open_campaign(**settings)).wanted and 0 < guess.hours < 0.2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"criteria": ["flunecy"]}, "no criterion 'flunecy'"),
        ({"raters": 3}, "raters: there is no such setting"),
        ({"raters_per_output": 0}, "raters_per_output: .*greater than or equal to 1"),
        ({"criteria": [{"name": "wit", "question": "?", "anchors": ["a"]}]}, "criteria 1 anchors: .*at least 2"),
        ({"systems": ["nobody"]}, "no system 'nobody'"),
        ({"systems": ["good"], "protocol": "pairwise"}, "at least 2 systems"),
        ({"criteria": ["right_coherence"]}, "Set right_field"),
        ({"protocol": "pairwise", "goal": "find-best"}, "needs scores"),
        ({"goal": "find-best", "budget": 5}, "takes 9 ratings"),
        ({"platform": "prolific"}, "completion code"),
        ({"check_every": 5, "gold": [{"texts": ["x"], "scores": [4, 9]}]}, "Gold item 1 needs .* from 1 to 5"),
        ({"check_every": 5, "criteria": ["meaning"], "gold": [{"texts": ["x"], "scores": [4, 5]}]}, "context source"),
    ],
)
def test_a_design_that_cannot_work_is_refused_with_its_cause(open_campaign, toy, settings, message):
    with pytest.raises(InputError, match=message):
        open_campaign(**settings, include_reference="systems" not in settings and "budget" not in settings)
    assert not toy.pools.exists() and toy.systems.count() == 3


def test_a_campaign_file_reads_alike_however_it_is_saved(tmp_path):
    toml = 'protocol = "slider"\ninstructions = """Lies.\nÜberlege."""\n[[gold]]\ntexts = ["x"]\nscores = [0, 20]\n'
    same = {"protocol": "slider", "instructions": "Lies.\nÜberlege.", "gold": [{"texts": ["x"], "scores": [0, 20]}]}
    saved = {"a.toml": toml.encode(), "a.txt": toml.replace("\n", "\r\n").encode("utf-16")}
    for name, content in (saved | {"a.json": json.dumps(same).encode("utf-8-sig")}).items():
        (tmp_path / name).write_bytes(content)
        assert read_design(tmp_path / name) == parse_design({"name": "a"} | same)
    (tmp_path / "b.toml").write_text("items = 3\nprotocol = slider")
    with pytest.raises(InputError, match=r"b\.toml: this is not valid TOML.*line 2"):
        read_design(tmp_path / "b.toml")


def test_the_api_opens_steers_and_closes_a_campaign(toy, client_of, client):
    member = client_of("member")
    body = {"name": "pilot", "systems": ["good", "poor"], "criteria": ["formality"]}
    created = member.post("/api/benchmarks/toy/campaigns", body, content_type="application/json").json()
    assert created["wanted"] == 8 and "Very formal" in client.get(created["link"]).text
    change = {"state": "closed", "add_systems": ["fair"]}
    changed = member.patch(f"/api/benchmarks/toy/campaigns/{created['id']}", change, content_type="application/json")
    assert changed.json()["wanted"] == 12 and page_settings(client.get(created["link"]).text)["state"] == "closed"


def test_the_form_previews_without_storing(toy, client_of):
    form = {
        "name": "pilot",
        "systems": ["good"],
        "own_name": "wit",
        "own_question": "Witty?",
        "own_anchors": "No\r\nYes",
    }
    preview = page_settings(client_of("member").post("/b/toy/campaigns/new/", form | {"preview": ""}).text)
    assert preview["samples"][0]["texts"][0] in OUTPUTS["good"] and "token" not in preview
    assert not Campaign.objects.exists() and not Assignment.objects.exists()
    client_of("member").post("/b/toy/campaigns/new/", form | {"more": "raters_per_output = 3"})
    assert Campaign.objects.get().design.raters_per_output == 3


@pytest.mark.parametrize(("protocol", "screens", "all_screens"), [("likert", 4, 6), ("pairwise", 2, 6)])
def test_a_withdrawn_system_is_not_rated_until_it_is_restored(open_campaign, wide, protocol, screens, all_screens):
    campaign = open_campaign(wide, protocol=protocol, systems=["s0", "s1", "s2"], items=2)
    gone = wide.systems.get(name="s1").pk
    set_withdrawn(wide, gone, True)
    rater = ScriptedRater(campaign)
    seen = rater.work()
    assert len(seen) == screens and "five 1" not in str(seen)
    assert progress_of(campaign).finished == progress_of(campaign).wanted == screens
    set_withdrawn(wide, gone, False)
    methods = methods_paragraph(campaign, rater_records(campaign.pool, identified=False))
    assert "2 systems" in methods and f"Of the 6 answers planned, {6 - screens} were not given" in methods
    assert len(rater.work()) == all_screens - screens
