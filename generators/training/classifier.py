"""Fine-tunes an encoder into an attribute classifier or regressor."""

import copy
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from generators.training.options import ClassifierOptions
from metrics.errors import InputError
from metrics.neural.attributes import TRAINING_FORMAT, TRAINING_KEY
from metrics.neural.checkpoints import resolve
from metrics.neural.runtime.loading import device, longest_input, pretrained
from metrics.neural.spacing import normal_spacing
from metrics.stats.coefficients import row_coefficients

_FEWEST_TEXTS, _MOST_CLASSES = 30, 100
# Texts are sorted by length within this many batches: little padding, and still a new mixture in each epoch.
_SORTED_BATCHES = 30


def train(
    texts: Sequence[str],
    labels: Sequence[str] | Sequence[float],
    out: Path,
    options: ClassifierOptions,
    progress: Callable[[float, str], None] = lambda fraction, step: None,
) -> dict[str, Any]:
    """Labels that are strings are classes. Saves the model in `out`, whole or not at all, and returns its report."""
    _claim(out)
    texts = [normal_spacing(text) for text in texts]
    classes = sorted({label for label in labels if isinstance(label, str)})
    if len(set(labels)) < 2 or len(classes) > _MOST_CLASSES:
        raise InputError(f"There are {len(set(labels))} different labels. A classifier needs 2 to {_MOST_CLASSES}.")
    rng = random.Random(options.seed)
    torch.manual_seed(options.seed)
    parts = _split(texts, options.held_out, rng)
    targets = torch.tensor([classes.index(label) if isinstance(label, str) else label for label in labels])
    # A regressor learns standardised labels, so that one learning rate fits any scale.
    mean, deviation = (0.0, 1.0) if classes else (float(targets[parts["train"]].mean()), float(targets.std()))

    checkpoint = resolve(options.model)
    names = dict(enumerate(classes or ["score"]))
    tokenizer = pretrained(AutoTokenizer, checkpoint)
    model = pretrained(
        AutoModelForSequenceClassification,
        checkpoint,
        id2label=names,
        label2id={name: index for index, name in names.items()},
        problem_type="single_label_classification" if classes else "regression",
        ignore_mismatched_sizes=True,
    ).to(device())
    ids = tokenizer(texts, truncation=True, max_length=min(options.longest, longest_input(tokenizer, model)))[
        "input_ids"
    ]

    def batches(rows: list[int]) -> Iterator[tuple[list[int], Any]]:
        size, groups = options.batch_size, []
        for start in range(0, len(rows), size * _SORTED_BATCHES):
            similar = sorted(rows[start : start + size * _SORTED_BATCHES], key=lambda row: len(ids[row]))
            groups += [similar[at : at + size] for at in range(0, len(similar), size)]
        for group in rng.sample(groups, len(groups)):
            yield group, tokenizer.pad({"input_ids": [ids[row] for row in group]}, return_tensors="pt").to(device())

    @torch.no_grad()
    def evaluate(rows: list[int]) -> dict[str, float | None]:
        model.eval()
        order, logits = zip(*((group, model(**inputs).logits.cpu()) for group, inputs in batches(rows)), strict=True)
        return _quality(torch.cat(logits), targets[[row for group in order for row in group]])

    # Updating the vocabulary's table would cost as much as the rest of a step, and few of its rows are ever seen.
    model.get_input_embeddings().requires_grad_(False)
    learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learned, options.learning_rate, fused=True)
    steps = options.epochs * -(-len(parts["train"]) // options.batch_size)
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    history: list[dict[str, float | None]] = []
    best: tuple[float, dict[str, Any]] = -np.inf, {}
    for epoch in range(1, options.epochs + 1):
        model.train()
        for group, inputs in batches(rng.sample(parts["train"], len(parts["train"]))):
            wanted = targets[group] if classes else (targets[group] - mean) / deviation
            model(**inputs, labels=wanted.to(device())).loss.backward()
            torch.nn.utils.clip_grad_norm_(learned, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress(schedule.last_epoch / steps, f"Epoch {epoch} of {options.epochs}")
        history.append(evaluate(parts["validation"]))
        if (merit := next(iter(history[-1].values())) or 0) >= best[0]:
            best = merit, copy.deepcopy(model.state_dict())
    model.load_state_dict(best[1])
    if not classes:
        _unstandardise(model, mean, deviation)

    report = {
        "kind": "classifier" if classes else "regressor",
        "held_out": evaluate(parts["held_out"]),
        "validation": history,
        "examples": {name: len(rows) for name, rows in parts.items()},
        "base": f"{checkpoint.name}@{checkpoint.revision}",
        "options": options.model_dump(exclude={"model"}),
    }
    span = [float(targets.min()), float(targets.max())]
    setattr(model.config, TRAINING_KEY, {"format": TRAINING_FORMAT, "range": span, "report": report})
    with tempfile.TemporaryDirectory(dir=out.resolve().parent) as scratch:
        for part in (model, tokenizer):
            part.save_pretrained(Path(scratch) / "model")
        (Path(scratch) / "model").replace(out.resolve())
    return report


def _claim(out: Path) -> None:
    """Find out before training, and not after, whether the model can be saved."""
    try:
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise InputError(f"{out} is not empty. Give a new folder.")
        out.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=out.resolve().parent).cleanup()
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.") from None


def _split(texts: Sequence[str], share: float, rng: random.Random) -> dict[str, list[int]]:
    """By distinct text, so that no repeat of a training text is held out."""
    distinct = sorted({text.lower() for text in texts})
    if len(distinct) < _FEWEST_TEXTS:
        raise InputError(f"There are {len(distinct)} different texts. Training needs at least {_FEWEST_TEXTS}.")
    size = max(round(share * len(distinct)), 3)
    chosen = rng.sample(distinct, 2 * size)
    part_of = dict.fromkeys(chosen[:size], "held_out") | dict.fromkeys(chosen[size:], "validation")
    parts: dict[str, list[int]] = {"train": [], "validation": [], "held_out": []}
    for row, text in enumerate(texts):
        parts[part_of.get(text.lower(), "train")].append(row)
    return parts


def _quality(logits: torch.Tensor, targets: torch.Tensor) -> dict[str, float | None]:
    """The first entry chooses the best epoch."""
    if logits.shape[1] > 1:
        commonest = float(targets.bincount().max()) / len(targets)
        return {"accuracy": float((logits.argmax(1) == targets).double().mean()), "commonest_class": commonest}
    pearson, spearman, _ = row_coefficients(logits.T.double().numpy(), targets[None].double().numpy())[0].tolist()
    return {"spearman": None, "pearson": None} if np.isnan(pearson) else {"spearman": spearman, "pearson": pearson}


@torch.no_grad()
def _unstandardise(model: Any, mean: float, deviation: float) -> None:
    """Fold the labels' scale into the last layer, so that any tool that loads the model gets values on that scale."""
    *_, last = (
        module for module in model.modules() if isinstance(module, torch.nn.Linear) and module.out_features == 1
    )
    last.weight.mul_(deviation)
    if last.bias is None:
        raise InputError("This kind of model has no bias in its last layer, and cannot be a regressor here.")
    last.bias.mul_(deviation).add_(mean)
