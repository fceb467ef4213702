"""The statistics of one graph, as NetGAN defines them (Bojchevski et al. 2018). NaN is undefined."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.cores import usable_cores
from metrics.graph import kernels
from metrics.graph.graphs import Graph

# Nodes times edges, up to which every node is a source of paths.
_EXACT_PATHS = 5e9
_SOURCES = 2048


def _quotient(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else math.nan


def max_degree(graph: Graph) -> float:
    return float(graph.degrees.max(initial=0))


def assortativity(graph: Graph) -> float:
    degrees = graph.degrees.astype(float)
    centred = degrees - _quotient(degrees @ degrees, 2 * len(graph))
    return _quotient(2 * centred[graph.edges[:, 0]] @ centred[graph.edges[:, 1]], degrees @ centred**2)


def triangles(graph: Graph) -> float:
    return float(graph.triangles.sum() // 3)


def _stars(graph: Graph, rays: int) -> float:
    counts = np.bincount(graph.degrees)
    return float(sum(int(counts[degree]) * math.comb(degree, rays) for degree in np.flatnonzero(counts).tolist()))


def wedges(graph: Graph) -> float:
    return _stars(graph, 2)


def claws(graph: Graph) -> float:
    return _stars(graph, 3)


def clustering(graph: Graph) -> float:
    return _quotient(3 * triangles(graph), wedges(graph))


def clustering_claw(graph: Graph) -> float:
    return _quotient(3 * triangles(graph), claws(graph))


def power_law(graph: Graph) -> float:
    least = max(graph.degrees.min(), 1)
    degrees = graph.degrees[graph.degrees >= least]
    return 1 + _quotient(len(degrees), np.log(degrees / least).sum())


def gini(graph: Graph) -> float:
    weighted = np.arange(1.0, graph.size + 1) @ np.sort(graph.degrees)
    return _quotient(weighted, graph.size * len(graph)) - (graph.size + 1) / graph.size


def largest_component(graph: Graph) -> float:
    return float(np.bincount(graph.components).max())


def densities(graph: Graph, classes: Ints) -> tuple[float, float]:
    """Within classes and between them. Each is divided by the square of the number of classes."""
    sizes, (first, second) = np.bincount(classes), classes[graph.edges.T]
    shares = 2 / (sizes[first] * sizes[second].astype(float)) / np.count_nonzero(sizes) ** 2
    return float(shares[first == second].sum()), float(shares[first != second].sum())


def paths_are_sampled(graph: Graph) -> bool:
    return graph.size > _SOURCES and graph.size * len(graph) > _EXACT_PATHS


def path_length(graph: Graph) -> float:
    sources = np.arange(graph.size)
    if paths_are_sampled(graph):
        sources = np.random.default_rng(0).choice(sources, _SOURCES, replace=False)
    adjacency, groups = graph.adjacency, np.split(sources, range(64 * kernels.WORDS, len(sources), 64 * kernels.WORDS))
    with ThreadPoolExecutor(usable_cores()) as pool:
        totals, counts = zip(*pool.map(lambda group: kernels.distances(*adjacency, group), groups), strict=True)
    return _quotient(sum(totals), sum(counts))


def local_clustering(graph: Graph) -> Floats:
    return np.asarray(2 * graph.triangles / np.maximum(graph.degrees * (graph.degrees - 1), 1))


def edge_overlap(graph: Graph, reference: Graph) -> float:
    return _quotient(reference.has(graph.edges).sum(), len(reference))
