"""A document's path through the latent space beside its bridge's band, and the alignment of two documents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from generators.time_control.bridges import align, band
from generators.time_control.collection import LONGEST_DOCUMENT
from metrics.arrays import Floats
from metrics.documents import Document
from metrics.errors import InputError
from metrics.neural.bridge import bridge_coherence
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import features_model, training_of

_BAND_DEVIATIONS = 1.96


def documents_for(model: Checkpoint, texts: Sequence[str]) -> list[Document]:
    """Refuses what cannot be drawn, without loading any model."""
    features_model(model)
    documents = [Document.of(text, training_of(model)["speakers"]) for text in texts]
    if not 1 <= len(documents) <= 2 or not all(2 <= len(each) <= LONGEST_DOCUMENT for each in documents):
        raise InputError(f"Give one document or two, each of 2 to {LONGEST_DOCUMENT:,} sentences.")
    return documents


def _view(path: Floats, direction: Floats, scale: Floats) -> dict[str, list[float]]:
    values = path @ direction
    mean, variance = band(values[:, None])
    margin = _BAND_DEVIATIONS * np.sqrt(variance * (direction**2 @ scale))
    return {"values": values.tolist(), "low": (mean - margin)[:, 0].tolist(), "high": (mean + margin)[:, 0].tolist()}


def trajectories(model: Checkpoint, texts: Sequence[str]) -> dict[str, Any]:
    """Each document is seen along the way from the usual start to the usual end, and along its widest detour."""
    from metrics.neural.runtime.latents import LatentEncoder
    from metrics.neural.runtime.loading import warm

    documents, encoder = documents_for(model, texts), warm(LatentEncoder, model)
    bridge, scale = encoder.facts["bridge"], np.array(encoder.facts["scale"])
    paths = [encoder.latents(document.sentences) for document in documents]
    # Weighted by precision, so that a noisy coordinate counts for little.
    forward = np.subtract(bridge["end"], bridge["start"]) / bridge["step_variance"]
    forward /= np.linalg.norm(forward) or 1
    detours = np.concatenate([path - band(path)[0] for path in paths])
    across = np.linalg.svd(detours - np.outer(detours @ forward, forward), full_matrices=False)[2][0]
    described = [
        {
            "sentences": document.lines(),
            "latents": path.tolist(),
            "coherence": bridge_coherence(path, **bridge),
            "views": {"progress": _view(path, forward, scale), "detour": _view(path, across, scale)},
        }
        for document, path in zip(documents, paths, strict=True)
    ]
    pairs, distance = align(*paths) if len(paths) == 2 else ([], None)
    return {"documents": described, "alignment": [list(pair) for pair in pairs], "distance": distance}
