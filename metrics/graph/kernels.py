"""Compiled passes over a graph."""

from typing import Any

import numpy as np

from metrics.arrays import Flags, Ints
from metrics.jit import kernel

# A search follows one source in each bit of a few machine words.
_WORD_BITS = 64
_WORDS = 4
MOST_SOURCES = _WORDS * _WORD_BITS


@kernel
def adjacency(size: int, edges: Ints) -> tuple[Ints, Ints]:
    """Compressed sparse rows: where each node's neighbours start, and all the neighbours."""
    starts = np.zeros(size + 1, np.int64)
    for node in edges.ravel():
        starts[node + 1] += 1
    starts = starts.cumsum()
    filled = starts.copy()
    neighbours = np.empty(2 * len(edges), np.int32)
    # The edges are sorted, so each node's neighbours arrive in order.
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        neighbours[filled[first]] = second
        filled[first] += 1
        neighbours[filled[second]] = first
        filled[second] += 1
    return starts, neighbours


@kernel
def union_find(size: int, edges: Ints) -> tuple[Ints, Flags]:
    """Each node's root, and the edges that joined two components when their turn came."""
    parents = np.arange(size)
    joining = np.zeros(len(edges), np.bool_)
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        # Climb to both roots, halving the paths on the way.
        while parents[first] != first:
            parents[first] = parents[parents[first]]
            first = parents[first]
        while parents[second] != second:
            parents[second] = parents[parents[second]]
            second = parents[second]
        parents[max(first, second)] = min(first, second)
        joining[edge] = first != second
    # No parent is greater than its child, so in this order each parent already points to its root.
    for node in range(size):
        parents[node] = parents[parents[node]]
    return parents, joining


@kernel
def triangles(starts: Ints, neighbours: Ints) -> Ints:
    """The number of triangles through each node.

    Each edge points to its end of higher degree, which bounds the work by edges^1.5 (Chiba and Nishizeki 1985).
    """
    size = len(starts) - 1
    degrees = starts[1:] - starts[:-1]
    # By degree, and then by number.
    ranks = degrees * size + np.arange(size)

    # Each node's neighbours of higher rank, as compressed sparse rows.
    higher_starts = np.zeros(size + 1, np.int64)
    higher = np.empty(len(neighbours) // 2 + 1, np.uint32)
    for node in range(size):
        filled = higher_starts[node]
        for other in neighbours[starts[node] : starts[node + 1]]:
            # Always writing, and keeping only some, avoids a mispredicted branch.
            higher[filled] = other
            filled += ranks[other] > ranks[node]
        higher_starts[node + 1] = filled

    # A triangle is found once, from its node of lowest rank.
    counts = np.zeros(size, np.int64)
    marked = np.zeros(size, np.int64)
    for node in range(size):
        own = higher[higher_starts[node] : higher_starts[node + 1]]
        marked[own] = 1
        for second in own:
            found = 0
            for third in higher[higher_starts[second] : higher_starts[second + 1]]:
                found += marked[third]
                counts[third] += marked[third]
            counts[second] += found
            counts[node] += found
        marked[own] = 0
    return counts


@kernel
def _count_bits(word: Any) -> Any:
    """LLVM turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count


@kernel
def distances(starts: Ints, neighbours: Ints, sources: Ints) -> tuple[int, int]:
    """The sum of the distances from at most MOST_SOURCES sources to what they reach, and the number of those.

    A node holds a bit for each source, so one pass over an edge serves all their searches (Then et al. 2014).
    """
    size = len(starts) - 1
    # The searches that have ever reached each node, those that did at the last depth, and those that do at this.
    seen, frontier, next_frontier = np.zeros((3, size, _WORDS), np.uint64)
    # The nodes on any search's frontier, and their neighbours. Both lists are always written and sometimes kept.
    active = np.empty(size, np.int32)
    touched = np.empty(size + 1, np.int32)
    touched_at_depth = np.zeros(size, np.int64)
    for index, source in enumerate(sources):
        bit = np.uint64(1) << np.uint64(index % _WORD_BITS)
        seen[source, index // _WORD_BITS] = bit
        frontier[source, index // _WORD_BITS] = bit
        active[index] = source

    active_count = len(sources)
    depth = 0
    total = 0
    count = 0
    while active_count:
        depth += 1
        touched_count = 0
        for node in active[:active_count]:
            for other in neighbours[starts[node] : starts[node + 1]]:
                for word in range(_WORDS):
                    next_frontier[other, word] |= frontier[node, word]
                touched[touched_count] = other
                touched_count += touched_at_depth[other] != depth
                touched_at_depth[other] = depth
        active_count = 0
        for node in touched[:touched_count]:
            arrivals = 0
            for word in range(_WORDS):
                frontier[node, word] = next_frontier[node, word] & ~seen[node, word]
                seen[node, word] |= frontier[node, word]
                next_frontier[node, word] = 0
                arrivals += _count_bits(frontier[node, word])
            total += arrivals * depth
            count += arrivals
            active[active_count] = node
            active_count += arrivals > 0
    return total, count
