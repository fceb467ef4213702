"""Find the outputs that equal a reference. It needs no database."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from evalhub.readers.spellings import squeezed
from metrics.arrays import Flags, Ints
from metrics.batch import Run

NEARLY_ALL = 0.9
_LEAST_WORD_OVERLAP = 0.7


class Copies(NamedTuple):
    """What a system has copied."""

    # For each item, whether a sample equals a reference. That of any item counts, since a file may be shifted.
    items: Flags
    # Nearly all the texts of a sample equal a reference of their own item.
    nearly_all: bool


def _fingerprints(texts: Iterable[str | None], count: int) -> Ints:
    """A tokenised copy gives a text away just as well, and so has the same one. 0 stands for no text."""
    plain = (squeezed(text or "") for text in texts)
    return np.fromiter((hash(text) if text else 0 for text in plain), np.int64, count)


def is_much_alike(first: str, second: str) -> bool:
    """Whether they have most of their words in common, or most characters in a script without spaces."""
    own = _tokens(first)
    other = _tokens(second)
    # Dice's coefficient, without its division.
    return 2 * len(own & other) > _LEAST_WORD_OVERLAP * (len(own) + len(other))


def _tokens(text: str) -> set[str]:
    has_spaces = " " in text.strip()
    return set(text.casefold().split()) if has_spaces else set(text)


class CopyFinder:
    """Keeps only a sorted hash of each original, so that many systems can be checked in little memory."""

    def __init__(self, originals: Sequence[Sequence[str]]) -> None:
        """`originals` has each item's texts."""
        self._originals = originals
        count = sum(len(texts) for texts in originals)
        self._known = _fingerprints(chain.from_iterable(originals), count)
        self._known.sort()

    def find(self, samples: Iterable[Run]) -> Copies:
        """For one system's samples."""
        items = np.zeros(len(self._originals), bool)
        nearly_all = False
        if len(self._known) == 0:
            return Copies(items, nearly_all)
        for texts in samples:
            own = _fingerprints(texts, len(items))
            nearest_known = self._known.take(self._known.searchsorted(own), mode="clip")
            copied = (own != 0) & (nearest_known == own)
            items |= copied
            enough = NEARLY_ALL * np.count_nonzero(own)
            if copied.sum() > enough:
                positions = np.flatnonzero(copied).tolist()
                of_own_item = sum(self._is_own(position, own[position]) for position in positions)
                nearly_all |= bool(of_own_item > enough)
        return Copies(items, nearly_all)

    def _is_own(self, position: int, fingerprint: int) -> bool:
        originals = self._originals[position]
        return fingerprint in _fingerprints(originals, len(originals))
