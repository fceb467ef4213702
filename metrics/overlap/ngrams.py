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


class Bags(NamedTuple):
    """The distinct n-grams of one order in each text: text t has entries `offsets[t]` to `offsets[t + 1]`."""

    ngrams: Ints
    counts: Ints
    offsets: Ints

    @property
    def texts(self) -> Ints:
        """The text that each entry belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def ngram_totals(tokens: Tokens, order: int) -> Ints:
    """[text, n - 1]: how many n-grams each text has."""
    return np.asarray(np.maximum(tokens.lengths[:, None] - np.arange(order), 0))


def ngram_matches(tokens: Tokens, batch: Batch, order: int, *, pooled: bool = False) -> Ints:
    """Clipped matches as [run, reference, n - 1]; pooled, as [run, item, n - 1] against each n-gram's top count."""
    return _match(tokens.ids, tokens.offsets, batch.first_reference, batch.runs, order, pooled)


def ngram_bags(tokens: Tokens, order: int) -> Iterator[Bags]:
    """The bags of orders 1 to `order`, with n-grams numbered alike in all texts."""
    nodes = np.ones(len(tokens.ids), np.uint32)
    for depth in range(order):
        yield Bags(*_bag(tokens.ids, tokens.offsets, nodes, depth))


@kernel
def _table_bits(entries: int, slack: int) -> int:
    bits = 4
    while 1 << bits < entries * slack:
        bits += 1
    return bits


@kernel
def _extend(ids: Ints, nodes: Ints, keys: Ints, values: Ints, bits: int, counts: Ints, size: int, grow: bool) -> int:
    """Move each of `nodes` down the trie by the token at the same index, and count where it lands.

    Node 0 stands for every n-gram that the trie lacks. With `grow` these are added instead. Returns the trie's size.
    """
    shift, mask = uint64(64 - bits), uint64((1 << bits) - 1)
    for position in range(len(ids)):
        key = uint64(nodes[position]) << uint64(32) | uint64(ids[position]) + uint64(1)
        slot = (key * uint64(0x9E3779B97F4A7C15)) >> shift
        # One test for "found or free", which nearly always holds, where two would be mispredicted.
        while min(keys[slot] ^ key, keys[slot]) != 0:
            slot = (slot + uint64(1)) & mask
        if grow and not keys[slot]:
            size += 1
            keys[slot], values[slot] = key, size
        node = nodes[position] = values[slot]
        counts[node] += 1
    return size


@kernel
def _collect(nodes: Ints, counts: Ints, bag_nodes: Ints, bag_counts: Ints, filled: int) -> int:
    """Move the counts of `nodes` to the end of a bag, leaving `counts` zero."""
    for node in nodes:
        bag_nodes[uint64(filled)], bag_counts[uint64(filled)] = node, counts[node]
        filled += counts[node] > 0
        counts[node] = 0
    return filled


@kernel
def _bag(ids: Ints, offsets: Ints, nodes: Ints, depth: int) -> tuple[Ints, Ints, Ints]:
    bits = _table_bits(len(ids), 2)
    keys, values = np.zeros(1 << bits, np.uint64), np.zeros(1 << bits, np.uint32)
    counts = np.zeros(len(ids) + 1, np.int32)
    bag_nodes, bag_counts = np.empty(len(ids) + 1, np.uint32), np.empty(len(ids) + 1, np.int32)
    bag_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        own = nodes[start : max(start, stop - depth)]
        size = _extend(ids[start + depth : stop], own, keys, values, bits, counts, size, True)
        bag_offsets[text + 1] = _collect(own, counts, bag_nodes, bag_counts, bag_offsets[text])
    return bag_nodes[: bag_offsets[-1]], bag_counts[: bag_offsets[-1]], bag_offsets


@kernel
def _match(ids: Ints, offsets: Ints, first_reference: Ints, runs: int, order: int, pooled: bool) -> Ints:
    items, references = len(first_reference) - 1, first_reference[-1]
    matches = np.zeros((runs, items if pooled else references, order), np.int64)
    most = 0
    for item in range(items):
        most = max(most, offsets[first_reference[item + 1]] - offsets[first_reference[item]])
    keys, values = np.zeros(1 << _table_bits(most, 8), np.uint64), np.zeros(1 << _table_bits(most, 8), np.uint32)
    counts, top_counts = np.zeros(most + 1, np.int32), np.zeros(most + 1, np.int32)
    bag_nodes, bag_counts = np.empty(most + 1, np.uint32), np.empty(most + 1, np.int32)
    bag_offsets = np.zeros(references + 1, np.int64)
    nodes = np.ones(len(ids), np.uint32)
    for item in range(items):
        first, last = first_reference[item], first_reference[item + 1]
        bits = _table_bits(offsets[last] - offsets[first], 8)
        merged = pooled or last - first == 1
        for depth in range(order):
            keys[: 1 << bits] = 0
            values[: 1 << bits] = 0
            size = bag_offsets[first] = 0
            for text in range(first, last):
                start, stop = offsets[text], offsets[text + 1]
                own = nodes[start : max(start, stop - depth)]
                size = _extend(ids[start + depth : stop], own, keys, values, bits, counts, size, True)
                bag_offsets[text + 1] = _collect(own, counts, bag_nodes, bag_counts, bag_offsets[text])
            top_counts[: size + 1] = 0
            for entry in range(bag_offsets[last] if merged else 0):
                top_counts[bag_nodes[entry]] = max(top_counts[bag_nodes[entry]], bag_counts[entry])
            for run in range(runs):
                text = references + run * items + item
                start, stop = offsets[text], offsets[text + 1]
                _extend(ids[start + depth : stop], nodes[start:stop], keys, values, bits, counts, size, False)
                if merged:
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
