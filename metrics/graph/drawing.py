"""Pictures of graphs on one set of nodes."""

import numpy as np

from metrics.arrays import Floats
from metrics.graph.graphs import Graph

MOST_NODES, MOST_EDGES, SIDE = 3000, 8000, 1000
_PIVOTS = 60
# A single path is no darker where its lines cross.
_PATHS = 16


def degree_tail(graph: Graph) -> list[tuple[int, float]]:
    """Each degree that occurs, and the share of nodes with at least that."""
    counts = np.bincount(graph.degrees)
    shares = counts[::-1].cumsum()[::-1] / graph.size
    return [(degree, float(shares[degree])) for degree in np.flatnonzero(counts).tolist() if degree]


class Layout:
    """Pivot MDS (Brandes and Pich 2007) of a connected graph, or of the nodes nearest its largest hub."""

    def __init__(self, graph: Graph) -> None:
        from scipy.sparse import csgraph

        self._nodes = csgraph.breadth_first_order(graph.matrix(), int(graph.degrees.argmax()))[0][:MOST_NODES]
        self._reference = graph.on(self._nodes)
        pivots = np.random.default_rng(0).permutation(len(self._nodes))[:_PIVOTS]
        squares = csgraph.shortest_path(self._reference.matrix(), unweighted=True, indices=pivots).T ** 2
        squares -= squares.mean(0)
        places: Floats = np.linalg.svd(squares - squares.mean(1, keepdims=True), full_matrices=False)[0][:, :2]
        # A few long chains would otherwise squeeze all the rest into the middle.
        radii = np.linalg.norm(places := places - np.median(places, 0), axis=1)
        even = np.sqrt(np.sort(radii).searchsorted(radii) / len(radii)) / radii.clip(1e-12)
        self._places = np.rint(SIDE * (0.5 + 0.49 * places * even[:, None])).astype(int)

    def paths(self, graph: Graph) -> dict[str, list[str]]:
        """SVG paths of the edges that the layout's graph has too, and of the others."""
        edges = np.random.default_rng(0).permutation(graph.on(self._nodes).edges)[:MOST_EDGES]
        shared = self._reference.has(edges)
        return {
            name: ["".join("M{} {} {} {}".format(*line) for line in lines[at::_PATHS]) for at in range(_PATHS)]
            for name, own in {"shared": edges[shared], "new": edges[~shared]}.items()
            for lines in [self._places[own].reshape(-1, 4).tolist()]
        }
