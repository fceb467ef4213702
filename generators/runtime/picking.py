"""A next token that does not depend on the batch.

Batching moves logits in their last digits. A pick that such an error could change is therefore declined, and made
again from logits that were computed for that text alone. The filters and the draw are those of transformers.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from metrics.arrays import Flags, Floats

# Several times the most that batching does in float32: to logits, as a share of their size, and to tokens' total mass.
_LOGIT_ERROR = 5e-5
_MASS_ERROR = 2e-4
# Smaller logits are taken to err as much as those of this size.
_LEAST_SIZE = 20


class Sampling(NamedTuple):
    """The arguments of transformers' sampling. The defaults filter nothing out."""

    temperature: float = 1
    top_k: int = 0
    top_p: float = 1
    typical_p: float = 1


class _Kept(NamedTuple):
    """The tokens that a filter keeps whatever the errors, and those that it may keep."""

    surely: Flags
    maybe: Flags


def pick(logits: Floats, sampling: Sampling | None, gumbel: Floats | float, *, exact: bool) -> int | None:
    """The likeliest token, or a draw by the Gumbel-max trick.

    Returns None if the logits are not `exact`, and the pick is too close to call.
    """
    scores = logits
    error = 0 if exact else _LOGIT_ERROR * max(abs(float(logits.max())), _LEAST_SIZE)
    kept = None
    if sampling:
        scores = logits / sampling.temperature
        error /= sampling.temperature
        if sampling.top_k or sampling.top_p < 1 or sampling.typical_p < 1:
            kept = _filter(scores, sampling, error, mass_error=0 if exact else _MASS_ERROR)
            scores = np.where(kept.maybe, scores, -np.inf)
    scores = scores + gumbel
    best = int(scores.argmax())
    if exact:
        return best
    surely_kept = kept is None or kept.surely[best]
    has_no_rival = np.count_nonzero(scores >= scores[best] - error) == 1
    return best if surely_kept and has_no_rival else None


def _filter(scores: Floats, sampling: Sampling, error: float, mass_error: float) -> _Kept:
    """Apply the top-k, the nucleus and the typical filter, in that order."""
    descending = -np.sort(-scores)
    possible = int((descending > -np.inf).sum())
    fewest = most = min(sampling.top_k or len(scores), possible)
    if sampling.top_p < 1:
        weights = np.exp(descending[:most] - descending[0])
        fewest, most = _count_for_mass(weights, sampling.top_p, mass_error)
    likely = _highest(scores, descending, fewest, most, error)
    if sampling.typical_p == 1:
        return likely

    # Typical sampling prefers the tokens whose surprisal is closest to the entropy (Meister et al. 2023).
    log_total = logsumexp(descending[:most])
    log_probs = descending[:most] - log_total
    probs = np.exp(log_probs)
    entropy = -(probs * log_probs).sum()
    distances = np.abs(log_probs + entropy)
    order = distances.argsort()
    fewest_typical, most_typical = _count_for_mass(probs[order], sampling.typical_p, mass_error)
    typicality = -np.abs(scores - log_total + entropy)
    typical = _highest(typicality, -distances[order], fewest_typical, most_typical, error)
    # One token more or less changes the entropy, and with it everything.
    entropy_is_certain = fewest == most
    return _Kept(likely.surely & typical.surely & entropy_is_certain, likely.maybe & typical.maybe)


def _count_for_mass(weights: Floats, mass: float, error: float) -> tuple[int, int]:
    """How many of the first tokens hold this share of the weight, at least and at most."""
    cumulative = np.cumsum(weights, dtype=float)
    bounds = np.array([mass - error, mass + error]) * cumulative[-1]
    fewest, most = np.searchsorted(cumulative[:-1], bounds) + 1
    return fewest, most


def _highest(values: Floats, descending: Floats, fewest: int, most: int, error: float) -> _Kept:
    """The tokens of the highest values, when between `fewest` and `most` are kept."""
    first_left_out = descending[fewest] if fewest < len(descending) else -np.inf
    last_kept = descending[most - 1]
    return _Kept(surely=values > first_left_out + error, maybe=values >= last_kept - error)
