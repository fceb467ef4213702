"""What tells two systems' texts apart."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple

import numpy as np

from metrics.arrays import Ints
from metrics.overlap.ngrams import Bags, ngram_bags
from metrics.overlap.tokens import Words
from metrics.overlap.words import words
from metrics.pieces import pieces

_LONGEST_NGRAM = 3
# Matching takes quadratic time at worst.
_MOST_MATCHED_WORDS = 2000
# A pair of an item and an n-gram is one integer, with the n-gram's number in the low bits.
_NGRAM_BITS = 32
_NGRAM_MASK = (1 << _NGRAM_BITS) - 1


def word_differences(first: str, second: str) -> list[list[tuple[str, bool]]]:
    """Each text in stretches, with True on those that the other text lacks."""
    first_pieces = pieces(first)
    second_pieces = pieces(second)
    # Every other piece is a word.
    first_words = first_pieces[1::2][:_MOST_MATCHED_WORDS]
    second_words = second_pieces[1::2][:_MOST_MATCHED_WORDS]
    matcher = SequenceMatcher(None, first_words, second_words, autojunk=False)
    only_in_first = []
    only_in_second = []
    for tag, first_start, first_stop, second_start, second_stop in matcher.get_opcodes():
        if tag in ("replace", "delete"):
            only_in_first.append(range(first_start, first_stop))
        if tag in ("replace", "insert"):
            only_in_second.append(range(second_start, second_stop))
    return [_stretches(first_pieces, only_in_first), _stretches(second_pieces, only_in_second)]


def _stretches(text_pieces: list[str], marked_words: list[range]) -> list[tuple[str, bool]]:
    """The text, cut around those ranges of words. Word w is piece 2w + 1."""
    stretches = []
    done = 0
    for marked in marked_words:
        start = 2 * marked.start + 1
        stop = 2 * marked.stop
        stretches.append(("".join(text_pieces[done:start]), False))
        stretches.append(("".join(text_pieces[start:stop]), True))
        done = stop
    stretches.append(("".join(text_pieces[done:]), False))
    return stretches


class Ngram(NamedTuple):
    """An n-gram, and the number of items on which the first and the second system use it."""

    words: str
    first: int
    second: int


def telling_ngrams(
    first: Sequence[str], second: Sequence[str], references: Sequence[Sequence[str]] | None, most: int
) -> tuple[list[Ngram], list[Ngram]]:
    """The n-grams that most favour each system, after compare-mt (Neubig et al. 2019).

    An n-gram counts once for each item in whose output it stands; with references, only if one of them has it too.
    """
    item_count = len(first)
    reference_lists = references or []
    tokens = words([*first, *second, *chain.from_iterable(reference_lists)])
    items = np.arange(item_count)
    item_of_reference = np.repeat(np.arange(len(reference_lists)), [len(texts) for texts in reference_lists])
    item_of_text = np.concatenate([items, items, item_of_reference])

    candidates: list[Ngram] = []
    for order, bags in enumerate(ngram_bags(tokens, _LONGEST_NGRAM), 1):
        first_counts, second_counts = _count_items(bags, item_of_text, item_count, in_references=references is not None)
        differing = np.flatnonzero(first_counts != second_counts)
        leads = _lead(first_counts[differing], second_counts[differing])
        ranked = differing[np.argsort(leads, kind="stable")]
        for ngram, spelling in _spell({*ranked[:most], *ranked[-most:]}, order, bags, tokens).items():
            candidates.append(Ngram(spelling, int(first_counts[ngram]), int(second_counts[ngram])))

    candidates.sort(key=lambda ngram: (-abs(_lead(ngram.first, ngram.second)), ngram.words))
    favour_first = [ngram for ngram in candidates if ngram.first > ngram.second]
    favour_second = [ngram for ngram in candidates if ngram.first < ngram.second]
    return favour_first[:most], favour_second[:most]


def _count_items(bags: Bags, item_of_text: Ints, item_count: int, *, in_references: bool) -> list[Ints]:
    """For each of the two systems, the number of items on which it uses each n-gram."""
    pairs = np.repeat(item_of_text << _NGRAM_BITS, np.diff(bags.offsets)) | bags.ngrams
    *system_pairs, reference_pairs = np.split(pairs, bags.offsets[[item_count, 2 * item_count]])
    reference_pairs = np.sort(reference_pairs)
    # A search may end past the last pair, where it finds one that no output has.
    padded_references = np.append(reference_pairs, -1)
    ngram_count = bags.ngrams.max(initial=0) + 1
    counts: list[Ints] = []
    for used in system_pairs:
        if in_references:
            used = np.sort(used)
            used = used[padded_references[reference_pairs.searchsorted(used)] == used]
        counts.append(np.bincount(used & _NGRAM_MASK, minlength=ngram_count))
    return counts


def _spell(ngrams: set[int], order: int, bags: Bags, tokens: Words) -> dict[int, str]:
    """The words of those n-grams, each read from the first text that has it."""
    # N-grams are numbered as they first come, so this rises by one at each.
    newest = np.maximum.accumulate(bags.ngrams)
    spellings = {}
    for ngram in ngrams:
        entry = newest.searchsorted(np.uint32(ngram))
        text = bags.offsets.searchsorted(entry, "right") - 1
        ids = tokens.ids[tokens.offsets[text] : tokens.offsets[text + 1]]
        text_words = [tokens.vocabulary[word] for word in ids]
        in_order = (" ".join(text_words[start : start + order]) for start in range(len(text_words) - order + 1))
        # A bag lists a text's distinct n-grams in that order too.
        distinct = list(dict.fromkeys(in_order))
        spellings[ngram] = distinct[entry - bags.offsets[text]]
    return spellings


def _lead(first: Ints | int, second: Ints | int) -> np.ndarray:
    """Roughly a z-score, so that neither rare n-grams nor "the" fill the list."""
    return np.asarray((first - second) / np.sqrt(first + second + 1))
