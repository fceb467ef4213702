import networkx as nx

from metrics.graph import Graph
from tests.shared_data import DATA


def graph_of(network):
    return Graph(len(network), list(network.edges()))


def network_of(graph):
    network = nx.empty_graph(graph.size)
    network.add_edges_from(graph.edges.tolist())
    return network


def communities(count=6, size=20):
    """Connected, with nine edges in ten inside a community."""
    return graph_of(nx.planted_partition_graph(count, size, 0.4, 0.008, seed=1))


def edge_lines(graph, name="n{}".format):
    return ["source,target", *(f"{name(first)},{name(second)}" for first, second in graph.edges)]


def public_graph(name):
    import numpy as np

    edges = np.loadtxt(DATA / f"graphs/{name}.edges.tsv", int, skiprows=1)
    classes = np.loadtxt(DATA / f"graphs/{name.partition('.')[0]}.labels.tsv", int, skiprows=1)[:, 1]
    return Graph(len(classes), edges), classes
