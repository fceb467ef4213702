"""Trains a transformer on the training graph's walks."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any, cast

import numpy as np
import torch
from safetensors import torch as tensor_files
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from generators.graphs.base import Scorer, Task
from generators.graphs.matrices import SummedDistributions, Visits
from generators.graphs.options import TransformerOptions
from generators.graphs.stopping import train_until_best
from generators.graphs.transformer import WalkModel
from generators.graphs.walks import sample_walks
from generators.training.fitting import mixed_precision
from metrics.arrays import Ints
from metrics.disk_cache import DiskCache, cache_key
from metrics.graph import Graph
from metrics.neural.runtime.loading import device

# Raise this when training changes.
_VERSION = 1
_CACHE = DiskCache("walk-models", most_bytes=1e9)
_DECIDING = {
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
_MEAN_LOOKAHEAD, _FURTHEST = 4, 24
# In a larger graph, the softmax has the batch's targets and a sample that stands for the rest.
_WHOLE_SOFTMAX, _SAMPLED = 4096, 1024
_CHECKED_NODES, _CHECKED_LENGTH = 4096, 3
_AVERAGING = 0.95


def batches(task: Task, options: TransformerOptions) -> Iterator[Ints]:
    """The same for every model. Each walk goes on past `length`, for the targets that lie ahead."""
    rng, graph = task.rng("walks"), task.training
    for _ in count():
        first = rng.integers(graph.size, size=options.batch_size)
        yield sample_walks(graph, first, options.length + _FURTHEST, rng, options.p, options.q)


def _diffused(graph: Graph, width: int, steps: int, rng: np.random.Generator) -> Tensor:
    """Near nodes start alike, which the transformer would take many steps to learn."""
    links, degrees = graph.matrix(), np.maximum(graph.degrees, 1)[:, None]
    rows = rng.normal(size=(graph.size, width))
    for done in range(steps):
        rows = rows + links @ rows / degrees
        rows -= rows.mean(0)
        rows /= rows.std() or 1
        # A graph that mixes quickly would be left with one direction.
        if done % 5 == 4 and (np.linalg.eigvalsh(np.cov(rows.T))[-1] > width / 5):
            break
    return torch.tensor(0.1 * rows / rows.std(1, keepdims=True).clip(1e-9)).float()


def _loss(model: WalkModel, walks: Tensor, targets: Tensor, rng: np.random.Generator) -> Tensor:
    embeddings, bias, size = cast(Tensor, model.nodes), cast(Tensor, model.bias), len(model.bias)
    if size > _WHOLE_SOFTMAX:
        certain, targets = targets.unique(return_inverse=True)
        drawn = torch.from_numpy(rng.integers(size, size=_SAMPLED)).to(certain.device)
        nodes = torch.cat([certain, drawn[~torch.isin(drawn, certain)]])
        stands_for = (torch.arange(len(nodes), device=nodes.device) >= len(certain)) * np.log(size / _SAMPLED)
        embeddings, bias = functional.embedding(nodes, embeddings), bias[nodes] + stands_for
    with mixed_precision():
        logits = functional.linear(model(walks), embeddings, bias)
    return functional.cross_entropy(logits.flatten(0, 1).float(), targets.flatten())


def _train(task: Task, options: TransformerOptions, name: str, model: WalkModel) -> None:
    graph, rng, walks, inputs = task.training, task.rng("training"), batches(task, options), options.length - 1
    if options.smoothing:
        model.nodes.data = _diffused(graph, options.width, options.smoothing, rng).to(device())
    model.bias.data = torch.tensor(np.log(np.maximum(graph.degrees, 1))).float().to(device())
    optimiser = torch.optim.AdamW(model.parameters(), options.learning_rate, fused=True)
    average: Any = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGING))
    ahead = min(options.lookahead / graph.degrees.mean(), 0.5)

    def step(done: int) -> None:
        batch, shape = next(walks), (options.batch_size, inputs)
        skipped = (rng.random(shape) < ahead) * rng.geometric(1 / _MEAN_LOOKAHEAD, shape).clip(1, _FURTHEST)
        targets = np.take_along_axis(batch, np.arange(1, options.length) + skipped, 1)
        given, wanted = (torch.from_numpy(each).to(device()) for each in (batch[:, :inputs], targets))
        _loss(model, given, wanted, rng).backward()
        optimiser.step()
        optimiser.zero_grad()
        average.update_parameters(model)

    # Real walks from the ends of some validation pairs are enough for a check, at any size of graph.
    chosen = rng.permutation(len(task.validation.edges))[: _CHECKED_NODES // 4]
    checked = Task(
        graph,
        type(task.validation)(*(pairs[chosen] for pairs in task.validation)),
        task.seed,
        task.progress,
        curves=task.curves,
    )
    probes = sample_walks(graph, np.unique(checked.validation), _CHECKED_LENGTH, rng)

    @torch.no_grad()
    def scorer() -> Scorer:
        states = average.module(torch.from_numpy(probes).to(device())).flatten(0, 1)
        return SummedDistributions(
            graph, [Visits.of(average.module.nodes, average.module.bias, probes.ravel(), states)]
        )

    train_until_best(checked, options, name, average.module, step, scorer)
    model.load_state_dict(average.module.state_dict())


def trained_model(task: Task, options: TransformerOptions, name: str, layers: int) -> WalkModel:
    """It is kept on disk, for a resumed job and for the other generators that need the same one."""
    torch.manual_seed(task.seed)
    model = WalkModel(task.training.size, layers, options.width, options.length).to(device())
    validation = np.array(task.validation).tolist()
    key = cache_key(
        _VERSION, task.training.digest, validation, task.seed, layers, options.model_dump(include=_DECIDING)
    )
    weights, record = _CACHE.get([key, key + b"record"])
    if not (weights and record):
        own = Task(task.training, task.validation, task.seed, task.progress)
        with own.timing("training"):
            _train(own, options, name, model)
        weights, record = tensor_files.save(model.state_dict()), json.dumps([own.facts, *own.curves.values()]).encode()
        _CACHE.put({key: weights, key + b"record": record})
    facts, task.curves[f"validation:{name}"] = json.loads(record)
    task.facts["training_seconds"] = task.facts.get("training_seconds", 0) + facts["training_seconds"]
    model.load_state_dict(tensor_files.load(weights))
    return model.eval().requires_grad_(False)
