"""The training loop that all kinds of model share."""

import copy
import random
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

import torch
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from generators.training.journal import Journal
from generators.training.options import TrainingOptions
from generators.training.splits import Parts, split
from metrics.neural.runtime.loading import device

Progress = Callable[[float, str], None]
# The first entry chooses the best epoch.
Quality = dict[str, float | None]
_CURVE_POINTS = 100
# Texts are sorted by length within this many batches: little padding, and still a new mixture in each epoch.
_SORTED_BATCHES = 30


def silent(fraction: float, step: str) -> None:
    pass


def has_bfloat16() -> bool:
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return device().type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision() -> Any:
    """bfloat16 products, on hardware that has them."""
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bfloat16())


class Fitting:
    """Examples are known by their row. `texts` decide which are held out, unless `parts` do."""

    def __init__(
        self, texts: Sequence[str], options: TrainingOptions, progress: Progress, parts: Parts | None = None
    ) -> None:
        self._options, self._progress, self._rng = options, progress, random.Random(options.seed)
        self.parts = parts or split(texts, options.held_out, self._rng)
        self._lengths = [len(text) for text in texts]
        torch.manual_seed(options.seed)

    def batches(self, rows: list[int]) -> Iterator[list[int]]:
        size, groups = self._options.batch_size, []
        for start in range(0, len(rows), size * _SORTED_BATCHES):
            similar = sorted(rows[start : start + size * _SORTED_BATCHES], key=self._lengths.__getitem__)
            groups += [similar[at : at + size] for at in range(0, len(similar), size)]
        yield from self._rng.sample(groups, len(groups))

    def fit(
        self,
        model: torch.nn.Module,
        loss: Callable[[list[int]], Tensor],
        quality: Callable[[list[int]], Quality],
        *,
        lower_is_better: bool = False,
        journal: Journal | None = None,
        stage: str = "",
    ) -> dict[str, Any]:
        """Leaves the model as it was after its best epoch, and returns the start of a report."""
        options, rows, journal = self._options, self.parts["train"], journal or Journal()
        learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
        optimiser = torch.optim.AdamW(learned, options.learning_rate, fused=True)
        steps = options.epochs * -(-len(rows) // options.batch_size)
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
        stateful: dict[str, Any] = {"model": model, "optimiser": optimiser, "schedule": schedule}
        state = journal.stages.setdefault(stage, {"history": [], "merit": -torch.inf, "losses": []})
        if "random" in state:
            for name, part in stateful.items():
                part.load_state_dict(state[name])
            torch.set_rng_state(state["random"])

        def remember() -> None:
            state.update({name: part.state_dict() for name, part in stateful.items()}, random=torch.get_rng_state())

        @torch.no_grad()
        def evaluate(part: str) -> Quality:
            model.eval()
            return quality(self.parts[part])

        def learn(batch: list[int], epoch: int) -> None:
            (value := loss(batch)).backward()
            torch.nn.utils.clip_grad_norm_(learned, 1.0, error_if_nonfinite=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            state["losses"].append(value.item())
            if len(state["losses"]) >= steps / _CURVE_POINTS:
                journal.plot(f"{stage}:training", schedule.last_epoch, fmean(state["losses"]))
                state["losses"].clear()
            stopping = True
            try:
                self._progress(schedule.last_epoch / steps, f"Epoch {epoch} of {options.epochs}")
                stopping = False
            finally:
                if stopping or journal.due:
                    remember()
                    journal.save()

        step = 0
        for epoch in range(1, options.epochs + 1):
            model.train()
            # On resuming, the same batches are drawn, and those already learned are passed over.
            for batch in self.batches(self._rng.sample(rows, len(rows))):
                if (step := step + 1) > schedule.last_epoch:
                    learn(batch, epoch)
            if epoch > len(state["history"]):
                state["history"].append(evaluate("validation"))
                journal.plot(f"{stage}:validation", step, first := next(iter(state["history"][-1].values())) or 0)
                if (merit := -first if lower_is_better else first) >= state["merit"]:
                    state.update(merit=merit, best=copy.deepcopy(model.state_dict()))
        remember()
        model.load_state_dict(state["best"])
        return {
            "held_out": evaluate("held_out"),
            "validation": state["history"],
            "examples": {name: len(rows) for name, rows in self.parts.items()},
            # These may be paths.
            "options": options.model_dump(exclude={"model", "vocabulary", "paraphraser"}),
        }
