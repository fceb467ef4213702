"""Squared maximum mean discrepancy between two sets of graphs, as in GRAN (Liao et al. 2019)."""

from collections.abc import Callable, Sequence

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.graph.graphs import Graph
from metrics.graph.statistics import local_clustering

# All the eigenvalues take cubic time, and a dense matrix.
LARGEST_SPECTRUM = 5000


def _spectrum(graph: Graph) -> Ints:
    scales, laplacian = np.maximum(graph.degrees, 1) ** -0.5, np.diag(np.sign(graph.degrees).astype(float))
    first, second = graph.edges.T
    laplacian[second, first] = -scales[first] * scales[second]
    # Rounding can put a bipartite graph's eigenvalue 2 outside the last bin.
    return np.histogram(np.linalg.eigvalsh(laplacian).clip(0, 2), 200, (-1e-5, 2))[0]


# Each histogram, and the width of its kernel.
HISTOGRAMS: dict[str, tuple[Callable[[Graph], Ints], float]] = {
    "degree": (lambda graph: np.bincount(graph.degrees), 1),
    "clustering": (lambda graph: np.histogram(local_clustering(graph), 100, (0, 1))[0], 0.1),
    "spectrum": (_spectrum, 1),
}


def discrepancy(first: Sequence[Ints], second: Sequence[Ints], width: float) -> float:
    """Of two sets of histograms, under a Gaussian kernel of their total variation distance."""
    bins = max(map(len, [*first, *second]))
    shares: Floats = np.array([np.pad(each, (0, bins - len(each))) / each.sum() for each in [*first, *second]])
    shares = shares[:, shares.any(0)]
    weights = np.repeat([1 / len(first), -1 / len(second)], [len(first), len(second)])
    kernel = np.array([np.expm1(-((abs(shares - row).sum(1) / 2 / width) ** 2) / 2) for row in shares])
    return float(weights @ kernel @ weights)
