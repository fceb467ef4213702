"""Where sentences start, for ROUGE-Lsum."""

import numpy as np

from metrics.arrays import Flags, Ints
from metrics.jit import kernel
from metrics.overlap.tokens import LocatedWords

_ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "prof", "st", "vs"})
_FULL_STOP = ord(".")
_LINE_BREAK = ord("\n")
_CAPITAL_A = ord("A")
_CAPITAL_Z = ord("Z")
_LAST_DIGIT = ord("9")
# These end a sentence only before white space, unlike the marks of scripts that use none.
_SPACED_ENDINGS = tuple(map(ord, ".!?…"))
_ENDINGS = tuple(map(ord, "。！？।؟۔"))
_SPACES = tuple(map(ord, " \t\r\u00a0"))


def sentence_starts(words: LocatedWords, *, by_punctuation: bool) -> tuple[Ints, Ints]:
    """Each sentence's first word, and each text's first sentence; both end with the total.

    A text with line breaks has one sentence a line. With `by_punctuation`, any other text is split after . ! and ?.
    """
    abbreviated = np.array([word in _ABBREVIATIONS for word in words.vocabulary], np.bool_)
    opens = _opens_sentence(
        words.codes, words.starts, words.stops, words.offsets, abbreviated[words.ids], by_punctuation
    )
    starts = np.append(np.flatnonzero(opens), len(opens))
    return starts, np.searchsorted(starts, words.offsets)


@kernel
def _opens_sentence(
    codes: Ints, starts: Ints, stops: Ints, offsets: Ints, abbreviated: Flags, by_punctuation: bool
) -> Flags:
    """For each word, whether a sentence starts with it. The other arrays are those of `LocatedWords`."""
    opens = np.zeros(len(starts), np.bool_)
    after_ending = np.zeros(len(starts), np.bool_)
    for text in range(len(offsets) - 1):
        has_lines = False
        for word in range(offsets[text] + 1, offsets[text + 1]):
            # The word before.
            start, stop = np.int64(starts[word - 1]), np.int64(stops[word - 1])
            # An initial, or the last letter of "u.s." or "e.g.".
            initial = stop - start == 1 and (_CAPITAL_A <= codes[start] <= _CAPITAL_Z or codes[start - 1] == _FULL_STOP)
            shortened = abbreviated[word - 1] or (initial and codes[start] > _LAST_DIGIT)
            # Read the gap between the two words.
            ended = False
            for position in range(stop, starts[word]):
                code = codes[position]
                if code == _LINE_BREAK:
                    opens[word] = True
                    has_lines = True
                elif code in _SPACES:
                    after_ending[word] |= ended
                elif code in _SPACED_ENDINGS:
                    closes_abbreviation = code == _FULL_STOP and position == stop and shortened
                    ended |= not closes_abbreviation
                elif code in _ENDINGS:
                    after_ending[word] = True
        for word in range(offsets[text], offsets[text + 1]):
            opens[word] |= word == offsets[text] or (by_punctuation and not has_lines and after_ending[word])
    return opens
