"""The graph metrics, and one system's values of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Literal, NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.errors import InputError
from metrics.graph import links, mmd, statistics
from metrics.graph.graphs import Graph
from metrics.graph.splits import HeldOut

# Raise this when results change, and only then: it is part of each signature.
VERSION = 1
# From this edge overlap on, a system is marked.
COPYING = 0.9


class GraphMetric(NamedTuple):
    """How a graph metric is shown and ranked."""

    title: str
    description: str
    decimals: int
    # Which value wins. "nearest" is the one nearest the reference's.
    best: Literal["nearest", "low", "high", None] = "nearest"
    # Whether the nodes must be the reference's.
    needs_names: bool = False


def _mmd_metric(what: str) -> GraphMetric:
    return GraphMetric(
        f"MMD {what}", f"Squared MMD between the graphs' {what} histograms and the reference's.", 5, best="low"
    )


GRAPH_METRICS = {
    "distance": GraphMetric(
        "Distance",
        "The mean of |a - b| / (|a| + |b|) between its statistics and the reference's: maximum degree, triangles, "
        "power law, clustering, path length and any densities. Assortativity counts by its plain difference.",
        3,
        best="low",
        needs_names=True,
    ),
    "edge_overlap": GraphMetric(
        "Edge overlap", "The share of the reference's edges that it has.", 3, best=None, needs_names=True
    ),
    "link_auc": GraphMetric(
        "Link AUC", "How often a held-out edge scores above a non-edge.", 3, best="high", needs_names=True
    ),
    "link_ap": GraphMetric(
        "Link AP", "Average precision on held-out edges and as many non-edges.", 3, best="high", needs_names=True
    ),
    "max_degree": GraphMetric("Max. degree", "The most neighbours that a node has.", 0),
    "assortativity": GraphMetric("Assortativity", "Pearson's correlation of the degrees at an edge's ends.", 3),
    "triangles": GraphMetric("Triangles", "Sets of three nodes that are all linked.", 0),
    "power_law": GraphMetric("Power law", "The continuous estimate of the degrees' exponent.", 3),
    "clustering": GraphMetric("Clustering", "3 × triangles / wedges, as in textbooks and CELL.", 4),
    "clustering_claw": GraphMetric("Claw clustering", "3 × triangles / claws, as in NetGAN and FlowGen.", 5),
    "intra_density": GraphMetric(
        "Intra density", "The classes' own densities, summed, over classes².", 5, needs_names=True
    ),
    "inter_density": GraphMetric("Inter density", "Those between classes, summed, over classes².", 5, needs_names=True),
    "path_length": GraphMetric("Path length", "The mean distance between nodes that can reach each other.", 3),
    "wedges": GraphMetric("Wedges", "Pairs of edges that share a node.", 0),
    "claws": GraphMetric("Claws", "Triples of edges that share a node.", 0),
    "gini": GraphMetric("Gini", "The Gini coefficient of the degrees.", 3),
    "largest_component": GraphMetric("Largest component", "Its number of nodes.", 0),
    **{f"mmd_{name}": _mmd_metric(name) for name in mmd.HISTOGRAMS},
}
DENSITIES = ("intra_density", "inter_density")
_STATISTICS: dict[str, Callable[[Graph], float]] = {
    "max_degree": statistics.max_degree,
    "assortativity": statistics.assortativity,
    "triangles": statistics.triangles,
    "power_law": statistics.power_law,
    "clustering": statistics.clustering,
    "clustering_claw": statistics.clustering_claw,
    "path_length": statistics.path_length,
    "wedges": statistics.wedges,
    "claws": statistics.claws,
    "gini": statistics.gini,
    "largest_component": statistics.largest_component,
}
_LINK_MEASURES = {"link_auc": links.auc, "link_ap": links.average_precision}
# Keeps the relative difference of two zeros from being 0 / 0.
_LEAST_SCALE = 1e-300
_IN_DISTANCE = ("max_degree", "assortativity", "triangles", "power_law", "clustering", "path_length")


def checked_names(names: Sequence[str], *, has_classes: bool) -> list[str]:
    """Each of those metrics once, if they exist and apply. With no names, all that apply."""
    for name in names:
        if name not in GRAPH_METRICS:
            raise InputError(f"There is no graph metric {name!r}. They are {', '.join(GRAPH_METRICS)}.")
        if name in DENSITIES and not has_classes:
            raise InputError(f"{name} needs the nodes' classes (--labels).")
    if names:
        return list(dict.fromkeys(names))
    return [name for name in GRAPH_METRICS if has_classes or name not in DENSITIES]


@dataclass(frozen=True)
class GraphScore:
    """One system under one graph metric.

    Attributes:
        value: The mean over the system's graphs. NaN is undefined.
        spread: The standard deviation over those graphs, if there are several.
        flags: What a reader should know, such as "sampled" or "copy".
    """

    value: float
    spread: float | None = None
    flags: list[str] = field(default_factory=list)


class _Measured:
    """Each statistic of a set of graphs, computed when it is first needed."""

    def __init__(self, graphs: Sequence[Graph], classes: Ints | None) -> None:
        self._graphs = graphs
        self._classes = classes
        self._values: dict[str, Floats] = {}
        self._histograms: dict[str, list[Ints]] = {}

    def values(self, name: str) -> Floats:
        """That statistic of each graph."""
        if name not in self._values:
            self._values[name] = np.array([self._statistic(name, graph) for graph in self._graphs])
        return self._values[name]

    def histograms(self, name: str) -> list[Ints]:
        """That histogram of each graph."""
        if name not in self._histograms:
            self._histograms[name] = [mmd.HISTOGRAMS[name].compute(graph) for graph in self._graphs]
        return self._histograms[name]

    def _statistic(self, name: str, graph: Graph) -> float:
        if name not in DENSITIES:
            return float(_STATISTICS[name](graph))
        if self._classes is None:
            return math.nan
        within, between = statistics.densities(graph, self._classes)
        return within if name == "intra_density" else between


class Reference:
    """What systems are compared with. It keeps its own statistics, so use one for all systems.

    Args:
        graphs: The real graph. Several serve only the metrics that need no node names.
        classes: Each node's class, numbered from 0, for the densities.
        held_out: Edges that the systems were not trained on, and as many non-edges, for link prediction.

    Example:
        >>> triangle = Graph(3, [(0, 1), (1, 2), (0, 2)])
        >>> reference = Reference(triangle, classes=np.array([0, 0, 1]))
        >>> score_graphs([triangle], reference, ["intra_density"])["intra_density"].value
        0.125
    """

    def __init__(self, *graphs: Graph, classes: Ints | None = None, held_out: HeldOut | None = None) -> None:
        self.graphs = graphs
        self.classes = classes
        self.held_out = held_out
        self.measured = _Measured(graphs, classes)

    @cached_property
    def digest(self) -> str:
        """A short hash of the graphs and classes, for signatures."""
        graphs = "".join(graph.digest for graph in self.graphs).encode()
        classes = b"" if self.classes is None else self.classes.astype("<i8").tobytes()
        return sha256(graphs + classes).hexdigest()[:12]


def signature(name: str, digest: str) -> str:
    """What makes a metric's scores comparable: its name, the reference's digest and our version."""
    return f"{name}|graph:{digest}|v:{VERSION}"


def held_out_scores(graphs: Sequence[Graph], held_out: HeldOut) -> Floats:
    """[2, pair], for a system that gives no scores: how many of its graphs have each pair."""
    return held_out.scored_by(lambda pairs: np.sum([graph.has(pairs) for graph in graphs], axis=0))


class _Scorer:
    """One system's graphs and pair scores against the reference."""

    def __init__(self, graphs: Sequence[Graph], reference: Reference, pair_scores: Floats | None) -> None:
        self._graphs = graphs
        self._reference = reference
        self._pair_scores = pair_scores
        self._measured = _Measured(graphs, reference.classes)

    def score(self, name: str) -> GraphScore:
        """The system's score under that metric."""
        if name in _LINK_MEASURES:
            return self._link_score(name)
        if not self._graphs:
            return GraphScore(math.nan)
        if name.startswith("mmd_"):
            return self._mmd_score(name.removeprefix("mmd_"))
        values = self._values(name)
        has_spread = len(values) > 1 and not np.isnan(values).any()
        spread = float(values.std(ddof=1)) if has_spread else None
        return GraphScore(float(values.mean()), spread, self._flags(name))

    def _link_score(self, name: str) -> GraphScore:
        if self._pair_scores is None:
            return GraphScore(math.nan)
        of_edges, of_non_edges = self._pair_scores
        return GraphScore(_LINK_MEASURES[name](of_edges, of_non_edges))

    def _mmd_score(self, histogram: str) -> GraphScore:
        largest = max(graph.size for graph in [*self._graphs, *self._reference.graphs])
        if histogram == "spectrum" and largest > mmd.LARGEST_SPECTRUM:
            return GraphScore(math.nan, flags=["too large"])
        generated = self._measured.histograms(histogram)
        real = self._reference.measured.histograms(histogram)
        return GraphScore(mmd.discrepancy(generated, real, mmd.HISTOGRAMS[histogram].kernel_width))

    def _values(self, name: str) -> Floats:
        if name == "edge_overlap":
            return self._overlaps
        if name == "distance":
            return self._distances()
        return self._measured.values(name)

    def _flags(self, name: str) -> list[str]:
        if name == "path_length" and any(statistics.paths_are_sampled(graph) for graph in self._graphs):
            return ["sampled"]
        if name == "distance":
            is_the_reference = self._graphs[0] is self._reference.graphs[0]
            if not is_the_reference and self._overlaps.mean() >= COPYING:
                return ["copy"]
        return []

    @cached_property
    def _overlaps(self) -> Floats:
        return np.array([statistics.edge_overlap(graph, self._reference.graphs[0]) for graph in self._graphs])

    def _distances(self) -> Floats:
        """For each graph, the mean relative difference between its statistics and the reference's."""
        names = list(_IN_DISTANCE)
        if self._reference.classes is not None:
            names += DENSITIES
        gaps = []
        for name in names:
            target = self._reference.measured.values(name)[0]
            if math.isnan(target):
                continue
            values = self._measured.values(name)
            scale = 1 if name == "assortativity" else np.maximum(abs(values) + abs(target), _LEAST_SCALE)
            # A graph for which the statistic is undefined is as far off as can be.
            gaps.append(np.fmin(abs(values - target) / scale, 1))
        return np.asarray(np.mean(gaps, axis=0))


