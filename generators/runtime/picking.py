"""A next token that does not depend on the batch.

Batching moves logits in their last digits. A pick that such an error could change is therefore declined, and made
again from logits that were computed for that text alone. The filters and the draw are those of transformers.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from metrics.arrays import Flags, Floats

# Several times the most that batching does in float32: to logits, as a share of their size, and to tokens' total mass.
_LOGIT_ERROR, _LEAST_SIZE, _MASS_ERROR = 5e-5, 20, 2e-4


class Sampling(NamedTuple):
    temperature: float = 1
    top_k: int = 0
    top_p: float = 1
    typical_p: float = 1


def pick(logits: Floats, sampling: Sampling | None, gumbel: Any, *, exact: bool) -> int | None:
    """The likeliest token, or a draw. None if the logits are not `exact`, and the pick is too close to call."""
    scores = logits / sampling.temperature if sampling else logits
    size = max(abs(float(logits.max())), _LEAST_SIZE)
    error = 0 if exact else _LOGIT_ERROR * size / (sampling.temperature if sampling else 1)
    surely = None
    if sampling and (sampling.top_k or min(sampling.top_p, sampling.typical_p) < 1):
        surely, maybe = _kept(scores, sampling, error, 0 if exact else _MASS_ERROR)
        scores = np.where(maybe, scores, -np.inf)
    scores = scores + gumbel
    best = int(scores.argmax())
    clear = (surely is None or surely[best]) and np.count_nonzero(scores >= scores[best] - error) == 1
    return best if exact or clear else None


def _kept(scores: Floats, sampling: Sampling, error: float, mass_error: float) -> tuple[Flags, Flags]:
    """The tokens that the filters keep whatever the errors, and those that they may keep."""
    ordered = -np.sort(-scores)
    fewest = most = min(sampling.top_k or len(scores), int((ordered > -np.inf).sum()))
    if sampling.top_p < 1:
        fewest, most = _needed(np.exp(ordered[:most] - ordered[0]), sampling.top_p, mass_error)
    surely, maybe = _leading(scores, ordered, fewest, most, error)
    if sampling.typical_p < 1:
        total = logsumexp(ordered[:most])
        chances = np.exp(logs := ordered[:most] - total)
        entropy = -(chances * logs).sum()
        order = (distances := np.abs(logs + entropy)).argsort()
        counts = _needed(chances[order], sampling.typical_p, mass_error)
        own = _leading(-np.abs(scores - total + entropy), -distances[order], *counts, error)
        # One token more or less changes the entropy, and with it everything.
        return surely & own[0] & (fewest == most), maybe & own[1]
    return surely, maybe


def _needed(weights: Floats, mass: float, error: float) -> tuple[int, int]:
    """How many of the first tokens hold this share of the weight, at least and at most."""
    totals = np.cumsum(weights, dtype=float)
    fewest, most = np.searchsorted(totals[:-1], np.array([mass - error, mass + error]) * totals[-1]) + 1
    return fewest, most


def _leading(keys: Floats, ordered: Floats, fewest: int, most: int, error: float) -> tuple[Flags, Flags]:
    first_left_out = ordered[fewest] if fewest < len(ordered) else -np.inf
    return keys > first_left_out + error, keys >= ordered[most - 1] - error
