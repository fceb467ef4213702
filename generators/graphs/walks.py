"""Random walks under node2vec's rule (Grover and Leskovec 2016)."""

import numpy as np

from metrics.arrays import Ints
from metrics.graph import Graph
from metrics.jit import kernel


@kernel
def _fill(walks: Ints, offsets: Ints, neighbours: Ints, back_weight: float, away_weight: float, seed: int) -> None:
    """Continue each walk from its first node, by rejection sampling, which needs no table for each edge.

    A node's neighbours are neighbours[offsets[node] : offsets[node + 1]], in order.
    """
    np.random.seed(seed)
    largest_weight = max(back_weight, 1, away_weight)
    is_uniform = back_weight == away_weight == 1
    for walk in walks:
        for position in range(1, len(walk)):
            current = walk[position - 1]
            degree = offsets[current + 1] - offsets[current]
            # A node with no neighbours keeps the walk where it is.
            proposed = current
            while degree:
                proposed = neighbours[offsets[current] + int(np.random.random() * degree)]
                if position == 1 or degree == 1 or is_uniform:
                    break
                previous = walk[position - 2]
                near_previous = neighbours[offsets[previous] : offsets[previous + 1]]
                index = min(np.searchsorted(near_previous, proposed), len(near_previous) - 1)
                if proposed == previous:
                    weight = back_weight
                elif proposed == near_previous[index]:
                    weight = 1.0
                else:
                    weight = away_weight
                if np.random.random() * largest_weight < weight:
                    break
            walk[position] = proposed


def sample_walks(graph: Graph, starts: Ints, length: int, rng: np.random.Generator, p: float = 1, q: float = 1) -> Ints:
    """[walk, position]. A step back has the weight 1/p, one to the previous node's neighbour 1, and any other 1/q."""
    walks = np.empty((len(starts), length), np.int64)
    walks[:, 0] = starts
    offsets, neighbours = graph.adjacency
    _fill(walks, offsets, neighbours, 1 / p, 1 / q, int(rng.integers(2**32)))
    return walks


def first_nodes(size: int, count: int, rng: np.random.Generator) -> Ints:
    """Nodes to start walks from: all of them in a random order, repeated as far as `count`."""
    return np.resize(rng.permutation(size), count)
