"""The n-gram kernel that every n-gram metric counts with.

An n-gram is a node of a hashed trie: the pair of its first n-1 tokens' node and its last token. The whole pair is the
key, so counts are exact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import uint64

from metrics.arrays import Ints
from metrics.batch import Batch
from metrics.jit import kernel
from metrics.overlap.tokens import Tokens

# Where every n-gram starts. A trie is built for one order at a time, so this number clashes with no other.
_ROOT = 1
# A hash table has at least this many slots for each entry. One item's table is small, and can afford to be sparse.
_CORPUS_SLACK = 2
_ITEM_SLACK = 8
_FEWEST_TABLE_BITS = 4
# 2^64 over the golden ratio, for Knuth's multiplicative hashing.
_HASH_MULTIPLIER = uint64(0x9E3779B97F4A7C15)


class Bags(NamedTuple):
    """The distinct n-grams of one order in each text: text t has entries `offsets[t]` to `offsets[t + 1]`."""

    ngrams: Ints
    counts: Ints
    offsets: Ints

    @property
    def sizes(self) -> Ints:
        """How many distinct n-grams each text has."""
        return np.diff(self.offsets)

    @property
    def texts(self) -> Ints:
        """The text that each entry belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.sizes)


def ngram_totals(tokens: Tokens, order: int) -> Ints:
    """[text, n - 1]: how many n-grams each text has."""
    return np.asarray(np.maximum(tokens.lengths[:, None] - np.arange(order), 0))


def ngram_matches(tokens: Tokens, batch: Batch, order: int, *, pooled: bool = False) -> Ints:
    """Clipped matches as [run, reference, n - 1]; pooled, as [run, item, n - 1] against each n-gram's top count."""
    return _match(tokens.ids, tokens.offsets, batch.first_reference, batch.runs, order, pooled)


def ngram_bags(tokens: Tokens, order: int) -> Iterator[Bags]:
    """The bags of orders 1 to `order`, with n-grams numbered alike in all texts."""
    nodes = np.full(len(tokens.ids), _ROOT, np.uint32)
    for depth in range(order):
        yield Bags(*_bag(tokens.ids, tokens.offsets, nodes, depth))


@kernel
def _table_bits(entries: int, slack: int) -> int:
    """The base-2 logarithm of a hash table's size."""
    bits = _FEWEST_TABLE_BITS
    while 1 << bits < entries * slack:
        bits += 1
    return bits


@kernel
def _extend(ids: Ints, nodes: Ints, keys: Ints, values: Ints, bits: int, counts: Ints, size: int, grow: bool) -> int:
    """Move each of `nodes` down the trie by the token at the same index, and count where it lands.

    Node 0 stands for every n-gram that the trie lacks. With `grow` these are added instead. Returns the trie's size.
    """
    shift = uint64(64 - bits)
    mask = uint64((1 << bits) - 1)
    for position in range(len(ids)):
        # The added 1 keeps a key from being 0, which marks a free slot.
        key = (uint64(nodes[position]) << uint64(32)) | (uint64(ids[position]) + uint64(1))
        slot = (key * _HASH_MULTIPLIER) >> shift
        # One test for "found or free", which nearly always holds, where two would be mispredicted.
        while min(keys[slot] ^ key, keys[slot]) != 0:
            slot = (slot + uint64(1)) & mask
        if grow and not keys[slot]:
            size += 1
            keys[slot] = key
            values[slot] = size
        node = values[slot]
        nodes[position] = node
        counts[node] += 1
    return size


@kernel
def _collect(nodes: Ints, counts: Ints, bag_nodes: Ints, bag_counts: Ints, filled: int) -> int:
    """Move the counts of `nodes` to the end of a bag, leaving `counts` zero. Returns the bag's new end."""
    for node in nodes:
        # Always writing, and keeping only a node's first occurrence, avoids a mispredicted branch.
        bag_nodes[uint64(filled)] = node
        bag_counts[uint64(filled)] = counts[node]
        filled += counts[node] > 0
        counts[node] = 0
    return filled


