"""The score matrix of generated walks, without ever holding nodes × nodes numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from metrics.arrays import Flags, Floats, Ints
from metrics.graph import Graph
from metrics.graph.graphs import look_up, pair_keys
from metrics.jit import kernel
from metrics.neural.runtime.linear import FastLinear

# So many logits stay in the processor's cache.
_LOGITS_AT_ONCE = 500_000
_FEWEST_ROWS = 64
# Assembly gets this many of the largest entries in all, but no fewer than so many of each row.
_CANDIDATES = 1_000_000
_FEWEST_PER_NODE = 32


class Entries(NamedTuple):
    """A sparse score matrix: the keys of some pairs, in order, and their scores."""

    pair_keys: Ints
    scores: Floats


def row_blocks(rows: int, nodes: int) -> Iterator[slice]:
    """Divide the rows of a [row, node] matrix of logits into blocks that are computed one at a time."""
    size = max(_LOGITS_AT_ONCE // nodes, _FEWEST_ROWS)
    return (slice(start, start + size) for start in range(0, rows, size))


def sum_by_key(keys: Ints, values: Floats) -> Entries:
    """The distinct keys, and the sum of each one's values."""
    if not len(keys):
        return Entries(keys, values)
    order = keys.argsort(kind="stable")
    group_starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return Entries(keys[order[group_starts]], np.add.reduceat(values[order], group_starts))


def _merged(parts: Sequence[Entries]) -> Entries:
    keys = np.concatenate([part.pair_keys for part in parts])
    scores = np.concatenate([part.scores for part in parts])
    return sum_by_key(keys, scores)


class Visits(NamedTuple):
    """A model's steps. A step's distribution over the next node is exp(state · embeddings + bias - log_total)."""

    # The model's output layer.
    embeddings: Tensor
    bias: Tensor
    # For each step: the node where it began, the model's state there, and the log of its softmax's denominator.
    nodes: Ints
    states: Tensor
    log_totals: Tensor

    @classmethod
    def of(cls, embeddings: Tensor, bias: Tensor, nodes: Ints, states: Tensor) -> "Visits":
        """Visits whose denominators are not yet known."""
        embeddings = embeddings.detach()
        bias = bias.detach()
        states = states.detach()
        head = FastLinear(embeddings, bias)
        log_totals = [head(states[rows]).logsumexp(1) for rows in row_blocks(len(states), len(bias))]
        return cls(embeddings, bias, nodes, states, torch.cat(log_totals))

    @classmethod
    def concatenate(cls, parts: Sequence["Visits"]) -> "Visits":
        """Join visits of one and the same model."""
        return parts[0]._replace(
            nodes=np.concatenate([part.nodes for part in parts]),
            states=torch.cat([part.states for part in parts]),
            log_totals=torch.cat([part.log_totals for part in parts]),
        )

    def select(self, steps: Ints | Flags) -> "Visits":
        """Some of the steps, or all in another order."""
        index = torch.from_numpy(steps)
        return self._replace(nodes=self.nodes[steps], states=self.states[index], log_totals=self.log_totals[index])


@kernel
def _add_probabilities(
    pairs: Ints, first_steps: Ints, states: Floats, log_totals: Floats, embeddings: Floats, bias: Floats, sums: Floats
) -> None:
    """Add to each pair's sum the probability of its second node, at every step that began at its first."""
    for pair in range(len(pairs)):
        source, target = pairs[pair, 0], pairs[pair, 1]
        for step in range(first_steps[source], first_steps[source + 1]):
            log_probability = np.float64(bias[target]) - log_totals[step]
            for column in range(embeddings.shape[1]):
                log_probability += states[step, column] * embeddings[target, column]
            sums[pair] += np.exp(log_probability)


