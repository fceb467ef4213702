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
from generators.training.classifier import classes_of, label_quality
from generators.training.fitting import Fitting, Progress, Quality, silent
from generators.training.folders import claim, described, writing
from generators.training.options import DiscriminatorOptions
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from metrics.neural.runtime.loading import device
from metrics.neural.spacing import normal_spacing


def train(
    texts: Sequence[str], labels: Sequence[Any], out: Path, options: DiscriminatorOptions, progress: Progress = silent
) -> dict[str, Any]:
    claim(out)
    classes = [] if options.words else classes_of(labels)
    if not (classes or options.words):
        raise InputError("The labels are numbers, and a discriminator needs classes. Set split_at to make two.")
    texts, checkpoint = [normal_spacing(text) for text in texts], resolve(options.vocabulary)
    fitting, writer = Fitting(texts, options, progress), Writer(checkpoint, False)
    ids = [[*writer.ids(text)[: options.longest], writer.end] for text in texts]
    targets = ids_tensor([classes.index(label) for label in labels] if classes else [])
    rows = writer.inputs.rows
    sizes = {"tokens": len(rows), "embedding": rows.shape[1], "width": options.width, "layers": options.layers}
    model = Discriminator(**sizes, classes=len(classes)).to(device())
    model.embeddings.weight.copy_(functional.layer_norm(rows - rows.mean(0), rows.shape[1:]))

    def examples(batch: list[int]) -> tuple[Tensor, Tensor]:
        """The logits and the truth for each prefix, or for each prefix and word."""
        tokens = padded([ids[row] for row in batch], -1)
        present, outputs = tokens >= 0, model(tokens.clamp(min=0))[0]
        if classes:
            return outputs[present], targets[batch, None].expand_as(tokens)[present]
        # Its own words and those of another text.
        words = torch.cat([tokens, tokens.roll(1, 0)], 1)
        coming = (tokens[:, :, None] == words[:, None]).flip(1).cumsum(1).flip(1) > 0
        asked = present[:, :, None] & (words >= 0)[:, None]
        logits = model.word_logits(outputs, words.clamp(min=0))[asked]
        return torch.stack([torch.zeros_like(logits), logits], 1), coming[asked].long()

    def quality(held: list[int]) -> Quality:
        logits, truth = map(torch.cat, zip(*map(examples, fitting.batches(held)), strict=True))
        return {"prefix_loss": float(functional.cross_entropy(logits, truth))} | label_quality(logits, truth)

    report = {"kind": "discriminator", "base": f"{checkpoint.name}@{checkpoint.revision}"}
    report |= fitting.fit(model, lambda rows: functional.cross_entropy(*examples(rows)), quality, lower_is_better=True)
    config = {"sizes": sizes | {"classes": len(classes)}, "id2label": dict(enumerate(classes)), **described(report)}
    with writing(out) as folder:
        writer.tokenizer.save_pretrained(folder)
        save_file({name: weights.cpu().clone() for name, weights in model.state_dict().items()}, folder / WEIGHTS)
        (folder / "config.json").write_text(json.dumps(config, indent=2))
    return report
