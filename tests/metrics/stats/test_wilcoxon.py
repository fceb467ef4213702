"""WMT's ranking: its tests equal SciPy's, and its ranges and clusters follow WMT's rules."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from metrics.stats.wilcoxon import signed_rank_tests, wilcoxon_ranking
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("error")


def graded(qualities, items, seed=0):
    return np.array(qualities)[:, None] + np.random.default_rng(seed).normal(size=(len(qualities), items))


def scipys(first, second, domains):
    shared = ~np.isnan(first - second)
    by_domain = [stats.wilcoxon((first - second)[shared & (domains == own)]).pvalue for own in set(domains[shared])]
    return stats.combine_pvalues(by_domain, method="stouffer").pvalue


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("items", [7, 14, 50, 51, 400])
def test_the_signed_rank_test_equals_scipys_with_ties_zeros_and_gaps(items, decimals):
    scores = graded([0, 0.3, 1], items).round(decimals)
    scores[0, 0] = np.nan if items != 14 else 0
    found = signed_rank_tests(scores)
    for a, b in combinations(range(3), 2):
        expected = stats.wilcoxon(scores[a], scores[b], nan_policy="omit").pvalue
        assert found[a, b] == found[b, a] == pytest.approx(expected, rel=1e-9, abs=0)


def test_domains_count_alike_and_their_tests_are_joined_by_stouffers_method():
    domains = np.repeat([4, 0, 7], [150, 20, 60])
    scores = graded([0, 0.2, 0.3], 230)
    scores[0, domains == 0] += 3
    scores[1, domains == 7] = np.nan
    found = wilcoxon_ranking(scores, domains)
    assert found.values == pytest.approx(pd.DataFrame(scores.T).groupby(domains).mean().mean())
    for a, b in combinations(range(3), 2):
        assert found.p_values[a, b] == pytest.approx(scipys(scores[a], scores[b], domains), rel=1e-6, abs=0)


@pytest.mark.parametrize("sign", [1, -1])
def test_ranges_count_wins_and_losses_and_a_cluster_ends_where_no_tie_crosses(sign):
    noise = graded([0, 0, 0, 0, 0], 200)
    noise -= noise.mean(axis=1, keepdims=True)
    scores = noise + np.array([[0.15], [3], [0], [0.3], [-3]])
    found = wilcoxon_ranking(sign * scores, higher_is_better=sign > 0)
    assert found.ranks == [3, 1, 4, 2, 5]
    assert found.ranges == [(2, 4, 2), (1, 1, 1), (3, 4, 2), (2, 3, 2), (5, 5, 3)]


def test_the_order_of_systems_and_items_changes_nothing():
    rng = np.random.default_rng(1)
    scores, domains = graded([0, 0.2, 0.5, 1], 90).round(1), rng.integers(3, size=90)
    systems, items = rng.permutation(4), rng.permutation(90)
    found, shuffled = wilcoxon_ranking(scores, domains), wilcoxon_ranking(scores[systems][:, items], 2 - domains[items])
    assert shuffled.ranges == [found.ranges[row] for row in systems]
    assert shuffled.p_values == pytest.approx(found.p_values[systems][:, systems], nan_ok=True)


def test_copies_tie_and_systems_that_share_no_item_are_not_told_apart():
    scores = np.full((4, 60), np.nan)
    scores[:2, :30] = np.arange(30)
    scores[2, 30:] = 100
    found = wilcoxon_ranking(scores)
    assert found.p_values[0, 1] == 1
    assert np.isnan(found.p_values[2:]).all()
    assert found.ranks == [2, 2, 1, None]
    assert found.ranges == [(1, 3, 1)] * 3 + [None]


def test_a_domain_in_which_two_systems_always_agree_is_left_out():
    scores, domains = graded([0, 1], 120), np.repeat([0, 1], 60)
    scores[:, :60] = 100
    assert wilcoxon_ranking(scores, domains).p_values[0, 1] == pytest.approx(signed_rank_tests(scores[:, 60:])[0, 1])


def test_one_system_one_item_or_none():
    assert wilcoxon_ranking(np.array([[3.0, 4.0]])).ranges == [(1, 1, 1)]
    assert wilcoxon_ranking(np.array([[3.0], [4.0]])).ranges == [(1, 2, 1)] * 2
    assert wilcoxon_ranking(np.empty((2, 0))).ranges == [None] * 2


@needs_data
def test_on_wmt24_every_pair_has_scipys_p_value_and_ikun_c_is_last_and_alone():
    folder = DATA / "wmt24-en-zh"
    table = pd.read_csv(folder / "ratings.csv").pivot_table("score", index="system", columns="id")
    domains = pd.factorize(pd.read_csv(folder / "documents.tsv", sep="\t", index_col="id").domain[table.columns])[0]
    scores = table.to_numpy()
    found = wilcoxon_ranking(scores, domains)
    for a, b in combinations(range(12), 2):
        assert found.p_values[a, b] == pytest.approx(scipys(scores[a], scores[b], domains), rel=1e-6, abs=0)
    assert found.ranges[table.index.get_loc("IKUN-C")][:2] == (12, 12)
