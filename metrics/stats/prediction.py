"""Using metrics to stand in for ratings that were not collected."""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats, Ints
from metrics.stats.floats import divide_or_nan, present, renumbered
from metrics.stats.intervals import interval_bounds
from metrics.stats.jackknife import Sample

_FOLDS = 5
# On standardised metrics, as a share of the outputs. It is fixed, so there is nothing to tune.
_RIDGE = 0.01
# With fewer, the slope costs more than the metric brings.
FEWEST_RATED = 10
_ANY_SCALE = (-np.inf, np.inf)


class Weights(NamedTuple):
    """A linear combination of metrics, in the units of the ratings."""

    slopes: Floats
    intercept: float


def fit_combination(features: Floats, ratings: Floats) -> Weights:
    """Ridge regression of [output] ratings on [output, metric] scores.

    Example:
        >>> scores = np.array([[1.0, 7], [2, 7], [3, 7]])
        >>> fit_combination(scores, ratings=np.array([2.0, 4, 6])).slopes.round(2).tolist()
        [1.98, 0.0]
    """
    centres = features.mean(axis=0)
    # A metric that does not vary gets the slope 0.
    scales = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), np.inf)
    z = (features - centres) / scales
    penalty = _RIDGE * len(z) * np.eye(z.shape[1])
    slopes = np.linalg.solve(z.T @ z + penalty, z.T @ (ratings - ratings.mean())) / scales
    return Weights(slopes, float(ratings.mean() - centres @ slopes))


def held_out_predictions(features: Floats, ratings: Floats, owners: Ints, *, seed: int = 0) -> Floats | None:
    """[combination or best single metric, output], each from a fit that saw nothing of the output's owner.

    An owner is an item, a document or a system. The single metric is chosen within each fit too. None with one owner.

    They are for correlating, and leave out the intercept: a fold without a good system has a low one, which would count
    against any model.

    Args:
        features: The [output, metric] scores.
        ratings: Each output's rating.
        owners: Each output's owner.
        seed: For dealing the owners into folds.

    Example:
        >>> features = np.random.default_rng(0).random((20, 3))
        >>> held_out_predictions(features, features.sum(axis=1), owners=np.arange(20)).shape
        (2, 20)
    """
    labels = renumbered(owners)
    if not labels.max():
        return None
    folds = np.random.default_rng(seed).permutation(labels.max() + 1)[labels] % _FOLDS
    centred = features - features.mean(axis=0)
    predictions = np.empty((2, len(owners)))
    for fold in np.unique(folds):
        held_out = folds == fold
        seen_features = features[~held_out]
        seen_ratings = ratings[~held_out]
        predictions[0, held_out] = centred[held_out] @ fit_combination(seen_features, seen_ratings).slopes

        single_slopes = [
            fit_combination(seen_features[:, [metric]], seen_ratings).slopes[0] for metric in range(features.shape[1])
        ]
        # The steepest slope per standard deviation is that of the strongest correlation.
        best = int(np.argmax(np.abs(single_slopes) * seen_features.std(axis=0)))
        predictions[1, held_out] = centred[held_out, best] * single_slopes[best]
    return predictions


class Powered(NamedTuple):
    """Each system's mean rating as a metric helps to estimate it. NaN with fewer than FEWEST_RATED ratings."""

    values: Floats
    # [end, system]: 95%.
    bounds: Floats
    # The same from the ratings alone.
    plain_values: Floats
    plain_bounds: Floats
    # How many items have both a rating and a score.
    rated: Ints


def prediction_powered(ratings: Floats, metric: Floats, documents: Ints | None = None) -> Powered:
    """Each system's mean rating over all items, from [system, item] ratings of some and a metric on all.

    The mean rating is corrected by how far the rated items' metric lies from all items', times the slope of ratings on
    the metric (PPI++; Angelopoulos, Duchi and Zrnic 2023). A poor metric gets a slope near zero, and does little harm.
    The rated items must be a random sample. The jackknife takes in the slope's own error.

    Args:
        ratings: [system, item], NaN where there is none.
        metric: The scores of the same outputs.
        documents: Each item's document, if there are any.

    Example:
        >>> metric = np.arange(20.0)[None]
        >>> ratings = np.where(metric < 10, 2 * metric, np.nan)
        >>> found = prediction_powered(ratings, metric)
        >>> found.plain_values.tolist(), found.values.round(2).tolist()
        ([9.0], [19.0])
    """
    rated: Flags = present(ratings) & present(metric)
    centres = divide_or_nan(np.nansum(metric, axis=1), present(metric).sum(axis=1))[:, None]
    x = metric - centres
    y = np.where(rated, ratings, 0)
    moments = np.stack([x, rated, y, rated * x, x * y, rated * x * x], axis=-1)
    powered = Sample(moments, _regression_estimate, documents).whole
    plain = Sample(np.where(rated, ratings, np.nan)[..., None], documents=documents).whole
    # The few rated items decide the error, and its skewness is as uncertain as they are few.
    bounds = interval_bounds(powered.values, powered.influence, plain.degrees_of_freedom, _ANY_SCALE)
    plain_bounds = interval_bounds(plain.values, plain.influence, plain.degrees_of_freedom, _ANY_SCALE)
    rated_counts = rated.sum(axis=1)
    enough = rated_counts >= FEWEST_RATED
    return Powered(
        values=np.where(enough, powered.values, np.nan),
        bounds=np.where(enough, bounds, np.nan),
        plain_values=plain.values,
        plain_bounds=plain_bounds,
        rated=rated_counts,
    )


def _regression_estimate(means: Floats, items: Ints) -> Floats:
    """The aggregate of the moments in `prediction_powered`, where x is the metric and y the rating."""
    x_of_all = means[..., 0]
    rated_share = means[..., 1].round(14)
    # The means over the rated items alone.
    y, x, xy, xx = (divide_or_nan(means[..., column], rated_share) for column in range(2, 6))
    # A metric that varies only by rounding gets the slope 0.
    variance = np.where(xx - x * x > 1e-10 * xx, xx - x * x, np.inf)
    slope = (xy - x * y) / variance
    return np.asarray(y + slope * (x_of_all - x))
