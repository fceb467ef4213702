"""Longest common subsequences, 64 reference words at a time (Crochemore et al. 2001; Hyyrö 2004).

Those 64 words are a stripe. A word's mask has a bit for each position of the stripe at which the word stands. A state
has one bit per position too, which is zero where the subsequence grows on reaching that position.

Indices are cast to unsigned integers, which spares numba's check for a negative index at each access.
"""

import numpy as np
from numpy import uint64

from metrics.arrays import Flags, Ints
from metrics.jit import kernel

_STRIPE_BITS = 6
_STRIPE = 1 << _STRIPE_BITS
# The state before any output word has been read.
_ONES = uint64(2**_STRIPE - 1)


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
    overflowed = bool((matched | (state & ~total)) >> uint64(_STRIPE - 1))
    return total | (state ^ matched), overflowed


@kernel
def _count_zeros(state: np.uint64) -> int:
    ones = ~state
    count = 0
    while ones:
        # Clears the lowest bit that is set.
        ones &= ones - uint64(1)
        count += 1
    return count


@kernel
def lcs_lengths(ids: Ints, offsets: Ints, vocabulary_size: int, first_reference: Ints, runs: int) -> Ints:
    """The lengths as [run, reference], for texts laid out as in a Batch."""
    items = len(first_reference) - 1
    references = first_reference[-1]
    lengths = np.zeros((runs, references), np.int64)
    masks = np.zeros(vocabulary_size, np.uint64)
    # What each output word carried out of the stripe before.
    carries = np.empty(len(ids), np.uint8)
    for item in range(items):
        for reference in range(first_reference[item], first_reference[item + 1]):
            for start in range(offsets[reference], offsets[reference + 1], _STRIPE):
                stripe = ids[start : min(start + _STRIPE, offsets[reference + 1])]
                # Masks out the stale carries in a reference's first stripe.
                continued = np.uint8(start > offsets[reference])
                _set_masks(stripe, masks)
                for run in range(runs):
                    output = references + run * items + item
                    state = _ONES
                    for position in range(uint64(offsets[output]), uint64(offsets[output + 1])):
                        mask = masks[uint64(ids[position])]
                        state, carries[position] = _step(state, mask, carries[position] & continued)
                    lengths[run, reference] += _count_zeros(state)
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
    items = len(first_reference) - 1
    references = first_reference[-1]
    hits = np.zeros((runs, references), np.int64)
    masks = np.zeros(vocabulary_size, np.uint64)
    carries = np.empty(len(ids), np.uint8)
    states = np.empty(0, np.uint64)
    in_union = np.zeros(len(ids), np.bool_)
    uncredited = np.zeros(vocabulary_size, np.int32)
    for item in range(items):
        for run in range(runs):
            output = references + run * items + item
            output_ids = ids[offsets[output] : offsets[output + 1]]
            output_sentences = sentences[first_sentence[output] : first_sentence[output + 1] + 1]
            for reference in range(first_reference[item], first_reference[item + 1]):
                for sentence in range(first_sentence[reference], first_sentence[reference + 1]):
                    first, last = sentences[sentence], sentences[sentence + 1]
                    stripes = (last - first + _STRIPE - 1) // _STRIPE
                    if len(states) < stripes * len(output_ids):
                        states = np.empty(stripes * len(output_ids), np.uint64)
                    _fill_states(ids, first, last, output_sentences, masks, carries, states)
                    _trace_back(ids, first, last, output_sentences, states, in_union)
                start, stop = offsets[reference], offsets[reference + 1]
                hits[run, reference] = _credit(ids[start:stop], in_union[start:stop], output_ids, uncredited)
    return hits


@kernel
def _fill_states(
    ids: Ints, first: int, last: int, output_sentences: Ints, masks: Ints, carries: Ints, states: Ints
) -> None:
    """Write the state after each output word, stripe by stripe, for the reference sentence `ids[first:last]`."""
    output_start = output_sentences[0]
    output_length = output_sentences[-1] - output_start
    for index, start in enumerate(range(first, last, _STRIPE)):
        stripe = ids[start : min(start + _STRIPE, last)]
        continued = np.uint8(index > 0)
        row = index * output_length - output_start
        _set_masks(stripe, masks)
        for sentence in range(len(output_sentences) - 1):
            state = _ONES
            for position in range(output_sentences[sentence], output_sentences[sentence + 1]):
                mask = masks[uint64(ids[uint64(position)])]
                state, carries[uint64(position)] = _step(state, mask, carries[uint64(position)] & continued)
                states[uint64(row + position)] = state
        _clear_masks(stripe, masks)


@kernel
def _trace_back(ids: Ints, first: int, last: int, output_sentences: Ints, states: Ints, in_union: Flags) -> None:
    """Mark the words of the reference sentence that are in its longest subsequence with any output sentence.

    Of several longest subsequences, this takes the one that rouge-score takes.
    """
    output_start = output_sentences[0]
    output_length = output_sentences[-1] - output_start
    for sentence in range(len(output_sentences) - 1):
        sentence_start = output_sentences[sentence]
        # Positions in the reference and in the output.
        i = last - 1
        j = output_sentences[sentence + 1] - 1
        while i >= first and j >= sentence_start:
            stripe = (i - first) >> _STRIPE_BITS
            bit = (i - first) & (_STRIPE - 1)
            state = states[uint64(stripe * output_length + j - output_start)]
            as_long_without_i = bool((state >> uint64(bit)) & uint64(1))
            equal = ids[uint64(i)] == ids[uint64(j)]
            in_union[uint64(i)] |= equal
            # A match steps back in both texts, and else one does. A branch here could not be predicted.
            i -= equal | as_long_without_i
            j -= equal | (not as_long_without_i)


@kernel
def _credit(reference_ids: Ints, in_union: Flags, output_ids: Ints, uncredited: Ints) -> int:
    """Count the marked words, each at most as often as the output has it. Leaves the marks and the counts at zero."""
    for word in output_ids:
        uncredited[word] += 1
    hits = 0
    for position, word in enumerate(reference_ids):
        if in_union[position] and uncredited[word]:
            hits += 1
            uncredited[word] -= 1
        in_union[position] = False
    for word in output_ids:
        uncredited[word] = 0
    return hits
