"""Soft sequences: at each position, a weight for every token that a search may use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from metrics.neural.runtime.linear import FastLinear
from metrics.neural.runtime.loading import device

_SMOOTHING = 0.01


def ids_tensor(ids: Any) -> Tensor:
    return torch.as_tensor(ids, dtype=torch.long, device=device())


def padded(rows: Sequence[Sequence[int]], filler: int = 0, side: str = "right") -> Tensor:
    return pad_sequence([ids_tensor(row) for row in rows], True, filler, side)


class Noise:
    """One item's random numbers. They are drawn on the processor, so that every device gets the same."""

    def __init__(self, seed: int) -> None:
        self._generator = torch.Generator().manual_seed(seed)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator).to(device())

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator).to(device())

    def gumbel(self, *shape: int) -> Tensor:
        return -(-self.uniform(*shape).clamp(1e-10, 1 - 1e-7).log()).log()

    def choice(self, logits: Tensor) -> Tensor:
        """A draw from each row's softmax."""
        totals = logits.softmax(-1).cumsum(-1)
        return torch.searchsorted(totals, (1 - self.uniform(len(logits), 1)) * totals[:, -1:])[:, 0]


class Table:
    """A row for each token: a model's embeddings, or its output layer."""

    def __init__(self, rows: Tensor, bias: Tensor | None = None) -> None:
        self.rows, self.bias = rows, bias

    @cached_property
    def scores(self) -> FastLinear:
        """From a vector to its product with each row."""
        return FastLinear(self.rows, self.bias, few_rows=True)

    @cached_property
    def mixture(self) -> FastLinear:
        """From a weight for each token to the weighted sum of the rows."""
        return FastLinear(self.rows.T)


class Support:
    """The tokens that a search may use. A soft sequence has one column for each."""

    def __init__(self, size: int, ids: Tensor | None = None) -> None:
        self.is_whole = ids is None
        self.ids = torch.arange(size, device=device()) if ids is None else ids.unique()
        # Each token's column, or -1.
        self.columns = torch.full((size,), -1, device=device())
        self.columns[self.ids] = torch.arange(len(self.ids), device=device())
        self._tables: dict[Table, Table] = {}

    @classmethod
    def likeliest(cls, logits: Tensor, count: int, needed: Sequence[int], barred: Tensor) -> "Support":
        """The `count` tokens that come closest to the top of any row, and the needed ones. 0 is every token."""
        if not count:
            return cls(logits.shape[-1])
        best = logits.log_softmax(-1).flatten(0, -2).amax(0).masked_fill(barred, -torch.inf)
        return cls(len(best), torch.cat([best.topk(min(count, int((~barred).sum()))).indices, ids_tensor(needed)]))

    def of(self, table: Table) -> Table:
        if not self.is_whole and table not in self._tables:
            self._tables[table] = Table(table.rows[self.ids], None if table.bias is None else table.bias[self.ids])
        return self._tables.get(table, table)

    def taken(self, values: Tensor) -> Tensor:
        """Our columns of values that span the vocabulary."""
        return values if self.is_whole else values[..., self.ids]


@dataclass
class Draft:
    # [sequence, position, column], summing to 1 over the columns.
    weights: Tensor
    support: Support
    lengths: Sequence[int]
    noise: Noise
    # [sequence, position], where the weights are one-hot. Rows are then looked up, and only gradients take products.
    columns: Tensor | None = None
    # The distribution that the weights stand for.
    logits: Tensor | None = None
    # [sequence, position, column]: the tokens that COLD's top-k filter lets through.
    allowed: Tensor | None = None

    @cached_property
    def present(self) -> Tensor:
        """[sequence, position]"""
        return torch.arange(self.weights.shape[1], device=device()) < ids_tensor(self.lengths)[:, None]

    @cached_property
    def log_probabilities(self) -> Tensor:
        # Smoothed, so that a token which a one-hot row lacks has a gradient.
        return (self.weights + _SMOOTHING).log() if self.logits is None else self.logits.log_softmax(-1)

    @cached_property
    def filtered_log_probabilities(self) -> Tensor:
        if self.allowed is None or self.logits is None:
            return self.log_probabilities
        return self.logits.where(self.allowed, -torch.inf).log_softmax(-1)

    def embedded(self, table: Table) -> Tensor:
        """[sequence, position, width]"""
        own = self.support.of(table)
        if self.columns is not None:
            return _Lookup.apply(self.weights, self.columns, own)  # type: ignore[no-any-return]
        return own.mixture(self.weights.to(own.rows.dtype))  # type: ignore[no-any-return]

    def sequences(self, table: Table) -> list[Tensor]:
        """Each sequence's [position, width] embeddings, without padding."""
        return [row[:length] for row, length in zip(self.embedded(table), self.lengths, strict=True)]


def framed(before: Tensor, sequences: Sequence[Tensor], after: Tensor) -> tuple[Tensor, Tensor]:
    """Each sequence's embeddings between two fixed ones, padded at the end, and which positions are no padding."""
    rows = [torch.cat([before, row, after]) for row in sequences]
    return pad_sequence(rows, batch_first=True), padded([[1] * len(row) for row in rows])


class _Lookup(torch.autograd.Function):
    """The product of one-hot weights and a table."""

    @staticmethod
    def forward(context: Any, weights: Tensor, columns: Tensor, table: Table) -> Tensor:
        context.table = table
        return table.rows[columns]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return context.table.scores(gradient.contiguous()), None, None


def one_hot(columns: Tensor, like: Tensor) -> Tensor:
    return torch.zeros_like(like).scatter_(-1, columns[..., None], 1)
