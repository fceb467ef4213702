"""Trains the small network over the frozen features."""

from statistics import fmean

import torch
from torch import Tensor

from generators.time_control.collection import Collection
from generators.time_control.objectives import OBJECTIVES, Objective, Positions
from generators.time_control.options import TimeControlOptions
from generators.training.fitting import Fitting, Progress
from generators.training.journal import Journal
from generators.training.reports import Quality
from metrics.neural.runtime.latents import LatentNetwork


def train_encoder(
    collection: Collection, features: Tensor, options: TimeControlOptions, progress: Progress, journal: Journal
) -> LatentNetwork:
    """Learn the map from each sentence's features to its latent. It is small enough to stay on the processor."""
    spans = collection.spans
    loop_options = options.for_loop(options.epochs, options.learning_rate, options.batch_size)
    # Texts of one length are not sorted: a batch's negatives should be any other sentences.
    fitting = Fitting([""] * len(spans), loop_options, progress, collection.splits)
    feature_count = features.shape[1]
    if options.objective == "raw":
        network = LatentNetwork(feature_count, hidden=0, dimensions=feature_count)
    else:
        network = LatentNetwork(feature_count, options.width, options.dimensions, options.dropout)

    # The network standardises its inputs and its outputs, both as in the training documents.
    training_features = torch.cat([features[spans[row]] for row in collection.splits["train"]])
    network.before.fit(training_features)
    if options.objective != "raw":
        objective = OBJECTIVES[options.objective](network.layers, feature_count, options)
        _fit(objective, network.before(features), spans, fitting, journal)
    network.after.fit(network.eval()(training_features))
    return network


def _fit(objective: Objective, inputs: Tensor, spans: list[slice], fitting: Fitting, journal: Journal) -> None:
    batch_size = objective.options.batch_size

    def loss(rows: list[int]) -> Tensor:
        documents = [inputs[spans[row]] for row in rows]
        value: Tensor = objective(torch.cat(documents), Positions([len(document) for document in documents]))
        return value

    def quality(rows: list[int]) -> Quality:
        # The same triples after every epoch.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            losses = [loss(rows[start : start + batch_size]).item() for start in range(0, len(rows), batch_size)]
        return {"loss": fmean(losses)}

    fitting.fit(objective, loss, quality, lower_is_better=True, journal=journal, stage="Encoder")
