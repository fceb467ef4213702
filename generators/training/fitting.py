"""The training loop that all kinds of model share."""

import copy
import math
import random
from collections.abc import Callable, Sequence
from statistics import fmean

import torch
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from generators.training.journal import Journal
from generators.training.options import TrainingOptions
from generators.training.reports import FitReport, Quality
from generators.training.splits import Splits, split
from metrics.neural.runtime.loading import device

# Takes the share of the work that is done, and the step's name. It raises an exception to stop the training.
Progress = Callable[[float, str], None]
_CURVE_POINTS = 100
# Texts are sorted by length within this many batches: little padding, and still a new mixture in each epoch.
_SORTED_BATCHES = 30
_LARGEST_GRADIENT_NORM = 1.0


def silent(fraction: float, step: str) -> None:
    """A `Progress` that shows nothing."""


def progress_within(progress: Progress, start: float, end: float, stage: str = "") -> Progress:
    """The progress of a stage that takes up the whole's from `start` to `end`."""

    def report(fraction: float, step: str) -> None:
        progress(start + fraction * (end - start), f"{stage}: {step.lower()}" if stage else step)

    return report


def has_bfloat16() -> bool:
    """Whether the device multiplies bfloat16 in hardware."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    # This function is private to torch, so a new release of it needs a run of the tests.
    return device().type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision() -> torch.autocast:
    """A block with bfloat16 products, on hardware that has them."""
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bfloat16())


class Fitting:
    """One training's examples, which are known by their row. Making one seeds torch, so do it before the model.

    The `texts` give each example's length. They also decide which are held out, unless there are `splits`.
    """

    def __init__(
        self, texts: Sequence[str], options: TrainingOptions, progress: Progress, splits: Splits | None = None
    ) -> None:
        self._options = options
        self._progress = progress
        self._rng = random.Random(options.seed)
        self.splits = splits or split(texts, options.held_out, self._rng)
        self._lengths = [len(text) for text in texts]
        torch.manual_seed(options.seed)

    def batches(self, rows: list[int]) -> list[list[int]]:
        """The rows in batches of similar length, in a random order."""
        size = self._options.batch_size
        batches = []
        for start in range(0, len(rows), size * _SORTED_BATCHES):
            by_length = sorted(rows[start : start + size * _SORTED_BATCHES], key=lambda row: self._lengths[row])
            batches += [by_length[first : first + size] for first in range(0, len(by_length), size)]
        return self._rng.sample(batches, len(batches))

    def fit(
        self,
        model: torch.nn.Module,
        loss: Callable[[list[int]], Tensor],
        quality: Callable[[list[int]], Quality],
        *,
        lower_is_better: bool = False,
        journal: Journal | None = None,
        stage: str = "",
    ) -> FitReport:
        """Train the model, and leave it as it was after its best epoch.

        Args:
            model: Its parameters that require a gradient are learned.
            loss: From a batch of rows to their mean loss.
            quality: From a split's rows to figures, of which the first chooses the best epoch.
            lower_is_better: Whether that figure is a loss.
            journal: Keeps the curves and the checkpoint. If it holds this `stage`, the training resumes.
            stage: The name of this training within the journal.
        """
        options = self._options
        rows = self.splits["train"]
        total_steps = options.epochs * math.ceil(len(rows) / options.batch_size)
        run = _Run(model, options.learning_rate, total_steps, journal or Journal(), stage)

        @torch.no_grad()
        def evaluate(split_name: str) -> Quality:
            model.eval()
            return quality(self.splits[split_name])

        step = 0
        for epoch in range(1, options.epochs + 1):
            model.train()
            # On resuming, the same batches are drawn, and the steps and epochs already done are passed over.
            for batch in self.batches(self._rng.sample(rows, len(rows))):
                step += 1
                if step > run.steps_done:
                    run.take_step(loss(batch))
                    run.report(self._progress, f"Epoch {epoch} of {options.epochs}")
            if epoch > len(run.state["history"]):
                run.end_epoch(step, evaluate("validation"), lower_is_better=lower_is_better)

        run.snapshot()
        model.load_state_dict(run.state["best"])
        return FitReport(
            held_out=evaluate("held_out"),
            validation=run.state["history"],
            examples={name: len(split_rows) for name, split_rows in self.splits.items()},
            # These may be paths.
            options=options.model_dump(exclude={"model", "vocabulary", "paraphraser"}),
        )


class _Run:
    """AdamW under a linear schedule, with all that a stopped training needs kept in the journal."""

    def __init__(
        self, model: torch.nn.Module, learning_rate: float, total_steps: int, journal: Journal, stage: str
    ) -> None:
        self._model = model
        self._total_steps = total_steps
        self._journal = journal
        self._stage = stage
        self._parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._optimiser = torch.optim.AdamW(self._parameters, learning_rate, fused=True)
        warm_up_steps = total_steps // 10
        self._schedule = get_linear_schedule_with_warmup(self._optimiser, warm_up_steps, total_steps)
        self.state = journal.stages.setdefault(stage, {"history": [], "merit": -torch.inf, "losses": []})
        if "random" in self.state:
            model.load_state_dict(self.state["model"])
            self._optimiser.load_state_dict(self.state["optimiser"])
            self._schedule.load_state_dict(self.state["schedule"])
            torch.set_rng_state(self.state["random"])

    @property
    def steps_done(self) -> int:
        # torch's schedulers call a step an epoch.
        return int(self._schedule.last_epoch)

    def snapshot(self) -> None:
        self.state["model"] = self._model.state_dict()
        self.state["optimiser"] = self._optimiser.state_dict()
        self.state["schedule"] = self._schedule.state_dict()
        self.state["random"] = torch.get_rng_state()

    def take_step(self, loss: Tensor) -> None:
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, _LARGEST_GRADIENT_NORM, error_if_nonfinite=True)
        self._optimiser.step()
        self._schedule.step()
        self._optimiser.zero_grad()
        recent_losses = self.state["losses"]
        recent_losses.append(loss.item())
        if len(recent_losses) >= self._total_steps / _CURVE_POINTS:
            self._journal.plot(f"{self._stage}:training", self.steps_done, fmean(recent_losses))
            recent_losses.clear()

    def report(self, progress: Progress, step_name: str) -> None:
        """Report the progress. Save a checkpoint if that stops the training, or if one is due."""
        try:
            progress(self.steps_done / self._total_steps, step_name)
        except BaseException:
            self._save()
            raise
        if self._journal.save_is_due:
            self._save()

    def _save(self) -> None:
        self.snapshot()
        self._journal.save()

    def end_epoch(self, step: int, quality: Quality, *, lower_is_better: bool) -> None:
        self.state["history"].append(quality)
        figure = next(iter(quality.values())) or 0
        self._journal.plot(f"{self._stage}:validation", step, figure)
        merit = -figure if lower_is_better else figure
        if merit >= self.state["merit"]:
            self.state["merit"] = merit
            self.state["best"] = copy.deepcopy(self._model.state_dict())
