"""Training that stops on the validation edges."""

import copy
from collections.abc import Callable

from torch import nn

from generators.graphs.base import GraphProblem, Scorer
from generators.graphs.options import StoppingOptions


def train_until_best(
    problem: GraphProblem,
    options: StoppingOptions,
    name: str,
    model: nn.Module,
    step: Callable[[int], None],
    scorer: Callable[[], Scorer],
) -> None:
    """Call `step` with each step's number until the validation AUC of `scorer()` stops rising.

    This leaves the model as it was at its best check, and the checks in the curve "validation:NAME".
    """
    curve = problem.curves.setdefault(f"validation:{name}", [])
    best_state = None
    checks_without_gain = 0
    for number in range(1, options.steps + 1):
        problem.progress(number / options.steps, f"Training {name}: step {number:,}")
        step(number)
        if not options.checks_after(number):
            continue
        auc = problem.auc(scorer())
        if all(auc > earlier for _, earlier in curve):
            best_state = copy.deepcopy(model.state_dict())
            checks_without_gain = 0
        else:
            checks_without_gain += 1
        curve.append((number, auc))
        if checks_without_gain >= options.patience:
            break
    assert best_state
    model.load_state_dict(best_state)