def score_graphs(
    graphs: Sequence[Graph], reference: Reference, names: Sequence[str] = (), pair_scores: Floats | None = None
) -> dict[str, GraphScore]:
    """Score the graphs that one system generated.

    Args:
        graphs: The system's samples.
        reference: The real graph, with whatever classes and held-out edges there are.
        names: Keys of GRAPH_METRICS. Without them, all that apply.
        pair_scores: [2, pair], the system's scores of the reference's held-out edges and of its non-edges. Without
            them, a pair's score is the number of the graphs that have it.

    Returns:
        The scores, by metric.

    Raises:
        InputError: If a metric is unknown, or needs classes or node names that there are not.

    Example:
        >>> ring = Graph(4, [(0, 1), (1, 2), (2, 3), (3, 0)])
        >>> path = Graph(4, [(0, 1), (1, 2), (2, 3)])
        >>> scores = score_graphs([path], Reference(ring), ["edge_overlap", "wedges"])
        >>> scores["edge_overlap"].value, scores["wedges"].value
        (0.75, 2.0)
    """
    names = checked_names(names, has_classes=reference.classes is not None)
    needing_names = [name for name in names if GRAPH_METRICS[name].needs_names]
    if needing_names:
        if len(reference.graphs) > 1 or any(graph.size != reference.graphs[0].size for graph in graphs):
            raise InputError(f"{needing_names[0]} needs one reference graph, and graphs on its nodes.")
        if pair_scores is None and graphs and reference.held_out:
            pair_scores = held_out_scores(graphs, reference.held_out)
    if pair_scores is not None and np.isnan(pair_scores).any():
        raise InputError("A pair's score is not a number.")
    scorer = _Scorer(graphs, reference, pair_scores)
    return {name: scorer.score(name) for name in names}
