"""Fluency, formality or any other attribute of a text, by a classifier or regressor."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from metrics.arrays import Floats
from metrics.base import Options
from metrics.batch import Batch
from metrics.errors import InputError
from metrics.neural.base import NO_DEFAULT, Compared, DefaultModels, ModelMetric, ModelName, ModelOptions
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.spacing import normal_spacing
from metrics.neural.trained import training_of

ACCEPTABILITY_MODEL = "textattack/roberta-base-CoLA"
FORMALITY_MODEL = "s-nlp/roberta-base-formality-ranker"
# These two models' labels may have no names. In CoLA and GYAFC, 1 is acceptable and formal.
_SECOND_LABELS = {(ACCEPTABILITY_MODEL, "acceptable"), (FORMALITY_MODEL, "formal")}


class AttributeOptions(ModelOptions):
    """The model, and what is read from it."""

    label: ModelName = ""
    """The classifier's label whose probability is reported. A regressor has none."""
    decide: bool = False
    """Count 1 where that label is the likeliest and else 0, so that the mean is a share of outputs."""


class OwnModelOptions(AttributeOptions):
    """The same, for a metric that has no default model."""

    model: ModelName = Field(min_length=1)
    """The model's name on huggingface.co, or its folder, such as one from `evalhub train classifier`."""


def attribute_values(
    checkpoint: Checkpoint, texts: Sequence[str], label: str, *, decide: bool = False, unit: bool = False
) -> Compared:
    """A label's probability, or a regressor's value. With `unit`, that value's training range becomes 0 to 1."""
    from metrics.neural.runtime.encoders import Classifier, label_log_probabilities
    from metrics.neural.runtime.loading import load_cached

    model = load_cached(Classifier, checkpoint)
    config = model.model.config
    training = training_of(checkpoint)
    if training:
        # Our own models were trained on texts that were spaced in this way.
        texts = [normal_spacing(text) for text in texts]
    encoded = model.encode(texts)
    truncated = [text.truncated for text in encoded]
    logits = model.logits(encoded)

    is_regressor = config.num_labels == 1
    if is_regressor:
        if decide or (unit and not training):
            raise InputError(f"The model {checkpoint.name!r} gives a number, and this use needs a probability.")
        values = logits[:, 0].numpy()
        if unit:
            values = np.interp(values, training["range"], [0, 1])
        return Compared(values, truncated)

    label_names = [label]
    if (checkpoint.name, label) in _SECOND_LABELS:
        label_names.append("LABEL_1")
    index = model.label_index(*label_names)
    probabilities = label_log_probabilities(logits, checkpoint)[:, index].exp()
    if not decide:
        return Compared(probabilities.numpy(), truncated)
    is_multi_label = config.problem_type == "multi_label_classification"
    chosen = probabilities > 0.5 if is_multi_label else logits.argmax(dim=1) == index
    return Compared(chosen.double().numpy(), truncated)


class Attribute(ModelMetric[AttributeOptions]):
    """Your own classifier's probability of a label, or your regressor's value."""

    name = "classifier"
    title = "Classifier"
    options_type: ClassVar[type[Options]] = OwnModelOptions
    needs = None
    default_models = {"model": NO_DEFAULT}
    default_label = ""

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"label": self.options.label or self.default_label or "none"}

    def statistics(self, batch: Batch) -> Floats:
        indices = self.outputs_to_score(batch)
        texts = [batch.outputs[index] for index in indices]
        label = self.options.label or self.default_label
        values, truncated = attribute_values(self.checkpoint, texts, label, decide=self.options.decide)
        return self.as_statistics(batch, indices, values, truncated)


class Formality(Attribute):
    """The probability that an output is formal."""

    name = "formality"
    title = "Formality"
    options_type = AttributeOptions
    default_models = {"model": DefaultModels(FORMALITY_MODEL)}
    default_label = "formal"


class Acceptability(Formality):
    """Fluency, as the probability that an output is grammatically acceptable. An empty one scores 0."""

    name = "acceptability"
    title = "Acceptability"
    default_models = {"model": DefaultModels(ACCEPTABILITY_MODEL)}
    default_label = "acceptable"

    def statistics(self, batch: Batch) -> Floats:
        statistics = super().statistics(batch)
        is_empty = np.reshape([not text.strip() for text in batch.outputs], (batch.runs, batch.items))
        statistics[is_empty & self.scorable(batch)] = 0
        return statistics
