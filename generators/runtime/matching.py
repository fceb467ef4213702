"""COLD's differentiable n-gram match (Liu et al. 2022; Qin et al. 2022)."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor

from generators.runtime.drafts import Draft, padded

# The tokens that will do at one position of a phrase.
Slot = tuple[int, ...]
Phrase = tuple[Slot, ...]
# No slot's log-probability counts as lower than this.
_FLOOR = -20
# A finite stand-in for log 0, since gradients through a sum of no probability are undefined.
_LOG_ZERO = -1000
# The score of a start from which the phrase would run into the padding.
_NO_START = -1e4


def exact_phrase(tokens: Sequence[int]) -> Phrase:
    """The phrase that only these tokens match."""
    return tuple((token,) for token in tokens)


def _slot_scores(draft: Draft, slots: Sequence[Slot], *, filtered: bool) -> Tensor:
    """[sequence, position, slot]: the log-probability of any of a slot's tokens."""
    tokens = padded(slots, filler=-1)
    columns = draft.support.columns[tokens].masked_fill(tokens < 0, -1)
    log_probs = draft.filtered_log_probabilities if filtered else draft.log_probabilities
    by_token = log_probs[..., columns].masked_fill(columns < 0, _LOG_ZERO).clamp(min=_LOG_ZERO)
    return by_token.logsumexp(-1).clamp(min=_FLOOR)


def soft_match(draft: Draft, phrases: Sequence[Phrase], *, filtered: bool = False) -> Tensor:
    """The mean over phrases of their negative log-probability per token, at a start drawn by Gumbel-softmax."""
    losses = []
    for n, ngrams in groupby(sorted(phrases, key=len), key=len):
        starts = draft.weights.shape[1] - n + 1
        if starts < 1:
            continue
        slots = [slot for phrase in ngrams for slot in phrase]
        # [sequence, position, phrase, slot]
        scores = _slot_scores(draft, slots, filtered=filtered).unflatten(-1, (-1, n))
        # [sequence, start, phrase]
        matches = torch.stack([scores[:, slot : slot + starts, :, slot] for slot in range(n)]).mean(0)
        fits = draft.present[:, n - 1 :, None]
        perturbed = (matches + draft.noise.gumbel(*matches.shape)).masked_fill(~fits, _NO_START)
        losses.append(-(perturbed.softmax(1) * matches).sum(1))
    if not losses:
        # Zeros that depend on the weights, so that a gradient can still be taken.
        return 0 * draft.weights[:, 0, 0]
    return torch.cat(losses, dim=1).mean(1)


def aligned_match(draft: Draft, ids: Sequence[int]) -> Tensor:
    """The mean negative log-probability of each token at its own position."""
    length = draft.weights.shape[1]
    scores = _slot_scores(draft, exact_phrase(ids[:length]), filtered=False)
    return -scores.diagonal(dim1=1, dim2=2).mean(1)
