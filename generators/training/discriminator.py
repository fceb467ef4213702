"""Trains FUDGE's discriminator: every prefix of a text is an example of what the whole text is like."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from generators.runtime.discriminator import WEIGHTS, Discriminator
from generators.runtime.drafts import ids_tensor, padded
from generators.runtime.writer import Writer
from generators.training.classifier import label_quality
from generators.training.examples import classes_of
from generators.training.fitting import Fitting, Progress, silent
from generators.training.folders import check_writable, config_entry, new_folder
from generators.training.options import DiscriminatorOptions
from generators.training.reports import HelperReport, Quality, helper_report
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from metrics.neural.runtime.loading import device
from metrics.neural.spacing import normal_spacing

_PADDING = -1


def train(
    texts: Sequence[str], labels: Sequence[Any], out: Path, options: DiscriminatorOptions, progress: Progress = silent
) -> HelperReport:
    """Train it to predict each text's label, or with the option `words` its words, and save it in `out`."""
    check_writable(out)
    classes = [] if options.words else classes_of(labels)
    if not (classes or options.words):
        raise InputError("The labels are numbers, and a discriminator needs classes. Set split_at to make two.")
    texts = [normal_spacing(text) for text in texts]
    checkpoint = resolve(options.vocabulary)
    fitting = Fitting(texts, options, progress)
    writer = Writer(checkpoint, chats=False)
    ids = [[*writer.ids(text)[: options.longest], writer.end] for text in texts]
    text_classes = ids_tensor([classes.index(label) for label in labels] if classes else [])

    embeddings = writer.inputs.rows
    sizes = {
        "tokens": len(embeddings),
        "embedding": embeddings.shape[1],
        "width": options.width,
        "layers": options.layers,
        "classes": len(classes),
    }
    model = Discriminator(**sizes).to(device())
    model.embeddings.weight.copy_(functional.layer_norm(embeddings - embeddings.mean(0), embeddings.shape[1:]))

    def predict(batch: list[int]) -> tuple[Tensor, Tensor]:
        tokens = padded([ids[row] for row in batch], _PADDING)
        if classes:
            return _class_predictions(model, tokens, text_classes[batch])
        return _word_predictions(model, tokens)

    def loss(batch: list[int]) -> Tensor:
        logits, targets = predict(batch)
        return functional.cross_entropy(logits, targets)

    def quality(rows: list[int]) -> Quality:
        predictions = [predict(batch) for batch in fitting.batches(rows)]
        all_logits = torch.cat([logits for logits, _ in predictions])
        all_targets = torch.cat([targets for _, targets in predictions])
        prefix_loss = float(functional.cross_entropy(all_logits, all_targets))
        return {"prefix_loss": prefix_loss} | label_quality(all_logits, all_targets)

    report = helper_report("discriminator", checkpoint, fitting.fit(model, loss, quality, lower_is_better=True))
    config = {"sizes": sizes, "id2label": dict(enumerate(classes)), **config_entry(report)}
    with new_folder(out) as folder:
        writer.tokenizer.save_pretrained(folder)
        save_file({name: weights.cpu().clone() for name, weights in model.state_dict().items()}, folder / WEIGHTS)
        (folder / "config.json").write_text(json.dumps(config, indent=2))
    return report


def _class_predictions(model: Discriminator, tokens: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """For each prefix of each text, the logits and that text's class."""
    present = tokens != _PADDING
    logits, _ = model(tokens.clamp(min=0))
    return logits[present], classes[:, None].expand_as(tokens)[present]


def _word_predictions(model: Discriminator, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """For each prefix and word, the logits of no and yes, and whether the word is here or still to come."""
    vectors, _ = model(tokens.clamp(min=0))
    # Each text is asked about its own words, and about those of another text.
    words = torch.cat([tokens, tokens.roll(1, dims=0)], dim=1)
    # [text, position, word]
    is_here = tokens[:, :, None] == words[:, None]
    is_coming = is_here.flip(1).cumsum(1).flip(1) > 0
    asked = (tokens != _PADDING)[:, :, None] & (words != _PADDING)[:, None]
    yes_logits = model.word_logits(vectors, words.clamp(min=0))[asked]
    return torch.stack([torch.zeros_like(yes_logits), yes_logits], dim=1), is_coming[asked].long()
