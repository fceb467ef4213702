"""The official ranking of WMT24's General MT task (Kocmi et al. 2024), for those who must match its tables.

The method is that of humeval/calculate_clusters.py in wmt-conference/wmt24-news-systems. It takes items to be
independent, whatever their documents and raters, and makes no correction for testing many pairs.
"""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.jit import kernel
from metrics.stats.floats import divide_or_nan, present
from metrics.stats.rank_ranges import RankRange, ranges_from_wins
from metrics.stats.ranking import ranks
from metrics.stats.significance import LEVEL

# As in SciPy, which WMT calls: the most pairs of scores that get an exact p-value, without and with ties or zeros.
_MOST_EXACT = 50
_MOST_EXACT_WITH_TIES = 13


class WilcoxonRanking(NamedTuple):
    """One entry for each system, in the order given. A system without scores has NaN and None."""

    # The mean of each system's means by domain.
    values: Floats
    ranks: list[int | None]
    # [system, system]: two-sided and not corrected. NaN for two systems that share no item.
    p_values: Floats
    # Each system's range of ranks, from its losses + 1 to the number of systems less its wins, and its cluster.
    ranges: list[RankRange | None]


def wilcoxon_ranking(scores: Floats, domains: Ints | None = None, *, higher_is_better: bool = True) -> WilcoxonRanking:
    """Rank the systems of [system, item] scores, with NaN where one is missing. `domains` numbers each item's domain.

    Systems are ordered by their macro-average over domains. Each pair gets a signed-rank test in each domain, on the
    items that both have, and Stouffer's method joins the p-values. The better average wins where that is below 0.05.
    A cluster ends where every system above beats every system below.

    Example:
        >>> ranking = wilcoxon_ranking(np.array([[70.0, 75, 80, 72, 90, 85], [60, 73, 71, 69, 70, 84]]))
        >>> ranking.ranks, round(float(ranking.p_values[0, 1]), 3)
        ([1, 2], 0.031)
    """
    labels = np.zeros(scores.shape[1], int) if domains is None else domains
    by_domain = [scores[:, labels == label] for label in np.unique(labels)] or [scores]
    means = np.column_stack([_means(own) for own in by_domain])
    values = _means(means)
    order = ranks(values, higher_is_better=higher_is_better)

    p_values = _stouffer(np.stack([signed_rank_tests(own) for own in by_domain]))
    # Two systems that agree on every shared item leave nothing to rank, and nothing tells them apart.
    rated = present(scores).astype(np.float32)
    p_values[np.isnan(p_values) & (rated @ rated.T > 0)] = 1
    np.fill_diagonal(p_values, np.nan)

    positions = np.array(order, float)
    beats = (p_values < LEVEL) & np.less.outer(positions, positions)
    return WilcoxonRanking(
        values, order, p_values, ranges_from_wins(order, wins=beats, losses=beats.T, sure_wins=beats)
    )


def signed_rank_tests(scores: Floats) -> Floats:
    """[system, system] two-sided p-values of Wilcoxon's (1945) signed-rank test, on [system, item] scores.

    Items on which the two scores are equal, or one is NaN, are dropped. NaN where that leaves none.

    Example:
        >>> float(signed_rank_tests(np.array([[2.0, 4, 6], [1, 2, 3]]))[0, 1])
        0.25
    """
    from scipy.special import ndtr

    scores = np.ascontiguousarray(scores, float)
    p_values = np.full((len(scores), len(scores)), np.nan)
    for first in range(len(scores)):
        for second in range(first):
            differences = scores[first] - scores[second]
            gains = np.sort(differences[differences > 0])
            losses = np.sort(-differences[differences < 0])
            pairs = np.count_nonzero(~np.isnan(differences))
            if not len(gains) + len(losses):
                continue
            gain_ranks, loss_ranks, tied = _joint_ranks(gains, losses)
            untied = not tied and len(gains) + len(losses) == pairs
            if pairs <= (_MOST_EXACT if untied else _MOST_EXACT_WITH_TIES):
                tail = _exact_tail(np.concatenate([gain_ranks, loss_ranks]), min(gain_ranks.sum(), loss_ranks.sum()))
            else:
                # Each rank has either sign by chance, so the variance is the sum of their squares, ties or none.
                variance = gain_ranks @ gain_ranks + loss_ranks @ loss_ranks
                tail = ndtr(-abs(gain_ranks.sum() - loss_ranks.sum()) / np.sqrt(variance))
            p_values[first, second] = p_values[second, first] = min(2 * tail, 1)
    return p_values


@kernel
def _joint_ranks(gains: Floats, losses: Floats) -> tuple[Floats, Floats, bool]:
    """The ranks of two sorted lists among both, where ties share their mean rank, and whether there are any ties."""
    gain_ranks = np.empty(len(gains))
    loss_ranks = np.empty(len(losses))
    gain = loss = 0
    tied = False
    while gain < len(gains) or loss < len(losses):
        gain_is_next = loss == len(losses) or (gain < len(gains) and gains[gain] < losses[loss])
        size = gains[gain] if gain_is_next else losses[loss]
        first_gain, first_loss = gain, loss
        while gain < len(gains) and gains[gain] == size:
            gain += 1
        while loss < len(losses) and losses[loss] == size:
            loss += 1
        lowest_rank = first_gain + first_loss + 1
        highest_rank = gain + loss
        gain_ranks[first_gain:gain] = (lowest_rank + highest_rank) / 2
        loss_ranks[first_loss:loss] = (lowest_rank + highest_rank) / 2
        tied = tied or highest_rank > lowest_rank
    return gain_ranks, loss_ranks, tied


@kernel
def _exact_tail(all_ranks: Floats, rank_sum: float) -> float:
    """The chance that the ranks picked by a fair coin add up to at most `rank_sum`."""
    # Shared ranks can end in a half, so sums are counted in halves.
    ways = np.zeros(int(2 * rank_sum) + 1)
    ways[0] = 1
    for rank in all_ranks:
        halves = int(2 * rank)
        for total in range(len(ways) - 1, halves - 1, -1):
            ways[total] += ways[total - halves]
    return float(ways.sum() / 2.0 ** len(all_ranks))


def _stouffer(p_values: Floats) -> Floats:
    """Join p-values along the first axis, leaving out NaN.

    WMT joins two-sided ones, so domains that favour opposite systems add to each other's evidence.
    """
    from scipy.special import ndtr, ndtri

    # A p-value of 1 has z = -inf, which must not meet +inf.
    z = -ndtri(p_values.clip(min=np.finfo(float).tiny))
    tests = present(p_values).sum(axis=0)
    return np.asarray(ndtr(-divide_or_nan(np.nansum(z, axis=0), np.sqrt(tests))))


def _means(scores: Floats) -> Floats:
    return divide_or_nan(np.nansum(scores, axis=1), present(scores).sum(axis=1))
