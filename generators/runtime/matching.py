"""COLD's differentiable n-gram match (Liu et al. 2022; Qin et al. 2022)."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor

from generators.runtime.drafts import Draft, padded

# For each position of a phrase, the tokens that will do.
Phrase = tuple[tuple[int, ...], ...]
_FLOOR = -20


def _slot_scores(draft: Draft, slots: Sequence[tuple[int, ...]], filtered: bool) -> Tensor:
    """[sequence, position, slot]: the log-probability of any of a slot's tokens."""
    tokens = padded(slots, -1)
    columns = draft.support.columns[tokens].masked_fill(tokens < 0, -1)
    logs = draft.filtered_log_probabilities if filtered else draft.log_probabilities
    # A finite stand-in for nothing, since gradients through a sum of no probability are undefined.
    return (
        logs[..., columns].masked_fill(columns < 0, 50 * _FLOOR).clamp(min=50 * _FLOOR).logsumexp(-1).clamp(min=_FLOOR)
    )


def soft_match(draft: Draft, phrases: Sequence[Phrase], *, filtered: bool = False) -> Tensor:
    """The mean over phrases of their negative log-probability per token, at a place drawn by Gumbel-softmax."""
    losses = []
    for size, group in groupby(sorted(phrases, key=len), len):
        if (places := draft.weights.shape[1] - size + 1) < 1:
            continue
        slots = [slot for phrase in group for slot in phrase]
        scores = _slot_scores(draft, slots, filtered).unflatten(-1, (-1, size))
        # [sequence, place, phrase]
        matches = torch.stack([scores[:, at : at + places, :, at] for at in range(size)]).mean(0)
        noisy = (matches + draft.noise.gumbel(*matches.shape)).masked_fill(~draft.present[:, size - 1 :, None], -1e4)
        losses.append(-(noisy.softmax(1) * matches).sum(1))
    return torch.cat(losses, 1).mean(1) if losses else 0 * draft.weights[:, 0, 0]


def aligned_match(draft: Draft, ids: Sequence[int]) -> Tensor:
    """The mean negative log-probability of each token in its own place."""
    scores = _slot_scores(draft, [(token,) for token in ids[: draft.weights.shape[1]]], False)
    return -scores.diagonal(dim1=1, dim2=2).mean(1)
