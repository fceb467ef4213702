"""Fine-tunes an encoder into an attribute classifier or regressor."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from generators.runtime.guides import transfer_embeddings
from generators.runtime.writer import Tokenization, special_tokens_around
from generators.training.fitting import Fitting, Progress, Quality, mixed_precision, silent
from generators.training.folders import claim, save
from generators.training.options import ClassifierOptions
from metrics.errors import InputError
from metrics.neural.checkpoints import resolve
from metrics.neural.runtime.loading import device, longest_input, pretrained, refuse_dropped_settings
from metrics.neural.runtime.tokenizing import load_tokenizer
from metrics.neural.spacing import normal_spacing
from metrics.stats.coefficients import row_coefficients

_MOST_CLASSES = 100
_OWN_TOKENS = {"cls_token": "<|classify|>", "sep_token": "<|classified|>", "pad_token": "<|padding|>"}


def classes_of(labels: Sequence[str] | Sequence[float]) -> list[str]:
    """None, for numbers."""
    classes = sorted({label for label in labels if isinstance(label, str)})
    if len(set(labels)) < 2 or len(classes) > _MOST_CLASSES:
        raise InputError(f"There are {len(set(labels))} different labels. A classifier needs 2 to {_MOST_CLASSES}.")
    return classes


def train(
    texts: Sequence[str],
    labels: Sequence[str] | Sequence[float],
    out: Path,
    options: ClassifierOptions,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Labels that are strings are classes. Saves the model in `out`, and returns its report."""
    claim(out)
    texts, classes = [normal_spacing(text) for text in texts], classes_of(labels)
    fitting = Fitting(texts, options, progress)
    targets = torch.tensor([classes.index(label) if isinstance(label, str) else label for label in labels])
    # A regressor learns standardised labels, so that one learning rate fits any scale.
    mean, deviation = (0.0, 1.0) if classes else (float(targets[fitting.parts["train"]].mean()), float(targets.std()))

    checkpoint = resolve(options.model)
    names = dict(enumerate(classes or ["score"]))
    tokenizer = load_tokenizer(checkpoint)
    model = pretrained(
        AutoModelForSequenceClassification,
        checkpoint,
        id2label=names,
        label2id={name: index for index, name in names.items()},
        problem_type="single_label_classification" if classes else "regression",
        ignore_mismatched_sizes=True,
        dtype=torch.float32,
    )
    refuse_dropped_settings(checkpoint, model.config)
    if options.vocabulary:
        tokenizer = _change_vocabulary(model, tokenizer, options.vocabulary)
    longest = min(options.longest, longest_input(tokenizer, model))
    ids = tokenizer(texts, truncation=True, max_length=longest)["input_ids"]

    def inputs(batch: list[int]) -> Any:
        return tokenizer.pad({"input_ids": [ids[row] for row in batch]}, return_tensors="pt").to(device())

    def loss(batch: list[int]) -> Any:
        wanted = targets[batch] if classes else (targets[batch] - mean) / deviation
        with mixed_precision():
            return model(**inputs(batch), labels=wanted.to(device())).loss

    def quality(rows: list[int]) -> Quality:
        batches = list(fitting.batches(rows))
        logits = torch.cat([model(**inputs(batch)).logits.cpu() for batch in batches])
        return label_quality(logits, targets[[row for batch in batches for row in batch]])

    # Updating the vocabulary's table would cost as much as the rest of a step, and few of its rows are ever seen.
    model.to(device()).get_input_embeddings().requires_grad_(False)
    report = {"kind": "classifier" if classes else "regressor", "base": f"{checkpoint.name}@{checkpoint.revision}"}
    report |= fitting.fit(model, loss, quality)
    if not classes:
        _unstandardise(model, mean, deviation)
    save(out, model, tokenizer, report, range=[float(targets.min()), float(targets.max())])
    return report


@torch.no_grad()
def _change_vocabulary(model: Any, tokenizer: Any, generator: str) -> Any:
    """Give the model a row for each of the generator's tokens, and return the tokenizer that goes with them."""
    checkpoint = resolve(generator)
    tokenization = Tokenization(load_tokenizer(checkpoint), pretrained(AutoConfig, checkpoint), chats=False)
    own = model.get_input_embeddings().weight
    rows = transfer_embeddings(own, tokenizer, tokenization)
    # An uncased encoder would not see capitals, which say much about style.
    capitals = torch.tensor([[piece != piece.lower(), piece.isupper()] for piece in tokenization.token_texts])
    rows = rows + capitals.float() @ (0.5 * own.std() * torch.randn(2, own.shape[1]))
    if not tokenization.tokenizer.is_fast or not all(frame := special_tokens_around(tokenizer)):
        raise InputError("This takes an encoder such as BERT, and a generator with a tokenizer.json.")
    backend = Tokenizer.from_str(tokenization.tokenizer.backend_tokenizer.to_str())
    backend.add_special_tokens(list(_OWN_TOKENS.values()))
    first, last, _ = specials = [(token, backend.token_to_id(token)) for token in _OWN_TOKENS.values()]
    backend.post_processor = TemplateProcessing(single=f"{first[0]} $A {last[0]}", special_tokens=specials)
    table = torch.cat([rows, own[[frame[0][0], frame[1][0], tokenizer.pad_token_id]]])
    if hasattr(model.base_model.embeddings, "padding_idx"):
        raise InputError("This encoder's positions depend on its own padding token. Choose one such as BERT or MiniLM.")
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(table))
    model.config.update({"vocab_size": len(table), "pad_token_id": len(table) - 1})
    names = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=names, **_OWN_TOKENS)


def label_quality(logits: torch.Tensor, targets: torch.Tensor) -> Quality:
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
