"""A simple undirected graph on the nodes 0 to size - 1."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.arrays import Flags, Ints
from metrics.errors import InputError
from metrics.graph import kernels


def pair_keys(pairs: Ints, size: int) -> Ints:
    """One number for each pair, whichever way round it is given."""
    first, second = pairs.astype(np.int64, copy=False).T
    return np.asarray(np.minimum(first, second) * size + np.maximum(first, second))


def pairs_of(keys: Ints, size: int) -> Ints:
    """The pairs of those keys as [pair, 2], with the smaller node first."""
    return np.stack(np.divmod(keys, max(size, 1)), axis=1)


def distinct(keys: Ints) -> Ints:
    """Each key once, sorted. np.unique hashes first, which takes several times as long."""
    ordered = np.sort(keys)
    return np.asarray(ordered[np.diff(ordered, prepend=ordered[:1] - 1) != 0])


def look_up(keys: Ints, values: Any, wanted: Ints, default: float) -> Any:
    """The value of each wanted key, or the default. The `keys` must be sorted."""
    if not len(keys):
        return np.full(wanted.shape, default)
    positions = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return np.where(keys[positions] == wanted, values[positions], default)


def among(keys: Ints, wanted: Ints) -> Flags:
    """Whether each wanted key is one of the sorted `keys`."""
    return np.asarray(look_up(keys, keys, wanted, -1) >= 0)


class Graph:
    """A simple undirected graph. Its length is its number of edges.

    Args:
        size: The number of nodes.
        pairs: The edges, as pairs of nodes from 0 to size - 1. Direction, repeats and self-loops are dropped.

    Attributes:
        size: The number of nodes.
        edges: [edge, 2], sorted, with the smaller node first.
        keys: The `pair_keys` of the edges.

    Raises:
        InputError: If an edge is not a pair of such nodes.

    Example:
        >>> path = Graph(3, [(1, 0), (0, 1), (1, 2), (2, 2)])
        >>> path.edges.tolist(), path.degrees.tolist()
        ([[0, 1], [1, 2]], [1, 2, 1])
    """

    def __init__(self, size: int, pairs: ArrayLike) -> None:
        given = np.asarray(pairs)
        if given.size and (given.dtype.kind not in "iu" or given.shape[1:] != (2,)):
            raise InputError("Edges must be pairs of whole numbers.")
        if given.size and not 0 <= given.min() <= given.max() < size:
            raise InputError(f"Nodes must be numbered from 0 to {size - 1}.")
        given = given.reshape(-1, 2)
        is_loop = given[:, 0] == given[:, 1]
        self.size = size
        self.keys = distinct(pair_keys(given[~is_loop], size))
        self.edges = pairs_of(self.keys, size)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def adjacency(self) -> tuple[Ints, Ints]:
        """Where each node's neighbours start, and all the neighbours, each node's in order."""
        return kernels.adjacency(self.size, self.edges)

    @cached_property
    def degrees(self) -> Ints:
        """Each node's number of neighbours."""
        starts, _ = self.adjacency
        return np.diff(starts)

    @cached_property
    def triangles(self) -> Ints:
        """The number of triangles through each node."""
        return kernels.triangles(*self.adjacency)

    @cached_property
    def components(self) -> Ints:
        """For each node, one node that stands for its component."""
        roots, _ = kernels.union_find(self.size, self.edges)
        return roots

    @cached_property
    def digest(self) -> str:
        """A hash of the edges and the size, which is the same on every machine."""
        return hashlib.sha256(np.append(self.keys, self.size).astype("<i8").tobytes()).hexdigest()

    def has(self, pairs: Ints) -> Flags:
        """Whether each row of [pair, 2] is an edge."""
        return among(self.keys, pair_keys(pairs, self.size))

    def matrix(self) -> Any:
        """The adjacency matrix, as one of SciPy's sparse arrays."""
        from scipy.sparse import csr_array

        starts, neighbours = self.adjacency
        return csr_array((np.ones(len(neighbours)), neighbours, starts), (self.size, self.size))

    def on(self, nodes: Ints) -> "Graph":
        """The subgraph, with those nodes numbered in the order given."""
        numbers = np.full(self.size, -1)
        numbers[nodes] = np.arange(len(nodes))
        pairs = numbers[self.edges]
        return Graph(len(nodes), pairs[(pairs >= 0).all(axis=1)])

    def largest_component(self) -> Ints:
        """The nodes of the largest connected component."""
        return np.flatnonzero(self.components == np.bincount(self.components).argmax())
