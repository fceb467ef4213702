"""What decoders need to know about words and sentences."""

import re
from typing import Literal

from metrics.documents import SENTENCE_END

Stop = Literal["end", "line", "sentence"]
_LINE_END = re.compile(r"(?<=\S)[^\S\n]*\n")
_WORD = re.compile(r"\w+(?:['’]\w+)*")
# A text that repeats an n-gram of this many words is degenerate.
_REPEATED_NGRAM = 4
# Words that begin with the same so many letters count as forms of one word.
_STEM_LETTERS = 4
_SHORTEST_CONTENT_WORD = 3
# What a tokenizer decodes a part of a character as.
_REPLACEMENT_CHARACTER = "\ufffd"
_FUNCTION_WORDS = """a about after again all also am an and any are as at be because been before being both but by can
could did do does down each even ever every few for from had has have he her here hers herself him himself his how i
if in into is it its itself just me more most much my myself never no nor not now of off on once only or other our out
over own she should so some still such than that the their them themselves then there these they this those through to
too under until up us very was we were what when where which while who why will with would you your"""
_NOT_CONTENT = frozenset(_FUNCTION_WORDS.split())


def fill(template: str, **parts: str) -> str:
    """Put each part in place of its {name}. This takes one pass, so that braces in a user's text stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda match: parts.get(match[1], match[0]), template)


def end_of(text: str, stop: Stop, earliest: int = 0) -> int | None:
    """Where a growing text is complete, or None if it is not yet. No sentence ends before the character `earliest`."""
    if stop == "end":
        return None
    matches = [_LINE_END.search(text)]
    if stop == "sentence":
        matches.append(SENTENCE_END.search(text, earliest))
    return min((match.end() for match in matches if match), default=None)


def trimmed(text: str, stop: Stop, earliest: int = 0) -> str:
    """The text as far as `end_of`, without the space around it."""
    return text[: end_of(text, stop, earliest)].strip()


def content_words(text: str) -> list[str]:
    """The distinct words, without English function words and adverbs. Names keep their capital."""
    words = []
    for token in _WORD.findall(text):
        is_negated_auxiliary = token.endswith(("n't", "n’t"))
        word = re.split("['’]", token)[0]
        if not (is_negated_auxiliary or word.lower() in _NOT_CONTENT or word.endswith("ly")):
            words.append(word)
    return list(dict.fromkeys(words))


def count_repeated_words(text: str) -> int:
    """How many content words come again, going by their first letters."""
    words = _WORD.findall(text.lower())
    stems = [word[:_STEM_LETTERS] for word in words if word not in _NOT_CONTENT and len(word) >= _SHORTEST_CONTENT_WORD]
    return len(stems) - len(set(stems))


def word_ngrams(text: str, n: int) -> list[tuple[str, ...]]:
    """Every n words in a row, in lower case."""
    words = _WORD.findall(text.lower())
    return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]


def is_degenerate(text: str, *contexts: str) -> bool:
    """Empty, unfinished in mid-character, or repeating itself or its context. Likelihood favours all of these."""
    if not _WORD.search(text) or _REPLACEMENT_CHARACTER in text:
        return True
    if any(first == second for first, second in word_ngrams(text, 2)):
        return True
    ngrams = word_ngrams(text, _REPEATED_NGRAM)
    in_context = {ngram for context in contexts for ngram in word_ngrams(context, _REPEATED_NGRAM)}
    new_ngrams = set(ngrams) - in_context
    return len(new_ngrams) < len(ngrams)
