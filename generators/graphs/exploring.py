"""Where generated walks leave what the models were trained on, which FlowGen's paper calls exploring."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rbloom import Bloom
from torch import Tensor

from metrics.arrays import Flags, Floats, Ints
from metrics.graph.graphs import among, distinct

# So many nodes in a row make a window.
WINDOW = 4
# Large odd numbers, one for each node of a window.
_HASH_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93], np.uint64)
# So many random windows measure the filter's rate of false positives.
_PROBES = 50_000


def window_keys(walks: Ints) -> Ints:
    """[walk, window]: a 60-bit hash, which Python's own hash leaves as it is."""
    windows = sliding_window_view(walks.astype(np.uint64), WINDOW, axis=1)
    hashes = windows @ _HASH_FACTORS
    return np.asarray(hashes >> np.uint64(64 - 60), np.int64)


class SeenWindows:
    """A Bloom filter of the walks' windows, sized for the number of distinct ones and a `rate` of false positives."""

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
        held = [key in self._filter for key in keys.ravel().tolist()]
        return np.fromiter(held, bool, count=keys.size).reshape(keys.shape)

    def exploring(self, walks: Ints) -> Flags:
        """[walk, position]: whether the window that ends there is unseen. None ends at the first three positions."""
        unseen = ~self._holds(window_keys(walks))
        return np.pad(unseen, [(0, 0), (WINDOW - 1, 0)])


def steepest_rise(curve: Floats) -> int:
    """How many nodes come before the one at which the curve rises most. The first window has nothing to rise from."""
    rises = np.diff(curve[WINDOW - 1 :])
    return WINDOW + int(rises.argmax())


def displacements(embeddings: Tensor, walks: Ints) -> Floats:
    """By position, the mean squared distance from the first node, between embeddings of length 1."""
    vectors = embeddings.cpu().numpy().astype(float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    origins = vectors[walks[:, 0]]
    return np.array([((vectors[nodes] - origins) ** 2).sum(1).mean() for nodes in walks.T])


def diffusion_curve(real: Floats) -> Floats:
    """The fit of D·t^α to real walks' displacements, as a line in logarithms. Brownian motion has α = 1."""
    times = np.arange(1, len(real))
    alpha, log_d = np.polyfit(np.log(times), np.log(real[1:].clip(1e-12)), deg=1)
    return np.append(0, np.exp(log_d) * times**alpha)


def outrun(generated: Floats, fitted: Floats) -> int:
    """How many nodes come before the first that has strayed further than the fit takes a whole walk."""
    too_far = np.flatnonzero(generated > fitted.max())
    return int(too_far[0]) if len(too_far) else len(generated)
