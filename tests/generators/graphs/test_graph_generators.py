from collections import Counter

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from generators.graphs import assembly, exploring, learning, matrices, netgan
from generators.graphs.base import GraphProblem
from generators.graphs.flowgen import handover_in_each_walk
from generators.graphs.generators import GRAPH_GENERATORS, generate_graphs
from generators.graphs.options import WalkOptions
from generators.graphs.sampling import draw_nodes, extend, in_turn, score_matrix
from generators.graphs.transformer import WalkModel
from generators.graphs.walks import sample_walks
from metrics.errors import InputError
from metrics.graph import Graph
from metrics.graph.graphs import pairs_of
from metrics.graph.links import auc
from metrics.graph.splits import split_graph
from metrics.graph.statistics import edge_overlap, triangles
from metrics.neural.runtime.linear import FastLinear
from tests.toy_graphs import communities, graph_of, network_of

TRAINING, VALIDATION, TEST = split_graph(communities())
SMALL = {"steps": 30, "batch_size": 16, "length": 8, "graphs": 2}
SETTINGS = {
    "flowgen": SMALL | {"slow_layers": 2},
    "flowgen-fast": SMALL,
    "flowgen-slow": SMALL | {"slow_layers": 2},
    "netgan": SMALL | {"steps": 2},
    "node2vec": {"dimensions": 16},
    "vgae": {"steps": 80},
}


def generated(name, seed=0, **settings):
    problem = GraphProblem(TRAINING, VALIDATION, seed)
    return problem, generate_graphs(problem, name, SETTINGS.get(name, {}) | settings)


def random_model(nodes, layers=2):
    torch.manual_seed(layers)
    model = WalkModel(nodes, layers, 64, 8).requires_grad_(False)
    for parameter in model.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return model


def test_steps_follow_node2vecs_weights():
    graph = Graph(5, [(0, 1), (1, 2), (0, 2), (1, 3), (1, 4)])
    walks = sample_walks(graph, np.zeros(20_000, int), 3, np.random.default_rng(0), p=2, q=0.25)
    counts, weights = np.bincount(walks[walks[:, 1] == 1, 2])[[0, 2, 3, 4]], np.array([0.5, 1, 4, 4])
    assert chisquare(counts, counts.sum() * weights / weights.sum()).pvalue > 0.01
    assert graph.has(walks[:, :2]).all() and graph.has(walks[:, 1:]).all()


def test_cached_steps_have_the_distributions_of_one_plain_pass():
    model, rng = random_model(150), np.random.default_rng(0)
    walks, (visits,) = extend(model, rng.integers(150, size=(5, 3)), 8, rng)
    plain = (model(torch.tensor(walks))[:, 2:-1].transpose(0, 1).flatten(0, 1) @ model.nodes.T + model.bias).softmax(1)
    torch.testing.assert_close((visits.states @ model.nodes.T + model.bias - visits.log_totals[:, None]).exp(), plain)
    drawn = draw_nodes(FastLinear(model.nodes.data, model.bias), visits.states[:1].repeat(50_000, 1), rng)[0]
    expected = plain[0].double().numpy()
    assert chisquare(np.bincount(drawn, minlength=150), 50_000 * expected / expected.sum()).pvalue > 0.01


def test_summed_distributions_are_the_dense_sum_and_what_counts_tend_to():
    graph, models = graph_of(nx.cycle_graph(12)), [(random_model(12, 1), 4), (random_model(12), 8)]
    walks, visits = in_turn(models)(np.arange(6000) % 12, np.random.default_rng(0))
    dense, pairs = np.zeros((12, 12)), np.transpose(np.triu_indices(12, 1))
    for (model, end), start in zip(models, (0, 3), strict=True):
        chances = (model(torch.tensor(walks))[:, start : end - 1] @ model.nodes.T + model.bias).softmax(2)
        np.add.at(dense, walks[:, start : end - 1], chances.double().numpy())
    summed = matrices.SummedDistributions(graph, visits, dense.sum(1))
    expected = (dense + dense.T)[*pairs.T]
    assert summed(pairs) == pytest.approx(expected, rel=1e-4)
    keys, values = summed.entries(lambda done: None)
    assert (pairs_of(keys, 12) == pairs).all() and values == pytest.approx(expected, rel=1e-3)
    counted = matrices.CountedSteps(12, np.split(walks, 6))(pairs)
    assert abs((counted - expected) / expected**0.5).max() < 4


