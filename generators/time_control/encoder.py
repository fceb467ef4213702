"""Trains the small network over the frozen features."""

from statistics import fmean

import torch
from torch import Tensor

from generators.time_control.collection import Collection
from generators.time_control.objectives import OBJECTIVES, Positions
from generators.time_control.options import TimeControlOptions
from generators.training.fitting import Fitting, Progress, Quality
from generators.training.journal import Journal
from metrics.neural.runtime.latents import LatentNetwork


def train_encoder(
    collection: Collection, features: Tensor, options: TimeControlOptions, progress: Progress, journal: Journal
) -> LatentNetwork:
    """It is small enough to stay on the processor."""
    stage, spans = options.stage(options.epochs, options.learning_rate, options.batch_size), collection.spans
    # Texts of one length are not sorted: a batch's negatives should be any other sentences.
    fitting, width = Fitting([""] * len(spans), stage, progress, collection.parts), features.shape[1]
    shape = (0, width) if options.objective == "raw" else (options.width, options.dimensions)
    network = LatentNetwork(width, *shape, options.dropout)
    training = torch.cat([features[spans[row]] for row in collection.parts["train"]])
    network.before.fit(training)
    if options.objective in OBJECTIVES:
        objective, inputs = OBJECTIVES[options.objective](network.layers, width, options), network.before(features)

        def loss(rows: list[int]) -> Tensor:
            documents = [inputs[spans[row]] for row in rows]
            return objective(torch.cat(documents), Positions(list(map(len, documents))))  # type: ignore[no-any-return]

        def quality(rows: list[int]) -> Quality:
            # The same triples after every epoch.
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(0)
                size = options.batch_size
                return {"loss": fmean(loss(rows[at : at + size]).item() for at in range(0, len(rows), size))}

        fitting.fit(objective, loss, quality, lower_is_better=True, journal=journal, stage="Encoder")
    network.after.fit(network.eval()(training))
    return network
