"""Style transfer in one number, after Krishna et al. (2020): an output must do all three things at once."""

import numpy as np

from metrics.neural.attributes import ACCEPTABILITY_MODEL, FORMALITY_MODEL, attribute_values
from metrics.neural.base import Compared, DefaultModels, ModelName
from metrics.neural.similarity import SENTENCE_MODELS, SentenceMetric, SimilarityOptions, sentence_similarity


class JointOptions(SimilarityOptions):
    """The three models whose verdicts are multiplied. `model` is the sentence encoder."""

    fluency_model: ModelName = ""
    """The classifier that judges fluency. If it is empty, the default of `acceptability` is used."""
    fluency_label: ModelName = "acceptable"
    """The label that the fluency model gives to fluent text."""
    style_model: ModelName = ""
    """The style's classifier, or a regressor from `evalhub train classifier`. If it is empty, formality is judged."""
    style_label: ModelName = "formal"
    """The label that the style model gives to the wanted style."""


class Joint(SentenceMetric[JointOptions]):
    """The product, output by output, of USIM (no less than 0), acceptability and the probability of the style."""

    name = "joint"
    title = "Joint"
    options_type = JointOptions
    default_models = {
        "model": SENTENCE_MODELS,
        "fluency_model": DefaultModels(ACCEPTABILITY_MODEL),
        "style_model": DefaultModels(FORMALITY_MODEL),
    }

    def compare(self, outputs: list[str], targets: list[str]) -> Compared:
        factors = [
            sentence_similarity(self.checkpoint, outputs, targets),
            attribute_values(self.checkpoints["fluency_model"], outputs, self.options.fluency_label, unit=True),
            attribute_values(self.checkpoints["style_model"], outputs, self.options.style_label, unit=True),
        ]
        values = np.prod([factor.values.clip(min=0) for factor in factors], axis=0)
        return Compared(values, np.any([factor.truncated for factor in factors], axis=0).tolist())
