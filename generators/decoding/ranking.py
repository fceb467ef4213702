"""The choice among finished texts, which best-of-n, COLD and MuCoCO share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from generators.base import Constraint
from generators.tasks import Problem
from generators.texts import is_degenerate, repeats
from metrics.arrays import Floats

if TYPE_CHECKING:
    from generators.runtime.context import Context

# In nats per token. A model finds a word much likelier the second time.
_REPEAT_COST = 0.5


def violations(constraints: Sequence[Constraint[Any]], losses: Floats) -> Floats:
    """By how much [..., constraint] losses pass their thresholds. Each counts as a share of its own, unless 0."""
    limits = np.array([np.inf if each.limit is None else each.limit for each in constraints])
    return np.asarray((np.maximum(losses - limits, 0) / np.where(limits, abs(limits), 1)).sum(-1))


def losses_of(constraints: Sequence[Constraint[Any]], problem: Problem, texts: Sequence[str]) -> Floats:
    """[text, constraint]"""
    return np.array([each.losses(problem, texts) for each in constraints]).reshape(-1, len(texts)).T


def sound(texts: Sequence[str], problem: Problem) -> list[str]:
    """The distinct texts that are not degenerate, if there are any."""
    distinct = list(dict.fromkeys(texts))
    return [text for text in distinct if not is_degenerate(text, problem.left, problem.right)] or distinct


def best(texts: Sequence[str], problem: Problem, context: "Context", constraints: Sequence[Constraint[Any]]) -> str:
    """Of those that come closest to meeting the constraints, the one with the lowest weighted loss."""
    texts = sound(texts, problem)
    losses = losses_of(constraints, problem, texts)
    missed = violations(constraints, losses)
    closest = np.flatnonzero(missed == missed.min())
    surprisals = context.surprisals([context.writer.continuation(texts[at]) or [context.writer.end] for at in closest])
    totals = [float(row.mean()) for row in surprisals] + losses[closest] @ [each.options.rank for each in constraints]
    return texts[int(closest[np.argmin(totals + [_REPEAT_COST * repeats(texts[at]) for at in closest])])]
