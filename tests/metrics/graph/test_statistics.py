import json
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from metrics.errors import InputError
from metrics.graph import Graph, Reference, links, mmd, score_graphs, statistics
from metrics.graph.splits import split_graph
from tests.shared_data import DATA, needs_data
from tests.toy_graphs import communities, graph_of, network_of, public_graph

graphs = st.integers(3, 14).flatmap(
    lambda size: st.lists(st.tuples(*[st.integers(0, size - 1)] * 2), max_size=40).map(lambda pairs: Graph(size, pairs))
)


def values_of(graph, reference=None, names=(), classes=None):
    scores = score_graphs([graph], Reference(reference or graph, classes=classes), names)
    return {name: score.value for name, score in scores.items()}


@given(graphs)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_each_statistic_equals_networkx_or_its_definition(graph):
    network, classes = network_of(graph), np.arange(graph.size) % 3
    degrees, matrix = np.array([degree for _, degree in network.degree]), nx.to_numpy_array(network)
    lengths = [length for _, own in nx.shortest_path_length(network) for length in own.values() if length]
    blocks = np.array([[matrix[classes == a][:, classes == b].mean() for a in range(3)] for b in range(3)])
    claws = sum(len(list(combinations(network[node], 3))) for node in network)
    wedges = sum(len(list(combinations(network[node], 2))) for node in network)
    expected = {
        "max_degree": degrees.max(),
        "assortativity": nx.degree_assortativity_coefficient(network) if len(graph) else np.nan,
        "triangles": np.trace(matrix @ matrix @ matrix) / 6,
        "wedges": wedges,
        "claws": claws,
        "clustering": nx.transitivity(network) if wedges else np.nan,
        "clustering_claw": sum(nx.triangles(network).values()) / claws if claws else np.nan,
        "gini": abs(np.subtract.outer(degrees, degrees)).mean() / (2 * degrees.mean()),
        "largest_component": max(map(len, nx.connected_components(network))),
        "path_length": np.mean(lengths),
        "intra_density": np.trace(blocks) / 9,
        "inter_density": (blocks.sum() - np.trace(blocks)) / 9,
    }
    assert values_of(graph, names=expected, classes=classes) == pytest.approx(expected, nan_ok=True, abs=1e-9)
    assert statistics.local_clustering(graph) == pytest.approx(list(nx.clustering(network).values()))


@needs_data
def test_the_public_graphs_have_their_published_statistics():
    renamed = {
        "clustering_wedge": "clustering",
        "intra": "intra_density",
        "inter": "inter_density",
        "cpl": "path_length",
    }
    for row in map(json.loads, (DATA / "graphs/statistics.jsonl").read_text().splitlines()):
        graph, classes = public_graph(row["graph"])
        expected = {renamed.get(name, name): value for name, value in list(row.items())[4:-1]}
        assert values_of(graph, names=expected, classes=classes) == pytest.approx(expected, rel=1e-12)


def test_paths_from_more_sources_than_one_search_holds_and_sampled_paths(monkeypatch):
    network = nx.connected_watts_strogatz_graph(700, 4, 0.05, seed=0)
    graph, exact = graph_of(network), nx.average_shortest_path_length(network)
    assert statistics.path_length(graph) == pytest.approx(exact)
    monkeypatch.setattr(statistics, "_EXACT_PATHS", 0)
    monkeypatch.setattr(statistics, "_SAMPLED_SOURCES", 300)
    (score,) = score_graphs([graph], Reference(graph), ["path_length"]).values()
    assert score.flags == ["sampled"] and 0 < abs(score.value / exact - 1) < 0.02


