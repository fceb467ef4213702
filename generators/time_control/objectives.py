"""What the encoder's network can be trained for. Each loss takes a batch of whole documents."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.time_control.options import TimeControlOptions

_MOST_ANCHORS = 1024
_CONTEXT = 4


class Positions:
    """For each sentence of a batch, its row, and those of its document's first and last."""

    def __init__(self, lengths: Sequence[int]) -> None:
        counts = torch.tensor(lengths)
        self.rows, self.last = torch.arange(sum(lengths)), (counts.cumsum(0) - 1).repeat_interleave(counts)
        self.first = self.last - (counts - 1).repeat_interleave(counts)

    def anchors(self, allowed: Tensor) -> Tensor:
        """Some of those rows. Each is compared with all the others, so their number is bounded."""
        rows = self.rows[allowed]
        return rows[torch.randperm(len(rows))[:_MOST_ANCHORS]]

    def before(self, rows: Tensor) -> Tensor:
        return rows - 1 - (torch.rand(len(rows)) * (rows - self.first[rows])).long()

    def triples(self) -> tuple[Tensor, Tensor, Tensor]:
        middle = self.anchors((self.first < self.rows) & (self.rows < self.last))
        return self.before(middle), middle, middle + 1 + (torch.rand(len(middle)) * (self.last[middle] - middle)).long()


def bridge_at(latents: Tensor, start: Tensor, middle: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
    """The mean and the variance, at the middle row's time, of the bridge between the other two."""
    share = ((middle - start) / (end - start))[:, None]
    return latents[start].lerp(latents[end], share), share * (end - middle)[:, None]


def contrast(scores: Tensor) -> Tensor:
    return functional.cross_entropy(scores, torch.arange(len(scores)))


def gaussian_contrast(means: Tensor, variances: Tensor, candidates: Tensor) -> Tensor:
    """Each anchor must pick its own candidate. All are scored under the anchor's Gaussian, so at the anchor's time."""
    # The mean's own square is the same for every candidate.
    return contrast((means @ candidates.T - candidates.square().sum(1) / 2) / variances)


class Objective(nn.Module):
    def __init__(self, layers: nn.Sequential, features: int, options: TimeControlOptions) -> None:
        super().__init__()
        self.layers, self.options = layers, options


class Bridge(Objective):
    def forward(self, features: Tensor, at: Positions) -> Any:
        latents, (start, middle, end) = self.layers(features), at.triples()
        return gaussian_contrast(*bridge_at(latents, start, middle, end), latents[middle]) + self._pinning(latents, at)

    def _pinning(self, latents: Tensor, at: Positions) -> Any:
        if self.options.pinning == "clock":
            time = (at.rows - at.first) / (at.last - at.first)
            return self.options.clock_weight * functional.mse_loss(latents[:, 0], time)
        if self.options.pinning == "ends":
            return latents[at.first.unique()].square().mean() + (latents[at.last.unique()].abs() - 1).square().mean()
        return 0


class Motion(Objective):
    def forward(self, features: Tensor, at: Positions) -> Tensor:
        latents, later = self.layers(features), at.anchors(at.rows > at.first)
        earlier = at.before(later)
        return gaussian_contrast(latents[earlier], (later - earlier)[:, None], latents[later])


class Implicit(Objective):
    """InfoNCE (van den Oord et al. 2018): from the last few latents, pick the next."""

    def __init__(self, layers: nn.Sequential, features: int, options: TimeControlOptions) -> None:
        super().__init__(layers, features, options)
        self.reader = nn.GRU(options.dimensions, options.width // 2 or 1, batch_first=True)
        self.prediction = nn.Linear(self.reader.hidden_size, options.dimensions, bias=False)

    def forward(self, features: Tensor, at: Positions) -> Tensor:
        latents, following = self.layers(features), at.anchors(at.rows > at.first)
        context = (following[:, None] + torch.arange(-_CONTEXT, 0)).maximum(at.first[following, None])
        return contrast(self.prediction(self.reader(latents[context])[0][:, -1]) @ latents[following].T)


class Vae(Objective):
    """The negative evidence lower bound of a triple's features. The prior is a bridge from N(0, I) to N(1, I)."""

    def __init__(self, layers: nn.Sequential, features: int, options: TimeControlOptions) -> None:
        super().__init__(layers, features, options)
        width, dimensions = options.width, options.dimensions
        self.log_variance = nn.Linear(width, dimensions)
        self.decoder = nn.Sequential(nn.Linear(dimensions, width), nn.ReLU(), nn.Linear(width, features))

    def forward(self, features: Tensor, at: Positions) -> Any:
        hidden, (start, middle, end) = self.layers[:-1](features), at.triples()
        means, log_variances = self.layers[-1](hidden), self.log_variance(hidden)
        drawn = means + (log_variances / 2).exp() * torch.randn_like(means)
        error = (self.decoder(drawn) - features).square().sum(1) / 2

        def cost(rows: Tensor, mean: Any, variance: Tensor) -> Any:
            log_ratio = log_variances[rows] - variance.log()
            return error[rows] + (log_ratio.exp() + (means[rows] - mean).square() / variance - 1 - log_ratio).sum(1) / 2

        ends = cost(start, 0, torch.ones(1)) + cost(end, 1, torch.ones(1))
        return (ends + cost(middle, *bridge_at(drawn, start, middle, end))).mean()


OBJECTIVES = {"bridge": Bridge, "motion": Motion, "implicit": Implicit, "vae": Vae}
