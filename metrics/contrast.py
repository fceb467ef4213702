"""What tells two systems' texts apart."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from metrics.arrays import Ints
from metrics.overlap.ngrams import ngram_bags
from metrics.overlap.words import words
from metrics.pieces import pieces

_LONGEST_NGRAM = 3
# Matching takes quadratic time at worst.
_MOST_MATCHED_WORDS = 2000


def word_differences(first: str, second: str) -> list[list[tuple[str, bool]]]:
    """Each text in stretches, with True on those that the other text lacks."""
    parts = [pieces(first), pieces(second)]
    left, right = (own[1::2][:_MOST_MATCHED_WORDS] for own in parts)
    matcher = SequenceMatcher(None, left, right, autojunk=False)
    marked: list[list[tuple[str, bool]]] = []
    for side, own in enumerate(parts):
        stretches, done = [], 0
        for tag, *spans in matcher.get_opcodes():
            start, stop = spans[2 * side : 2 * side + 2]
            if tag != "equal" and start < stop:
                stretches += [
                    ("".join(own[done : 2 * start + 1]), False),
                    ("".join(own[2 * start + 1 : 2 * stop]), True),
                ]
                done = 2 * stop
        marked.append([*stretches, ("".join(own[done:]), False)])
    return marked


class Ngram(NamedTuple):
    words: str
    first: int
    second: int


def telling_ngrams(
    first: Sequence[str], second: Sequence[str], references: Sequence[Sequence[str]] | None, most: int
) -> tuple[list[Ngram], list[Ngram]]:
    """The n-grams that most favour each system, after compare-mt (Neubig et al. 2019).

    An n-gram counts once for each item in whose output it stands; with references, only if one of them has it too.
    """
    count, others = len(first), references or []
    found = words([*first, *second, *(text for texts in others for text in texts)])
    owners = np.concatenate([np.tile(np.arange(count), 2), np.repeat(np.arange(len(others)), list(map(len, others)))])
    candidates: list[Ngram] = []
    for order, bags in enumerate(ngram_bags(found, _LONGEST_NGRAM), 1):
        cells = np.repeat(owners << 32, np.diff(bags.offsets)) | bags.ngrams
        *sides, right = (np.sort(part) for part in np.split(cells, bags.offsets[[count, 2 * count]]))
        if references is not None:
            sides = [own[np.append(right, -1)[right.searchsorted(own)] == own] for own in sides]
        a, b = (np.bincount(own & 0xFFFFFFFF, minlength=bags.ngrams.max(initial=0) + 1) for own in sides)
        differing = np.flatnonzero(a != b)
        ranked = differing[np.argsort(_lead(a[differing], b[differing]), kind="stable")]
        # N-grams are numbered as they first come, so this rises by one at each.
        newest = np.maximum.accumulate(bags.ngrams)
        for gram in {*ranked[:most], *ranked[-most:]}:
            entry = newest.searchsorted(np.uint32(gram))
            text = bags.offsets.searchsorted(entry, "right") - 1
            own = [found.vocabulary[word] for word in found.ids[found.offsets[text] : found.offsets[text + 1]]]
            distinct = dict.fromkeys(" ".join(own[at : at + order]) for at in range(len(own) - order + 1))
            candidates.append(Ngram(list(distinct)[entry - bags.offsets[text]], int(a[gram]), int(b[gram])))
    candidates.sort(key=lambda gram: (-abs(_lead(gram.first, gram.second)), gram.words))
    ahead, behind = ([gram for gram in candidates if sign * (gram.first - gram.second) > 0][:most] for sign in (1, -1))
    return ahead, behind


def _lead(first: Ints | int, second: Ints | int) -> np.ndarray:
    """Roughly a z-score, so that neither rare n-grams nor "the" fill the list."""
    return np.asarray((first - second) / np.sqrt(first + second + 1))
