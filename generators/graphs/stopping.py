"""Training that stops on the validation edges."""

import copy
from collections.abc import Callable

from torch import nn

from generators.graphs.base import Scorer, Task
from generators.graphs.options import StoppingOptions


def train_until_best(
    task: Task,
    options: StoppingOptions,
    name: str,
    model: nn.Module,
    step: Callable[[int], None],
    scorer: Callable[[], Scorer],
) -> None:
    """Leaves the model as it was at its best check."""
    curve, best, waited = task.curves.setdefault(f"validation:{name}", []), None, 0
    for done in range(1, options.steps + 1):
        task.progress(done / options.steps, f"Training {name}: step {done:,}")
        step(done)
        if done % options.check_every and done < options.steps:
            continue
        value, waited = task.auc(scorer()), waited + 1
        if all(value > earlier for _, earlier in curve):
            best, waited = copy.deepcopy(model.state_dict()), 0
        curve.append((done, value))
        if waited >= options.patience:
            break
    assert best
    model.load_state_dict(best)
