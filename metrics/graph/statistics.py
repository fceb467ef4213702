"""The statistics of one graph, as NetGAN defines them (Bojchevski et al. 2018). NaN is undefined.

Example:
    >>> triangle_with_tail = Graph(4, [(0, 1), (1, 2), (0, 2), (2, 3)])
    >>> triangles(triangle_with_tail), wedges(triangle_with_tail), clustering(triangle_with_tail)
    (1.0, 5.0, 0.6)
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.cores import usable_cores
from metrics.graph import kernels
from metrics.graph.graphs import Graph

# Nodes times edges, up to which every node is a source of paths.
_EXACT_PATHS = 5e9
_SAMPLED_SOURCES = 2048


def _divide_or_nan(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else math.nan


def max_degree(graph: Graph) -> float:
    """The most neighbours that a node has."""
    return float(graph.degrees.max(initial=0))


def assortativity(graph: Graph) -> float:
    """Pearson's correlation of the degrees at an edge's two ends."""
    degrees = graph.degrees.astype(float)
    # A node is at the end of as many edges as its degree.
    mean_at_ends = _divide_or_nan(degrees @ degrees, 2 * len(graph))
    centred = degrees - mean_at_ends
    cross_products = 2 * centred[graph.edges[:, 0]] @ centred[graph.edges[:, 1]]
    return _divide_or_nan(cross_products, degrees @ centred**2)


def triangles(graph: Graph) -> float:
    """The number of sets of three nodes that are all linked."""
    return float(graph.triangles.sum() // 3)


def _stars(graph: Graph, rays: int) -> float:
    """The number of sets of that many edges that share a node."""
    counts = np.bincount(graph.degrees)
    return float(sum(int(counts[degree]) * math.comb(degree, rays) for degree in np.flatnonzero(counts).tolist()))


def wedges(graph: Graph) -> float:
    """The number of pairs of edges that share a node."""
    return _stars(graph, 2)


def claws(graph: Graph) -> float:
    """The number of triples of edges that share a node."""
    return _stars(graph, 3)


def clustering(graph: Graph) -> float:
    """The global clustering coefficient: the share of wedges that a third edge closes."""
    return _divide_or_nan(3 * triangles(graph), wedges(graph))


def clustering_claw(graph: Graph) -> float:
    """What NetGAN and FlowGen report as the clustering coefficient, with claws in place of wedges."""
    return _divide_or_nan(3 * triangles(graph), claws(graph))


def power_law(graph: Graph) -> float:
    """The continuous maximum-likelihood estimate of the degrees' exponent, from the least degree above 0 on."""
    least = max(graph.degrees.min(), 1)
    degrees = graph.degrees[graph.degrees >= least]
    return 1 + _divide_or_nan(len(degrees), np.log(degrees / least).sum())


def gini(graph: Graph) -> float:
    """The Gini coefficient of the degrees, which is 0 where all are equal."""
    weighted = np.arange(1.0, graph.size + 1) @ np.sort(graph.degrees)
    return _divide_or_nan(weighted, graph.size * len(graph)) - (graph.size + 1) / graph.size


def largest_component(graph: Graph) -> float:
    """The number of nodes in the largest connected component."""
    return float(np.bincount(graph.components).max())


def densities(graph: Graph, classes: Ints) -> tuple[float, float]:
    """The edge densities within classes and between them, each summed and divided by the squared number of classes."""
    sizes = np.bincount(classes)
    first, second = classes[graph.edges.T]
    possible = sizes[first] * sizes[second].astype(float)
    # What each edge adds. It counts in both directions.
    shares = 2 / possible / np.count_nonzero(sizes) ** 2
    return float(shares[first == second].sum()), float(shares[first != second].sum())


def paths_are_sampled(graph: Graph) -> bool:
    """Whether the graph is so large that `path_length` follows paths from only some nodes."""
    return graph.size > _SAMPLED_SOURCES and graph.size * len(graph) > _EXACT_PATHS


def path_length(graph: Graph) -> float:
    """The mean distance between nodes that can reach each other."""
    sources = np.arange(graph.size)
    if paths_are_sampled(graph):
        sources = np.random.default_rng(0).choice(sources, _SAMPLED_SOURCES, replace=False)
    starts, neighbours = graph.adjacency
    groups = np.split(sources, range(kernels.MOST_SOURCES, len(sources), kernels.MOST_SOURCES))
    with ThreadPoolExecutor(usable_cores()) as pool:
        searches = list(pool.map(lambda group: kernels.distances(starts, neighbours, group), groups))
    total_distance = sum(total for total, _ in searches)
    pair_count = sum(count for _, count in searches)
    return _divide_or_nan(total_distance, pair_count)


def local_clustering(graph: Graph) -> Floats:
    """For each node, the share of the pairs of its neighbours that are linked. It is 0 where there is no pair."""
    return np.asarray(2 * graph.triangles / np.maximum(graph.degrees * (graph.degrees - 1), 1))


def edge_overlap(graph: Graph, reference: Graph) -> float:
    """The share of the reference's edges that the graph has."""
    return _divide_or_nan(reference.has(graph.edges).sum(), len(reference))
