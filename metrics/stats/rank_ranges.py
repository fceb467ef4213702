"""The ranks that each system could have, and which systems could be the best."""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats
from metrics.stats.analysis import Analysis
from metrics.stats.floats import present
from metrics.stats.ranking import ranks
from metrics.stats.significance import LEVEL, PairedTests
from metrics.stats.step_down import Corrected, Dependence, corrected_p_values


class RankRange(NamedTuple):
    """The best and the worst rank that a system could have."""

    best: int
    worst: int
    # Every system of a cluster significantly beats every system of the later ones, with all pairs allowed for.
    cluster: int


class Ranking(NamedTuple):
    """Each system's rank and range of ranks, and the corrected tests that the ranges rest on."""

    # None for a system that is not ranked.
    ranks: list[int | None]
    # None also where nothing could be tested.
    ranges: list[RankRange | None]
    corrected: Corrected


def rank_systems(analysis: Analysis, higher_is_better: bool | None) -> Ranking:
    """Rank the systems by their adjusted figures.

    Args:
        analysis: From one of the functions of `metrics.stats.analysis`.
        higher_is_better: With None, where neither end is better, the pairs are tested and nobody is ranked.

    Example:
        >>> from metrics.stats.analysis import analyse_scores
        >>> from metrics.stats.jackknife import Sample
        >>> scores = np.random.default_rng(0).normal([[50], [70], [50.1]], 1, (3, 30))
        >>> ranking = rank_systems(analyse_scores(Sample(scores[..., None]), (0, 100)), higher_is_better=True)
        >>> ranking.ranks, [(ranks.best, ranks.worst) for ranks in ranking.ranges]
        ([3, 1, 2], [(2, 3), (1, 1), (2, 3)])
    """
    sign = -1 if higher_is_better is False else 1
    merits = sign * analysis.ranked_values
    if higher_is_better is None:
        merits = np.full_like(merits, np.nan)
    return rank_by(merits, sign, analysis.pairs, analysis.dependence)


def rank_by(merits: Floats, sign: int, pairs: PairedTests, dependence: Dependence | None) -> Ranking:
    """Rank by `merits`, where higher is better and NaN has no rank. `sign` is -1 where a lower score is better.

    Each range holds its own system's true rank 95 times in 100 (Mogstad, Romano, Shaikh and Wilhelm 2024), so the
    ranges that begin at 1 hold the best system as often.
    """
    order = ranks(merits, higher_is_better=True)
    ranked = present(merits)
    corrected = corrected_p_values(pairs.p_values, dependence, ranked)
    if not present(pairs.p_values[np.ix_(ranked, ranked)]).any():
        return Ranking(order, [None] * len(order), corrected)

    # A pair on other items than the rest can disagree with the order. It then narrows no range.
    ahead = (sign * pairs.differences > 0) & (merits[:, None] > merits)
    differs = corrected.over_own < LEVEL
    # A leader who beats each other system in a plain two-sided test is the best at that test's level, with no
    # correction for how it was picked (Hung and Fithian 2019).
    winner = ranked & ((ahead & (pairs.p_values < LEVEL)).sum(axis=1) == ranked.sum() - 1)
    differs |= winner | winner[:, None]
    sure_wins = ahead & (corrected.over_all < LEVEL)
    found = ranges_from_wins(order, wins=differs & ahead, losses=differs & ahead.T, sure_wins=sure_wins)
    return Ranking(order, found, corrected)


def ranges_from_wins(order: list[int | None], wins: Flags, losses: Flags, sure_wins: Flags) -> list[RankRange | None]:
    """From [system, other] flags. Wins and losses narrow the row's range, and sure wins draw the clusters."""
    ranked_count = sum(rank is not None for rank in order)
    clusters = _clusters(sure_wins, order)
    return [
        RankRange(1 + int(losses[row].sum()), ranked_count - int(wins[row].sum()), clusters[row]) if rank else None
        for row, rank in enumerate(order)
    ]


def _clusters(beats: Flags, order: list[int | None]) -> dict[int, int]:
    """By row. A cluster ends where all the systems so far beat all the rest."""
    rows = sorted((row for row, rank in enumerate(order) if rank), key=lambda row: order[row] or 0)
    wins = beats[np.ix_(rows, rows)]
    begins = [wins[:cut, cut:].all() for cut in range(len(rows))]
    return dict(zip(rows, np.cumsum(begins).tolist(), strict=True))
