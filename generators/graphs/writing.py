"""Generates walks in batches, with each model's keys and values cached."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from generators.graphs.base import Task
from generators.graphs.matrices import CountedSteps, SummedDistributions, Visits, row_blocks
from generators.graphs.options import WalkOptions
from generators.graphs.transformer import WalkModel
from generators.graphs.walks import first_nodes
from metrics.arrays import Floats, Ints
from metrics.jit import kernel
from metrics.neural.runtime.linear import FastLinear

_WALKS_AT_ONCE, _BLOCK = 1024, 64
_MANY_NODES = 10_000


class Written(NamedTuple):
    # [walk, position]
    walks: Ints
    visits: list[Visits]


# From first nodes to walks.
Writer = Callable[[Ints, np.random.Generator], Written]


@kernel
def _draw(chances: Floats, draws: Floats) -> Ints:
    """Whole blocks are passed first, since their sums need not wait for each other."""
    chosen = np.empty(len(draws), np.int64)
    for row in range(len(draws)):
        own, left, node = chances[row], draws[row], 0
        while node + _BLOCK < len(own):
            a = b = c = d = np.float32(0)
            for at in range(node, node + _BLOCK, 4):
                a, b, c, d = a + own[at], b + own[at + 1], c + own[at + 2], d + own[at + 3]
            mass = a + b + c + d
            if mass > left:
                break
            left, node = left - mass, node + _BLOCK
        while node < len(own) and own[node] <= left:
            left, node = left - own[node], node + 1
        # Rounding can leave the chances short of 1.
        chosen[row] = node if node < len(own) else own.argmax()
    return chosen


def draw_nodes(head: FastLinear, states: Tensor, rng: np.random.Generator) -> tuple[Ints, Tensor]:
    """A next node for each state, and the log of its softmax's denominator."""
    nodes, totals = [], []
    for rows in row_blocks(len(states), head.weight.shape[0]):
        chances = (logits := head(states[rows])).softmax(1)
        nodes.append(_draw(chances.cpu().numpy(), rng.random(len(chances))))
        drawn = torch.from_numpy(nodes[-1])[:, None].to(logits.device)
        totals.append((logits.gather(1, drawn) - chances.gather(1, drawn).log())[:, 0])
    return np.concatenate(nodes), torch.cat(totals)


@torch.no_grad()
def extend(model: WalkModel, prefixes: Ints, length: int, rng: np.random.Generator) -> Written:
    """Its visits are in the order [position, walk]."""
    count, given = prefixes.shape
    if given == length:
        return Written(prefixes, [])
    walks, cache, head = (
        np.pad(prefixes, [(0, 0), (0, length - given)]),
        model.new_cache(count),
        FastLinear(model.nodes.data, model.bias),
    )
    states, totals = [], []
    for at in range(given, length):
        start = 0 if at == given else at - 1
        states.append(model(torch.from_numpy(walks[:, start:at]).to(cache.device), cache, start)[:, -1].contiguous())
        walks[:, at], total = draw_nodes(head, states[-1], rng)
        totals.append(total)
    return Written(
        walks,
        [
            Visits(
                model.nodes.data,
                model.bias.data,
                walks[:, given - 1 : -1].T.ravel(),
                torch.cat(states),
                torch.cat(totals),
            )
        ],
    )


def take_over(model: WalkModel, prefixes: Ints, length: int, context: int, rng: np.random.Generator) -> Written:
    """Reading a node costs nearly what writing it does, so only the last `context` are read."""
    unread = max(prefixes.shape[1] - context, 0)
    walks, visits = extend(model, prefixes[:, unread:], length - unread, rng)
    return Written(np.hstack([prefixes[:, :unread], walks]), visits)


def relay(models: Sequence[tuple[WalkModel, int]], context: int = 128) -> Writer:
    """Each model in turn writes until the walk has that many nodes."""

    def write(first: Ints, rng: np.random.Generator) -> Written:
        walks, visits = first[:, None], []
        for model, length in models:
            walks, own = take_over(model, walks, length, context, rng)
            visits += own
        return Written(walks, visits)

    return write


def in_batches(task: Task, writer: Writer, count: int, purpose: str) -> Iterator[Written]:
    rng = task.rng(purpose)
    first = first_nodes(task.training.size, min(count, task.training.size), rng)
    for start in range(0, count, _WALKS_AT_ONCE):
        task.progress(start / count, f"{purpose}: walk {start:,} of {count:,}")
        yield writer(first[np.arange(start, min(start + _WALKS_AT_ONCE, count)) % len(first)], rng)


def walk_count(options: WalkOptions, nodes: int) -> int:
    return options.walks or nodes * (2 if nodes <= _MANY_NODES else 1)


def score_matrix(task: Task, options: WalkOptions, writer: Writer, purpose: str) -> SummedDistributions | CountedSteps:
    batches = in_batches(task, writer, walk_count(options, task.training.size), purpose)
    if options.scores == "counts":
        return CountedSteps(task.training.size, (batch.walks for batch in batches))
    by_model: dict[Any, list[Visits]] = {}
    for batch in batches:
        for visits in batch.visits:
            by_model.setdefault(visits.embeddings.data_ptr(), []).append(visits)
    joined = [
        Visits(*parts[0][:2], np.concatenate(nodes), torch.cat(states), torch.cat(totals))
        for parts in by_model.values()
        for _, _, nodes, states, totals in [zip(*parts, strict=True)]
    ]
    return SummedDistributions(task.training, joined)
