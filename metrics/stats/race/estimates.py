"""What a race's ratings show: each system's mean, its interval, and which systems differ.

A system is often dropped after bad luck, so its plain mean is too low. A posterior mean does not depend on why rating
stopped, and so that is the estimate. The intervals and tests do not rest on its prior, since they must also hold for a
system that is unlike the rest. They are confidence sequences (Robbins 1970; Waudby-Smith et al. 2024): they hold at all
times at once, and so whatever rule or person drops systems or stops the race.
"""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.stats.jackknife import t_quantile
from metrics.stats.race.model import NOISE_PRIOR_OUTPUTS, MixedFit, Rated, fit_ratings
from metrics.stats.significance import LEVEL, t_test
from metrics.stats.variance import variances_of_differences

# A confidence sequence is at its tightest at about eight times this many outputs.
_MIXTURE_OUTPUTS = 8
# The systems' standard deviation, in those of the scores: the values tried, and the median of its half-Cauchy prior.
_SPREADS = np.geomspace(0.01, 10, 60)
_TYPICAL_SPREAD = 0.3
_FEWEST_DF = 2
# Systems with the same ratings must tie, whatever their rounding errors.
_DECIMALS = 9


class Estimates(NamedTuple):
    """NaN where a system has no ratings, or there are too few to tell."""

    values: Floats
    # [end, system]: 95%.
    bounds: Floats
    # [system, system]: two-sided, that the means are equal. Not corrected for the number of pairs.
    p_values: Floats


def adjusted_estimates(rated: Rated, system_count: int) -> Estimates:
    """Means that allow for items, raters and the race's own choices, with intervals and tests that hold at any time.

    Args:
        rated: Every rating of the race.
        system_count: How many systems there are, rated or not.

    Example:
        >>> system, item = np.divmod(np.arange(60), 30)
        >>> scores = np.random.default_rng(0).normal(3 + system, 0.3)
        >>> rated = Rated(system, item, rater=np.zeros(60, int), shared=np.zeros(60, bool), score=scores)
        >>> adjusted_estimates(rated, system_count=3).values.round().tolist()
        [3.0, 4.0, nan]
    """
    values = np.full(system_count, np.nan)
    bounds = np.full((2, system_count), np.nan)
    p_values = np.full((system_count, system_count), np.nan)
    if not len(rated.score):
        return Estimates(values, bounds, p_values)

    fit = fit_ratings(rated)
    means = _posterior_means(fit).round(_DECIMALS)
    values[fit.systems] = fit.centre + fit.scale * means
    if fit.scale and fit.residual_df >= _FEWEST_DF:
        bounds[:, fit.systems] = fit.centre + fit.scale * _bounds(fit, means)
        p_values[np.ix_(fit.systems, fit.systems)] = _p_values(fit, means)
    return Estimates(values, bounds, p_values)


def _posterior_means(fit: MixedFit) -> Floats:
    """The systems are drawn from one normal distribution, of unknown mean and spread (Gelman et al. 2013, 5.4).

    Their errors are correlated, through items and raters. Along the covariance's eigenvectors they are independent.
    """
    error_variances, axes = np.linalg.eigh(fit.covariance)
    means = fit.means @ axes
    ones = axes.sum(axis=0)
    # [spread, axis]
    weights = 1 / (_SPREADS[:, None] ** 2 + error_variances)
    centre_precisions = weights @ ones**2
    centres = weights @ (means * ones) / centre_precisions
    deviations = means - np.outer(centres, ones)

    log_likelihoods = ((np.log(weights) - weights * deviations**2).sum(axis=1) - np.log(centre_precisions)) / 2
    # The grid is even in the logarithm, so each point stands for a stretch in proportion to itself.
    priors = _SPREADS / (1 + (_SPREADS / _TYPICAL_SPREAD) ** 2)
    posterior = priors * np.exp(log_likelihoods - log_likelihoods.max())
    shrunk = means - error_variances * weights * deviations
    return np.asarray(axes @ np.average(shrunk, axis=0, weights=posterior))


def _noise_df(fit: MixedFit) -> Floats:
    """The degrees of freedom of each system's noise."""
    return np.asarray(np.minimum(fit.output_counts - 1 + NOISE_PRIOR_OUTPUTS, fit.residual_df))


def _bounds(fit: MixedFit, posterior_means: Floats) -> Floats:
    """About the fitted mean, stretched where needed to hold the posterior mean."""
    from scipy.special import ndtr

    variances = np.diag(fit.covariance)
    from_panel = np.minimum(fit.panel_variance, variances)
    # Satterthwaite's approximation: a few raters say little about how much raters differ.
    degrees_of_freedom = variances**2 / (from_panel**2 / fit.panel_df + (variances - from_panel) ** 2 / _noise_df(fit))
    growth = 1 + fit.output_counts / _MIXTURE_OUTPUTS
    boundary = np.sqrt(np.log(growth / LEVEL**2) * growth / (growth - 1))
    margins = np.sqrt(variances) * t_quantile(degrees_of_freedom, ndtr(boundary))
    lows = np.minimum(fit.means - margins, posterior_means)
    highs = np.maximum(fit.means + margins, posterior_means)
    return np.stack([lows, highs])


def _p_values(fit: MixedFit, posterior_means: Floats) -> Floats:
    differences = np.subtract.outer(fit.means, fit.means)
    errors = np.sqrt(variances_of_differences(fit.covariance))
    degrees_of_freedom = _noise_df(fit)
    fixed_sample = t_test(differences, errors, np.minimum.outer(degrees_of_freedom, degrees_of_freedom))
    p_values = _valid_at_any_time(fixed_sample, np.minimum.outer(fit.output_counts, fit.output_counts))
    # A test must not call a system better that the estimates put lower.
    p_values[differences * np.subtract.outer(posterior_means, posterior_means) <= 0] = 1
    np.fill_diagonal(p_values, np.nan)
    return p_values


def _valid_at_any_time(p_values: Floats, outputs: Ints) -> Floats:
    """One over the likelihood ratio of a normal mixture, at the normal score of each fixed-sample p-value."""
    from scipy.special import ndtri

    growth = 1 + outputs / _MIXTURE_OUTPUTS
    log_ratios = (ndtri(p_values / 2) ** 2 * (growth - 1) / growth - np.log(growth)) / 2
    return np.asarray(np.minimum(np.exp(-log_ratios), 1))
