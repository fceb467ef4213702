"""A graph's edges, divided for training, validation and testing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.errors import InputError
from metrics.graph import kernels
from metrics.graph.graphs import Graph, pair_keys, pairs_of

_TRAINING_PERCENT = 85
# Pairs are drawn in rounds of twice the number wanted, and this many more.
_SPARE_DRAWS = 64


class HeldOut(NamedTuple):
    """Edges that training does not see, and equally many pairs that are no edge, each as [pair, 2]."""

    edges: Ints
    non_edges: Ints

    def scored_by(self, scorer: Callable[[Ints], Floats]) -> Floats:
        """[2, pair]: the scores of the edges, and those of the non-edges."""
        return np.array([scorer(self.edges), scorer(self.non_edges)], float)


class Split(NamedTuple):
    """The graph to train on, the pairs that may stop the training, and the pairs that score it."""

    training: Graph
    validation: HeldOut
    test: HeldOut


def non_edges(graph: Graph, count: int, rng: np.random.Generator) -> Ints:
    """That many distinct pairs that are no edge, drawn uniformly."""
    free = graph.size * (graph.size - 1) // 2 - len(graph)
    if free < count:
        raise InputError(f"The graph is too dense: {count:,} pairs without an edge are needed, and it has {free:,}.")
    keys: Ints = np.zeros(0, np.int64)
    while len(keys) < count:
        pairs = rng.integers(graph.size, size=(2 * count + _SPARE_DRAWS, 2))
        usable = (pairs[:, 0] != pairs[:, 1]) & ~graph.has(pairs)
        keys = np.append(keys, pair_keys(pairs[usable], graph.size))
        # Repeats go, and the order of the draw stays.
        _, first_draws = np.unique(keys, return_index=True)
        keys = keys[np.sort(first_draws)]
    return pairs_of(keys[:count], graph.size)


def split_graph(graph: Graph, seed: int = 0) -> Split:
    """Divide the edges as 85%, 10% and 5%, with a spanning tree kept for training (Bojchevski et al. 2018).

    Args:
        graph: The whole graph.
        seed: It is joined with a hash of the whole graph, so only those who have that can repeat the draw.

    Returns:
        The training graph, and the held-out pairs for validation and for the test.

    Example:
        >>> grid = Graph(20, [(node, node + step) for step in (1, 2, 3) for node in range(20 - step)])
        >>> split = split_graph(grid)
        >>> len(split.training), len(split.validation.edges), len(split.test.edges)
        (45, 6, 3)
    """
    rng = np.random.default_rng([seed, int(graph.digest, 16)])
    # With a known order of the nodes, the tree would show which pairs cannot be test edges.
    renumbered = rng.permutation(graph.size)[graph.edges]
    edges = graph.edges[pair_keys(renumbered, graph.size).argsort()]
    _, in_tree = kernels.union_find(graph.size, edges)

    spare = rng.permutation(edges[~in_tree])
    training_count = len(graph) * _TRAINING_PERCENT // 100
    held_out, kept = np.split(spare, [len(graph) - training_count])
    if len(held_out) < 2:
        raise InputError(
            "The graph is too small, or too like a tree: under two edges can be held out without cutting it."
        )
    absent = non_edges(graph, len(held_out), rng)
    validation_count = len(held_out) * 2 // 3
    return Split(
        training=Graph(graph.size, np.concatenate([edges[in_tree], kept])),
        validation=HeldOut(held_out[:validation_count], absent[:validation_count]),
        test=HeldOut(held_out[validation_count:], absent[validation_count:]),
    )
