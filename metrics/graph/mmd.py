"""Squared maximum mean discrepancy between two sets of graphs, as in GRAN (Liao et al. 2019)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.graph.graphs import Graph
from metrics.graph.statistics import local_clustering

# All the eigenvalues take cubic time, and a dense matrix.
LARGEST_SPECTRUM = 5000
# GRAN's bins. The lowest starts below 0, since rounding can make the eigenvalue 0 negative.
_SPECTRUM_BINS = 200
_SPECTRUM_RANGE = (-1e-5, 2)
_CLUSTERING_BINS = 100


class Histogram(NamedTuple):
    """One way to describe a graph."""

    compute: Callable[[Graph], Ints]
    kernel_width: float


def _degree_histogram(graph: Graph) -> Ints:
    return np.bincount(graph.degrees)


def _clustering_histogram(graph: Graph) -> Ints:
    counts, _ = np.histogram(local_clustering(graph), bins=_CLUSTERING_BINS, range=(0, 1))
    return counts


def _spectrum_histogram(graph: Graph) -> Ints:
    """Of the eigenvalues of the normalised Laplacian."""
    scales = np.maximum(graph.degrees, 1) ** -0.5
    laplacian = np.diag((graph.degrees > 0).astype(float))
    first, second = graph.edges.T
    # `eigvalsh` reads only the lower triangle.
    laplacian[second, first] = -scales[first] * scales[second]
    # Rounding can put a bipartite graph's eigenvalue 2 outside the last bin.
    eigenvalues = np.linalg.eigvalsh(laplacian).clip(0, 2)
    counts, _ = np.histogram(eigenvalues, bins=_SPECTRUM_BINS, range=_SPECTRUM_RANGE)
    return counts


HISTOGRAMS = {
    "degree": Histogram(_degree_histogram, kernel_width=1),
    "clustering": Histogram(_clustering_histogram, kernel_width=0.1),
    "spectrum": Histogram(_spectrum_histogram, kernel_width=1),
}


def discrepancy(first: Sequence[Ints], second: Sequence[Ints], width: float) -> float:
    """The squared MMD of two sets of histograms, under a Gaussian kernel of their total variation distance."""
    histograms = [*first, *second]
    bins = max(len(counts) for counts in histograms)
    shares: Floats = np.array([np.pad(counts, (0, bins - len(counts))) / counts.sum() for counts in histograms])
    shares = shares[:, shares.any(axis=0)]
    distances = np.array([abs(shares - row).sum(axis=1) / 2 for row in shares])
    # The weights add up to 0, so taking 1 from the kernel changes nothing but keeps the digits of small distances.
    kernel = np.expm1(-((distances / width) ** 2) / 2)
    weights = np.repeat([1 / len(first), -1 / len(second)], [len(first), len(second)])
    return float(weights @ kernel @ weights)
