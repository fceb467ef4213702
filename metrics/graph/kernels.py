"""Compiled passes over a graph."""

from typing import Any

import numpy as np

from metrics.arrays import Flags, Ints
from metrics.jit import kernel

# A search follows 64 sources in each word.
WORDS = 4


@kernel
def adjacency(size: int, edges: Ints) -> tuple[Ints, Ints]:
    starts = np.zeros(size + 1, np.int64)
    for node in edges.ravel():
        starts[node + 1] += 1
    starts = starts.cumsum()
    filled, neighbours = starts.copy(), np.empty(2 * len(edges), np.int32)
    # The edges are sorted, so each node's neighbours arrive in order.
    for at in range(len(edges)):
        for side in range(2):
            neighbours[filled[edges[at, side]]] = edges[at, 1 - side]
            filled[edges[at, side]] += 1
    return starts, neighbours


@kernel
def join(size: int, edges: Ints) -> tuple[Ints, Flags]:
    """Union-find: each node's root, and the edges that joined two components when their turn came."""
    parents, joining = np.arange(size), np.zeros(len(edges), np.bool_)
    for at in range(len(edges)):
        first, second = edges[at, 0], edges[at, 1]
        while parents[first] != first:
            parents[first] = parents[parents[first]]
            first = parents[first]
        while parents[second] != second:
            parents[second] = parents[parents[second]]
            second = parents[second]
        parents[max(first, second)], joining[at] = min(first, second), first != second
    for node in range(size):
        parents[node] = parents[parents[node]]
    return parents, joining


@kernel
def triangles(starts: Ints, neighbours: Ints) -> Ints:
    """Each edge points to its end of higher degree, which bounds the work by edges^1.5 (Chiba and Nishizeki 1985)."""
    size = len(starts) - 1
    ranks = (starts[1:] - starts[:-1]) * size + np.arange(size)
    ends, higher = np.zeros(size + 1, np.int64), np.empty(len(neighbours) // 2 + 1, np.uint32)
    for node in range(size):
        filled = ends[node]
        for other in neighbours[starts[node] : starts[node + 1]]:
            higher[filled] = other
            filled += ranks[other] > ranks[node]
        ends[node + 1] = filled
    counts, marked = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for node in range(size):
        own = higher[ends[node] : ends[node + 1]]
        marked[own] = 1
        for second in own:
            found = 0
            for third in higher[ends[second] : ends[second + 1]]:
                found += marked[third]
                counts[third] += marked[third]
            counts[second] += found
            counts[node] += found
        marked[own] = 0
    return counts


@kernel
def _bits(word: Any) -> Any:
    """LLVM turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@kernel
def distances(starts: Ints, neighbours: Ints, sources: Ints) -> tuple[int, int]:
    """The sum of the distances from the sources to what they reach, and the number of those.

    A node holds a bit for each source, so one pass over an edge serves them all (Then et al. 2014).
    """
    size, total, count = len(starts) - 1, 0, 0
    seen, front, following = np.zeros((3, size, WORDS), np.uint64)
    active, touched, stamps = np.empty(size, np.int32), np.empty(size + 1, np.int32), np.zeros(size, np.int64)
    actives, depth = len(sources), 0
    for at, source in enumerate(sources):
        seen[source, at // 64] = front[source, at // 64] = np.uint64(1) << np.uint64(at % 64)
        active[at] = source
    while actives:
        depth, reached = depth + 1, 0
        for node in active[:actives]:
            for other in neighbours[starts[node] : starts[node + 1]]:
                for word in range(WORDS):
                    following[other, word] |= front[node, word]
                touched[reached] = other
                reached += stamps[other] != depth
                stamps[other] = depth
        actives = 0
        for node in touched[:reached]:
            fresh = 0
            for word in range(WORDS):
                front[node, word] = following[node, word] & ~seen[node, word]
                seen[node, word] |= front[node, word]
                following[node, word] = 0
                fresh += _bits(front[node, word])
            total, count = total + fresh * depth, count + fresh
            active[actives] = node
            actives += fresh > 0
    return total, count
