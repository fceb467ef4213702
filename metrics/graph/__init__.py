"""Statistics of graphs, distances between them, and link prediction."""

from metrics.graph.graphs import Graph
from metrics.graph.scoring import GRAPH_METRICS, Reference, score_graphs

__all__ = ["GRAPH_METRICS", "Graph", "Reference", "score_graphs"]
