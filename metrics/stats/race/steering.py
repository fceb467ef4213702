"""Deciding what a race rates next, and when it stops.

The items are in one random order, and each system is rated on the first so many: its depth. Any two systems then share
all the items of the shallower one, so an item's difficulty cancels. Each round deepens the leader, and the challengers
that could gain the most over it for the cost. A system that was left behind comes back if the others turn out worse.

A Bayesian model steers the race. No reported score, interval or rank rests on it. It leaves the raters out, because
the outputs of one item mostly go to one rater, whose strictness then cancels as the item's difficulty does.

The tests of estimates.py are calibrated for these rules. After changing one, measure their error rates again.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.floats import present
from metrics.stats.ordering import positions_in, system_order

FIRST_ITEMS = 3
# These four were tuned on other criteria than those that docs/campaigns.md reports.
# A round deepens a system by this share.
_GROWTH = 0.2
# The prior on the systems' means is worth so many ratings.
_PRIOR_RATINGS = 6
# Challengers' gains are judged with their standard errors scaled by this, which favours those near the leader.
_GREED = 0.6
# A challenger is deepened if it is worth at least this share of the worthiest.
_CONTENDING = 0.7

# The prior on the covariate's slope is worth so many ratings.
_SLOPE_PRIOR_RATINGS = 10
# A prior variance so wide that it leaves the systems' common level free.
_FREE_LEVEL = 10
# Neither the noise nor the items are taken to give less than this share of the variance.
_LEAST_VARIANCE_SHARE = 0.02
# The race is settled when rating all that is left would gain at most this share of the ratings' standard deviation.
_TOLERANCE = 0.01
_FEWEST_TO_SETTLE = 20
_DRAWS = 4000


class Outlook(NamedTuple):
    """What the steering model expects: a guide to whether more rating is worth its cost, and no test."""

    # Each system's, of being the best.
    chances: Floats
    # How far each system is expected to lie below the best.
    shortfalls: Floats
    # How much better a system could be chosen after rating every system on every item, than now.
    gain: float
    settled: bool


class _Posterior(NamedTuple):
    """Of the systems' means, in standard deviations of the ratings."""

    means: Floats
    covariance: Floats
    # The part of the covariance that the items still unrated would take away.
    resolvable: Floats


