"""Brownian bridges over [sentence, dimension] paths."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from metrics.arrays import Floats


def sample_bridge(pins: Mapping[int, Floats], step_variance: Any, rng: np.random.Generator) -> Floats:
    """An exact draw of Brownian motion through the pins, from the first pin's time to the last's.

    Between two pins T steps apart, step t has the mean (1 - t/T) a + (t/T) b and the variance t(T - t)/T steps.
    """
    times = sorted(pins)
    pieces = [pins[times[0]][None]]
    for start, end in pairwise(times):
        walk = (rng.standard_normal((end - start, len(pins[start]))) * np.sqrt(step_variance)).cumsum(0)
        share = np.arange(1, end - start + 1)[:, None] / (end - start)
        pieces.append((1 - share) * pins[start] + share * pins[end] + (walk - share * walk[-1]))
    return np.concatenate(pieces)


def band(path: Floats) -> tuple[Floats, Floats]:
    """The mean of the bridge between a path's ends, and its variance at the scale 1, with time running from 0 to 1."""
    time = np.linspace(0, 1, len(path))[:, None]
    return (1 - time) * path[0] + time * path[-1], time * (1 - time)


def fitted_scale(paths: Sequence[Floats], pins: Sequence[Iterable[int]] = ()) -> Floats:
    """For each dimension, the scale at which bridges stray from their means as far as these paths do.

    Each path takes the time 1, and is pinned at its ends and at its `pins`.
    The steps' own variance would give a far wider band, since much of a step is one sentence's noise.
    """
    squares, variances = np.zeros(paths[0].shape[1]), 0.0
    for path, own in zip_longest(paths, pins, fillvalue=()):
        for start, end in pairwise(sorted({0, *own, len(path) - 1})):
            mean, variance = band(piece := np.asarray(path[start : end + 1]))
            squares += ((piece - mean) ** 2).sum(0)
            variances += variance.sum() * (end - start) / (len(path) - 1)
    return squares / (variances or 1)


def fitted_steps(paths: Sequence[Floats]) -> dict[str, list[float]]:
    """What the coherence metric needs: the usual ends, and the maximum-likelihood variance of a step."""
    residuals = np.concatenate([steps - steps.mean(0) for path in paths for steps in [np.diff(path, axis=0)]])
    variance = (residuals**2).sum(0) / (len(residuals) - len(paths))
    start, end = (np.mean([path[at] for path in paths], 0).tolist() for at in (0, -1))
    return {"start": start, "end": end, "step_variance": variance.clip(1e-6).tolist()}


def align(first: Floats, second: Floats) -> tuple[list[tuple[int, int]], float]:
    """Dynamic time warping: the matched sentences, in order, and the mean distance between them."""
    # Every start of Django imports this module.
    from scipy.spatial.distance import cdist

    costs = cdist(first, second)
    totals = np.full((len(first) + 1, len(second) + 1), np.inf)
    totals[0, 0] = 0
    for row, own in enumerate(costs):
        # A cell is entered from above at some column, and then by steps to the right.
        along, entered = own.cumsum(), np.minimum(totals[row, 1:], totals[row, :-1]) + own
        totals[row + 1, 1:] = along + np.minimum.accumulate(entered - along)
    pairs, row, column = [], len(first), len(second)
    while row and column:
        pairs.append((row - 1, column - 1))
        row, column = min([(row - 1, column - 1), (row - 1, column), (row, column - 1)], key=totals.__getitem__)
    return pairs[::-1], float(totals[-1, -1] / len(pairs))
