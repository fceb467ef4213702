"""Coherence as how well a text's sentences follow a Brownian bridge."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
from pydantic import Field

from metrics.arrays import Floats
from metrics.batch import Batch, Run
from metrics.corpus import Corpus
from metrics.documents import Document
from metrics.neural.base import ModelMetric, ModelName, ModelOptions
from metrics.neural.trained import features_model


def bridge_coherence(path: Floats, start: Any, end: Any, step_variance: Any) -> float:
    """1 - E / E', where E is the path's energy under a bridge from start to end, and E' its mean over all orders.

    The energy is twice the negative log-density, less a constant: the squared steps that the drift does not explain.
    """
    if (count := len(path)) < 2:
        return np.nan
    scaled = np.vstack([start, path, end]) / np.sqrt(step_variance)
    inner, drift = scaled[1:-1], ((scaled[-1] - scaled[0]) ** 2).sum() / (count + 1)
    energy = (np.diff(scaled, axis=0) ** 2).sum() - drift
    ends = sum(((inner - scaled[at]) ** 2).sum(1).mean() for at in (0, -1))
    return float(1 - energy / (ends + 2 * count * inner.var(0).sum() - drift))


class BridgeOptions(ModelOptions):
    model: ModelName = Field(min_length=1)
    """A folder from `evalhub train time-control`."""


class BridgeCoherence(ModelMetric[BridgeOptions]):
    """How much better the sentences follow a Brownian bridge in their order than in a random one, which scores 0.

    The most is 1. A text of one sentence has no order, and is not scored; an empty one scores 0.
    """

    name = "bridge_coherence"
    title = "Bridge coherence"
    options_type = BridgeOptions
    needs = None
    highest = 1
    default_models = {"model": ("", None)}

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        super().prepare(corpus, outputs_of)
        features_model(self.checkpoint)

    def statistics(self, batch: Batch) -> Floats:
        from metrics.neural.runtime.latents import LatentEncoder
        from metrics.neural.runtime.loading import warm

        encoder, indices = warm(LatentEncoder, self.checkpoint), self.outputs_to_score(batch)
        documents = [Document.of(batch.outputs[index], encoder.facts["speakers"]) for index in indices]
        latents = encoder.latents(list(chain.from_iterable(document.sentences for document in documents)))
        paths = np.split(latents, np.cumsum([len(document) for document in documents], dtype=int))[:-1]
        values = [bridge_coherence(path, **encoder.facts["bridge"]) if len(path) else 0 for path in paths]
        return self.arranged(batch, indices, values, [False] * len(indices))
