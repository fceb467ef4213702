"""Longest common subsequences, 64 reference words at a time (Crochemore et al. 2001; Hyyrö 2004).

A state has one bit per reference word, which is zero where the subsequence grows on reaching that word.
"""

import numpy as np
from numpy import uint64

from metrics.arrays import Ints
from metrics.jit import kernel

_ONES = uint64(2**64 - 1)


@kernel
def _set_masks(stripe: Ints, masks: Ints) -> None:
    for bit in range(len(stripe)):
        masks[uint64(stripe[bit])] |= uint64(1) << uint64(bit)


@kernel
def _clear_masks(stripe: Ints, masks: Ints) -> None:
    for word in stripe:
        masks[uint64(word)] = 0


@kernel
def _step(state: np.uint64, mask: np.uint64, carry: np.uint8) -> tuple[np.uint64, bool]:
    """The state after one output word, and the carry into the next 64 reference words."""
    matched = state & mask
    total = state + matched + uint64(carry)
    return total | (state ^ matched), bool((matched | (state & ~total)) >> uint64(63))


@kernel
def lcs_lengths(ids: Ints, offsets: Ints, vocabulary_size: int, first_reference: Ints, runs: int) -> Ints:
    """[run, reference], for texts laid out as in a Batch."""
    items, references = len(first_reference) - 1, first_reference[-1]
    lengths = np.zeros((runs, references), np.int64)
    masks, carries = np.zeros(vocabulary_size, np.uint64), np.empty(len(ids), np.uint8)
    for item in range(items):
        for reference in range(first_reference[item], first_reference[item + 1]):
            for start in range(offsets[reference], offsets[reference + 1], 64):
                stripe = ids[start : min(start + 64, offsets[reference + 1])]
                continued = np.uint8(start > offsets[reference])
                _set_masks(stripe, masks)
                for run in range(runs):
                    text, state = references + run * items + item, _ONES
                    for at in range(uint64(offsets[text]), uint64(offsets[text + 1])):
                        state, carries[at] = _step(state, masks[uint64(ids[at])], carries[at] & continued)
                    grown, length = ~state, 0
                    while grown:
                        grown &= grown - uint64(1)
                        length += 1
                    lengths[run, reference] += length
                _clear_masks(stripe, masks)
    return lengths


@kernel
def union_lcs_hits(
    ids: Ints,
    offsets: Ints,
    vocabulary_size: int,
    sentences: Ints,
    first_sentence: Ints,
    first_reference: Ints,
    runs: int,
) -> Ints:
    """[run, reference]: the summary-level hits of Lin (2004, section 3.2), with no output word credited twice.

    Sentence s is `ids[sentences[s] : sentences[s + 1]]`, and text t starts with sentence `first_sentence[t]`.
    """
    items, references = len(first_reference) - 1, first_reference[-1]
    hits = np.zeros((runs, references), np.int64)
    masks, unused = np.zeros(vocabulary_size, np.uint64), np.zeros(vocabulary_size, np.int32)
    taken, carries = np.zeros(len(ids), np.bool_), np.empty(len(ids), np.uint8)
    states = np.empty(0, np.uint64)
    for item in range(items):
        for run in range(runs):
            text = references + run * items + item
            start, n = offsets[text], offsets[text + 1] - offsets[text]
            for reference in range(first_reference[item], first_reference[item + 1]):
                for sentence in range(first_sentence[reference], first_sentence[reference + 1]):
                    first, last = sentences[sentence], sentences[sentence + 1]
                    stripes = (last - first + 63) // 64
                    if len(states) < stripes * n:
                        states = np.empty(stripes * n, np.uint64)
                    for index in range(stripes):
                        stripe = ids[first + 64 * index : min(first + 64 * index + 64, last)]
                        continued = np.uint8(index > 0)
                        _set_masks(stripe, masks)
                        for other in range(first_sentence[text], first_sentence[text + 1]):
                            state = _ONES
                            for at in range(sentences[other], sentences[other + 1]):
                                mask = masks[uint64(ids[uint64(at)])]
                                state, carries[uint64(at)] = _step(state, mask, carries[uint64(at)] & continued)
                                states[uint64(index * n + at - start)] = state
                        _clear_masks(stripe, masks)
                    for other in range(first_sentence[text], first_sentence[text + 1]):
                        # Of several longest subsequences, this takes the one that rouge-score takes.
                        i, j, lowest = last - 1, sentences[other + 1] - 1, sentences[other]
                        while i >= first and j >= lowest:
                            state = states[uint64(((i - first) >> 6) * n + j - start)]
                            equal = ids[uint64(i)] == ids[uint64(j)]
                            level = bool((state >> uint64((i - first) & 63)) & uint64(1))
                            taken[uint64(i)] |= equal
                            i, j = i - (equal | level), j - (equal | (not level))
                for at in range(start, start + n):
                    unused[ids[at]] += 1
                for at in range(offsets[reference], offsets[reference + 1]):
                    if taken[at] and unused[ids[at]]:
                        hits[run, reference] += 1
                        unused[ids[at]] -= 1
                    taken[at] = False
                for at in range(start, start + n):
                    unused[ids[at]] = 0
    return hits