class SummedDistributions:
    """Row u is the sum of the next-node distributions at u, scaled to `weights[u]`: by default u's degree.

    A pair's score is its two entries together, computed from the steps' states when it is asked for.
    """

    def __init__(self, graph: Graph, visits: Sequence[Visits], weights: Floats | None = None) -> None:
        self._size = graph.size
        # For each model, with the steps in the order of their nodes.
        self._visits = [steps.select(steps.nodes.argsort(kind="stable")) for steps in visits]
        visit_counts = sum(np.bincount(steps.nodes, minlength=graph.size) for steps in visits)
        row_sums = graph.degrees if weights is None else weights
        self._scales = row_sums / np.maximum(visit_counts, 1)

    def __call__(self, pairs: Ints) -> Floats:
        directed = np.concatenate([pairs, pairs[:, ::-1]], dtype=np.int64)
        sums = np.zeros(len(directed))
        for steps in self._visits:
            _add_probabilities(
                directed,
                steps.nodes.searchsorted(np.arange(self._size + 1)),
                steps.states.cpu().numpy(),
                steps.log_totals.cpu().numpy(),
                steps.embeddings.cpu().numpy(),
                steps.bias.cpu().numpy(),
                sums,
            )
        by_direction = (sums * self._scales[directed[:, 0]]).reshape(2, -1)
        return np.asarray(by_direction.sum(0))

    def entries(self, progress: Callable[[float], None]) -> Entries:
        """The largest entries of each row, off the diagonal."""
        per_row = min(max(_CANDIDATES // self._size, _FEWEST_PER_NODE), self._size)
        heads = [FastLinear(steps.embeddings, steps.bias) for steps in self._visits]
        parts = []
        for block in row_blocks(self._size, self._size):
            progress(block.start / self._size)
            nodes = np.arange(self._size)[block]
            largest = self._dense_rows(block, heads).topk(per_row, sorted=False)
            values = largest.values.cpu().numpy().ravel()
            pairs = np.stack([nodes.repeat(per_row), largest.indices.cpu().numpy().ravel()], axis=1)
            wanted = (pairs[:, 0] != pairs[:, 1]) & (values > 0)
            scores = values * self._scales[pairs[:, 0]]
            parts.append(Entries(pair_keys(pairs[wanted], self._size), scores[wanted]))
        return _merged(parts)

    def _dense_rows(self, block: slice, heads: Sequence[FastLinear]) -> Tensor:
        """The unscaled sums for a block of nodes. `heads` are the models' output layers."""
        row_count = min(block.stop, self._size) - block.start
        rows = self._visits[0].bias.new_zeros(row_count, self._size)
        for steps, head in zip(self._visits, heads, strict=True):
            first, end = steps.nodes.searchsorted([block.start, block.stop])
            row_of_step = torch.from_numpy(steps.nodes[first:end] - block.start).to(rows.device)
            states = steps.states[first:end]
            for part in row_blocks(len(states), self._size):
                rows.index_add_(0, row_of_step[part], head(states[part]).softmax(1))
        return rows


class CountedSteps:
    """The papers' score matrix: how often two nodes are adjacent in the walks."""

    def __init__(self, size: int, batches: Iterable[Ints]) -> None:
        self._size = size
        counted = Entries(np.zeros(0, np.int64), np.zeros(0))
        pending = []
        for walks in batches:
            steps = np.stack([walks[:, :-1].ravel(), walks[:, 1:].ravel()], axis=1)
            keys = pair_keys(steps[steps[:, 0] != steps[:, 1]], size)
            pending.append(Entries(keys, np.ones(len(keys))))
            # Merging no sooner keeps the total time linear.
            if sum(len(part.pair_keys) for part in pending) > len(counted.pair_keys):
                counted = _merged([counted, *pending])
                pending = []
        self._counts = _merged([counted, *pending])

    def __call__(self, pairs: Ints) -> Floats:
        return np.asarray(look_up(self._counts.pair_keys, self._counts.scores, pair_keys(pairs, self._size), 0))

    def entries(self, progress: Callable[[float], None]) -> Entries:
        """Every pair that was stepped between."""
        return self._counts
