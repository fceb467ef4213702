"""The mixed model of a race's ratings: score = system + item + rater + noise.

Systems are fixed, items and raters are random, and each system has noise of its own size. An output's ratings count as
one score, their mean, in which each of its raters has a share.
"""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.floats import group_means, renumbered
from metrics.stats.ordering import row_hashes

# A system's noise is drawn towards that of all systems, as if by so many outputs (Smyth 2004).
NOISE_PRIOR_OUTPUTS = 10
# Each variance has a prior worth one observation, so that a few equal ratings cannot pass for certainty.
# They are in units of the scores' variance.
_NOISE_PRIOR = 0.5
_ITEM_PRIOR = 0.25
_RATER_PRIOR = 0.25
_ITERATIONS = 8


class Rated(NamedTuple):
    """One entry for each rating. Systems are numbered from 0, and items and raters by any keys."""

    system: Ints
    item: Ints
    rater: Ints
    # Whether it is a copy of the rating of another system's identical text.
    shared: Flags
    score: Floats


class MixedFit(NamedTuple):
    """Of the systems that have ratings. Scores are in standard deviations (`scale`) from their mean (`centre`)."""

    systems: Ints
    centre: float
    scale: float
    # Each system's mean over all items and raters, and the covariance of these estimates.
    means: Floats
    covariance: Floats
    output_counts: Ints
    residual_df: float
    # The variance that the draw of raters gives to the mean of all scores, and its degrees of freedom.
    panel_variance: float
    panel_df: float


def _originality(rated: Rated) -> Floats:
    """Each rating's share of one independent answer: 1/3 where three systems wrote the text.

    Which of them is marked as the copy is an accident of their order, so all ratings that look alike get one share.
    """
    looks = row_hashes(rated.item, rated.rater, renumbered(rated.score))
    group_of = renumbered(looks)
    # The original is missing if its system was withdrawn.
    originals = np.maximum(np.bincount(group_of, ~rated.shared), 1)
    return np.asarray((originals / np.bincount(group_of))[group_of])


class _Outputs:
    """The ratings, with one row for each rated output."""

    def __init__(self, rated: Rated) -> None:
        from scipy import sparse

        self.systems, system_of = np.unique(rated.system, return_inverse=True)
        items, item_of = np.unique(rated.item, return_inverse=True)
        raters, rater_of = np.unique(rated.rater, return_inverse=True)
        keys = system_of * len(items) + item_of
        outputs, self.scores = group_means(keys, rated.score)
        self.system, self.item = np.divmod(outputs, len(items))
        self.item_count = len(items)
        self.originality = group_means(keys, _originality(rated))[1]

        # One column for each system, and then one for each rater. A lone rater's strictness is part of the scale.
        output_of = np.searchsorted(outputs, keys)
        shares = 1 / np.bincount(output_of)[output_of]
        rows = np.tile(output_of, 2)
        columns = np.concatenate([system_of, len(self.systems) + rater_of])
        design = sparse.csr_array((np.tile(shares, 2), (rows, columns)))
        self.design = design if len(raters) > 1 else design[:, : len(self.systems)]
        self.items = sparse.csr_array((np.ones(len(outputs)), (np.arange(len(outputs)), self.item)))


class _Variances(NamedTuple):
    noise: Floats
    items: float
    raters: float


class _Solution(NamedTuple):
    # Of the systems, and then of the raters.
    effects: Floats
    covariance: Floats
    item_effects: Floats
    residuals: Floats
    # The effective numbers of parameters that the items and the raters take up.
    item_df: float
    rater_df: float
    residual_df: float


def fit_ratings(rated: Rated) -> MixedFit:
    """Restricted maximum likelihood with weak priors, by the fixed-point steps of Schall (1991)."""
    outputs = _Outputs(rated)
    system_count = len(outputs.systems)
    centre = float(outputs.scores.mean())
    scale = float(outputs.scores.std()) if np.ptp(rated.score) else 0.0
    scores = (outputs.scores - centre) / scale if scale else np.zeros(len(outputs.scores))

    variances = _Variances(np.full(system_count, _NOISE_PRIOR), _ITEM_PRIOR, _RATER_PRIOR)
    solution = _solve(outputs, scores, variances)
    for _ in range(_ITERATIONS):
        variances = _updated_variances(outputs, solution)
        solution = _solve(outputs, scores, variances)

    workloads: Floats = outputs.design.mean(axis=0)[system_count:]
    return MixedFit(
        systems=outputs.systems,
        centre=centre,
        scale=scale,
        means=solution.effects[:system_count],
        covariance=solution.covariance[:system_count, :system_count],
        output_counts=np.bincount(outputs.system),
        residual_df=solution.residual_df,
        panel_variance=float(variances.raters * workloads @ workloads),
        panel_df=solution.rater_df + 1,
    )


def _solve(outputs: _Outputs, scores: Floats, variances: _Variances) -> _Solution:
    """Henderson's mixed-model equations. The items' block is diagonal, so they are eliminated first."""
    from scipy import sparse

    system_count = len(outputs.systems)
    rater_count = outputs.design.shape[1] - system_count
    weights = 1 / variances.noise[outputs.system]
    weighted = outputs.design.T @ sparse.diags_array(weights)
    by_item = (weighted @ outputs.items).toarray()
    item_variances = 1 / (np.bincount(outputs.item, weights) + 1 / variances.items)
    item_totals = np.bincount(outputs.item, weights * scores)
    absorbed = by_item * item_variances

    penalties = np.concatenate([np.zeros(system_count), np.full(rater_count, 1 / variances.raters)])
    information = (weighted @ outputs.design).toarray() - absorbed @ by_item.T + np.diag(penalties)
    covariance = np.linalg.inv(information)
    effects = covariance @ (weighted @ scores - absorbed @ item_totals)
    item_effects = item_variances * item_totals - effects @ absorbed
    residuals = scores - outputs.design @ effects - item_effects[outputs.item]

    item_uncertainty = item_variances.sum() + ((covariance @ absorbed) * absorbed).sum()
    item_df = float(outputs.item_count - item_uncertainty / variances.items)
    rater_df = float(rater_count - np.diag(covariance) @ penalties)
    residual_df = max(outputs.originality.sum() - system_count - item_df - rater_df, 0)
    return _Solution(effects, covariance, item_effects, residuals, item_df, rater_df, residual_df)


def _updated_variances(outputs: _Outputs, solution: _Solution) -> _Variances:
    # Copies agree by construction, which must not pass for a lack of noise.
    squares = np.bincount(outputs.system, outputs.originality * solution.residuals**2)
    originals = np.bincount(outputs.system, outputs.originality)
    own_df = solution.residual_df * originals / originals.sum()
    pooled_noise = (squares.sum() + _NOISE_PRIOR) / (solution.residual_df + 1)
    rater_effects = solution.effects[len(outputs.systems) :]
    return _Variances(
        noise=(squares + NOISE_PRIOR_OUTPUTS * pooled_noise) / (own_df + NOISE_PRIOR_OUTPUTS),
        items=float((solution.item_effects @ solution.item_effects + _ITEM_PRIOR) / (solution.item_df + 1)),
        raters=float((rater_effects @ rater_effects + _RATER_PRIOR) / (solution.rater_df + 1)),
    )
