"""Pictures of graphs on one set of nodes."""

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.graph.graphs import Graph

MOST_NODES = 3000
MOST_EDGES = 8000
# The picture's width and height, and the share of it that lies between its middle and the farthest node.
SIDE = 1000
_RADIUS = 0.49
_PIVOTS = 60
# Edges are dealt out to this many SVG paths, because a single path is no darker where its lines cross.
_PATHS = 16


def degree_tail(graph: Graph) -> list[tuple[int, float]]:
    """Each degree that occurs, and the share of nodes with at least that."""
    counts = np.bincount(graph.degrees)
    shares = counts[::-1].cumsum()[::-1] / graph.size
    return [(degree, float(shares[degree])) for degree in np.flatnonzero(counts).tolist() if degree]


class Layout:
    """Positions for the nodes of a connected graph, or for those nearest its largest hub."""

    def __init__(self, graph: Graph) -> None:
        from scipy.sparse import csgraph

        hub = int(graph.degrees.argmax())
        nearest_first, _ = csgraph.breadth_first_order(graph.matrix(), hub)
        self._nodes = nearest_first[:MOST_NODES]
        self._reference = graph.on(self._nodes)
        self._positions = _spread_evenly(_pivot_mds(self._reference))

    def paths(self, graph: Graph) -> dict[str, list[str]]:
        """SVG paths of the edges that the layout's graph has too, and of the others."""
        edges = np.random.default_rng(0).permutation(graph.on(self._nodes).edges)[:MOST_EDGES]
        shared = self._reference.has(edges)
        return {"shared": self._svg_paths(edges[shared]), "new": self._svg_paths(edges[~shared])}

    def _svg_paths(self, edges: Ints) -> list[str]:
        ends = self._positions[edges].reshape(-1, 4).tolist()
        lines = [f"M{x1} {y1} {x2} {y2}" for x1, y1, x2, y2 in ends]
        return ["".join(lines[path::_PATHS]) for path in range(_PATHS)]


def _pivot_mds(graph: Graph) -> Floats:
    """[node, 2]: classical scaling from the distances to a few random nodes (Brandes and Pich 2007)."""
    from scipy.sparse import csgraph

    pivots = np.random.default_rng(0).permutation(graph.size)[:_PIVOTS]
    squares = csgraph.shortest_path(graph.matrix(), unweighted=True, indices=pivots).T ** 2
    squares -= squares.mean(axis=0)
    double_centred = squares - squares.mean(axis=1, keepdims=True)
    left_vectors, _, _ = np.linalg.svd(double_centred, full_matrices=False)
    return np.asarray(left_vectors[:, :2])


def _spread_evenly(points: Floats) -> Ints:
    """Pixels that fill a disc, with each point in its direction from the middle and in its order of distance.

    A few long chains would otherwise squeeze all the rest into the middle.
    """
    centred = points - np.median(points, axis=0)
    radii = np.linalg.norm(centred, axis=1)
    share_nearer = np.sort(radii).searchsorted(radii) / len(radii)
    # A point in the very middle stays there.
    stretch = np.sqrt(share_nearer) / radii.clip(min=1e-12)
    return np.asarray(np.rint(SIDE * (0.5 + _RADIUS * centred * stretch[:, None])).astype(int))
