"""The training loop that all kinds of model share."""

import copy
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from generators.training.options import TrainingOptions
from metrics.errors import InputError
from metrics.neural.runtime.loading import device

Progress = Callable[[float, str], None]
# The first entry chooses the best epoch.
Quality = dict[str, float | None]
_FEWEST_TEXTS = 30
# Texts are sorted by length within this many batches: little padding, and still a new mixture in each epoch.
_SORTED_BATCHES = 30


def silent(fraction: float, step: str) -> None:
    pass


def split(texts: Sequence[str], share: float, rng: random.Random) -> dict[str, list[int]]:
    """By distinct text, so that no repeat of a training text is held out."""
    distinct = sorted({text.lower() for text in texts})
    if len(distinct) < _FEWEST_TEXTS:
        raise InputError(f"There are {len(distinct)} different texts to learn from. It takes {_FEWEST_TEXTS}.")
    size = max(round(share * len(distinct)), 3)
    chosen = rng.sample(distinct, 2 * size)
    part_of = dict.fromkeys(chosen[:size], "held_out") | dict.fromkeys(chosen[size:], "validation")
    parts: dict[str, list[int]] = {"train": [], "validation": [], "held_out": []}
    for row, text in enumerate(texts):
        parts[part_of.get(text.lower(), "train")].append(row)
    return parts


def mixed_precision() -> Any:
    """bfloat16 products, on hardware that has them."""
    native = torch.cuda.is_bf16_supported() if device().type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device().type, torch.bfloat16, enabled=native and device().type != "mps")


class Fitting:
    """Examples are known by their row. `texts` decide which are held out."""

    def __init__(self, texts: Sequence[str], options: TrainingOptions, progress: Progress) -> None:
        self._options, self._progress, self._rng = options, progress, random.Random(options.seed)
        self.parts = split(texts, options.held_out, self._rng)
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
    ) -> dict[str, Any]:
        """Leaves the model as it was after its best epoch, and returns the start of a report."""
        options, rows = self._options, self.parts["train"]
        learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
        optimiser = torch.optim.AdamW(learned, options.learning_rate, fused=True)
        steps = options.epochs * -(-len(rows) // options.batch_size)
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)

        @torch.no_grad()
        def evaluate(part: str) -> Quality:
            model.eval()
            return quality(self.parts[part])

        history: list[Quality] = []
        best: tuple[float, dict[str, Any]] = -torch.inf, {}
        for epoch in range(1, options.epochs + 1):
            model.train()
            for batch in self.batches(self._rng.sample(rows, len(rows))):
                loss(batch).backward()
                torch.nn.utils.clip_grad_norm_(learned, 1.0, error_if_nonfinite=True)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                self._progress(schedule.last_epoch / steps, f"Epoch {epoch} of {options.epochs}")
            history.append(evaluate("validation"))
            if (merit := (next(iter(history[-1].values())) or 0) * (-1 if lower_is_better else 1)) >= best[0]:
                best = merit, copy.deepcopy(model.state_dict())
        model.load_state_dict(best[1])
        return {
            "held_out": evaluate("held_out"),
            "validation": history,
            "examples": {name: len(rows) for name, rows in self.parts.items()},
            # These may be paths.
            "options": options.model_dump(exclude={"model", "vocabulary", "paraphraser"}),
        }
