"""Reading a judge's verdict from its reply. What does not plainly state one is invalid: never guessed or clipped."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Each token of a text, with the probabilities of those that could have stood in its place.
TokenProbabilities = Sequence[tuple[str, Sequence[tuple[str, float]]]]
# How many of those a judge is asked for. It is the most that OpenAI gives.
ALTERNATIVES = 20


class Reply(NamedTuple):
    """What a judge wrote, with its tokens' probabilities where it gives them."""

    text: str
    tokens: TokenProbabilities = ()
    # False where the judge refused or was cut off, perhaps before its verdict.
    finished: bool = True
    # Whether the prompt had to be shortened to fit the model.
    truncated: bool = False


class Verdict(NamedTuple):
    """The score or the choice that a reply states."""

    value: float
    # Whether it is the mean over the probabilities of the possible answers, or just the answer given.
    weighted: bool


# "4", "4.5", "4/5" or "4 out of 5".
_NUMBER = r"(?P<answer>-?\d+(?:[.,]\d+)?)(?:\s*(?:/|out of)\s*(?P<top>\d+))?"
# What follows a score is not more of a number, a range or an alternative.
_ALONE = r"(?![.,]?\d|\w|\s*%|\s*(?:[-–—/]|to|or|out of)\s*\d)"
_MARKUP = r"[\s*_\"\[]*"
_ENDS_SENTENCE = r"(?=(?: (?:for|on|in|because|as|since|due)\b|[\s*\"\]]*(?:[.,;!(]|$)))"
# From the plainest statement down. Within one kind, the last counts.
_STATEMENTS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        # "Score: 4"
        rf"\b(?:score|rating)[*_\"]*\s*[:=]{_MARKUP}{_NUMBER}{_ALONE}",
        # "a score of 4", "I give it a 4"
        rf"\b(?:(?:a|final|overall|the|its) (?:\w+ )?(?:score|rating) (?:of|is|would be)(?: an?)?"
        rf"|(?:give|rate|score|making) (?:it|this|the \w+) an?|(?:gets|earns|receives|deserves) an?)"
        rf" {_MARKUP}{_NUMBER}{_ALONE}{_ENDS_SENTENCE}",
        # A bare number as the last sentence or line.
        rf"(?:\A|(?<=[^\d\s][.!?])[\")]?\s|(?<=\d\.)\s|\n){_MARKUP}{_NUMBER}[\s.*\]]*\Z",
    )
]
# "Better: Text A", or a reply that is only the letter. "A or B" is no choice.
_CHOICE = re.compile(
    rf"(?:\b(?i:better)[*_\"]*\s*:|\A(?=\W*[AB]\W*\Z)){_MARKUP}(?i:text )?(?P<answer>[AB])\b(?! ?(?:or|and|/) ?[AB]\b)"
)


def read_score(reply: Reply, highest: int) -> Verdict | None:
    """A score from 1 to `highest`, or None if the reply states none."""
    match = _last_match(_STATEMENTS, reply.text)
    if not match or not reply.finished:
        return None
    if match["top"] and int(match["top"]) != highest:
        return None
    stated = float(match["answer"].replace(",", "."))
    if not 1 <= stated <= highest:
        return None
    return _weigh(reply, match, stated, {str(score): float(score) for score in range(1, highest + 1)})


def read_choice(reply: Reply) -> Verdict | None:
    """The probability that A is the better, or None if the reply chooses neither."""
    match = _last_match([_CHOICE], reply.text)
    if not match or not reply.finished:
        return None
    values = {"A": 1.0, "B": 0.0}
    return _weigh(reply, match, values[match["answer"]], values)


def _last_match(patterns: Sequence[re.Pattern[str]], text: str) -> re.Match[str] | None:
    """The last match of the first pattern that has one."""
    for pattern in patterns:
        if matches := list(pattern.finditer(text)):
            return matches[-1]
    return None


def _weigh(reply: Reply, match: re.Match[str], stated: float, values: Mapping[str, float]) -> Verdict:
    """G-Eval's weighting (Liu et al. 2023), at the verdict's token. Tokens that differ by a space add up."""
    weighted_values = []
    if match["answer"] in values:
        for token, probability in _alternatives_to_answer(reply, match):
            if token.strip() in values:
                weighted_values.append((values[token.strip()], probability))
    total = sum(probability for _, probability in weighted_values)
    if not total:
        return Verdict(stated, weighted=False)
    return Verdict(sum(value * probability for value, probability in weighted_values) / total, weighted=True)


def _alternatives_to_answer(reply: Reply, match: re.Match[str]) -> Sequence[tuple[str, float]]:
    """The tokens that could have stood for the answer. There are none unless the answer is one token."""
    # Counted from the end, since a server may spell earlier tokens that are parts of a character in its own way.
    answer_to_end = len(reply.text.rstrip()) - match.start("answer")
    tail = ""
    for token, alternatives in reversed(reply.tokens):
        tail = token + tail
        if len(tail.rstrip()) >= answer_to_end:
            return alternatives if token.strip() == match["answer"] else ()
    return ()
