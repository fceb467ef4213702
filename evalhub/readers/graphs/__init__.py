"""Graphs, their nodes' classes, and scores for pairs of nodes. docs/graphs.md has the formats."""

from .nodes import NamedGraph, read_classes, read_graphs
from .systems import GraphSystem, read_graph_systems

__all__ = ["GraphSystem", "NamedGraph", "read_classes", "read_graph_systems", "read_graphs"]
