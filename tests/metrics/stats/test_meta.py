"""The accuracies and the tests between metrics, against slow and plain transcriptions of their definitions."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from metrics.stats.accuracy import Blocks
from metrics.stats.jackknife import Sample
from metrics.stats.meta import STATISTICS, Side, compare_metrics, evaluate, williams

pytestmark = pytest.mark.filterwarnings("error")


def side(scores):
    whole = Sample(scores[..., None]).whole
    return Side(whole.values, whole.replicates(), scores)


def plain_accuracy(metric, human, threshold):
    """The mean over rows, exactly."""
    means = []
    for xs, ys in zip(metric, human, strict=True):
        points = [(x, y) for x, y in zip(xs, ys, strict=True) if not np.isnan(x + y)]
        right = [
            (0 if abs(a - b) <= threshold else np.sign(a - b)) == np.sign(c - d)
            for (a, c), (b, d) in combinations(points, 2)
        ]
        means += [Fraction(int(sum(right)), len(right))] if right else []
    return sum(means) / len(means)


def plain_calibration(metric, human):
    thresholds = sorted({0, *(abs(a - b) for row in metric for a, b in combinations(row, 2) if not np.isnan(a - b))})
    best = max(thresholds, key=lambda threshold: plain_accuracy(metric, human, threshold))
    return best, float(plain_accuracy(metric, human, best))


def rated(seed=0, systems=6, items=60, noise=(1,), documents=None):
    rng = np.random.default_rng(seed)
    quality = rng.normal(0, 0.4, (systems, 1)) + rng.normal(size=(systems, items))
    quirks = [0 if documents is None else rng.normal(size=(systems, documents.max() + 1))[:, documents] for _ in noise]
    return [
        quality + quirk + rng.normal(0, own, quality.shape) for own, quirk in zip(noise, quirks, strict=True)
    ], np.rint(quality)


@given(
    st.tuples(st.integers(1, 4), st.integers(2, 6)).flatmap(
        lambda shape: st.tuples(
            # Some gaps lie so close that they share a bin, and some are many octaves apart.
            arrays(float, shape, elements=st.sampled_from([0, 1, 1.0001, 1.0002, 2.00015, 3, 1e-30, 1e9, -2.5])),
            arrays(float, shape, elements=st.sampled_from([0, 1, 2, np.nan])),
        )
    )
)
def test_tie_calibration_finds_the_very_best_threshold(table):
    if len((blocks := Blocks.of(*table)).metric):
        assert blocks.best_threshold() == plain_calibration(*table)[0]


@pytest.mark.parametrize("level", STATISTICS)
def test_the_accuracies_equal_their_definitions(level):
    (metric,), human = rated(systems=5, items=7)
    human[0, 0] = metric[1, 2] = np.nan
    x, y = side(metric), side(human)
    rows = {
        "system": (x.values[None], y.values[None].round(12)),
        "pooled": (metric.reshape(1, -1), human.reshape(1, -1)),
    }
    rows = rows.get(level, (metric.T, human.T))
    results = {result.statistic: result for result in evaluate(level, x, y, None)}
    assert tuple(results) == STATISTICS[level]
    assert results["accuracy"].value == pytest.approx(float(plain_accuracy(*rows, 0)))
    assert results["acc23"].value == pytest.approx(plain_calibration(*rows)[1])
    assert all(result.low <= result.value <= result.high for result in results.values())


def test_soft_pairwise_accuracy_equals_scipys_permutation_tests():
    (metric,), _ = rated(items=100)
    human = metric + np.random.default_rng(1).normal(0, 3, metric.shape)
    human[0, :20] = np.nan

    def p_value(scores, a, b):
        shared = ~np.isnan(human[a] + human[b])
        options = {"permutation_type": "samples", "alternative": "greater", "rng": 0, "vectorized": True}
        return stats.permutation_test([(scores[a] - scores[b])[shared]], np.sum, **options).pvalue

    expected = np.mean([1 - abs(p_value(metric, *pair) - p_value(human, *pair)) for pair in combinations(range(6), 2)])
    assert evaluate("system", side(metric), side(human), None)[-1].value == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("documents", [None, np.arange(100) % 5], ids=["items", "five documents"])
@pytest.mark.parametrize("level", ["pooled", "item"])
def test_the_intervals_cover_the_populations_value(level, documents):
    def results(seed, items, documents):
        rng = np.random.default_rng(seed)
        quality = rng.normal(size=(5, items))
        strength = 1 if documents is None else rng.uniform(0.2, 1.8, documents.max() + 1)[documents]
        sides = (
            Side(None, None, scores)
            for scores in (quality * strength + rng.normal(size=quality.shape), np.rint(quality))
        )
        return evaluate(level, *sides, documents)[:4]

    truth = [result.value for result in results(0, 4000, None if documents is None else np.arange(4000))]
    inside = [
        [r.low <= t <= r.high for r, t in zip(results(seed, 100, documents), truth, strict=True)]
        for seed in range(1, 201)
    ]
    assert np.mean(inside, axis=0).min() > 0.89 and 0.92 < np.mean(inside) < 0.98


def test_williams_gives_the_figure_of_steigers_example():
    # Steiger (1980), case A: r = 0.4 and 0.5, with 0.1 between the two, on 103 points, gives t = -0.89.
    points = np.linalg.qr(np.c_[np.ones(103), np.random.default_rng(0).normal(size=(103, 3))])[0][:, 1:]
    human, first, second = np.linalg.cholesky([[1, 0.4, 0.5], [0.4, 1, 0.1], [0.5, 0.1, 1]]) @ points.T
    assert williams(first, second, human) == pytest.approx(2 * stats.t.sf(0.89, 100), abs=0.003)


@pytest.mark.parametrize(("level", "statistic"), [("pooled", "kendall"), ("system", "pearson")])
def test_the_permutation_test_equals_scipys(level, statistic):
    (first, second), human = rated(3, systems=9, items=12, noise=(1, 1.5))
    a, b, y = (
        scores.T if level == "pooled" else scores.mean(axis=1, keepdims=True) for scores in (first, second, human)
    )
    both, measure = (
        np.concatenate([stats.zscore(a, axis=None), stats.zscore(b, axis=None)]),
        {"kendall": stats.kendalltau}.get(statistic, stats.pearsonr),
    )

    def gap(left, right):
        return measure(both[left].ravel(), y.ravel())[0] - measure(both[right].ravel(), y.ravel())[0]

    units = np.arange(len(a))
    expected = stats.permutation_test([units, units + len(a)], gap, permutation_type="samples", n_resamples=1500, rng=0)
    verdict = compare_metrics(level, statistic, side(first), side(second), side(human), None)
    assert verdict.difference == pytest.approx(expected.statistic)
    assert verdict.permutation == pytest.approx(expected.pvalue, abs=0.07)


@pytest.mark.parametrize(
    ("level", "statistic"),
    [("pooled", "spearman"), ("pooled", "acc23"), ("item", "kendall"), ("item", "acc23"), ("system", "spa")],
)
def test_equally_good_metrics_are_seldom_told_apart_and_a_far_better_one_is(level, statistic):
    def verdict(seed, noise, documents):
        metrics, human = rated(seed, 12, 30, noise, documents)
        return compare_metrics(
            level, statistic, *(Side(s.mean(axis=1), s.mean(axis=1)[None], s) for s in (*metrics, human)), documents
        )

    assert np.mean([verdict(seed, (1, 1), np.arange(30) // 3).permutation < 0.05 for seed in range(400)]) < 0.09
    clear = verdict(0, (0.1, 20), None)
    assert clear.difference > 0 and clear.permutation < 0.05
