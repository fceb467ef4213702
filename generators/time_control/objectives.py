"""What the encoder's network can be trained for. Each loss takes a batch of whole documents."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from generators.time_control.options import TimeControlOptions

_MOST_ANCHORS = 1024
# InfoNCE predicts a latent from so many before it.
_CONTEXT = 4


class Positions:
    """For each sentence of a batch, its row, and the rows of its document's first and last sentences."""

    def __init__(self, lengths: Sequence[int]) -> None:
        counts = torch.tensor(lengths)
        self.rows = torch.arange(sum(lengths))
        self.last = (counts.cumsum(0) - 1).repeat_interleave(counts)
        self.first = self.last - (counts - 1).repeat_interleave(counts)

    def anchors(self, allowed: Tensor) -> Tensor:
        """A random choice of the allowed rows. Each is compared with all the others, so their number is bounded."""
        rows = self.rows[allowed]
        return rows[torch.randperm(len(rows))[:_MOST_ANCHORS]]

    def before(self, rows: Tensor) -> Tensor:
        """For each row, a random earlier one of its document."""
        return rows - 1 - _random_below(rows - self.first[rows])

    def after(self, rows: Tensor) -> Tensor:
        """For each row, a random later one of its document."""
        return rows + 1 + _random_below(self.last[rows] - rows)

    def triples(self) -> tuple[Tensor, Tensor, Tensor]:
        """The rows of the paper's x_0, x_t and x_T: three sentences of one document, in their order."""
        middle = self.anchors((self.first < self.rows) & (self.rows < self.last))
        return self.before(middle), middle, self.after(middle)


def _random_below(limits: Tensor) -> Tensor:
    return (torch.rand(len(limits)) * limits).long()


def bridge_at(latents: Tensor, start: Tensor, middle: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
    """The mean (1 - t/T) z_0 + (t/T) z_T and the variance t(T - t)/T of a bridge, at the middle row's time t."""
    elapsed = ((middle - start) / (end - start))[:, None]
    mean = latents[start].lerp(latents[end], elapsed)
    variance = elapsed * (end - middle)[:, None]
    return mean, variance


def contrast(scores: Tensor) -> Tensor:
    """The contrastive loss of [anchor, candidate] scores, where each anchor's own candidate is on the diagonal."""
    return functional.cross_entropy(scores, torch.arange(len(scores)))


def gaussian_contrast(means: Tensor, variances: Tensor, candidates: Tensor) -> Tensor:
    """Each anchor must pick its own candidate. All are scored under the anchor's Gaussian, so at the anchor's time."""
    # This is -|z - mean|² / (2 · variance), less the mean's own square, which is the same for every candidate.
    return contrast((means @ candidates.T - candidates.square().sum(1) / 2) / variances)


class Objective(nn.Module):
    """A loss for the encoder's `layers`. `forward` takes the [sentence, feature] inputs, and their `Positions`."""

    def __init__(self, layers: nn.Sequential, features: int, options: TimeControlOptions) -> None:
        super().__init__()
        self.layers = layers
        self.options = options


class Bridge(Objective):
    """Time Control's loss: given an earlier and a later sentence, pick the one between them from the batch."""

    def forward(self, features: Tensor, positions: Positions) -> Tensor:
        latents = self.layers(features)
        start, middle, end = positions.triples()
        mean, variance = bridge_at(latents, start, middle, end)
        return gaussian_contrast(mean, variance, latents[middle]) + self._pinning(latents, positions)

    def _pinning(self, latents: Tensor, positions: Positions) -> Tensor | float:
        if self.options.pinning == "clock":
            time = (positions.rows - positions.first) / (positions.last - positions.first)
            return self.options.clock_weight * functional.mse_loss(latents[:, 0], time)
        if self.options.pinning == "ends":
            starts_from_0 = latents[positions.first.unique()].square().mean()
            ends_from_1 = (latents[positions.last.unique()].abs() - 1).square().mean()
            return starts_from_0 + ends_from_1
        return 0


class Motion(Objective):
    """Brownian motion: given an earlier sentence alone, pick the later one. The variance is the time between them."""

    def forward(self, features: Tensor, positions: Positions) -> Tensor:
        latents = self.layers(features)
        later = positions.anchors(positions.rows > positions.first)
        earlier = positions.before(later)
        return gaussian_contrast(latents[earlier], (later - earlier)[:, None], latents[later])


class Implicit(Objective):
    """InfoNCE (van den Oord et al. 2018): from the last few latents, pick the next."""

    def __init__(self, layers: nn.Sequential, features: int, options: TimeControlOptions) -> None:
        super().__init__(layers, features, options)
        self.reader = nn.GRU(options.dimensions, max(options.width // 2, 1), batch_first=True)
        self.prediction = nn.Linear(self.reader.hidden_size, options.dimensions, bias=False)

    def forward(self, features: Tensor, positions: Positions) -> Tensor:
        latents = self.layers(features)
        following = positions.anchors(positions.rows > positions.first)
        # Near a document's start, its first sentence fills the context up.
        context = (following[:, None] + torch.arange(-_CONTEXT, 0)).maximum(positions.first[following, None])
        states, _ = self.reader(latents[context])
        predicted = self.prediction(states[:, -1])
        return contrast(predicted @ latents[following].T)


class Vae(Objective):
    """The negative evidence lower bound of a triple's features. The prior is a bridge from N(0, I) to N(1, I)."""

    def __init__(self, layers: nn.Sequential, features: int, options: TimeControlOptions) -> None:
        super().__init__(layers, features, options)
        self.log_variance = nn.Linear(options.width, options.dimensions)
        self.decoder = nn.Sequential(
            nn.Linear(options.dimensions, options.width), nn.ReLU(), nn.Linear(options.width, features)
        )

    def forward(self, features: Tensor, positions: Positions) -> Tensor:
        hidden = self.layers[:-1](features)
        start, middle, end = positions.triples()
        means: Tensor = self.layers[-1](hidden)
        log_variances: Tensor = self.log_variance(hidden)
        latents = means + (log_variances / 2).exp() * torch.randn_like(means)
        reconstruction: Tensor = (self.decoder(latents) - features).square().sum(1) / 2

        def negative_elbo(rows: Tensor, prior_mean: Tensor | float, prior_variance: Tensor) -> Tensor:
            log_ratio = log_variances[rows] - prior_variance.log()
            divergence = log_ratio.exp() + (means[rows] - prior_mean).square() / prior_variance - 1 - log_ratio
            return reconstruction[rows] + divergence.sum(1) / 2

        unit_variance = torch.ones(1)
        at_ends = negative_elbo(start, 0, unit_variance) + negative_elbo(end, 1, unit_variance)
        bridge_mean, bridge_variance = bridge_at(latents, start, middle, end)
        return (at_ends + negative_elbo(middle, bridge_mean, bridge_variance)).mean()


OBJECTIVES: dict[str, type[Objective]] = {"bridge": Bridge, "motion": Motion, "implicit": Implicit, "vae": Vae}
