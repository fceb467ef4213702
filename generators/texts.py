"""What decoders need to know about words and sentences."""

import re
from typing import Literal

from metrics.documents import SENTENCE_END

Stop = Literal["end", "line", "sentence"]
_LINE_END = re.compile(r"(?<=\S)[^\S\n]*\n")
_WORD = re.compile(r"\w+(?:['’]\w+)*")
_RUN = 4
_FUNCTION_WORDS = """a about after again all also am an and any are as at be because been before being both but by can
could did do does down each even ever every few for from had has have he her here hers herself him himself his how i
if in into is it its itself just me more most much my myself never no nor not now of off on once only or other our out
over own she should so some still such than that the their them themselves then there these they this those through to
too under until up us very was we were what when where which while who why will with would you your"""
_NOT_CONTENT = frozenset(_FUNCTION_WORDS.split())


def fill(template: str, **parts: str) -> str:
    """In one pass, so that braces in a user's text stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda match: parts.get(match[1], match[0]), template)


def end_of(text: str, stop: Stop, earliest: int = 0) -> int | None:
    """Where a growing text is complete. No sentence ends before the character `earliest`."""
    line = _LINE_END.search(text) if stop != "end" else None
    sentence = SENTENCE_END.search(text, earliest) if stop == "sentence" else None
    return min((match.end() for match in (line, sentence) if match), default=None)


def trimmed(text: str, stop: Stop, earliest: int = 0) -> str:
    return text[: end_of(text, stop, earliest)].strip()


def content_words(text: str) -> list[str]:
    """Without English function words and adverbs. Names keep their capital."""
    words = [re.split("['’]", word)[0] for word in _WORD.findall(text) if not word.endswith(("n't", "n’t"))]
    return list(dict.fromkeys(w for w in words if w.lower() not in _NOT_CONTENT and not w.endswith("ly")))


def repeats(text: str) -> int:
    """How many content words come again, going by their first letters."""
    starts = [word[:4] for (word,) in word_runs(text, 1) if word not in _NOT_CONTENT and len(word) > 2]
    return len(starts) - len(set(starts))


def word_runs(text: str, length: int) -> list[tuple[str, ...]]:
    words = _WORD.findall(text.lower())
    return list(zip(*(words[start:] for start in range(length)), strict=False))


def is_degenerate(text: str, *contexts: str) -> bool:
    """Empty, unfinished in mid-character, or repeating itself or its context. Likelihood favours all of these."""
    own, pairs = word_runs(text, _RUN), word_runs(text, 2)
    seen = {run for context in contexts for run in word_runs(context, _RUN)}
    stutters = any(first == second for first, second in pairs)
    return not _WORD.search(text) or "\ufffd" in text or stutters or len(set(own) - seen) < len(own)
