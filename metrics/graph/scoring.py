"""The graph metrics, and one system's values of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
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
    title: str
    description: str
    decimals: int
    best: Literal["nearest", "low", "high", None] = "nearest"
    # Whether the nodes must be the reference's.
    needs_names: bool = False


def _mmd(what: str) -> GraphMetric:
    return GraphMetric(
        f"MMD {what}", f"Squared MMD between the graphs' {what} histograms and the reference's.", 5, "low"
    )


GRAPH_METRICS = {
    "distance": GraphMetric(
        "Distance",
        "The mean of |a - b| / (|a| + |b|) between its statistics and the reference's: maximum degree, triangles, "
        "power law, clustering, path length and any densities. Assortativity counts by its plain difference.",
        3,
        "low",
        True,
    ),
    "edge_overlap": GraphMetric("Edge overlap", "The share of the reference's edges that it has.", 3, None, True),
    "link_auc": GraphMetric("Link AUC", "How often a held-out edge scores above a non-edge.", 3, "high", True),
    "link_ap": GraphMetric("Link AP", "Average precision on held-out edges and as many non-edges.", 3, "high", True),
    "max_degree": GraphMetric("Max. degree", "The most neighbours that a node has.", 0),
    "assortativity": GraphMetric("Assortativity", "Pearson's correlation of the degrees at an edge's ends.", 3),
    "triangles": GraphMetric("Triangles", "Sets of three nodes that are all linked.", 0),
    "power_law": GraphMetric("Power law", "The continuous estimate of the degrees' exponent.", 3),
    "clustering": GraphMetric("Clustering", "3 × triangles / wedges, as in textbooks and CELL.", 4),
    "clustering_claw": GraphMetric("Claw clustering", "3 × triangles / claws, as in NetGAN and FlowGen.", 5),
    "intra_density": GraphMetric(
        "Intra density", "The classes' own densities, summed, over classes².", 5, "nearest", True
    ),
    "inter_density": GraphMetric("Inter density", "Those between classes, summed, over classes².", 5, "nearest", True),
    "path_length": GraphMetric("Path length", "The mean distance between nodes that can reach each other.", 3),
    "wedges": GraphMetric("Wedges", "Pairs of edges that share a node.", 0),
    "claws": GraphMetric("Claws", "Triples of edges that share a node.", 0),
    "gini": GraphMetric("Gini", "The Gini coefficient of the degrees.", 3),
    "largest_component": GraphMetric("Largest component", "Its number of nodes.", 0),
    **{f"mmd_{name}": _mmd(name) for name in mmd.HISTOGRAMS},
}
DENSITIES = ("intra_density", "inter_density")
_IN_DISTANCE = ("max_degree", "assortativity", "triangles", "power_law", "clustering", "path_length")


def checked_names(names: Sequence[str], *, has_classes: bool) -> list[str]:
    """By default, all that apply."""
    for name in names:
        if name not in GRAPH_METRICS:
            raise InputError(f"There is no graph metric {name!r}. They are {', '.join(GRAPH_METRICS)}.")
        if name in DENSITIES and not has_classes:
            raise InputError(f"{name} needs the nodes' classes (--labels).")
    return list(dict.fromkeys(names)) or [name for name in GRAPH_METRICS if has_classes or name not in DENSITIES]


@dataclass(frozen=True)
class GraphScore:
    # The mean over the system's graphs, and their deviation. NaN is undefined.
    value: float
    spread: float | None = None
    flags: list[str] = field(default_factory=list)


class _Measured:
    """Each statistic of a set of graphs, computed when it is first needed."""

    def __init__(self, graphs: Sequence[Graph], classes: Ints | None) -> None:
        def statistic(name: str, graph: Graph) -> float:
            if name in DENSITIES:
                return math.nan if classes is None else statistics.densities(graph, classes)[DENSITIES.index(name)]
            return float(getattr(statistics, name)(graph))

        self.values: Callable[[str], Floats] = cache(lambda name: np.array([statistic(name, each) for each in graphs]))
        self.histograms = cache(lambda name: list(map(mmd.HISTOGRAMS[name][0], graphs)))


class Reference:
    """What systems are compared with. Several graphs serve only the metrics that need no node names."""

    def __init__(self, *graphs: Graph, classes: Ints | None = None, held_out: HeldOut | None = None) -> None:
        self.graphs, self.classes, self.held_out = graphs, classes, held_out
        self.measured = _Measured(graphs, classes)

    @cached_property
    def digest(self) -> str:
        classes = b"" if self.classes is None else self.classes.astype("<i8").tobytes()
        return sha256("".join(graph.digest for graph in self.graphs).encode() + classes).hexdigest()[:12]


def signature(name: str, digest: str) -> str:
    return f"{name}|graph:{digest}|v:{VERSION}"


def held_out_scores(graphs: Sequence[Graph], held_out: HeldOut) -> Floats:
    """[2, pair], for a system that gives no scores: how many of its graphs have each pair."""
    return held_out.scored_by(lambda pairs: np.sum([graph.has(pairs) for graph in graphs], 0))


def _distances(own: _Measured, reference: Reference) -> Floats:
    gaps = []
    for name in _IN_DISTANCE + DENSITIES * (reference.classes is not None):
        values, target = own.values(name), reference.measured.values(name)[0]
        if not math.isnan(target):
            scale = 1 if name == "assortativity" else np.maximum(abs(values) + abs(target), 1e-300)
            # A graph for which the statistic is undefined is as far off as can be.
            gaps.append(np.fmin(abs(values - target) / scale, 1))
    return np.asarray(np.mean(gaps, 0))


def score_graphs(
    graphs: Sequence[Graph], reference: Reference, names: Sequence[str] = (), pair_scores: Floats | None = None
) -> dict[str, GraphScore]:
    """`pair_scores` is [2, pair]: those of the reference's held-out edges, and of its non-edges."""
    names, own = checked_names(names, has_classes=reference.classes is not None), _Measured(graphs, reference.classes)
    named = [name for name in names if GRAPH_METRICS[name].needs_names]
    if named and (len(reference.graphs) > 1 or any(graph.size != reference.graphs[0].size for graph in graphs)):
        raise InputError(f"{named[0]} needs one reference graph, and graphs on its nodes.")
    if pair_scores is None and graphs and reference.held_out and named:
        pair_scores = held_out_scores(graphs, reference.held_out)
    if pair_scores is not None and np.isnan(pair_scores).any():
        raise InputError("A pair's score is not a number.")
    overlaps = cache(lambda: np.array([statistics.edge_overlap(graph, reference.graphs[0]) for graph in graphs]))

    def score(name: str) -> GraphScore:
        if name.startswith("link_"):
            measure = links.auc if name == "link_auc" else links.average_precision
            return GraphScore(math.nan if pair_scores is None else measure(*pair_scores))
        if not graphs:
            return GraphScore(math.nan)
        if (kind := name.removeprefix("mmd_")) != name:
            if kind == "spectrum" and max(each.size for each in [*graphs, *reference.graphs]) > mmd.LARGEST_SPECTRUM:
                return GraphScore(math.nan, flags=["too large"])
            histograms = own.histograms(kind), reference.measured.histograms(kind)
            return GraphScore(mmd.discrepancy(*histograms, mmd.HISTOGRAMS[kind][1]))
        values = (
            overlaps()
            if name == "edge_overlap"
            else _distances(own, reference)
            if name == "distance"
            else own.values(name)
        )
        flags = ["sampled"] * (name == "path_length" and any(map(statistics.paths_are_sampled, graphs)))
        flags += ["copy"] * bool(
            name == "distance" and graphs[0] is not reference.graphs[0] and overlaps().mean() >= COPYING
        )
        defined = len(values) > 1 and not np.isnan(values).any()
        return GraphScore(float(values.mean()), float(values.std(ddof=1)) if defined else None, flags)

    return {name: score(name) for name in names}
