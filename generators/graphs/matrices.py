"""The score matrix of generated walks, without ever holding nodes × nodes numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from metrics.arrays import Floats, Ints
from metrics.graph import Graph
from metrics.graph.graphs import look_up, pair_keys
from metrics.jit import kernel
from metrics.neural.runtime.linear import FastLinear

# So many logits stay in the processor's cache.
_LOGITS_AT_ONCE = 500_000
_FEWEST_ROWS = 64
_CANDIDATES, _FEWEST_PER_NODE = 1_000_000, 32
# Pairs' keys in order, and their scores.
Entries = tuple[Ints, Floats]


def row_blocks(rows: int, nodes: int) -> Iterator[slice]:
    size = max(_LOGITS_AT_ONCE // nodes, _FEWEST_ROWS)
    return (slice(start, start + size) for start in range(0, rows, size))


def summed(keys: Ints, values: Floats) -> Entries:
    order = keys.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[firsts]], np.add.reduceat(values[order], firsts) if len(keys) else values


class Visits(NamedTuple):
    """A model's steps. A step's distribution is exp(state · embeddings + bias - log_total)."""

    embeddings: Tensor
    bias: Tensor
    # Where each step began.
    nodes: Ints
    states: Tensor
    log_totals: Tensor

    @classmethod
    def of(cls, embeddings: Tensor, bias: Tensor, nodes: Ints, states: Tensor) -> "Visits":
        embeddings, bias, states = embeddings.detach(), bias.detach(), states.detach()
        head = FastLinear(embeddings, bias)
        totals = [head(states[rows]).logsumexp(1) for rows in row_blocks(len(states), len(bias))]
        return cls(embeddings, bias, nodes, states, torch.cat(totals))


@kernel
def _add_chances(
    pairs: Ints, starts: Ints, states: Floats, totals: Floats, table: Floats, bias: Floats, sums: Floats
) -> None:
    for at in range(len(pairs)):
        node, other = pairs[at, 0], pairs[at, 1]
        for step in range(starts[node], starts[node + 1]):
            logit = np.float64(bias[other]) - totals[step]
            for column in range(table.shape[1]):
                logit += states[step, column] * table[other, column]
            sums[at] += np.exp(logit)


class SummedDistributions:
    """Row u is the sum of the next-node distributions at u, scaled to `weights[u]`: by default u's degree.

    A pair's score is its two entries together, computed from the steps' states when it is asked for.
    """

    def __init__(self, graph: Graph, visits: Sequence[Visits], weights: Floats | None = None) -> None:
        self._size, self._visits = graph.size, []
        for each in visits:
            order = each.nodes.argsort(kind="stable")
            self._visits.append(
                each._replace(nodes=each.nodes[order], states=each.states[order], log_totals=each.log_totals[order])
            )
        counts = sum(np.bincount(each.nodes, minlength=graph.size) for each in visits)
        self._scales = (graph.degrees if weights is None else weights) / np.maximum(counts, 1)

    def __call__(self, pairs: Ints) -> Floats:
        both = np.concatenate([pairs, pairs[:, ::-1]], dtype=np.int64)
        sums = np.zeros(len(both))
        for each in self._visits:
            tensors = each.states, each.log_totals, each.embeddings, each.bias
            states, totals, table, bias = (part.cpu().numpy() for part in tensors)
            _add_chances(both, each.nodes.searchsorted(np.arange(self._size + 1)), states, totals, table, bias, sums)
        return np.asarray((sums * self._scales[both[:, 0]]).reshape(2, -1).sum(0))

    def entries(self, progress: Callable[[float], None]) -> Entries:
        """From the largest of each row."""
        kept = min(max(_CANDIDATES // self._size, _FEWEST_PER_NODE), self._size)
        heads, keys, values = [FastLinear(each.embeddings, each.bias) for each in self._visits], [], []
        for block in row_blocks(self._size, self._size):
            progress(block.start / self._size)
            nodes = np.arange(self._size)[block]
            rows = self._visits[0].bias.new_zeros(len(nodes), self._size)
            for each, head in zip(self._visits, heads, strict=True):
                own = slice(*each.nodes.searchsorted([block.start, block.stop]))
                places = torch.from_numpy(each.nodes[own] - block.start).to(rows.device)
                for part in row_blocks(len(places), self._size):
                    rows.index_add_(0, places[part], head(each.states[own][part]).softmax(1))
            largest, columns = (part.cpu().numpy().ravel() for part in rows.topk(kept, sorted=False))
            pairs = np.stack([nodes.repeat(kept), columns], 1)
            wanted = (pairs[:, 0] != pairs[:, 1]) & (largest > 0)
            keys.append(pair_keys(pairs[wanted], self._size))
            values.append((largest * self._scales[pairs[:, 0]])[wanted])
        return summed(np.concatenate(keys), np.concatenate(values))


class CountedSteps:
    """How often two nodes are adjacent in the walks."""

    def __init__(self, size: int, batches: Iterable[Ints]) -> None:
        self._size, parts = size, list[Entries]([(np.zeros(0, np.int64), np.zeros(0))])
        for walks in batches:
            steps = np.stack([walks[:, :-1].ravel(), walks[:, 1:].ravel()], 1)
            keys = pair_keys(steps[steps[:, 0] != steps[:, 1]], size)
            parts.append((keys, np.ones(len(keys))))
            # Merging no sooner keeps the total time linear.
            if sum(len(keys) for keys, _ in parts[1:]) > len(parts[0][0]):
                parts = [summed(*map(np.concatenate, zip(*parts, strict=True)))]
        self._keys, self._counts = summed(*map(np.concatenate, zip(*parts, strict=True)))

    def __call__(self, pairs: Ints) -> Floats:
        return np.asarray(look_up(self._keys, self._counts, pair_keys(pairs, self._size), 0))

    def entries(self, progress: Callable[[float], None]) -> Entries:
        return self._keys, self._counts