def test_mmd_equals_the_sums_over_pairs_of_networkx_histograms():
    first = [nx.gnp_random_graph(20 + seed, 0.2, seed) for seed in range(3)]
    second = [nx.barabasi_albert_graph(25, 1 + seed, seed) for seed in range(2)]
    histograms = {
        "degree": lambda each: np.bincount([degree for _, degree in each.degree], minlength=30),
        "clustering": lambda each: np.histogram(list(nx.clustering(each).values()), 100, (0, 1))[0],
        "spectrum": lambda each: np.histogram(nx.normalized_laplacian_spectrum(each).clip(0, 2), 200, (-1e-5, 2))[0],
    }
    for name, histogram in histograms.items():

        def mean_kernel(one, other, histogram=histogram, width=0.1 if name == "clustering" else 1):
            gaps = [abs(histogram(a) / len(a) - histogram(b) / len(b)).sum() / 2 for a, b in product(one, other)]
            return np.exp(-np.square(gaps) / (2 * width**2)).mean()

        (score,) = score_graphs(list(map(graph_of, first)), Reference(*map(graph_of, second)), [f"mmd_{name}"]).values()
        expected = mean_kernel(first, first) + mean_kernel(second, second) - 2 * mean_kernel(first, second)
        assert score.value == pytest.approx(expected)
    large = Graph(mmd.LARGEST_SPECTRUM + 1, [(0, 1)])
    assert score_graphs([large], Reference(large), ["mmd_spectrum"])["mmd_spectrum"].flags == ["too large"]


@given(st.lists(st.tuples(*[st.sampled_from([-np.inf, 0, 0.5, 1, 7])] * 2), min_size=1, max_size=30))
def test_link_scores_equal_scikit_learns_with_ties(pairs):
    edges, absent = np.array(pairs).T
    truth, finite = [1] * len(pairs) + [0] * len(pairs), np.append(edges, absent).clip(-1)
    assert links.auc(edges, absent) == pytest.approx(roc_auc_score(truth, finite))
    assert links.auc_contributions(edges, absent).mean() == pytest.approx(roc_auc_score(truth, finite))
    assert links.average_precision(edges, absent) == pytest.approx(average_precision_score(truth, finite))


def test_the_contributions_give_the_aucs_own_standard_error():
    draws = np.random.default_rng(0).normal([[1], [0]], 1, (1000, 2, 200))
    errors = [links.auc_contributions(*each).std(ddof=1) / 200**0.5 for each in draws]
    assert np.mean(errors) == pytest.approx(np.std([links.auc(*each) for each in draws]), rel=0.06)


def test_a_split_is_a_partition_that_keeps_the_training_graph_connected():
    graph = communities()
    training, validation, test = split_graph(graph, 3)
    rest = len(graph) - len(training)
    assert (len(training), len(validation.edges)) == (int(0.85 * len(graph)), rest * 2 // 3)
    assert sorted(np.concatenate([training.edges, validation.edges, test.edges]).tolist()) == graph.edges.tolist()
    assert nx.is_connected(network_of(training))
    absent = np.concatenate([validation.non_edges, test.non_edges])
    assert len(Graph(graph.size, absent)) == rest and not graph.has(absent).any()
    assert split_graph(graph, 3).training.digest == training.digest != split_graph(graph, 4).training.digest


@pytest.mark.parametrize(
    ("network", "message"), [(nx.path_graph(50), "like a tree"), (nx.complete_graph(9), "too dense")]
)
def test_a_graph_that_cannot_be_split_is_refused(network, message):
    with pytest.raises(InputError, match=message):
        split_graph(graph_of(network))


def test_a_copy_is_nearest_and_is_marked_and_predicts_nothing():
    training, _, test = split_graph(communities())
    reference, half = Reference(training, held_out=test), Graph(training.size, training.edges[::2])
    copy, other = (score_graphs([Graph(training.size, each.edges)], reference) for each in (training, half))
    assert (copy["distance"].value, copy["distance"].flags, copy["link_auc"].value) == (0, ["copy"], 0.5)
    assert other["distance"].value > 0.1 and not other["distance"].flags
    assert other["edge_overlap"].value == len(half) / len(training)