def test_the_bloom_filter_misses_no_seen_window_and_errs_at_its_rate():
    rng = np.random.default_rng(0)
    real = sample_walks(TRAINING, rng.integers(TRAINING.size, size=2000), 8, rng)
    seen = exploring.SeenWindows([real], TRAINING.size, 0.02, rng)
    assert not seen.exploring(real).any()
    assert seen.facts["windows"] == len({tuple(walk[at : at + 4]) for walk in real.tolist() for at in range(5)})
    others = rng.integers(TRAINING.size, size=(40_000, 4))
    others = others[~TRAINING.has(others[:, :2])]
    assert [1 - seen.exploring(others)[:, 3].mean(), seen.facts["false_positive_rate"]] == pytest.approx(
        [0.02] * 2, rel=0.25
    )


def test_the_hand_over_rules():
    assert exploring.steepest_rise(np.array([0, 0, 0, 0.5, 0.5, 0.55, 0.9, 0.95])) == 6
    fitted = exploring.diffusion_curve(0.3 * np.arange(8) ** 0.5)
    assert fitted == pytest.approx(0.3 * np.arange(8) ** 0.5)
    assert (exploring.outrun(0.3 * np.arange(8), fitted), exploring.outrun(fitted, fitted)) == (3, 8)

    fast, slow, first, rng = random_model(4, 1), random_model(4), np.zeros(300, int), np.random.default_rng
    seen = exploring.SeenWindows([rng(0).integers(4, size=(60, 8))], 4, 1e-6, rng(0))
    alone, (walks, visits) = (
        extend(fast, first[:, None], 8, rng(1)).walks,
        handover_in_each_walk(fast, slow, 8, seen, 2)(first, rng(1)),
    )
    known = ~np.logical_or.accumulate(seen.exploring(alone), 1)
    assert (walks == alone)[known].all() and (walks != alone).any() and len(set(known.sum(1))) > 2
    assert len(visits[0].nodes) == known.sum() - 300
    assert Counter(np.concatenate([each.nodes for each in visits])) == Counter(walks[:, :-1].ravel())


def test_assembly_draws_as_the_sequential_method_does():
    pairs, weights = np.transpose(np.triu_indices(4, 1)), np.array([8.0, 1, 2, 4, 1, 3])
    training, rng, draws = Graph(4, pairs[:5]), np.random.default_rng(0), 3000

    def sequential():
        own = [weights * (pairs == node).any(1) for node in range(4)]
        chosen = {rng.choice(6, p=each / each.sum()) for each in own}
        rest = weights * ~np.isin(range(6), list(chosen))
        return np.isin(range(6), [*chosen, *rng.choice(6, 5 - len(chosen), False, rest / rest.sum())])

    ours = np.mean([assembly.assemble(training, pairs, weights, rng).has(pairs) for _ in range(draws)], 0)
    assert ours == pytest.approx(np.mean([sequential() for _ in range(draws)], 0), abs=0.04)


def test_netgans_penalty_is_that_of_one_hot_walks():
    critic, (real, fake) = netgan._Critic(9), np.random.default_rng(0).integers(9, size=(2, 5, 6))
    hot = [torch.eye(9)[each.T] for each in (real, fake)]
    torch.manual_seed(0)
    mixed = torch.lerp(*hot, torch.rand(5, 1)).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(mixed @ critic.embeddings).sum(), mixed)
    values = [critic(each @ critic.embeddings).mean() for each in hot]
    torch.manual_seed(0)
    torch.testing.assert_close(
        critic.loss(real, fake), values[1] - values[0] + 10 * ((slopes.norm(dim=[0, 2]) - 1) ** 2).mean()
    )


