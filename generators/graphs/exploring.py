"""Where generated walks leave what the models were trained on."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rbloom import Bloom
from torch import Tensor

from metrics.arrays import Flags, Floats, Ints
from metrics.graph.graphs import among, distinct

WINDOW = 4
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93], np.uint64)
_PROBES = 50_000


def window_keys(walks: Ints) -> Ints:
    """[walk, window]: a 60-bit hash, which Python's own hash leaves as it is."""
    return np.asarray(sliding_window_view(walks.astype(np.uint64), WINDOW, 1) @ _MIXERS >> np.uint64(4), np.int64)


class SeenWindows:
    """A Bloom filter of the walks' windows of four nodes, sized by the number of distinct ones."""

    def __init__(self, batches: Iterable[Ints], nodes: int, rate: float, rng: np.random.Generator) -> None:
        keys = distinct(np.concatenate([window_keys(walks).ravel() for walks in batches]))
        self._filter = Bloom(len(keys), rate)
        self._filter.update(keys.tolist())
        probes = window_keys(rng.integers(nodes, size=(_PROBES, WINDOW)))[:, 0]
        absent = probes[~among(keys, probes)]
        self.facts = {
            "windows": len(keys),
            "bits_per_window": self._filter.size_in_bits / len(keys),
            "false_positive_rate": float(self._holds(absent).mean()) if len(absent) else None,
        }

    def _holds(self, keys: Ints) -> Flags:
        return np.fromiter(map(self._filter.__contains__, keys.ravel().tolist()), bool, keys.size).reshape(keys.shape)

    def exploring(self, walks: Ints) -> Flags:
        """[walk, position]: whether the window that ends there is unseen."""
        return np.pad(~self._holds(window_keys(walks)), [(0, 0), (WINDOW - 1, 0)])


def steepest_rise(curve: Floats) -> int:
    """How many nodes come before the one at which the curve rises most. The first window has nothing to rise from."""
    return WINDOW + int(np.diff(curve[WINDOW - 1 :]).argmax())


def displacements(embeddings: Tensor, walks: Ints) -> Floats:
    """By position, the mean squared distance from the first node, between embeddings of length 1."""
    rows = embeddings.cpu().numpy().astype(float)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return np.array([((rows[nodes] - rows[walks[:, 0]]) ** 2).sum(1).mean() for nodes in walks.T])


def diffusion_curve(real: Floats) -> Floats:
    """The fit of D·t^α to real walks' displacements. Brownian motion has α = 1."""
    exponent, scale = np.polyfit(np.log(np.arange(1, len(real))), np.log(real[1:].clip(1e-12)), 1)
    return np.append(0, np.exp(scale) * np.arange(1, len(real)) ** exponent)


def outrun(generated: Floats, fitted: Floats) -> int:
    """How many nodes come before the first that has strayed further than the fit takes a whole walk."""
    return int(np.append(generated > fitted.max(), True).argmax())
