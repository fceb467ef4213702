"""Corrections for many pairs, and the ranks that they leave open."""

import numpy as np
import pytest
from scipy import stats

from metrics.stats.analysis import analyse_scores
from metrics.stats.jackknife import Sample
from metrics.stats.rank_ranges import ranges_from_wins
from metrics.stats.step_down import Dependence, corrected_p_values
from tests.designs import UNBOUNDED, ranking_of, rates_among_equals

pytestmark = pytest.mark.filterwarnings("error")


def analysis_of(scores):
    return analyse_scores(Sample(scores[..., None]), UNBOUNDED)


def of_independent_systems(means, described=True):
    """Each mean has a variance of 1."""
    p_values = 2 * stats.norm.sf(np.abs(np.subtract.outer(means, means)) / np.sqrt(2))
    dependence = Dependence(np.eye(len(means)), 10**6, np.full(p_values.shape, described))
    return p_values, corrected_p_values(p_values, dependence, np.ones(len(means), bool))


def test_the_first_step_is_tukeys_test_over_all_pairs_and_dunnetts_over_a_systems_own():
    means = np.array([0, 0.5, 1, 1.5, 2, 3.8])
    corrected = of_independent_systems(means)[1]
    assert corrected.over_all[0, 5] == pytest.approx(stats.studentized_range.sf(3.8, 6, np.inf), abs=0.005)
    noise = stats.zscore(np.arange(2500), ddof=1) * 50
    dunnett = stats.dunnett(*(noise + mean for mean in means[:5]), control=noise + means[5], rng=0)
    assert corrected.over_own[5, 0] == pytest.approx(dunnett.pvalue[0], abs=0.004)


@pytest.mark.parametrize("seed", range(5))
def test_corrected_p_values_lie_between_the_raw_ones_and_holms(seed):
    means = np.random.default_rng(seed).normal(0, 2, 7)
    raw, corrected = of_independent_systems(means)
    holm = of_independent_systems(means, described=False)[1]
    pairs = ~np.eye(7, dtype=bool)
    steps = [raw, corrected.over_own, corrected.over_all, holm.over_all]
    assert (np.diff([step[pairs] for step in steps], axis=0) >= 0).all()
    assert corrected.over_all[pairs].sum() < holm.over_all[pairs].sum()


def test_the_correction_follows_the_systems_own_covariance():
    rng = np.random.default_rng(0)
    # Two families of systems, whose members rise and fall together.
    covariance = np.kron(np.eye(2), np.full((4, 4), 9)) + np.eye(8)
    errors = np.sqrt(np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance + np.eye(8))
    draws = rng.multivariate_normal(np.zeros(8), covariance, 50_000)
    largest = (np.abs(draws[:, :, None] - draws[:, None]) / errors).max(axis=(1, 2))
    p_values = np.full((8, 8), 0.5)
    p_values[0, 7] = p_values[7, 0] = 2 * stats.norm.sf(2.6)
    corrected = corrected_p_values(p_values, Dependence(covariance, 10**6, errors > 0), np.ones(8, bool))
    assert corrected.over_all[0, 7] == pytest.approx(np.mean(largest >= 2.6), abs=0.008)
    assert corrected.over_all[0, 7] < stats.studentized_range.sf(2.6 * 2**0.5, 8, np.inf) - 0.02


@pytest.mark.parametrize(("systems", "items"), [(3, 50), (8, 20), (20, 25)])
def test_equal_systems_are_told_apart_about_5_times_in_100(systems, items):
    rng = np.random.default_rng(0)
    spreads = np.linspace(0.5, 2, systems)[:, None]
    rates = rates_among_equals(analysis_of(spreads * rng.normal(size=(systems, items))) for _ in range(300))
    assert 0.02 <= rates.any_pair_called_different <= 0.07
    assert 0.03 <= rates.range_too_narrow <= 0.07


def test_each_range_holds_its_systems_true_rank():
    rng, quality = np.random.default_rng(0), np.array([0.32, 0.31, 0.3, 0.1, 0.09, 0])
    trials = [ranking_of(analysis_of(quality[:, None] + rng.normal(size=(6, 200)))).ranges for _ in range(200)]
    held = [[place.best <= rank <= place.worst for rank, place in enumerate(trial, 1)] for trial in trials]
    assert np.mean(held, axis=0).min() >= 0.95
    assert np.mean([place.worst - place.best for trial in trials for place in trial]) < 4


def test_a_leader_who_beats_each_rival_in_its_own_test_is_first_alone():
    noise = np.linalg.qr(stats.zscore(np.random.default_rng(0).normal(size=(100, 6))))[0].T * 99**0.5
    ranking = ranking_of(analysis_of(noise + np.array([0.3, 0, 0, 0, 0, 0])[:, None]))
    assert (ranking.corrected.over_own[0, 1:] > 0.05).all()
    assert ranking.ranges == [(1, 1, 1)] + [(2, 6, 1)] * 5


def test_ties_share_their_ranks_and_a_cluster_ends_only_where_all_above_beat_all_below():
    beats = np.zeros((5, 5), bool)
    beats[0, 2:4] = beats[1, 3] = beats[2, 3] = True
    assert ranges_from_wins([1, 2, 3, 4, None], beats, beats.T, beats) == [
        (1, 2, 1),
        (1, 3, 1),
        (2, 3, 1),
        (4, 4, 2),
        None,
    ]
