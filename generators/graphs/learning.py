"""Trains a transformer on the training graph's walks."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from safetensors import torch as tensor_files
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from generators.graphs.base import GraphProblem, Scorer
from generators.graphs.matrices import SummedDistributions, Visits
from generators.graphs.options import TransformerOptions
from generators.graphs.stopping import train_until_best
from generators.graphs.transformer import WalkModel
from generators.graphs.walks import sample_walks
from generators.training.fitting import mixed_precision
from metrics.arrays import Ints
from metrics.disk_cache import DiskCache, cache_key
from metrics.graph import Graph
from metrics.graph.splits import HeldOut
from metrics.neural.runtime.loading import device

# Raise this when training changes.
_VERSION = 1
_CACHE = DiskCache("walk-models", most_bytes=1e9)
# The options that change a trained model, and so belong in its key in the cache.
_TRAINING_OPTIONS = {
    "steps",
    "check_every",
    "patience",
    "learning_rate",
    "length",
    "p",
    "q",
    "batch_size",
    "width",
    "lookahead",
    "smoothing",
}
# A target that lies ahead skips a geometric number of nodes.
_MEAN_SKIP = 4
_LONGEST_SKIP = 24
_MOST_SHARE_AHEAD = 0.5
# In a graph of more nodes, the softmax has the batch's targets and a sample that stands for the rest.
_WHOLE_SOFTMAX = 4096
_SAMPLED = 1024
# A check during training reads short walks from the ends of so many validation edges, and as many other pairs.
_CHECKED_PAIRS = 1024
_CHECKED_LENGTH = 3
# The decay of the moving average of the weights, which is the model that is checked and kept.
_AVERAGE_DECAY = 0.95
_INITIAL_DEVIATION = 0.1
# Every so many steps, diffusion stops if one direction holds more than a fifth of the variance.
_DIFFUSION_CHECK_EVERY = 5


def training_batches(problem: GraphProblem, options: TransformerOptions) -> Iterator[Ints]:
    """Endless batches, the same for every model. Each walk goes on past `length`, for the targets that lie ahead."""
    rng = problem.rng("walks")
    while True:
        starts = rng.integers(problem.training.size, size=options.batch_size)
        yield sample_walks(problem.training, starts, options.length + _LONGEST_SKIP, rng, options.p, options.q)


def _diffused_noise(graph: Graph, width: int, steps: int, rng: np.random.Generator) -> Tensor:
    """Embeddings in which near nodes start alike, which the transformer would take many steps to learn."""
    adjacency = graph.matrix()
    degrees = np.maximum(graph.degrees, 1)[:, None]
    vectors = rng.normal(size=(graph.size, width))
    for step in range(1, steps + 1):
        vectors = vectors + adjacency @ vectors / degrees
        vectors -= vectors.mean(0)
        vectors /= vectors.std() or 1
        # A graph that mixes quickly would be left with one direction.
        if step % _DIFFUSION_CHECK_EVERY == 0:
            largest_variance = np.linalg.eigvalsh(np.cov(vectors.T))[-1]
            if largest_variance > width / 5:
                break
    return torch.tensor(_INITIAL_DEVIATION * vectors / vectors.std(1, keepdims=True).clip(1e-9)).float()


def _targets(walks: Ints, length: int, share_ahead: float, rng: np.random.Generator) -> Ints:
    """For each position but the last, the next node, or for a share of them one further along the walk."""
    shape = (len(walks), length - 1)
    lies_ahead = rng.random(shape) < share_ahead
    skips = rng.geometric(1 / _MEAN_SKIP, shape).clip(1, _LONGEST_SKIP)
    positions = np.arange(1, length) + np.where(lies_ahead, skips, 0)
    return np.take_along_axis(walks, positions, axis=1)


def _loss(model: WalkModel, walks: Tensor, targets: Tensor, rng: np.random.Generator) -> Tensor:
    """The cross-entropy of the targets, under a sampled softmax (Jean et al. 2015) in a large graph."""
    embeddings: Tensor = model.nodes
    bias: Tensor = model.bias
    size = len(bias)
    if size > _WHOLE_SOFTMAX:
        target_nodes, targets = targets.unique(return_inverse=True)
        drawn = torch.from_numpy(rng.integers(size, size=_SAMPLED)).to(target_nodes.device)
        nodes = torch.cat([target_nodes, drawn[~torch.isin(drawn, target_nodes)]])
        # Each drawn node stands for size / _SAMPLED of them.
        log_weights = bias.new_zeros(len(nodes))
        log_weights[len(target_nodes) :] = np.log(size / _SAMPLED)
        embeddings = functional.embedding(nodes, embeddings)
        bias = bias[nodes] + log_weights
    with mixed_precision():
        logits = functional.linear(model(walks), embeddings, bias)
    return functional.cross_entropy(logits.flatten(0, 1).float(), targets.flatten())


def _to_device(nodes: Ints) -> Tensor:
    return torch.from_numpy(nodes).to(device())


def _train(problem: GraphProblem, options: TransformerOptions, name: str, model: WalkModel) -> None:
    graph = problem.training
    rng = problem.rng("training")
    batches = training_batches(problem, options)
    if options.smoothing:
        model.nodes.data = _diffused_noise(graph, options.width, options.smoothing, rng).to(device())
    # A random walk visits each node in proportion to its degree.
    model.bias.data = torch.tensor(np.log(np.maximum(graph.degrees, 1))).float().to(device())
    optimiser = torch.optim.AdamW(model.parameters(), options.learning_rate, fused=True)
    average: Any = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY))
    share_ahead = min(options.lookahead / graph.degrees.mean(), _MOST_SHARE_AHEAD)

    def step(number: int) -> None:
        walks = next(batches)
        targets = _targets(walks, options.length, share_ahead, rng)
        _loss(model, _to_device(walks[:, : options.length - 1]), _to_device(targets), rng).backward()
        optimiser.step()
        optimiser.zero_grad()
        average.update_parameters(model)

    # Real walks from the ends of some validation pairs are enough for a check, at any size of graph.
    chosen = rng.permutation(len(problem.validation.edges))[:_CHECKED_PAIRS]
    checked_pairs = HeldOut(*(pairs[chosen] for pairs in problem.validation))
    checked_walks = sample_walks(graph, np.unique(checked_pairs), _CHECKED_LENGTH, rng)

    @torch.no_grad()
    def scorer() -> Scorer:
        states = average.module(_to_device(checked_walks)).flatten(0, 1)
        visits = Visits.of(average.module.nodes, average.module.bias, checked_walks.ravel(), states)
        return SummedDistributions(graph, [visits])

    train_until_best(replace(problem, validation=checked_pairs), options, name, average.module, step, scorer)
    model.load_state_dict(average.module.state_dict())


def trained_model(problem: GraphProblem, options: TransformerOptions, name: str, layers: int) -> WalkModel:
    """A frozen model. It is kept on disk, for a resumed job and for the other generators that need the same one."""
    torch.manual_seed(problem.seed)
    model = WalkModel(problem.training.size, layers, options.width, options.length).to(device())
    validation = np.array(problem.validation).tolist()
    settings = options.model_dump(include=_TRAINING_OPTIONS)
    weights_key = cache_key(_VERSION, problem.training.digest, validation, problem.seed, layers, settings)
    record_key = weights_key + b"record"
    curve_name = f"validation:{name}"

    weights, record = _CACHE.get([weights_key, record_key])
    if not (weights and record):
        # The time and the curve of this training alone are kept with its weights.
        alone = replace(problem, facts={}, curves={})
        with alone.timing("training"):
            _train(alone, options, name, model)
        weights = tensor_files.save(model.state_dict())
        record = json.dumps([alone.facts, alone.curves[curve_name]]).encode()
        _CACHE.put({weights_key: weights, record_key: record})

    facts, curve = json.loads(record)
    problem.curves[curve_name] = curve
    problem.facts["training_seconds"] = problem.facts.get("training_seconds", 0) + facts["training_seconds"]
    model.load_state_dict(tensor_files.load(weights))
    return model.eval().requires_grad_(False)
