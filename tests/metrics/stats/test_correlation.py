from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import stats

from metrics.stats.bootstrap import draw_counts
from metrics.stats.coefficients import resampled_coefficients
from metrics.stats.correlation import STATISTICS, item_level, pooled, system_level

pytestmark = pytest.mark.filterwarnings("error")
quick = settings(max_examples=80, derandomize=True, database=None, deadline=None)
nan = np.nan


def by_scipy(x, y):
    both = ~(np.isnan(x) | np.isnan(y))
    x, y = x[both], y[both]
    if len(set(x)) < 2 or len(set(y)) < 2:
        return [nan] * 3
    return [stats.pearsonr(x, y)[0], stats.spearmanr(x, y)[0], stats.kendalltau(x, y)[0]]


def assert_close(actual, expected):
    assert_allclose(np.array(actual, dtype=float), expected, rtol=0, atol=1e-12)


def assert_values(results, expected):
    assert tuple(result.statistic for result in results) == STATISTICS
    assert_close([result.value for result in results], expected)
    assert all((result.value is None) == (result.reason is not None) for result in results)


def assert_interval(results, draws):
    assert_close([[result.low, result.high] for result in results], np.nanpercentile(draws, [2.5, 97.5], axis=0).T)


def counts_of(items, resamples, seed):
    return np.concatenate(list(draw_counts(items, resamples, seed))).astype(int)


def rated_outputs(systems=6, items=40):
    generator = np.random.default_rng(0)
    quality = generator.normal(size=(systems, items)) + generator.normal(size=items)
    metric, human = quality + generator.normal(size=quality.shape), np.round(quality)
    metric[generator.random(quality.shape) < 0.1] = human[generator.random(quality.shape) < 0.2] = nan
    return metric, human


@st.composite
def tables(draw):
    """A metric's scores and ratings with ties, gaps, constant stretches, and awkward offsets and scales."""
    shape = draw(st.tuples(st.integers(1, 7), st.integers(1, 5)))
    cells = st.one_of(st.sampled_from([nan, 0.0, 1.0, 2.0]), st.integers(-400, 400).map(lambda n: n / 8))
    changes = st.sampled_from([(0, 1), (1e8, 1), (-1e8, 1), (0, 1e200), (0, 1e-200)])
    sides = []
    for _ in range(2):
        offset, scale = draw(changes)
        sides.append(draw(arrays(np.float64, shape, elements=cells)) * scale + offset)
    return sides


@quick
@given(tables())
def test_every_level_matches_scipy(table):
    metric, human = table
    both = ~np.isnan(metric) & ~np.isnan(human)
    per_item = np.array([by_scipy(x, y) for x, y in zip(metric.T, human.T, strict=True)])
    defined = per_item[~np.isnan(per_item[:, 0])]

    results = pooled(metric, human, resamples=5)
    assert_values(results, by_scipy(metric, human) if both.sum() >= 3 else nan)
    assert results[0].n == both.sum()

    results = item_level(metric, human, resamples=5)
    assert_values(results, defined.mean(axis=0) if len(defined) else nan)
    assert results[0].n == len(defined)

    results = system_level(metric[:, 0], human[:, 0], None, None)
    assert_values(results, per_item[0] if both[:, 0].sum() >= 3 else nan)
    assert results[0].n == both[:, 0].sum()


@quick
@given(tables())
def test_a_draw_matches_scipy_on_the_repeated_items(table):
    metric, human = (np.nan_to_num(side, nan=np.fmax.reduce(side, axis=None, initial=-1.0)) for side in table)
    counts = counts_of(metric.shape[1], 3, 0)
    clusters = np.indices(metric.shape)[1].ravel()
    expected = [by_scipy(np.repeat(metric, draw, axis=1), np.repeat(human, draw, axis=1)) for draw in counts]
    assert_close(resampled_coefficients(metric.ravel(), human.ravel(), clusters, [counts]), expected)


def test_a_huge_offset_changes_nothing():
    metric, human = (np.round(side * 4) for side in rated_outputs())
    assert pooled(metric + 1e15, human - 1e15) == pooled(metric, human)


def test_pair_counts_do_not_overflow_on_many_outputs():
    metric, human = rated_outputs(4, 40_000)
    assert_values(pooled(metric, human, resamples=2), by_scipy(metric, human))


def test_the_pooled_interval_resamples_whole_items():
    metric, human = rated_outputs()
    draws = [by_scipy(np.repeat(metric, row, axis=1), np.repeat(human, row, axis=1)) for row in counts_of(40, 150, 3)]
    assert_interval(pooled(metric, human, resamples=150, seed=3), draws)


