"""Where sentences start, for ROUGE-Lsum."""

import numpy as np

from metrics.arrays import Flags, Ints
from metrics.jit import kernel
from metrics.overlap.tokens import LocatedWords

_ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "prof", "st", "vs"})
_FULL_STOP, _LINE_BREAK = ord("."), ord("\n")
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
    opens, after_ending = np.zeros(len(starts), np.bool_), np.zeros(len(starts), np.bool_)
    for text in range(len(offsets) - 1):
        has_lines = False
        for word in range(offsets[text] + 1, offsets[text + 1]):
            start, stop = np.int64(starts[word - 1]), np.int64(stops[word - 1])
            # An initial, or the last letter of "u.s." or "e.g.".
            initial = stop - start == 1 and (65 <= codes[start] <= 90 or codes[start - 1] == _FULL_STOP)
            shortened = abbreviated[word - 1] or (initial and codes[start] > 57)
            ended = False
            for at in range(stop, starts[word]):
                code = codes[at]
                if code == _LINE_BREAK:
                    opens[word] = has_lines = True
                elif code in _SPACES:
                    after_ending[word] |= ended
                elif code in _SPACED_ENDINGS:
                    ended |= not (code == _FULL_STOP and at == stop and shortened)
                elif code in _ENDINGS:
                    after_ending[word] = True
        for word in range(offsets[text], offsets[text + 1]):
            opens[word] |= word == offsets[text] or (by_punctuation and not has_lines and after_ending[word])
    return opens
