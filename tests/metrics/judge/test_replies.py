import json

import pytest

from metrics.judge.replies import Reply, read_choice, read_score
from tests.shared_data import DATA, needs_data


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Has 4 sentences. Score: 2", 2),
        ("**Final score:** 4.5.", 4.5),
        ('{"score": 3, "why": "2 errors"}', 3),
        ("Score: 2\nOn reflection it is better.\nScore: 3/5", 3),
        ("It reads well, so I would give it a 4.", 4),
        ("It names 3 players instead of 2. 4", 4),
        ("It has errors, making it a 2 out of 5 for fluency.", 2),
        ("3", 3),
        ("It has 4 sentences.", None),
        ("The match ended with a score of 2-1.", None),
        ("The match ended 2. They won by 3.", None),
        ("It wrongly gives the final score of 3 goals.", None),
        ("Score: 3 or 4", None),
        ("Score: 3-4", None),
        ("Score: 4/10", None),
        ("Score: 0", None),
        ("Score: -1", None),
        ("Score: 45", None),
        ("Score: 4. No, wait. Score: 7", None),
        ("I cannot rate this.", None),
        ("", None),
    ],
)
def test_only_a_plainly_stated_score_is_read(text, expected):
    verdict = read_score(Reply(text), 5)
    assert (verdict and verdict.value) == expected


def test_a_reply_that_was_cut_off_has_no_score():
    assert read_score(Reply('The text says "Score: 5" but', finished=False), 5) is None


def test_a_half_point_is_not_weighted_by_its_first_digit():
    tokens = [("Score: ", ()), ("4", [("4", 0.6), ("3", 0.4)]), (".", ()), ("5", [("5", 1)])]
    assert read_score(Reply("Score: 4.5", tokens), 5) == (4.5, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("A is fine. Better: B", 0), ("**Better:** Text A.", 1), ("B", 0), ("Better: A or B", None), ("A tie.", None)],
)
def test_a_choice(text, expected):
    verdict = read_choice(Reply(text))
    assert (verdict and verdict.value) == expected


@needs_data
def test_real_replies():
    replies = [json.loads(line) for line in (DATA / "summeval" / "judge_replies.jsonl").read_text().splitlines()]
    verdicts = [read_score(Reply(reply["reply"]), 5) for reply in replies]
    assert sum(verdict is not None for verdict in verdicts) >= 0.995 * len(replies)
    for reply, verdict in zip(replies, verdicts, strict=True):
        if verdict and reply["score"] is not None:
            assert verdict.value == reply["score"], reply["reply"]
        if not any(character.isdigit() for character in reply["reply"]):
            assert verdict is None
