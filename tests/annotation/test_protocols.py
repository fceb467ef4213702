from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.campaigns.lifecycle import change_campaign
from annotation.campaigns.tutorial import tutorial_of
from annotation.design import parse_design
from annotation.models import Assignment, Preference
from annotation.protocols.answers import Answer
from annotation.protocols.registry import PROTOCOLS
from evalhub.benchmarks.add_outputs import plan_outputs
from metrics.errors import InputError
from metrics.pieces import pieces
from metrics.rubrics import RUBRICS
from tests.fixtures import OUTPUTS, leaderboard_of
from tests.raters import ScriptedRater


def by_system(text):
    return min(int(text.split()[-2]) + 1, 5)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_each_protocol_ranks_the_systems_as_the_rater_does(open_campaign, wide, protocol):
    campaign = open_campaign(wide, protocol=protocol, systems=["s0", "s1", "s2", "s3"], items=8, criteria=["fluency"])
    rater = ScriptedRater(campaign, by_system)
    rater.work(10)
    change_campaign(campaign, add_systems=["s4"])
    rater.work()
    cells = [leaderboard_of(wide)[f"s{system}"]["human:fluency"] for system in range(5)]
    assert [cell["rank"] for cell in cells] == [5, 4, 3, 2, 1] and {cell["n"] for cell in cells} == {8}
    assert all(cell["low"] is None or cell["low"] <= cell["value"] <= cell["high"] for cell in cells)


def test_a_text_stands_first_about_as_often_as_second(open_campaign, wide):
    screens = ScriptedRater(open_campaign(wide, protocol="pairwise", systems=["s0", "s1"]), by_system).work()
    assert 10 < Counter(by_system(screen["texts"][0]) for screen in screens)[1] < 30
    assert leaderboard_of(wide)["s1"]["human:fluency"]["value"] == pytest.approx(100 * 40.5 / 41)


def test_identical_texts_tie_without_a_question_once_rating_has_come_as_far(open_campaign, toy, store, write):
    store(plan_outputs, toy, [write("twin.txt", [*OUTPUTS["good"][:3], "other"])])
    rater = ScriptedRater(open_campaign(protocol="pairwise", systems=["good", "twin"]), lambda text: len(text))
    assert "human:fluency" not in leaderboard_of(toy)["good"]
    assert len(rater.work()) == 1 and Preference.objects.count() == 4
    assert leaderboard_of(toy)["good"]["human:fluency"]["value"] == pytest.approx(100 * (2.5 + 0.5) / 5)


def test_best_and_worst_says_nothing_of_the_texts_between():
    assert sorted(PROTOCOLS["best-worst"].outcomes([2, 1, 3, 2])) == [
        (0, 1, 0),
        (0, 2, 1),
        (1, 2, 1),
        (1, 3, 1),
        (2, 3, 0),
    ]
    with pytest.raises(InputError):
        PROTOCOLS["best-worst"].verdict(RUBRICS["fluency"], Answer(ranks=[1, 1, 3]), "abc", range(3))


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("so 👩‍👩‍👧 isn't 𝒻ine!", (1, 3), "👩‍👩‍👧 isn't 𝒻ine"),
        ("🇩🇪🇫🇷 flags", (1, 1), "🇫🇷"),
        ("我今天想喝𠮷tea茶", (4, 6), "喝𠮷tea"),
        ("ذَهَبَ الولد إلى Paris اليوم", (0, 1), "ذَهَبَ الولد"),
        ("cafe\u0301, שָׁלוֹם", (2, 2), "שָׁלוֹם"),
    ],
)
def test_a_span_snaps_to_words_and_its_offsets_cut_the_text(text, words, marked):
    answer = Answer(score=50, marks=[{"words": words, "severity": "major"}])
    (span,) = PROTOCOLS["esa"].verdict(RUBRICS["quality"], answer, [text], [0])["spans"]
    assert text[span["start"] : span["end"]] == marked


@given(st.text())
def test_the_pieces_are_the_whole_text(text):
    assert "".join(pieces(text)) == text and len(pieces(text)) % 2 and all(pieces(text)[1::2])


@pytest.mark.parametrize(
    ("marks", "score"),
    [
        ([], 0),
        ([("major", "Style"), ("minor", "Other"), ("minor", "Fluency/Punctuation")], -6.1),
        ([("major", "Fluency/Punctuation"), ("major", "Source error")], -5),
        ([("minor", "Non-translation"), ("major", "Style")], -25),
    ],
)
def test_mqm_weighs_errors_as_published(marks, score):
    answer = Answer(marks=[{"words": (0, 0), "severity": severity, "category": kind} for severity, kind in marks])
    assert PROTOCOLS["mqm"].verdict(RUBRICS["quality"], answer, ["word"], [0])["score"] == score


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_presets_tutorial_would_pass_as_a_users_own(protocol):
    for criterion in RUBRICS:
        settings = {"name": "x", "protocol": protocol, "criteria": [criterion]}
        examples = tutorial_of(parse_design(parse_design(settings).frozen()))
        assert examples and parse_design(settings | {"tutorial": examples})


def test_the_tutorial_gives_feedback_and_stores_nothing(open_campaign, client):
    settings = ScriptedRater(open_campaign()).settings

    def practise(score):
        body = {"key": settings["tutorial"][0]["key"], "answer": {"score": score}}
        return client.post(settings["practiceUrl"], body, content_type="application/json").json()

    assert practise(1)["passed"] and not practise(4)["passed"] and "jumble" in practise(4)["feedback"]
    assert not Assignment.objects.exists()
