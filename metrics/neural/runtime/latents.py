"""Time Control's encoder: a frozen model's features of each sentence, under a small network."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from metrics.arrays import Floats
from metrics.disk_cache import DiskCache, cache_key
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.revisions import is_read_differently
from metrics.neural.runtime.encoders import Encoder
from metrics.neural.runtime.loading import load_cached
from metrics.neural.trained import features_model, training_of

ENCODER_FILE = "encoder.safetensors"
_CACHE = DiskCache("sentence-features", most_bytes=4e9)
# So many sentences are encoded between two writes to the cache.
_AT_ONCE = 512
# Keeps a feature that never varies from being divided by 0.
_LEAST_DEVIATION = 1e-6


def _pooled(checkpoint: Checkpoint, pooling: str, texts: Sequence[str]) -> list[Tensor]:
    """Each text's first state, or else the mean of its states."""
    encoder = load_cached(Encoder, checkpoint)

    def pool(states: Tensor) -> Tensor:
        counted = states[:1] if pooling == "first" else states
        return counted.mean(dim=0)

    return encoder.states(encoder.encode(texts), pool)


def sentence_features(
    checkpoint: Checkpoint, pooling: str, texts: Sequence[str], progress: Callable[[float], None] = lambda done: None
) -> Tensor:
    """[sentence, width]. Each sentence is encoded once, and kept on disk."""
    identity = checkpoint.revision, checkpoint.precision, pooling, is_read_differently(checkpoint)
    keys = {text: cache_key(*identity, text) for text in texts}
    found = dict(zip(keys, _CACHE.get(list(keys.values())), strict=True))
    missing = sorted((text for text, vector in found.items() if vector is None), key=len)
    # In characters.
    total = sum(len(text) for text in missing)
    done = 0
    for start in range(0, len(missing), _AT_ONCE):
        progress(done / total)
        batch = missing[start : start + _AT_ONCE]
        vectors = _pooled(checkpoint, pooling, batch)
        fresh = {text: vector.numpy().tobytes() for text, vector in zip(batch, vectors, strict=True)}
        _CACHE.put({keys[text]: vector for text, vector in fresh.items()})
        found |= fresh
        done += sum(len(text) for text in batch)
    joined = bytearray().join(found[text] or b"" for text in texts)
    return torch.frombuffer(joined, dtype=torch.float32).view(len(texts), -1)


class Standardiser(nn.Module):
    """Gives each column the mean 0 and the deviation 1. Its buffers' names are keys in stored weights."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def fit(self, rows: Tensor) -> None:
        """Take the mean and the deviation from those rows."""
        self.mean = rows.mean(dim=0)
        self.deviation = rows.std(dim=0).clamp(min=_LEAST_DEVIATION)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.deviation


class LatentNetwork(nn.Module):
    """From features to standardised latents. With no `hidden` width, these are the features themselves."""

    def __init__(self, features: int, hidden: int, dimensions: int, dropout: float = 0) -> None:
        super().__init__()
        self.shape = {"features": features, "hidden": hidden, "dimensions": dimensions}
        # These three names are keys in stored weights.
        self.before = Standardiser(features)
        self.layers = nn.Sequential()
        self.after = Standardiser(dimensions)
        if hidden:
            for width in (features, hidden):
                self.layers.extend([nn.Dropout(dropout), nn.Linear(width, hidden), nn.ReLU()])
            self.layers.append(nn.Linear(hidden, dimensions))

    @torch.no_grad()
    def forward(self, features: Tensor) -> Any:
        return self.after(self.layers(self.before(features)))


class LatentEncoder:
    """The encoder in a folder from `evalhub train time-control`. `facts` is what the training recorded."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.facts = training_of(checkpoint)
        self._features = features_model(checkpoint)
        self._network = LatentNetwork(**self.facts["network"]).eval()
        self._network.load_state_dict(load_file(str(checkpoint.file(ENCODER_FILE))))
        self.size = sum(parameter.nbytes for parameter in self._network.parameters())

    def latents(self, texts: Sequence[str], *, cached: bool = True) -> Floats:
        """[sentence, dimension]. A cached sentence's last digits depend on what it was first encoded with."""
        if not texts:
            return np.zeros((0, self.facts["network"]["dimensions"]))
        pooling = self.facts["features"]["pooling"]
        if cached:
            features = sentence_features(self._features, pooling, texts)
        else:
            features = torch.stack(_pooled(self._features, pooling, texts))
        return np.asarray(self._network(features).double())
