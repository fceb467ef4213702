"""A graph's edges, divided for training, validation and testing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.errors import InputError
from metrics.graph import kernels
from metrics.graph.graphs import Graph, pair_keys, pairs_of


class HeldOut(NamedTuple):
    """Equally many of each, as [pair, 2]."""

    edges: Ints
    non_edges: Ints

    def scored_by(self, scorer: Callable[[Ints], Floats]) -> Floats:
        """[2, pair]"""
        return np.array([scorer(self.edges), scorer(self.non_edges)], float)


class Split(NamedTuple):
    training: Graph
    validation: HeldOut
    test: HeldOut


def non_edges(graph: Graph, count: int, rng: np.random.Generator) -> Ints:
    """Distinct pairs, drawn uniformly."""
    free = graph.size * (graph.size - 1) // 2 - len(graph)
    if free < count:
        raise InputError(f"The graph is too dense: {count:,} pairs without an edge are needed, and it has {free:,}.")
    keys: Ints = np.zeros(0, np.int64)
    while len(keys) < count:
        pairs = rng.integers(graph.size, size=(2 * count + 64, 2))
        keys = np.append(keys, pair_keys(pairs[(pairs[:, 0] != pairs[:, 1]) & ~graph.has(pairs)], graph.size))
        keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
    return pairs_of(keys[:count], graph.size)


def split_graph(graph: Graph, seed: int = 0) -> Split:
    """85%, 10% and 5%, with a spanning tree kept for training (Bojchevski et al. 2018).

    The generator's seed includes a hash of the whole graph, so only those who have that can repeat the draw.
    """
    rng = np.random.default_rng([seed, int(graph.digest, 16)])
    # With a known order of the nodes, the tree would show which pairs cannot be test edges.
    edges = graph.edges[pair_keys(rng.permutation(graph.size)[graph.edges], graph.size).argsort()]
    in_tree = kernels.join(graph.size, edges)[1]
    spare = rng.permutation(edges[~in_tree])
    held_out, kept = np.split(spare, [len(graph) - len(graph) * 85 // 100])
    if len(held_out) < 2:
        raise InputError(
            "The graph is too small, or too like a tree: under two edges can be held out without cutting it."
        )
    absent, cut = non_edges(graph, len(held_out), rng), len(held_out) * 2 // 3
    training = Graph(graph.size, np.concatenate([edges[in_tree], kept]))
    return Split(training, HeldOut(held_out[:cut], absent[:cut]), HeldOut(held_out[cut:], absent[cut:]))