@dataclass
class Race:
    """The ratings so far, and how many items each system has been given.

    Attributes:
        scores: [system, item], in the race's order, higher being better. NaN is not rated yet.
        depths: How many of the first items each system has been given.
        items: How many items there are in all.
        covariate: A metric's score for each system. How far it predicts the ratings is learnt from them.

    Example:
        >>> scores = np.array([[5.0, 4, 5], [4, 5, 4], [1, 2, 1]])
        >>> race = Race(scores, depths=np.array([3, 3, 3]), items=100)
        >>> race.leader, race.next_depths(stop_when_settled=True).tolist()
        (0, [4, 4, 3])
    """

    scores: Floats
    depths: Ints
    items: int
    covariate: Floats | None = None

    @cached_property
    def counts(self) -> Ints:
        """How many of each system's outputs have been rated."""
        return np.asarray(present(self.scores).sum(axis=1))

    @cached_property
    def _spread(self) -> float:
        return float(np.nanstd(self.scores)) if self.counts.any() else 0

    @cached_property
    def _posterior(self) -> _Posterior:
        """Under the model score = system + item + noise, with random items."""
        systems = len(self.scores)
        prior = np.eye(systems) / _PRIOR_RATINGS
        if not self._spread:
            remaining = prior / (1 + self.counts / _PRIOR_RATINGS)
            return _Posterior(np.zeros(systems), remaining, remaining)
        if self.covariate is not None and present(self.covariate).any() and np.nanstd(self.covariate):
            z = np.nan_to_num((self.covariate - np.nanmean(self.covariate)) / np.nanstd(self.covariate))
            prior += np.outer(z, z) / _SLOPE_PRIOR_RATINGS
        precision = np.linalg.inv(prior + _FREE_LEVEL)

        scores = self.scores[:, present(self.scores).any(axis=0)]
        rated = present(scores).astype(float)
        centred = np.nan_to_num((scores - np.nanmean(scores)) / self._spread)
        item_sizes = rated.sum(axis=0)
        item_totals = centred.sum(axis=0)
        squares_within = ((centred - item_totals / item_sizes) ** 2 * rated).sum()
        within = squares_within / max(item_sizes.sum() - len(item_sizes), 1)
        noise_to_items = max(within, _LEAST_VARIANCE_SHARE) / max(1 - within, _LEAST_VARIANCE_SHARE)

        # The normal equations with the items' effects eliminated, as they are now and once everything is rated.
        weights = 1 / (item_sizes + noise_to_items)
        evidence = centred.sum(axis=1) - rated @ (weights * item_totals)
        covariance = np.linalg.inv(np.diag(self.counts) - (rated * weights) @ rated.T + precision)
        final = np.linalg.inv(self.items * (np.eye(systems) - 1 / (systems + noise_to_items)) + precision)
        means = covariance @ evidence
        noise = ((centred**2).sum() - weights @ item_totals**2 - means @ evidence) / item_sizes.sum()
        return _Posterior(means, covariance * noise, (covariance - final) * noise)

    @property
    def leader(self) -> int:
        """The system that the steering model favours."""
        return int(self._posterior.means.argmax())

    def outlook(self) -> Outlook | None:
        """What more rating could bring. None until every system has its first ratings."""
        if not len(self.counts) or self.counts.min() < min(FIRST_ITEMS, self.items):
            return None
        means, covariance, resolvable = self._posterior
        truths = self._draws(covariance)
        outcomes = self._draws(resolvable)
        shortfalls = (truths.max(axis=1, keepdims=True) - truths).mean(axis=0)
        gain = float((outcomes.max(axis=1) - outcomes[:, self.leader]).mean())
        leader_is_known = self.counts[self.leader] >= min(_FEWEST_TO_SETTLE, self.items)
        settled = bool(leader_is_known and (gain <= _TOLERANCE or not self._spread))
        chances = np.bincount(truths.argmax(axis=1), minlength=len(means)) / _DRAWS
        return Outlook(chances, shortfalls * self._spread, gain * self._spread, settled)

    def _draws(self, covariance: Floats) -> Floats:
        """[draw, system], about the posterior means. A system gets the same draws wherever it stands in the list."""
        variances, axes = np.linalg.eigh(covariance)
        symmetric_root = (axes * np.sqrt(variances.clip(0))) @ axes.T
        normal = np.random.default_rng(0).standard_normal((_DRAWS, len(covariance)))
        return np.asarray(self._posterior.means + normal[:, positions_in(system_order(self.scores))] @ symmetric_root)

    def _gains(self, covariance: Floats) -> Floats:
        """How far each system is expected to pass the leader: its expected improvement under a normal distribution."""
        means = self._posterior.means
        leader = self.leader
        variances = np.diag(covariance) + covariance[leader, leader] - 2 * covariance[leader]
        errors = np.sqrt(variances.clip(min=1e-12))
        # Further down the gain would round to 0, and the system could never be chosen again.
        z = ((means - means[leader]) / errors).clip(min=-30)
        below = np.array([math.erfc(-value / math.sqrt(2)) / 2 for value in z])
        density = np.exp(-z * z / 2) / math.sqrt(math.tau)
        gains = errors * (z * below + density)
        return np.where(np.arange(len(z)) == leader, 0, gains)

    def _is_settled(self) -> bool:
        # The whole gain is at least any one challenger's, which is far quicker to work out.
        best_single_gain = self._gains(self._posterior.resolvable).max() * self._spread
        if best_single_gain > _TOLERANCE * self._spread:
            return False
        outlook = self.outlook()
        return outlook is not None and outlook.settled

    def next_depths(self, *, stop_when_settled: bool) -> Ints:
        """How many items each system should have after the next round. The same depths if the race is over."""
        first_depth = min(FIRST_ITEMS, self.items)
        if not len(self.depths) or self.depths.min() < first_depth:
            return np.maximum(self.depths, first_depth)
        if stop_when_settled and self._is_settled():
            return self.depths
        # A round costs in proportion to a system's depth.
        gains = self._gains(_GREED**2 * self._posterior.covariance)
        worth = np.where(self.depths < self.items, gains / self.depths, 0)
        contending = (worth > 0) & (worth >= _CONTENDING * worth.max())
        deeper = self.depths + np.ceil(_GROWTH * self.depths).astype(int)
        depths = np.minimum(np.where(contending, deeper, self.depths), self.items)
        # An item that only one system has met says little about any difference.
        depths[self.leader] = depths.max()
        return np.asarray(depths)
