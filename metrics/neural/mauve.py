"""MAUVE (Pillutla et al. 2021), by the authors' package on features from our runtime."""

from typing import NamedTuple

import numpy as np

from metrics.arrays import Flags, Floats
from metrics.batch import Batch
from metrics.neural.base import DefaultModels, ModelMetric, ModelOptions

# Its clusters hold about twenty texts each, and it needs two.
_FEWEST_ITEMS = 20


class _Features(NamedTuple):
    # [text, width]: each text's last state.
    states: Floats
    truncated: Flags


class Mauve(ModelMetric[ModelOptions]):
    """How close all of a system's outputs are, as a distribution, to the first references. It has no per-item score."""

    name = "mauve"
    title = "MAUVE"
    libraries = ("torch", "transformers", "mauve-text", "faiss-cpu")
    decimals = 3
    whole_corpus = True
    default_models = {"model": DefaultModels("openai-community/gpt2-large")}
    # The last references that were encoded, which the next system's batch has too.
    _encoded_references: tuple[list[str], _Features] | None = None

    def _features(self, texts: list[str]) -> _Features:
        """An empty text is read as a space, so that it counts."""
        from metrics.neural.runtime.encoders import Encoder
        from metrics.neural.runtime.loading import load_cached

        encoder = load_cached(Encoder, self.checkpoint)
        encoded = encoder.encode([text or " " for text in texts])
        states = encoder.states(encoded, lambda states: states[-1].clone())
        return _Features(np.stack(states), np.array([text.truncated for text in encoded]))

    def _reference_features(self, references: list[str]) -> _Features:
        if self._encoded_references:
            texts, features = self._encoded_references
            if texts == references:
                return features
        features = self._features(references)
        self._encoded_references = (references, features)
        return features

    def statistics(self, batch: Batch) -> Floats:
        from mauve import compute_mauve

        references = [texts[0] if texts else "" for texts in batch.references]
        indices = []
        values = []
        truncated = []
        for run, scorable in enumerate(self.scorable(batch)):
            items = np.flatnonzero(scorable)
            if len(items) < _FEWEST_ITEMS:
                continue
            run_indices = (run * batch.items + items).tolist()
            human = self._reference_features(references)
            generated = self._features([batch.outputs[index] for index in run_indices])
            mauve = compute_mauve(p_features=human.states[items], q_features=generated.states).mauve
            # Every output carries its run's score.
            indices += run_indices
            values += [mauve] * len(run_indices)
            truncated += (generated.truncated | human.truncated[items]).tolist()
        return self.as_statistics(batch, indices, values, truncated)

    def item_values(self, statistics: Floats) -> Floats:
        return np.full(statistics.shape[:-1], np.nan)

    def corpus_value(self, statistics: Floats) -> float:
        return float(statistics.mean())
