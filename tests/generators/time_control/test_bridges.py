from functools import cache
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare, multivariate_normal

from generators.time_control.bridges import align, fitted_scale, fitted_steps, sample_bridge
from generators.time_control.planner import Planner, planning_arrays
from generators.time_control.writing import nucleus
from metrics.documents import Document
from metrics.neural.bridge import bridge_coherence

NONE = np.zeros((0, 1))


def covariance(steps):
    time = np.arange(steps + 1)
    return np.minimum.outer(time, time) - np.outer(time, time) / steps


@pytest.mark.parametrize("steps", [1, 4, 70])
def test_the_samplers_means_and_covariances_are_the_bridges(steps):
    copies = 40_000
    paths = sample_bridge({0: np.full(copies, 2.0), steps: np.full(copies, -1.0)}, 0.5, np.random.default_rng(0))
    largest = 0.5 * steps / 4
    np.testing.assert_allclose(paths.mean(1), np.linspace(2, -1, steps + 1), atol=4 * np.sqrt(largest / copies))
    np.testing.assert_allclose(np.cov(paths), 0.5 * covariance(steps), atol=0.03 * largest)


def test_waypoints_are_met_exactly_and_part_the_bridge_into_independent_ones():
    pins = {time: np.full(40_000, value) for time, value in {7: 0.0, 0: 1.0, 3: 5.0}.items()}
    paths = sample_bridge(pins, 1, np.random.default_rng(0))
    expected = np.zeros((8, 8))
    expected[:4, :4], expected[3:, 3:] = covariance(3), covariance(4)
    assert all((paths[time] == value).all() for time, value in pins.items())
    np.testing.assert_allclose(np.cov(paths), expected, atol=0.03)


def test_the_fitted_scales_recover_those_that_drew_the_paths():
    rng, scale = np.random.default_rng(0), np.array([0.2, 3])

    def paths(variance):
        return [sample_bridge({0: np.zeros(2), n: np.ones(2)}, variance(n), rng) for n in rng.integers(2, 40, 3000)]

    np.testing.assert_allclose(fitted_scale(paths(lambda steps: scale / steps)), scale, rtol=0.06)
    np.testing.assert_allclose(fitted_steps(paths(lambda steps: scale))["step_variance"], scale, rtol=0.02)


def test_coherence_is_the_gain_in_log_density_over_the_mean_of_all_orders():
    rng = np.random.default_rng(0)
    path, start, end, variance = rng.normal(size=(5, 2)), np.array([0, 1]), np.array([3, -1]), np.array([0.5, 2])
    means = np.linspace(start, end, 7)[1:-1]
    bridges = [multivariate_normal(means[:, at], variance[at] * covariance(6)[1:-1, 1:-1]) for at in range(2)]

    def energy(points):
        return sum(each.logpdf(each.mean) - each.logpdf(points[:, at]) for at, each in enumerate(bridges))

    usual = np.mean([energy(path[list(order)]) for order in permutations(range(5))])
    assert bridge_coherence(path, start, end, variance) == pytest.approx(1 - energy(path) / usual)
    assert bridge_coherence(means, start, end, variance) == pytest.approx(1)
    assert bridge_coherence(path[[0, 0, 0]], start, end, variance) == pytest.approx(0)
    assert np.isnan(bridge_coherence(path[:1], start, end, variance))


@pytest.mark.parametrize("seed", range(10))
def test_the_alignment_is_the_cheapest_monotone_one(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.normal(size=(rng.integers(1, 9), 3)) for _ in range(2))

    @cache
    def cheapest(a, b):
        if min(a, b) < 0:
            return 0 if a == b else np.inf
        return np.linalg.norm(first[a] - second[b]) + min(
            cheapest(a - 1, b), cheapest(a, b - 1), cheapest(a - 1, b - 1)
        )

    pairs, distance = align(first, second)
    assert (pairs[0], pairs[-1]) == ((0, 0), (len(first) - 1, len(second) - 1))
    assert set(map(tuple, np.diff(pairs, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    assert sum(np.linalg.norm(first[a] - second[b]) for a, b in pairs) == pytest.approx(cheapest(*pairs[-1]))
    assert distance * len(pairs) == pytest.approx(cheapest(*pairs[-1]))


def test_a_plan_takes_from_the_training_documents_only_what_the_prompt_leaves_open():
    arrays = planning_arrays([Document("vwxyz", "aabbb")], [np.array([[0.0], [8], [-8], [9], [4]])], ["b", "a"])
    assert arrays.pop("outline_scale") == pytest.approx([11**2 / (1 / 4 * 2 / 4)])
    arrays["outline_scale"] = 0

    def whole(before=NONE, after=NONE, waypoints=None, **others):
        return Planner(arrays, [0]).plan(np.random.default_rng(0), before, after, waypoints or {}, **others)

    def plan(*given, **others):
        return whole(*given, **others)[:, 0].round(9).tolist()

    def headings(*given, **others):
        return "".join("b" if b else "a" if a else "." for _, b, a in whole(*given, **others))

    assert (headings(), headings(count=9), headings(count=2), headings(count=1)) == ("a.b..", "a...b....", "ab", "a")
    assert headings(np.ones((1, 1)), opened=[1]) == headings(np.ones((1, 1))) == ".b.."
    assert (headings(np.ones((3, 1)), opened=[1]), headings(np.ones((3, 1)), opened=[0, 1])) == ("b.", "..")
    assert headings(np.ones((1, 1)), np.ones((1, 1)), count=3) == "..."

    assert plan() == [0, 1, 2, 3, 4]
    assert plan(outline=True) == [0, 8, -8, -2, 4]
    assert plan(count=3) == plan(count=2, fewest=3) == [0, 2, 4]
    assert plan(count=1) == [0]
    assert plan(np.array([[5.0], [10]])) == [8, 6, 4]
    assert plan(np.ones((7, 1))) == [4]
    assert plan(np.array([[5.0], [10]]), np.array([[20.0], [0]]), count=1, outline=True) == [15]
    assert plan(waypoints={0.5: np.array([10.0])}, outline=True) == [0, 5, 10, 7, 4]


def test_nucleus_sampling_draws_from_the_tokens_that_transformers_keeps():
    import torch
    from transformers import TopPLogitsWarper

    rng = np.random.default_rng(0)
    logits = torch.tensor(2 * rng.normal(size=(1, 600)))
    expected = TopPLogitsWarper(0.8)(None, logits).softmax(1)[0].numpy()
    weights = logits.softmax(1)[0].numpy()
    counts = np.bincount([nucleus(weights, 0.8, rng) for _ in range(5000)], minlength=600)
    assert not counts[expected == 0].any()
    assert chisquare(counts[expected > 0], 5000 * expected[expected > 0]).pvalue > 0.01
