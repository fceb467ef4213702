"""Random walks under node2vec's rule (Grover and Leskovec 2016)."""

import numpy as np

from metrics.arrays import Ints
from metrics.graph import Graph
from metrics.jit import kernel


@kernel
def _fill(walks: Ints, starts: Ints, neighbours: Ints, back: float, away: float, seed: int) -> None:
    """By rejection, which needs no table for each edge."""
    np.random.seed(seed)
    most = max(back, 1, away)
    for walk in walks:
        for at in range(1, len(walk)):
            first, degree = starts[walk[at - 1]], starts[walk[at - 1] + 1] - starts[walk[at - 1]]
            walk[at] = walk[at - 1]
            while degree:
                walk[at] = neighbours[first + int(np.random.random() * degree)]
                if at == 1 or degree == 1 or back == away == 1:
                    break
                near = neighbours[starts[walk[at - 2]] : starts[walk[at - 2] + 1]]
                shared = near[min(np.searchsorted(near, walk[at]), len(near) - 1)] == walk[at]
                if np.random.random() * most < (back if walk[at] == walk[at - 2] else 1 if shared else away):
                    break


def sample_walks(graph: Graph, first: Ints, length: int, rng: np.random.Generator, p: float = 1, q: float = 1) -> Ints:
    """[walk, position]. A step back has the weight 1/p, one to the previous node's neighbour 1, and any other 1/q."""
    walks = np.empty((len(first), length), np.int64)
    walks[:, 0] = first
    _fill(walks, *graph.adjacency, 1 / p, 1 / q, int(rng.integers(2**32)))
    return walks


def first_nodes(size: int, count: int, rng: np.random.Generator) -> Ints:
    """Uniform, and as even as can be."""
    return np.resize(rng.permutation(size), count)
