"""The choice among finished texts, which best-of-n, COLD and MuCoCO share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from generators.base import Constraint
from generators.tasks import Problem
from generators.texts import count_repeated_words, is_degenerate
from metrics.arrays import Floats

if TYPE_CHECKING:
    from generators.runtime.context import Context

# In nats per token. A model finds a word much likelier the second time.
_REPEAT_COST = 0.5


def violations(constraints: Sequence[Constraint[Any]], losses: Floats) -> Floats:
    """By how much [..., constraint] losses pass their thresholds in all, which is 0 where all are met.

    Each excess counts as a share of its threshold, unless that is 0.
    """
    limits = np.array([np.inf if constraint.limit is None else constraint.limit for constraint in constraints])
    excess = np.maximum(losses - limits, 0)
    scales = np.where(limits != 0, abs(limits), 1)
    return np.asarray((excess / scales).sum(-1))


def losses_of(constraints: Sequence[Constraint[Any]], problem: Problem, texts: Sequence[str]) -> Floats:
    """[text, constraint] losses, also where there are no constraints."""
    by_constraint = np.array([constraint.losses(problem, texts) for constraint in constraints])
    return by_constraint.reshape(-1, len(texts)).T


def without_degenerate(texts: Sequence[str], problem: Problem) -> list[str]:
    """The distinct texts that are not degenerate. If all are, they all stay."""
    distinct = list(dict.fromkeys(texts))
    sound = [text for text in distinct if not is_degenerate(text, problem.left, problem.right)]
    return sound or distinct


def best_text(
    texts: Sequence[str], problem: Problem, context: "Context", constraints: Sequence[Constraint[Any]]
) -> str:
    """Of the texts that come closest to meeting the constraints, the one with the lowest weighted loss."""
    texts = without_degenerate(texts, problem)
    losses = losses_of(constraints, problem, texts)
    violation = violations(constraints, losses)
    closest = np.flatnonzero(violation == violation.min())
    finalists = [texts[index] for index in closest]

    writer = context.writer
    sequences = [writer.continuation(text) or [writer.end] for text in finalists]
    nats_per_token = np.array([float(surprisals.mean()) for surprisals in context.surprisals(sequences)])
    weighted_losses = losses[closest] @ [constraint.options.rank for constraint in constraints]
    repeat_costs = _REPEAT_COST * np.array([count_repeated_words(text) for text in finalists])
    return finalists[int(np.argmin(nats_per_token + weighted_losses + repeat_costs))]
