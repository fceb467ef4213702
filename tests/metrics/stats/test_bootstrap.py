import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from metrics.stats.bootstrap import draw_counts, interval, resampled_means

pytestmark = pytest.mark.filterwarnings("error")


def test_a_draw_is_the_mean_of_the_repeated_items_that_the_system_has():
    statistics = np.random.default_rng(0).normal(size=(3, 9, 2))
    statistics[1, :7] = np.nan
    statistics[2] = np.nan
    means = resampled_means(statistics, resamples=100, seed=4)
    for counts, draw in zip(np.concatenate(list(draw_counts(9, 100, 4))), means, strict=True):
        assert counts.sum() == 9
        repeated = np.ma.masked_invalid(np.repeat(statistics, counts.astype(int), axis=1))
        assert_allclose(draw, repeated.mean(axis=1).filled(np.nan), atol=1e-14)
    assert 0 < np.isnan(means[:, 1, 0]).sum() < 100


def test_a_system_gets_exactly_the_same_draws_in_any_company():
    statistics = np.random.default_rng(0).normal(size=(7, 101, 3))
    assert_array_equal(resampled_means(statistics)[:, 6], resampled_means(statistics[6:].copy())[:, 0])


def test_the_draws_follow_the_seed_and_not_the_block_size():
    def draws(seed, **options):
        return np.concatenate(list(draw_counts(11, 70, seed, **options)))

    assert_array_equal(draws(1), draws(1, cells_per_draw=10**9))
    assert not np.array_equal(draws(1), draws(2))


def test_no_items_give_no_means():
    means = resampled_means(np.empty((2, 0, 1)), resamples=5)
    assert means.shape == (5, 2, 1)
    assert np.isnan(means).all()


def test_an_infinite_score_is_refused():
    with pytest.raises(ValueError, match="finite"):
        resampled_means(np.array([[[1.0], [np.inf]]]))


def test_a_million_items_never_need_all_their_draws_in_memory():
    statistics = np.ones((1, 1_000_000, 1))
    tracemalloc.start()
    try:
        means = resampled_means(statistics, resamples=40)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (means == 1).all()
    assert peak < 200e6  # all forty draws would take 320 MB


def test_the_interval_ignores_missing_draws_until_they_are_the_majority():
    replicates = np.tile(np.arange(202.0)[:, None], 4)
    replicates[101:, 1] = replicates[100:, 2] = replicates[:, 3] = np.nan
    low, high = interval(replicates)
    assert_allclose(low, [5.025, 2.5, np.nan, np.nan])
    assert_allclose(high, [195.975, 97.5, np.nan, np.nan])


def test_the_interval_keeps_the_shape_of_one_draw():
    assert interval(np.arange(101.0)) == (2.5, 97.5)
    assert interval(np.ones((10, 2, 3)))[0].shape == (2, 3)
    assert np.isnan(interval(np.empty((0, 2)))).all()


def test_the_interval_covers_the_true_mean_about_95_times_in_100():
    experiments = np.random.default_rng(0).normal(loc=3, size=(2000, 150, 1))
    low, high = interval(resampled_means(experiments))
    assert 0.93 < np.mean((low < 3) & (high > 3)) < 0.965