def test_the_item_level_interval_resamples_the_items_where_it_is_defined():
    metric, human = rated_outputs()
    human[:, :5] = 3
    per_item = np.array([by_scipy(x, y) for x, y in zip(metric.T, human.T, strict=True)])
    per_item = per_item[~np.isnan(per_item[:, 0])]
    draws = [np.repeat(per_item, row, axis=0).mean(axis=0) for row in counts_of(len(per_item), 100, 3)]
    assert_interval(item_level(metric, human, resamples=100, seed=3), draws)


@pytest.mark.parametrize("level", [pooled, item_level])
def test_unrated_items_change_nothing(level):
    metric, human = rated_outputs()
    human[:, :10] = nan
    assert level(metric, human) == level(metric[:, 10:], human[:, 10:])


@pytest.mark.parametrize("level", [pooled, item_level])
def test_one_item_gives_a_value_but_no_interval(level):
    pearson = level(np.array([[1.0], [2], [3]]), np.array([[1.0], [3], [2]]))[0]
    assert (pearson.value, pearson.low, pearson.high) == (0.5, None, None)


def test_the_system_level_interval_resamples_systems_within_each_replicate():
    generator = np.random.default_rng(0)
    metric, human = generator.normal(size=(2, 9))
    metric_replicates = metric + generator.normal(size=(80, 9))
    human_replicates = human + generator.normal(size=(80, 9))
    human[0] = nan
    metric_replicates[::2, 4] = nan
    filled = np.where(np.isnan(metric_replicates), metric, metric_replicates)
    systems = 1 + np.random.default_rng(5).spawn(1)[0].integers(8, size=(80, 8))
    draws = [by_scipy(filled[draw, row], human_replicates[draw, row]) for draw, row in enumerate(systems)]
    assert_interval(system_level(metric, human, metric_replicates, human_replicates, seed=5), draws)


def test_noisy_ratings_widen_the_system_level_interval():
    scores = np.arange(10.0)
    noisy = scores + np.random.default_rng(0).normal(scale=3, size=(500, 10))
    assert system_level(scores, scores, None, None)[0].low == pytest.approx(1)
    assert system_level(scores, scores, None, noisy)[0].low < 0.6


def test_system_scores_that_differ_by_rounding_error_tie():
    metric = np.array([1.0, 2, 3, 4])
    results = system_level(metric, np.array([0.1, 0.1 + 0.2, 0.3, 0.5]), None, None)
    assert_values(results, by_scipy(metric, np.array([0.1, 0.3, 0.3, 0.5])))


@pytest.mark.parametrize(
    ("metric", "human", "reason"),
    [
        ([], [], "fewer than 3 systems"),
        ([1, 2, nan], [1, 2, 3], "fewer than 3 systems"),
        ([2, 2, 2], [1, 2, 3], "the metric does not vary"),
        ([1, 2, 3], [0.3, 0.1 + 0.2, 0.3], "the ratings do not vary"),
    ],
)
def test_an_undefined_system_level_correlation_says_why(metric, human, reason):
    results = system_level(np.array(metric, float), np.array(human, float), None, None)
    assert {(result.value, result.low, result.high, result.reason) for result in results} == {
        (None, None, None, reason)
    }


@pytest.mark.parametrize(
    ("level", "metric", "human", "reason"),
    [
        (pooled, [[1, 2]], [[1, 2]], "fewer than 3 outputs"),
        (pooled, [[1, 2, 3]], [[4, 4, 4]], "the ratings do not vary"),
        (item_level, [[]], [[]], "no item has 2 outputs with both scores"),
        (item_level, [[1, 2, 3]], [[1, 2, 3]], "no item has 2 outputs with both scores"),
        (item_level, [[1], [1]], [[1], [2]], "the metric does not vary"),
        (item_level, [[1, 1], [1, 2]], [[1, 2], [2, 2]], "the metric and the ratings never both vary within an item"),
    ],
)
def test_an_undefined_correlation_of_outputs_says_why(level, metric, human, reason):
    assert {result.reason for result in level(np.array(metric, float), np.array(human, float))} == {reason}


def test_arrays_that_do_not_line_up_are_refused():
    with pytest.raises(ValueError, match="shape"):
        pooled(np.ones((3, 4)), np.ones((1, 4)))
    with pytest.raises(ValueError, match="replicates"):
        system_level(np.arange(3.0), np.arange(3.0), np.ones((10, 3)), np.ones((10, 4)))


def test_concurrent_callers_get_the_same_results():
    metric, human = rated_outputs()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: pooled(metric, human), range(4)))
    assert results == [pooled(metric, human)] * 4
