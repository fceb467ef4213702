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
from generators.training.examples import classes_of
from generators.training.fitting import Fitting, Progress, mixed_precision, silent
from generators.training.folders import check_writable, save_model
from generators.training.options import ClassifierOptions
from generators.training.reports import HelperReport, Quality, helper_report
from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint, resolve
from metrics.neural.runtime.loading import device, longest_input, pretrained, refuse_dropped_settings
from metrics.neural.runtime.tokenizing import load_tokenizer
from metrics.neural.spacing import normal_spacing
from metrics.stats.coefficients import row_coefficients

# The special tokens that are added to a generator's vocabulary. The padding must stay last.
_OWN_TOKENS = {"cls_token": "<|classify|>", "sep_token": "<|classified|>", "pad_token": "<|padding|>"}
# The size of the vectors that mark capitals, beside the deviation of the embeddings.
_CAPITALS_SCALE = 0.5


def train(
    texts: Sequence[str],
    labels: Sequence[str] | Sequence[float],
    out: Path,
    options: ClassifierOptions,
    progress: Progress = silent,
) -> HelperReport:
    """Train a classifier on labels that are strings, or a regressor on numbers, and save it in `out`."""
    check_writable(out)
    texts = [normal_spacing(text) for text in texts]
    classes = classes_of(labels)
    fitting = Fitting(texts, options, progress)
    targets = torch.tensor([classes.index(label) if isinstance(label, str) else label for label in labels])
    learned_targets = targets
    if not classes:
        # A regressor learns standardised labels, so that one learning rate fits any scale.
        mean = float(targets[fitting.splits["train"]].mean())
        deviation = float(targets.std())
        learned_targets = (targets - mean) / deviation

    checkpoint = resolve(options.model)
    tokenizer = load_tokenizer(checkpoint)
    model = _with_new_head(checkpoint, classes)
    if options.vocabulary:
        tokenizer = _change_vocabulary(model, tokenizer, resolve(options.vocabulary))
    longest = min(options.longest, longest_input(tokenizer, model))
    ids = tokenizer(texts, truncation=True, max_length=longest)["input_ids"]

    def inputs(batch: list[int]) -> Any:
        return tokenizer.pad({"input_ids": [ids[row] for row in batch]}, return_tensors="pt").to(device())

    def loss(batch: list[int]) -> torch.Tensor:
        with mixed_precision():
            value: torch.Tensor = model(**inputs(batch), labels=learned_targets[batch].to(device())).loss
        return value

    def quality(rows: list[int]) -> Quality:
        batches = fitting.batches(rows)
        logits = torch.cat([model(**inputs(batch)).logits.cpu() for batch in batches])
        rows_as_batched = [row for batch in batches for row in batch]
        return label_quality(logits, targets[rows_as_batched])

    model.to(device())
    # Updating the vocabulary's table would cost as much as the rest of a step, and few of its rows are ever seen.
    model.get_input_embeddings().requires_grad_(False)
    fit = fitting.fit(model, loss, quality)
    report = helper_report("classifier" if classes else "regressor", checkpoint, fit)
    if not classes:
        _unstandardise(model, mean, deviation)
    save_model(out, model, tokenizer, report, range=[float(targets.min()), float(targets.max())])
    return report


def _with_new_head(checkpoint: Checkpoint, classes: list[str]) -> Any:
    """The encoder with an output for each class, or with a single one for a score."""
    names = dict(enumerate(classes or ["score"]))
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
    return model


@torch.no_grad()
def _change_vocabulary(model: Any, tokenizer: Any, generator: Checkpoint) -> Any:
    """Give the model a row for each of the generator's tokens, and return the tokenizer that goes with them."""
    tokenization = Tokenization(load_tokenizer(generator), pretrained(AutoConfig, generator), chats=False)
    before, after = special_tokens_around(tokenizer)
    if not (tokenization.tokenizer.is_fast and before and after):
        raise InputError("This takes an encoder such as BERT, and a generator with a tokenizer.json.")
    if hasattr(model.base_model.embeddings, "padding_idx"):
        raise InputError("This encoder's positions depend on its own padding token. Choose one such as BERT or MiniLM.")

    old_rows = model.get_input_embeddings().weight
    new_rows = transfer_embeddings(old_rows, tokenizer, tokenization)
    # An uncased encoder would not see capitals, which say much about style.
    # So one random vector marks the tokens that have any, and another those that have nothing else.
    capitals = torch.tensor([[text != text.lower(), text.isupper()] for text in tokenization.token_texts])
    capital_vectors = _CAPITALS_SCALE * old_rows.std() * torch.randn(2, old_rows.shape[1])
    new_rows = new_rows + capitals.float() @ capital_vectors
    special_rows = old_rows[[before[0], after[0], tokenizer.pad_token_id]]
    table = torch.cat([new_rows, special_rows])
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(table))
    model.config.update({"vocab_size": len(table), "pad_token_id": len(table) - 1})
    return _with_own_tokens(tokenization.tokenizer)


def _with_own_tokens(tokenizer: Any) -> Any:
    """A copy of the generator's tokenizer that puts a text between two special tokens, as BERT's does."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.add_special_tokens(list(_OWN_TOKENS.values()))
    backend.post_processor = TemplateProcessing(
        single=f"{_OWN_TOKENS['cls_token']} $A {_OWN_TOKENS['sep_token']}",
        special_tokens=[(token, backend.token_to_id(token)) for token in _OWN_TOKENS.values()],
    )
    input_names = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=input_names, **_OWN_TOKENS)


def label_quality(logits: torch.Tensor, targets: torch.Tensor) -> Quality:
    """For classes, the accuracy beside that of always guessing the commonest. For a score, the correlations."""
    if logits.shape[1] > 1:
        accuracy = float((logits.argmax(1) == targets).double().mean())
        commonest_share = float(targets.bincount().max()) / len(targets)
        return {"accuracy": accuracy, "commonest_class": commonest_share}
    (coefficients,) = row_coefficients(logits.T.double().numpy(), targets[None].double().numpy())
    pearson, spearman, _ = coefficients.tolist()
    if np.isnan(pearson):
        return {"spearman": None, "pearson": None}
    return {"spearman": spearman, "pearson": pearson}


@torch.no_grad()
def _unstandardise(model: Any, mean: float, deviation: float) -> None:
    """Fold the labels' scale into the last layer, so that any tool that loads the model gets values on that scale."""
    linear_layers = [module for module in model.modules() if isinstance(module, torch.nn.Linear)]
    last = [layer for layer in linear_layers if layer.out_features == 1][-1]
    if last.bias is None:
        raise InputError("This kind of model has no bias in its last layer, and cannot be a regressor here.")
    last.weight.mul_(deviation)
    last.bias.mul_(deviation).add_(mean)