@kernel
def _bag(ids: Ints, offsets: Ints, nodes: Ints, depth: int) -> tuple[Ints, Ints, Ints]:
    """The fields of `Bags` for n-grams of `depth + 1` tokens. `nodes` holds those one shorter, and is advanced."""
    bits = _table_bits(len(ids), _CORPUS_SLACK)
    keys = np.zeros(1 << bits, np.uint64)
    values = np.zeros(1 << bits, np.uint32)
    counts = np.zeros(len(ids) + 1, np.int32)
    bag_nodes = np.empty(len(ids) + 1, np.uint32)
    bag_counts = np.empty(len(ids) + 1, np.int32)
    bag_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        text_nodes = nodes[start : max(start, stop - depth)]
        size = _extend(ids[start + depth : stop], text_nodes, keys, values, bits, counts, size, grow=True)
        bag_offsets[text + 1] = _collect(text_nodes, counts, bag_nodes, bag_counts, bag_offsets[text])
    filled = bag_offsets[-1]
    return bag_nodes[:filled], bag_counts[:filled], bag_offsets


@kernel
def _match(ids: Ints, offsets: Ints, first_reference: Ints, runs: int, order: int, pooled: bool) -> Ints:
    """See `ngram_matches`. Each item gets a trie of its references alone, which is small enough to stay in cache."""
    items = len(first_reference) - 1
    references = first_reference[-1]
    matches = np.zeros((runs, items if pooled else references, order), np.int64)

    # All items share arrays that fit the one with the most reference tokens.
    most_tokens = 0
    for item in range(items):
        most_tokens = max(most_tokens, offsets[first_reference[item + 1]] - offsets[first_reference[item]])
    most_slots = 1 << _table_bits(most_tokens, _ITEM_SLACK)
    keys = np.zeros(most_slots, np.uint64)
    values = np.zeros(most_slots, np.uint32)
    counts = np.zeros(most_tokens + 1, np.int32)
    top_counts = np.zeros(most_tokens + 1, np.int32)
    bag_nodes = np.empty(most_tokens + 1, np.uint32)
    bag_counts = np.empty(most_tokens + 1, np.int32)
    bag_offsets = np.zeros(references + 1, np.int64)
    nodes = np.full(len(ids), _ROOT, np.uint32)

    for item in range(items):
        first, last = first_reference[item], first_reference[item + 1]
        bits = _table_bits(offsets[last] - offsets[first], _ITEM_SLACK)
        # One reference is its own pool, and that way is the faster.
        use_top_counts = pooled or last - first == 1
        for depth in range(order):
            # Build the trie and the bags of the references.
            keys[: 1 << bits] = 0
            values[: 1 << bits] = 0
            size = 0
            bag_offsets[first] = 0
            for reference in range(first, last):
                start, stop = offsets[reference], offsets[reference + 1]
                text_nodes = nodes[start : max(start, stop - depth)]
                size = _extend(ids[start + depth : stop], text_nodes, keys, values, bits, counts, size, grow=True)
                bag_offsets[reference + 1] = _collect(text_nodes, counts, bag_nodes, bag_counts, bag_offsets[reference])
            top_counts[: size + 1] = 0
            if use_top_counts:
                for entry in range(bag_offsets[last]):
                    top_counts[bag_nodes[entry]] = max(top_counts[bag_nodes[entry]], bag_counts[entry])

            # Count each output's n-grams in that trie, and clip the counts.
            for run in range(runs):
                output = references + run * items + item
                start, stop = offsets[output], offsets[output + 1]
                _extend(ids[start + depth : stop], nodes[start:stop], keys, values, bits, counts, size, grow=False)
                if use_top_counts:
                    total = 0
                    for node in range(size + 1):
                        total += min(counts[node], top_counts[node])
                    matches[run, item if pooled else first, depth] = total
                else:
                    for reference in range(first, last):
                        total = 0
                        for entry in range(uint64(bag_offsets[reference]), uint64(bag_offsets[reference + 1])):
                            total += min(counts[bag_nodes[entry]], bag_counts[entry])
                        matches[run, reference, depth] = total
                counts[: size + 1] = 0
    return matches
