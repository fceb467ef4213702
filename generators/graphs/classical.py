"""Baselines with no neural network."""

from typing import Any

import networkx as nx
import numpy as np

from generators.graphs.base import Generated, GraphProblem, Scorer
from generators.graphs.matrices import sum_by_key
from generators.graphs.options import BlockOptions
from metrics.arrays import Floats, Ints
from metrics.graph import Graph
from metrics.graph.graphs import look_up, pair_keys

# Louvain's resolution is chosen among these, each tried with a few partitions.
_RESOLUTIONS = (0.5, 1, 2, 4, 8)
_TRIAL_FITS = 2
# In edges. With none, all pairs between two unlinked blocks would tie.
_PRIOR = 0.01


def _to_networkx(graph: Graph) -> Any:
    network: Any = nx.empty_graph(graph.size)
    network.add_edges_from(graph.edges.tolist())
    return network


def _new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def adamic_adar(problem: GraphProblem) -> Generated:
    """A pair's score is Σ 1 / log(degree) over its common neighbours (Adamic and Adar 2003)."""
    network = _to_networkx(problem.training)

    def score(pairs: Ints) -> Floats:
        return np.array([index for _, _, index in nx.adamic_adar_index(network, pairs.tolist())], float)

    return Generated([], score)


def configuration_model(problem: GraphProblem, count: int) -> Generated:
    """Give each node as many stubs as its degree, and join the stubs at random."""
    degrees = problem.training.degrees
    rng = problem.rng("stubs")
    graphs = []
    for _ in range(count):
        network = nx.configuration_model(degrees.tolist(), seed=_new_seed(rng))
        graphs.append(Graph(len(degrees), list(network.edges())))
    return Generated(graphs, lambda pairs: degrees[pairs].prod(1).astype(float))


class BlockFit:
    """A degree-corrected block model: Karrer and Newman's (2011) maximum-likelihood fit, given the partition."""

    def __init__(self, graph: Graph, communities: list[set[int]]) -> None:
        self._graph = graph
        self._block_of = np.empty(graph.size, np.int64)
        for block, nodes in enumerate(communities):
            self._block_of[list(nodes)] = block
        # A block's volume is the sum of its nodes' degrees.
        self._volumes = np.bincount(self._block_of, weights=graph.degrees)
        block_pairs = pair_keys(self._block_of[graph.edges], graph.size)
        self._block_pairs, self._edge_counts = sum_by_key(block_pairs, np.ones(len(graph)))

    def expected_edges(self, pairs: Ints) -> Floats:
        """θ_i · θ_j · ω_rs, where θ is a node's share of its block's volume, and ω counts edges between two blocks."""
        blocks = self._block_of[pairs]
        edge_counts = look_up(self._block_pairs, self._edge_counts, pair_keys(blocks, self._graph.size), 0)
        # An edge within a block has both its ends there, and so counts twice.
        omega = np.where(blocks[:, 0] == blocks[:, 1], 2 * edge_counts, edge_counts)
        theta = self._graph.degrees[pairs] / self._volumes[blocks].clip(1)
        return np.asarray(theta.prod(1) * (omega + _PRIOR))

    def draw(self, rng: np.random.Generator) -> Graph:
        """Each end of an edge moves to a node of its block, in proportion to the degrees."""
        # A node has a stub for each of its edges, and the stubs are listed block by block.
        ends = self._graph.edges.ravel()
        stubs = ends[self._block_of[ends].argsort(kind="stable")]
        volumes = self._volumes.astype(np.int64)
        first_stubs = volumes.cumsum() - volumes
        blocks = self._block_of[self._graph.edges]
        return Graph(self._graph.size, stubs[first_stubs[blocks] + rng.integers(volumes[blocks])])


def _mean_scorer(fits: list[BlockFit]) -> Scorer:
    return lambda pairs: np.mean([fit.expected_edges(pairs) for fit in fits], axis=0)


def block_model(problem: GraphProblem, options: BlockOptions) -> Generated:
    """Fit several Louvain partitions at the best resolution. The scores are their mean, and the graphs take turns."""
    network = _to_networkx(problem.training)
    rng = problem.rng("partitions")

    def fit_partitions(resolution: float, count: int) -> list[BlockFit]:
        fits = []
        for done in range(count):
            problem.progress(done / count, f"Partitioning at the resolution {resolution}")
            communities = nx.community.louvain_communities(network, resolution=resolution, seed=_new_seed(rng))
            fits.append(BlockFit(problem.training, communities))
        return fits

    def trial_auc(resolution: float) -> float:
        return problem.auc(_mean_scorer(fit_partitions(resolution, _TRIAL_FITS)))

    with problem.timing("training"):
        best_resolution = max(_RESOLUTIONS, key=trial_auc)
        problem.facts["resolution"] = best_resolution
        final_fits = fit_partitions(best_resolution, options.fits)
    graphs = [final_fits[number % len(final_fits)].draw(rng) for number in range(options.graphs)]
    return Generated(graphs, _mean_scorer(final_fits))
