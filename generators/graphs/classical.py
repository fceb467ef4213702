"""Baselines with no neural network."""

from typing import Any

import networkx as nx
import numpy as np

from generators.graphs.base import Generated, Scorer, Task
from generators.graphs.matrices import summed
from generators.graphs.options import BlockOptions
from metrics.arrays import Floats, Ints
from metrics.graph import Graph
from metrics.graph.graphs import look_up, pair_keys

_RESOLUTIONS = (0.5, 1, 2, 4, 8)
_TRIAL_FITS = 2
# In edges. With none, all pairs between two unlinked blocks would tie.
_PRIOR = 0.01


def _network(graph: Graph) -> Any:
    network: Any = nx.empty_graph(graph.size)
    network.add_edges_from(graph.edges.tolist())
    return network


def adamic_adar(task: Task) -> Generated:
    network = _network(task.training)
    return Generated(
        [], lambda pairs: np.array([row[2] for row in nx.adamic_adar_index(network, pairs.tolist())], float)
    )


def configuration_model(task: Task, count: int) -> Generated:
    degrees, rng = task.training.degrees, task.rng("stubs")
    networks = (nx.configuration_model(degrees.tolist(), seed=int(rng.integers(2**31))) for _ in range(count))
    graphs = [Graph(len(degrees), list(network.edges())) for network in networks]
    return Generated(graphs, lambda pairs: degrees[pairs].prod(1).astype(float))


class Blocks:
    """Karrer and Newman's (2011) maximum-likelihood fit, given the partition."""

    def __init__(self, graph: Graph, communities: list[set[int]]) -> None:
        self._graph, self._of = graph, np.empty(graph.size, np.int64)
        for number, nodes in enumerate(communities):
            self._of[list(nodes)] = number
        self._volumes = np.bincount(self._of, graph.degrees)
        self._keys, self._counts = summed(pair_keys(self._of[graph.edges], graph.size), np.ones(len(graph)))

    def expected_edges(self, pairs: Ints) -> Floats:
        blocks = self._of[pairs]
        counts = look_up(self._keys, self._counts, pair_keys(blocks, self._graph.size), 0)
        shares = (self._graph.degrees[pairs] / self._volumes[blocks].clip(1)).prod(1)
        return np.asarray(shares * (counts * (1 + (blocks[:, 0] == blocks[:, 1])) + _PRIOR))

    def draw(self, rng: np.random.Generator) -> Graph:
        """Each end of an edge moves to a node of its block, in proportion to the degrees."""
        ends = self._graph.edges.ravel()
        stubs, blocks = ends[self._of[ends].argsort(kind="stable")], self._of[self._graph.edges]
        volumes = self._volumes.astype(np.int64)
        return Graph(self._graph.size, stubs[(volumes.cumsum() - volumes)[blocks] + rng.integers(volumes[blocks])])


def block_model(task: Task, options: BlockOptions) -> Generated:
    network, rng = _network(task.training), task.rng("partitions")

    def fits(resolution: float, count: int) -> list[Blocks]:
        found = []
        for done in range(count):
            task.progress(done / count, f"Partitioning at the resolution {resolution}")
            communities = nx.community.louvain_communities(
                network, resolution=resolution, seed=int(rng.integers(2**31))
            )
            found.append(Blocks(task.training, communities))
        return found

    def scorer(own: list[Blocks]) -> Scorer:
        return lambda pairs: np.mean([each.expected_edges(pairs) for each in own], 0)

    with task.timing("training"):
        task.facts["resolution"] = best = max(_RESOLUTIONS, key=lambda each: task.auc(scorer(fits(each, _TRIAL_FITS))))
        final = fits(best, options.fits)
    return Generated([final[at % len(final)].draw(rng) for at in range(options.graphs)], scorer(final))