@pytest.mark.parametrize("name", GRAPH_GENERATORS)
def test_each_generator_repeats_with_its_seed_and_finds_held_out_edges(name, monkeypatch):
    monkeypatch.setattr(learning._CACHE, "put", lambda entries: None)
    (_, first), (_, again) = generated(name), generated(name)
    scores = TEST.scored_by(first.scorer)
    assert (scores == TEST.scored_by(again.scorer)).all()
    assert [graph.digest for graph in first.graphs] == [graph.digest for graph in again.graphs]
    # The block model loses the edges that it draws twice.
    assert all(0.7 * len(TRAINING) < len(graph) <= len(TRAINING) for graph in first.graphs)
    if name not in ("netgan", "configuration-model"):
        assert auc(*scores) > 0.75
        rng = np.random.default_rng(0)
        assert np.mean([auc(*rng.permutation(scores.ravel()).reshape(2, -1)) for _ in range(300)]) == pytest.approx(
            0.5, abs=0.02
        )


@pytest.mark.parametrize("handover", ["validation", "steepest", "walk", "diffusion"])
def test_flowgens_graphs_keep_the_degrees_within_the_overlap(handover):
    problem, result = generated("flowgen", handover=handover, overlap=0.4)
    assert problem.facts["validation_auc"] > 0.8 and (problem.facts["handover"] is None) == (handover == "walk")
    assert [node for node, _ in problem.curves["exploration:FAST"]] == [4, 5, 6, 7, 8]
    for graph in result.graphs:
        assert len(graph) == len(TRAINING) and abs(graph.degrees - TRAINING.degrees).mean() < 0.3
        assert 0.25 < edge_overlap(graph, TRAINING) < 0.46 and triangles(graph) < 1.2 * triangles(TRAINING)


def test_a_large_graphs_sampled_softmax_learns_too(monkeypatch):
    monkeypatch.setattr(learning, "_WHOLE_SOFTMAX", 0)
    monkeypatch.setattr(learning, "_SAMPLED", 30)
    assert generated("flowgen-fast", seed=7, smoothing=0, steps=150, batch_size=4)[0].facts["validation_auc"] > 0.8


def test_a_kept_model_gives_what_a_fresh_one_does(monkeypatch):
    _, fresh = generated("flowgen-fast", seed=9)
    monkeypatch.setattr(learning, "_train", None)
    assert generated("flowgen-fast", seed=9)[1].graphs[0].digest == fresh.graphs[0].digest


def test_counts_and_the_classical_scores():
    problem, model = GraphProblem(TRAINING, VALIDATION), random_model(TRAINING.size)
    counted = score_matrix(
        problem, WalkOptions(scores="counts", walks=3000, length=8), in_turn([(model, 8)]), "Counting"
    )
    assert 0.5 * 3000 * 7 < counted.entries(None)[1].sum() <= 3000 * 7
    network = network_of(TRAINING)
    expected = [sum(1 / np.log(network.degree[each]) for each in {*network[a]} & {*network[b]}) for a, b in TEST.edges]
    assert generated("adamic-adar")[1].scorer(TEST.edges) == pytest.approx(expected)
    every_pair = np.transpose(np.triu_indices(TRAINING.size, 1))
    assert generated("block-model")[1].scorer(every_pair).sum() == pytest.approx(len(TRAINING), rel=0.1)


def test_what_cannot_work_is_refused():
    for name, settings, message in [
        ("gan", {}, "no graph generator"),
        ("cell", {"p": 1}, "no option 'p'"),
        ("flowgen", {"p": "nan"}, "finite"),
    ]:
        with pytest.raises(InputError, match=message):
            generate_graphs(GraphProblem(TRAINING, VALIDATION), name, settings)
    with pytest.raises(InputError, match="up to 15,000 nodes"):
        generate_graphs(GraphProblem(Graph(20_000, [(0, 1)]), VALIDATION), "cell")
