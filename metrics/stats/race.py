"""Finding the best system with few ratings.

The items are in one random order, and each system is rated on the first so many: its depth. Any two systems then share
all the items of the shallower one, so an item's difficulty cancels. Each round deepens the leader, and the challengers
that could gain the most over it for the cost. A system that was left behind comes back if the others turn out worse.

A Bayesian model steers the race. The intervals do not rest on it: they are confidence sequences, which hold at all
times at once, and so whatever rule drops systems or stops the race (Waudby-Smith et al. 2024). They are about half as
wide again as fixed-sample intervals, and take the means of the ratings to be roughly normal.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.floats import present, ratio
from metrics.stats.ranking import item_adjusted_means

FIRST_ITEMS = 3
# These four were tuned on other criteria than those that docs/campaigns.md reports.
_GROWTH = 0.2
_PRIOR_RATINGS = 6
_GREED = 0.6
_CONTENDING = 0.7
_SLOPE_PRIOR_RATINGS = 10
# The race is settled when rating all that is left would gain at most this share of the ratings' standard deviation.
_TOLERANCE = 0.01
_FEWEST_TO_SETTLE = 20
_DRAWS = 4000
# A confidence sequence is at its tightest at about eight times this many items.
_MIXTURE_ITEMS = 8


class Outlook(NamedTuple):
    leader: int
    # Of being the best.
    chances: Floats
    # How far the leader is expected to lie below the best.
    shortfall: float
    # How much of that could be won back by rating every system on every item.
    gain: float
    settled: bool


@dataclass
class Race:
    # [system, item], in the race's order, higher being better. NaN is not rated yet.
    scores: Floats
    depths: Ints
    items: int
    # A metric's score for each system. How far it predicts the ratings is learnt from them.
    covariate: Floats | None = None

    @cached_property
    def counts(self) -> Ints:
        return np.asarray(present(self.scores).sum(axis=1))

    @cached_property
    def _spread(self) -> float:
        return float(np.nanstd(self.scores)) if self.counts.any() else 0

    @cached_property
    def _posterior(self) -> tuple[Floats, Floats, Floats]:
        """Of the systems' means, in standard deviations, under score = system + item + noise with random items.

        The means, their covariance, and the part of it that the items still unrated would take away.
        """
        systems = len(self.scores)
        prior = np.eye(systems) / _PRIOR_RATINGS
        if not self._spread:
            return np.zeros(systems), (left := prior / (1 + self.counts / _PRIOR_RATINGS)), left
        if self.covariate is not None and present(self.covariate).any() and np.nanstd(self.covariate):
            z = np.nan_to_num((self.covariate - np.nanmean(self.covariate)) / np.nanstd(self.covariate))
            prior += np.outer(z, z) / _SLOPE_PRIOR_RATINGS
        scores = self.scores[:, present(self.scores).any(axis=0)]
        rated, centred = present(scores).astype(float), np.nan_to_num((scores - np.nanmean(scores)) / self._spread)
        sizes, totals = rated.sum(axis=0), centred.sum(axis=0)
        within = ((centred - totals / sizes) ** 2 * rated).sum() / max(sizes.sum() - len(sizes), 1)
        noise_to_items = max(within, 0.02) / max(1 - within, 0.02)
        weights = 1 / (sizes + noise_to_items)
        evidence = centred.sum(axis=1) - rated @ (weights * totals)
        # The added constant leaves the systems' common level free.
        precision = np.linalg.inv(prior + 10)
        covariance = np.linalg.inv(np.diag(self.counts) - (rated * weights) @ rated.T + precision)
        final = np.linalg.inv(self.items * (np.eye(systems) - 1 / (systems + noise_to_items)) + precision)
        means = covariance @ evidence
        noise = ((centred**2).sum() - weights @ totals**2 - means @ evidence) / sizes.sum()
        return means, covariance * noise, (covariance - final) * noise

    @property
    def leader(self) -> int:
        return int(self._posterior[0].argmax())

    def outlook(self) -> Outlook | None:
        if not len(self.counts) or self.counts.min() < min(FIRST_ITEMS, self.items):
            return None
        (means, *covariances), generator = self._posterior, np.random.default_rng(0)
        truths, outcomes = (
            generator.multivariate_normal(means, own, _DRAWS, "ignore", method="eigh") for own in covariances
        )
        shortfall, gain = (float((draws.max(axis=1) - draws[:, self.leader]).mean()) for draws in (truths, outcomes))
        settled = bool(
            self.counts[self.leader] >= min(_FEWEST_TO_SETTLE, self.items) and (gain <= _TOLERANCE or not self._spread)
        )
        chances = np.bincount(truths.argmax(axis=1), minlength=len(means)) / _DRAWS
        return Outlook(self.leader, chances, shortfall * self._spread, gain * self._spread, settled)

    def _gains(self, covariance: Floats) -> Floats:
        """How far each system is expected to pass the leader."""
        means, leader = self._posterior[0], self.leader
        errors = np.sqrt((np.diag(covariance) + covariance[leader, leader] - 2 * covariance[leader]).clip(1e-12))
        z = ((means - means[leader]) / errors).clip(-30)
        gains = errors * (
            z * [math.erfc(-at / math.sqrt(2)) / 2 for at in z] + np.exp(-z * z / 2) / math.sqrt(math.tau)
        )
        return np.where(np.arange(len(z)) == leader, 0, gains)

    def next_depths(self, *, stop_when_settled: bool) -> Ints:
        """The same depths if the race is over."""
        if not len(self.depths) or self.depths.min() < min(FIRST_ITEMS, self.items):
            return np.maximum(self.depths, min(FIRST_ITEMS, self.items))
        # The whole gain is at least any one challenger's, which is far quicker to work out.
        if (
            stop_when_settled
            and self._gains(self._posterior[2]).max() * self._spread <= _TOLERANCE * self._spread
            and (outlook := self.outlook())
            and outlook.settled
        ):
            return self.depths
        leader, worth = (
            self.leader,
            np.where(self.depths < self.items, self._gains(_GREED**2 * self._posterior[1]) / self.depths, 0),
        )
        contending = (worth > 0) & (worth >= _CONTENDING * worth.max())
        depths = np.minimum(self.depths + contending * np.ceil(_GROWTH * self.depths).astype(int), self.items)
        # An item that only one system has met says little about any difference.
        depths[leader] = depths.max()
        return np.asarray(depths)


class Estimates(NamedTuple):
    values: Floats
    # [end, system]: 95%.
    bounds: Floats
    # [system, system]: two-sided, that the means are equal.
    p_values: Floats


def adjusted_estimates(scores: Floats) -> Estimates:
    """Item-adjusted, shrunk means of [system, item] scores, and intervals and tests that hold whenever rating stops."""
    values = item_adjusted_means(scores)
    bounds, p_values = np.full((2, len(values)), np.nan), np.full((len(values),) * 2, np.nan)
    rows = np.flatnonzero(present(values))
    scores = scores[np.ix_(rows, present(scores[rows]).any(axis=0))]
    rated = present(scores)
    counts, sizes = rated.sum(axis=1), rated.sum(axis=0)
    if (freedom := counts.sum() - len(sizes) - len(rows) + 1) < 2 or len(sizes) < 2:
        return Estimates(values, bounds, p_values)
    difficulties = np.nanmean(scores - values[rows, None], axis=0)
    squares = np.nansum((scores - values[rows, None] - difficulties) ** 2, axis=1)
    noise = squares.sum() / freedom
    # A few ratings can agree by luck, so no system is taken to be steadier than all are together.
    own_noise = np.maximum(
        noise, ratio(squares, (rated * (1 - 1 / sizes)).sum(axis=1) * freedom / (counts.sum() - len(sizes)))
    )
    shares = rated / sizes
    inverse = np.linalg.pinv(np.diag(counts) - shares @ rated.T, hermitian=True, rtol=1e-10)
    contrasts = np.eye(len(rows)) - shares.mean(axis=1)
    variances = own_noise * np.einsum("ij,jk,ik->i", contrasts, inverse, contrasts)
    shrunk = _shrunk(values[rows], own_noise / counts)
    variances += max(difficulties.var(ddof=1), noise * (1 / sizes).mean()) / len(sizes)
    widths = np.sqrt(variances * (1 + _MIXTURE_ITEMS / counts) * np.log((1 + counts / _MIXTURE_ITEMS) / 0.05**2))
    bounds[:, rows] = values[rows] + np.outer([-1, 1], np.where(widths > 0, widths, np.nan))

    shared = np.minimum.outer(counts, counts)
    spreads = np.maximum.outer(own_noise, own_noise) * (np.add.outer(*[np.diag(inverse)] * 2) - 2 * inverse)
    z_squared = ratio(np.subtract.outer(values[rows], values[rows]) ** 2, spreads)
    odds = np.sqrt(1 + shared / _MIXTURE_ITEMS) * np.exp(-z_squared / 2 / (1 + _MIXTURE_ITEMS / shared))
    p_values[np.ix_(rows, rows)] = np.minimum(odds, 1)
    values[rows] = np.fmin(np.fmax(shrunk, bounds[0, rows]), bounds[1, rows])
    return Estimates(values, bounds, p_values)


def _shrunk(means: Floats, variances: Floats) -> Floats:
    """Empirical Bayes, averaged over how far systems may differ, with a flat prior on that (Gelman et al. 2013, 5.4).

    A system is often dropped after bad luck, so its plain mean is too low. A posterior mean does not depend on why
    rating stopped, and hardly moves a mean that rests on many ratings or lies far from the others.
    """
    if len(means) < 3 or not (np.ptp(means) > 0 and variances.min() > 0):
        return means
    between = (np.linspace(0.005, 2, 200)[:, None] * np.ptp(means)) ** 2
    weights = 1 / (between + variances)
    centres = (weights @ means / weights.sum(axis=1))[:, None]
    fits = (np.log(weights) - weights * (means - centres) ** 2).sum(axis=1) - np.log(weights.sum(axis=1))
    chances = np.exp((fits - fits.max()) / 2)
    return np.asarray(chances @ (centres + between * weights * (means - centres)) / chances.sum())
