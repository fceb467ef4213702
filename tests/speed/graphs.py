"""Graph statistics against NetworkX and igraph, large graphs, and FlowGen against SLOW."""

import tempfile
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pytest

from metrics.graph import Graph, Reference, score_graphs
from metrics.graph.splits import split_graph
from tests.services import Instance
from tests.speed.product import command
from tests.speed.timing import duration, timed, times_faster
from tests.toy_graphs import edge_lines, network_of, public_graph

GRAPHS = ("cora_ml", "citeseer", "polblogs")
# The peers are not charged for the statistics that follow from the degrees or the classes alone.
SHARED = ["max_degree", "assortativity", "clustering", "largest_component", "path_length"]
OWN = "triangles power_law clustering_claw intra_density inter_density wedges claws gini edge_overlap"


def by_networkx(network):
    return [
        max(degree for _, degree in network.degree),
        nx.degree_assortativity_coefficient(network),
        nx.transitivity(network),
        max(map(len, nx.connected_components(network))),
        nx.average_shortest_path_length(network),
    ]


def by_igraph(graph):
    largest = max(graph.connected_components().sizes())
    return [
        graph.maxdegree(),
        graph.assortativity_degree(),
        graph.transitivity_undirected(),
        largest,
        graph.average_path_length(),
    ]


def statistic_row(name):
    graph, classes = public_graph(name)
    network, theirs = network_of(graph), igraph.Graph(graph.size, graph.edges.tolist())

    def ours():
        fresh = Graph(graph.size, graph.edges)
        return score_graphs(
            [fresh], Reference(fresh, classes=classes), [*SHARED, *OWN.split(), "mmd_degree", "mmd_clustering"]
        )

    (own, scores), row = timed(ours), {"Graph": name}
    for peer, action in {"NetworkX": lambda: by_networkx(network), "igraph": lambda: by_igraph(theirs)}.items():
        seconds, values = timed(action, budget=2)
        assert values == pytest.approx([scores[each].value for each in SHARED])
        row[peer] = f"{duration(seconds)}, {times_faster(seconds, own)}"
    return row | {"Ours": duration(own)}


def statistic_rows():
    return map(statistic_row, GRAPHS)


def clustered(nodes, edges):
    """Skewed degrees, and four edges in five within a community of 200."""
    rng = np.random.default_rng(0)
    first, near = (rng.random((2, edges)) ** 2 * [[nodes // 200], [200]]).astype(int)
    first = first * 200 + rng.integers(200, size=edges)
    second = np.where(rng.random(edges) < 0.8, first // 200 * 200 + near, rng.integers(nodes, size=edges))
    pairs = np.concatenate([np.stack([first, second], 1), np.stack([np.arange(1, nodes), np.arange(nodes - 1)], 1)])
    return Graph(nodes, pairs)


def size_rows():
    with tempfile.TemporaryDirectory() as home:
        instance, file = Instance(Path(home)), Path(home, "g.csv")

        def row(job, *arguments):
            return {"Job": job, "Time and memory": command(instance, *arguments)}

        for nodes, edges in [(20_000, 85_000), (200_000, 850_000)]:
            file.write_text("\n".join(edge_lines(graph := clustered(nodes, edges))))
            yield row(f"`score`, {len(graph):,} edges", "score", file, "--graph", file)
            yield row("`add benchmark`, the same", "add", "benchmark", f"g{nodes}", "--graph", file)


def large_run_rows():
    with tempfile.TemporaryDirectory() as home:
        (file := Path(home, "g.csv")).write_text("\n".join(edge_lines(clustered(50_000, 200_000))))
        (instance := Instance(Path(home))).run("add", "benchmark", "large", "--graph", file)
        yield {"`flowgen`, 50,000 nodes": command(instance, "generate", "large", "--generator", "flowgen")}


def generation_rows():
    from generators.graphs.base import GraphProblem
    from generators.graphs.generators import generate_graphs

    systems = {
        "SLOW": ("flowgen-slow", {}),
        "FlowGen": ("flowgen", {}),
        "At the steepest rise": ("flowgen", {"handover": "steepest"}),
    }
    for name in GRAPHS:
        split, seconds = split_graph(public_graph(name)[0], 1), {}
        for title, (generator, settings) in systems.items():
            tasks = [GraphProblem(split.training, split.validation) for _ in range(3)]
            for task in tasks:
                generate_graphs(task, generator, settings | {"graphs": 0})
            seconds[title] = np.median([task.facts["generation_seconds"] for task in tasks])
        yield {"Graph": name} | {
            title: f"{duration(own)}, {own / seconds['SLOW']:.2f}" for title, own in seconds.items()
        }
