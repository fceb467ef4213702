"""Pearson's r, Spearman's rho and Kendall's tau-b of pairs that each count a whole number of times.

A bootstrap draw changes how often a pair counts but not the order of the pairs. So they are sorted once, and a draw
costs a few passes and one count of discordant pairs (as in Knight 1966, here with a Fenwick tree). The innermost loops
all run over draws: these take the same path through the tree, so the processor handles several in one instruction.

Results end in an axis of the three coefficients, all NaN where either side does not vary.
"""

import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.cores import usable_cores
from metrics.jit import kernel

# The rows of one side's sums.
_SUMS = 4
_TOTAL, _MEAN, _TIED, _RANK_SQUARES = range(_SUMS)
# The last axis of the results.
_COEFFICIENTS = 3
_PEARSON, _SPEARMAN, _KENDALL = range(_COEFFICIENTS)


class _Side(NamedTuple):
    """One side of rows of pairs."""

    values: Floats
    levels: Ints  # each value's position among the distinct values of its row

    def reordered(self, order: Ints) -> "_Side":
        return _Side(np.take_along_axis(self.values, order, axis=1), np.take_along_axis(self.levels, order, axis=1))


def row_coefficients(x: Floats, y: Floats) -> Floats:
    """The coefficients within each row of two [rows, pairs] arrays, over the pairs that have both values.

    Example:
        >>> row_coefficients(np.array([[1.0, 2, 3, 4]]), np.array([[1.0, 3, 2, 10]])).round(2).tolist()
        [[0.82, 0.8, 0.67]]
    """
    coefficients = np.full((len(x), _COEFFICIENTS), np.nan)
    if x.size:
        paired = ~(np.isnan(x) | np.isnan(y))
        first, second, _ = _sorted_pairs(np.where(paired, x, np.nan), np.where(paired, y, np.nan))
        # One draw, in which all pairs are one cluster that counts once.
        clusters = np.zeros(x.shape[1], dtype=np.int64)
        once = np.ones((1, 1), dtype=np.int32)
        _each_row(*first, *second, paired.sum(axis=1), clusters, once, coefficients.reshape(-1, 1, _COEFFICIENTS))
    return coefficients


def resampled_coefficients(x: Floats, y: Floats, clusters: Ints, blocks: Iterable[Floats]) -> Floats:
    """The coefficients of complete pairs in each draw. A block [draws, clusters] says how often each cluster counts."""
    first, second, order = _sorted_pairs(x[None], y[None])
    sorted_clusters = clusters[order[0]].astype(np.int64)

    def correlate(block: Floats) -> Floats:
        coefficients = np.full((1, len(block), _COEFFICIENTS), np.nan)
        counts = np.ascontiguousarray(block.T, dtype=np.int32)
        _each_row(*first, *second, np.array([len(x)]), sorted_clusters, counts, coefficients)
        return np.asarray(coefficients[0])

    results = [np.empty((0, _COEFFICIENTS))]
    remaining = iter(blocks)
    with ThreadPoolExecutor(usable_cores()) as pool:
        # A few at a time, because `map` would draw every block at once and hold them all in memory.
        while batch := list(islice(remaining, usable_cores())):
            results.extend(pool.map(correlate, batch))
    return np.concatenate(results)


def _sorted_pairs(x: Floats, y: Floats) -> tuple[_Side, _Side, Ints]:
    """Both sides in order of the first and then the second, missing pairs last, and that order."""
    # The coefficients are symmetric and the tree is over the second side's levels, so that is the one with fewer.
    second, first = sorted((_side(x), _side(y)), key=lambda side: int(side.levels.max()))
    order = np.argsort(first.levels * x.shape[1] + second.levels, axis=1, kind="stable")
    return first.reordered(order), second.reordered(order), order


