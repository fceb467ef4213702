"""Coherence as how well a text's sentences follow a Brownian bridge."""

from collections.abc import Callable
from itertools import chain, pairwise

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from metrics.arrays import Floats, offsets_of
from metrics.batch import Batch, Run
from metrics.corpus import Corpus
from metrics.documents import Document
from metrics.neural.base import NO_DEFAULT, ModelMetric, ModelName, ModelOptions
from metrics.neural.trained import features_model


def bridge_coherence(path: Floats, start: ArrayLike, end: ArrayLike, step_variance: ArrayLike) -> float:
    """1 - E / E', where E is the path's energy under a bridge from start to end, and E' its mean over all orders.

    The energy is twice the negative log-density, less a constant: the squared steps that the drift does not explain.
    """
    count = len(path)
    if count < 2:
        return np.nan
    points = np.vstack([start, path, end]) / np.sqrt(step_variance)
    first, inner, last = points[0], points[1:-1], points[-1]
    drift = ((last - first) ** 2).sum() / (count + 1)
    energy = (np.diff(points, axis=0) ** 2).sum() - drift

    # In a random order, any sentence is as likely as any other to come first, last or next.
    first_step = ((inner - first) ** 2).sum(axis=1).mean()
    last_step = ((inner - last) ** 2).sum(axis=1).mean()
    inner_steps = 2 * count * inner.var(axis=0).sum()
    mean_energy = first_step + last_step + inner_steps - drift
    return float(1 - energy / mean_energy)


class BridgeOptions(ModelOptions):
    """The encoder whose latents are meant to follow a bridge."""

    model: ModelName = Field(min_length=1)
    """The folder of an encoder that `evalhub train time-control` has made."""


class BridgeCoherence(ModelMetric[BridgeOptions]):
    """How much better the sentences follow a Brownian bridge in their order than in a random one, which scores 0.

    The most is 1. A text of one sentence has no order, and is not scored; an empty one scores 0.
    """

    name = "bridge_coherence"
    title = "Bridge coherence"
    options_type = BridgeOptions
    needs = None
    highest = 1
    default_models = {"model": NO_DEFAULT}

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        super().prepare(corpus, outputs_of)
        # Refuses a wrong model before any work is done.
        features_model(self.checkpoint)

    def statistics(self, batch: Batch) -> Floats:
        from metrics.neural.runtime.latents import LatentEncoder
        from metrics.neural.runtime.loading import load_cached

        encoder = load_cached(LatentEncoder, self.checkpoint)
        indices = self.outputs_to_score(batch)
        documents = [Document.of(batch.outputs[index], encoder.facts["speakers"]) for index in indices]
        latents = encoder.latents(list(chain.from_iterable(document.sentences for document in documents)))
        offsets = offsets_of([len(document) for document in documents])
        paths = [latents[start:stop] for start, stop in pairwise(offsets)]
        values = [bridge_coherence(path, **encoder.facts["bridge"]) if len(path) else 0 for path in paths]
        return self.as_statistics(batch, indices, values)
