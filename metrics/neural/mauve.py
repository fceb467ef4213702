"""MAUVE (Pillutla et al. 2021), by the authors' package on features from our runtime."""

from typing import Any

import numpy as np

from metrics.arrays import Floats
from metrics.batch import Batch
from metrics.neural.base import ModelMetric, ModelOptions

# Its clusters hold about twenty texts each, and it needs two.
_FEWEST_ITEMS = 20


class Mauve(ModelMetric[ModelOptions]):
    """How close all of a system's outputs are, as a distribution, to the first references. It has no per-item score."""

    name = "mauve"
    title = "MAUVE"
    libraries = ("torch", "transformers", "mauve-text", "faiss-cpu")
    decimals = 3
    whole_corpus = True
    default_models = {"model": ("openai-community/gpt2-large", None)}
    _references: tuple[list[str], tuple[Any, Any]] | None = None

    def _features(self, texts: list[str]) -> tuple[Any, Any]:
        """Each text's last state, and whether it was cut. An empty text is a space, so that it counts."""
        from metrics.neural.runtime.encoders import Encoder
        from metrics.neural.runtime.loading import warm

        encoder = warm(Encoder, self.checkpoint)
        encoded = encoder.encode([text or " " for text in texts])
        states = encoder.states(encoded, lambda states: states[-1].clone())
        return np.stack(states), np.array([text.truncated for text in encoded])

    def statistics(self, batch: Batch) -> Floats:
        from mauve import compute_mauve

        references = [texts[0] if texts else "" for texts in batch.references]
        indices, values, truncated = [], [], []
        for run, scorable in enumerate(self.scorable(batch)):
            items = np.flatnonzero(scorable)
            if len(items) >= _FEWEST_ITEMS:
                if not self._references or self._references[0] != references:
                    self._references = references, self._features(references)
                own = (run * batch.items + items).tolist()
                theirs, theirs_cut = self._references[1]
                ours, cut = self._features([batch.outputs[index] for index in own])
                indices += own
                values += [compute_mauve(p_features=theirs[items], q_features=ours).mauve] * len(own)
                truncated += (cut | theirs_cut[items]).tolist()
        return self.arranged(batch, indices, values, truncated)

    def item_values(self, statistics: Floats) -> Floats:
        return np.full(statistics.shape[:-1], np.nan)

    def corpus_value(self, statistics: Floats) -> float:
        return float(statistics.mean())