def _side(values: Floats) -> _Side:
    values = np.ascontiguousarray(values, dtype=np.float64)
    order = np.argsort(values, axis=1)
    ascending = np.take_along_axis(values, order, axis=1)
    levels = np.zeros(values.shape, dtype=np.int64)
    np.put_along_axis(levels, order[:, 1:], np.cumsum(ascending[:, 1:] != ascending[:, :-1], axis=1), axis=1)
    # Scaling by a power of two is exact and keeps squares in range; centring keeps a large offset out of the sums.
    _, exponent = np.frexp(np.fmax.reduce(np.abs(values), axis=1, keepdims=True, initial=0.0))
    median = np.take_along_axis(ascending, (~np.isnan(values)).sum(axis=1, keepdims=True) // 2, axis=1)
    return _Side(np.ldexp(values, -exponent) - np.ldexp(median, -exponent), levels)


@kernel
def _each_row(
    x: Floats, x_levels: Ints, y: Floats, y_levels: Ints, lengths: Ints, clusters: Ints, counts: Ints, out: Floats
) -> None:
    """Fill out[row, draw] from the first lengths[row] pairs. Pair i counts counts[clusters[i], draw] times."""
    draws = counts.shape[1]
    for row in range(len(lengths)):
        members = clusters[: lengths[row]]
        if len(members) < 2:
            continue
        x_ranks, x_sums = _margin(x[row], x_levels[row], members, counts)
        y_ranks, y_sums = _margin(y[row], y_levels[row], members, counts)
        discordant, tied_in_both = _pair_counts(x_levels[row], y_levels[row], len(y_ranks), members, counts)

        # Sums of products, of the deviations and of the ranks.
        xx = np.zeros(draws)
        yy = np.zeros(draws)
        xy = np.zeros(draws)
        rank_products = np.zeros(draws)
        x_means, y_means = x_sums[_MEAN], y_sums[_MEAN]
        for pair in range(len(members)):
            cluster = members[pair]
            x_level, y_level = x_levels[row, pair], y_levels[row, pair]
            x_value, y_value = x[row, pair], y[row, pair]
            for draw in range(draws):
                count = float(counts[cluster, draw])
                x_deviation, y_deviation = x_value - x_means[draw], y_value - y_means[draw]
                xx[draw] += count * x_deviation * x_deviation
                yy[draw] += count * y_deviation * y_deviation
                xy[draw] += count * x_deviation * y_deviation
            for draw in range(draws):
                rank_products[draw] += float(counts[cluster, draw]) * x_ranks[x_level, draw] * y_ranks[y_level, draw]

        for draw in range(draws):
            # Pairs of pairs are counted in both orders and with themselves, so that n pairs make n squared.
            everything = x_sums[_TOTAL, draw] * x_sums[_TOTAL, draw]
            x_untied, y_untied = everything - x_sums[_TIED, draw], everything - y_sums[_TIED, draw]
            if x_untied > 0 and y_untied > 0:
                untied_in_both = x_untied + y_untied - everything + tied_in_both[draw]
                rank_squares = x_sums[_RANK_SQUARES, draw] * y_sums[_RANK_SQUARES, draw]
                out[row, draw, _PEARSON] = _cosine(xy[draw], xx[draw] * yy[draw])
                out[row, draw, _SPEARMAN] = _cosine(rank_products[draw], rank_squares)
                out[row, draw, _KENDALL] = _cosine(untied_in_both - 4 * discordant[draw], x_untied * y_untied)


@kernel
def _cosine(product: float, squares: float) -> float:
    return min(max(product / math.sqrt(squares), -1.0), 1.0) if squares > 0 else math.nan


@kernel
def _margin(values: Floats, levels: Ints, members: Ints, counts: Ints) -> tuple[Ints, Floats]:
    """For one side: twice each level's centred midrank, [levels, draws], and its sums, [4, draws]."""
    draws = counts.shape[1]
    highest = 0
    for pair in range(len(members)):
        highest = max(highest, levels[pair])
    ranks = np.zeros((highest + 1, draws), dtype=np.int32)  # holds each level's size until its rank is known
    sums = np.zeros((_SUMS, draws))
    for pair in range(len(members)):
        cluster = members[pair]
        level = levels[pair]
        value = values[pair]
        for draw in range(draws):
            ranks[level, draw] += counts[cluster, draw]
            sums[_TOTAL, draw] += counts[cluster, draw]
            sums[_MEAN, draw] += counts[cluster, draw] * value
    for draw in range(draws):
        sums[_MEAN, draw] /= sums[_TOTAL, draw]
    below = np.zeros(draws)
    for level in range(highest + 1):
        for draw in range(draws):
            size = float(ranks[level, draw])
            rank = 2 * below[draw] + size - sums[_TOTAL, draw]
            ranks[level, draw] = rank
            below[draw] += size
            sums[_TIED, draw] += size * size
            sums[_RANK_SQUARES, draw] += size * rank * rank
    return ranks, sums


@kernel
def _pair_counts(x_levels: Ints, y_levels: Ints, size: int, members: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """In each draw: the discordant pairs of pairs, and the sum of the squared sizes of the ties in both sides."""
    draws = counts.shape[1]
    tree = np.zeros((size + 1, draws), dtype=np.int32)
    higher = np.zeros(draws, dtype=np.int32)
    discordant = np.zeros(draws)
    tied = np.zeros(draws)
    tie_size = np.zeros(draws)
    for pair in range(len(members)):
        cluster = members[pair]
        # Earlier pairs have a lower x, or the same x and no higher y: those with a higher y are the discordant ones.
        leaf = size - y_levels[pair]  # counted from the top, so that they form a prefix
        node = leaf - 1
        while node > 0:
            for draw in range(draws):
                higher[draw] += tree[node, draw]
            node &= node - 1
        node = leaf
        while node <= size:
            for draw in range(draws):
                tree[node, draw] += counts[cluster, draw]
            node += node & -node
        same_tie = pair > 0 and x_levels[pair] == x_levels[pair - 1] and y_levels[pair] == y_levels[pair - 1]
        for draw in range(draws):
            count = float(counts[cluster, draw])
            earlier = tie_size[draw] if same_tie else 0.0
            tied[draw] += count * (2 * earlier + count)
            tie_size[draw] = earlier + count
            discordant[draw] += count * higher[draw]
            higher[draw] = 0
    return discordant, tied
