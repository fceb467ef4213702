"""A document's path through the latent space beside its bridge's band, and the alignment of two documents."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from generators.time_control.bridges import align, bridge_moments
from generators.time_control.collection import LONGEST_DOCUMENT
from metrics.arrays import Floats
from metrics.documents import Document
from metrics.errors import InputError
from metrics.neural.bridge import bridge_coherence
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.trained import features_model, training_of

# The band holds 95% of a bridge's values.
_BAND_DEVIATIONS = 1.96


class View(TypedDict):
    """A path along one direction: for each sentence, its value and the two edges of the bridge's band."""

    values: list[float]
    low: list[float]
    high: list[float]


class Trajectory(TypedDict):
    """One document's path."""

    sentences: list[str]
    latents: list[list[float]]
    coherence: float
    # "progress" and "detour".
    views: dict[str, View]


class Trajectories(TypedDict):
    """One or two documents. Two also have the pairs of sentences that align, and those pairs' mean distance."""

    documents: list[Trajectory]
    alignment: list[list[int]]
    distance: float | None


def documents_for(model: Checkpoint, texts: Sequence[str]) -> list[Document]:
    """Divide the texts into sentences, and refuse what cannot be drawn, without loading any model."""
    features_model(model)
    documents = [Document.of(text, training_of(model)["speakers"]) for text in texts]
    if not 1 <= len(documents) <= 2 or not all(2 <= len(each) <= LONGEST_DOCUMENT for each in documents):
        raise InputError(f"Give one document or two, each of 2 to {LONGEST_DOCUMENT:,} sentences.")
    return documents


def _view(path: Floats, direction: Floats, scale: Floats) -> View:
    values = path @ direction
    mean, variance = bridge_moments(values[:, None])
    margin = _BAND_DEVIATIONS * np.sqrt(variance * (direction**2 @ scale))
    return View(values=values.tolist(), low=(mean - margin)[:, 0].tolist(), high=(mean + margin)[:, 0].tolist())


def _widest_detour(paths: Sequence[Floats], forward: Floats) -> Floats:
    """The direction at right angles to `forward` in which the paths stray most from their bridges' means."""
    detours = np.concatenate([path - bridge_moments(path)[0] for path in paths])
    sideways = detours - np.outer(detours @ forward, forward)
    _, _, directions = np.linalg.svd(sideways, full_matrices=False)
    return np.asarray(directions[0])


def trajectories(model: Checkpoint, texts: Sequence[str]) -> Trajectories:
    """Each document is seen along the way from the usual start to the usual end, and along its widest detour."""
    from metrics.neural.runtime.latents import LatentEncoder
    from metrics.neural.runtime.loading import load_cached

    documents = documents_for(model, texts)
    encoder = load_cached(LatentEncoder, model)
    bridge = encoder.facts["bridge"]
    scale = np.array(encoder.facts["scale"])
    paths = [encoder.latents(document.sentences) for document in documents]
    # Weighted by precision, so that a noisy coordinate counts for little.
    forward = np.subtract(bridge["end"], bridge["start"]) / bridge["step_variance"]
    forward /= np.linalg.norm(forward) or 1
    detour = _widest_detour(paths, forward)

    described = [
        Trajectory(
            sentences=document.lines(),
            latents=path.tolist(),
            coherence=bridge_coherence(path, **bridge),
            views={"progress": _view(path, forward, scale), "detour": _view(path, detour, scale)},
        )
        for document, path in zip(documents, paths, strict=True)
    ]
    if len(paths) == 1:
        return Trajectories(documents=described, alignment=[], distance=None)
    pairs, distance = align(*paths)
    return Trajectories(documents=described, alignment=[list(pair) for pair in pairs], distance=distance)
