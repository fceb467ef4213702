"""Soft sequences: at each position, a weight for every token that a search may use."""

from collections.abc import Sequence, Sized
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
    """Whole numbers, in lists nested to any depth, as a tensor on the models' device."""
    return torch.as_tensor(ids, dtype=torch.long, device=device())


def padded(rows: Sequence[Sequence[int]], filler: int = 0, side: str = "right") -> Tensor:
    """[row, position], with the shorter rows filled up on one side."""
    return pad_sequence([ids_tensor(row) for row in rows], batch_first=True, padding_value=filler, padding_side=side)


def attention_mask(rows: Sequence[Sized], side: str = "right") -> Tensor:
    """[row, position]: 1 where the padded rows have their own tokens, and 0 in the padding."""
    return padded([[1] * len(row) for row in rows], side=side)


class Noise:
    """One item's random numbers. They are drawn on the processor, so that every device gets the same."""

    def __init__(self, seed: int) -> None:
        self._generator = torch.Generator().manual_seed(seed)

    def uniform(self, *shape: int) -> Tensor:
        """Draws from [0, 1)."""
        return torch.rand(shape, generator=self._generator).to(device())

    def normal(self, *shape: int) -> Tensor:
        """Draws with the mean 0 and the variance 1."""
        return torch.randn(shape, generator=self._generator).to(device())

    def gumbel(self, *shape: int) -> Tensor:
        """Draws of -log(-log u), with the uniform u kept away from 0 and 1."""
        uniform = self.uniform(*shape).clamp(1e-10, 1 - 1e-7)
        return -torch.log(-torch.log(uniform))

    def choice(self, logits: Tensor) -> Tensor:
        """A draw from each row's softmax, by inverting its distribution function."""
        cumulative = logits.softmax(-1).cumsum(-1)
        # In (0, 1], so that no token of probability 0 is drawn.
        quantiles = 1 - self.uniform(len(logits), 1)
        return torch.searchsorted(cumulative, quantiles * cumulative[:, -1:])[:, 0]


class Table:
    """A row for each token: a model's embeddings, or its output layer."""

    def __init__(self, rows: Tensor, bias: Tensor | None = None) -> None:
        self.rows = rows
        self.bias = bias

    @cached_property
    def scores(self) -> FastLinear:
        """From a vector to its product with each row."""
        return FastLinear(self.rows, self.bias, few_rows=True)

    @cached_property
    def mixture(self) -> FastLinear:
        """From a weight for each token to the weighted sum of the rows."""
        return FastLinear(self.rows.T)


class Support:
    """The tokens that a search may use: some `ids` of a vocabulary, or all. A soft sequence has a column for each."""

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
        vocabulary_size = logits.shape[-1]
        if not count:
            return cls(vocabulary_size)
        best_log_probs = logits.log_softmax(-1).flatten(0, -2).amax(0).masked_fill(barred, -torch.inf)
        available = int((~barred).sum())
        likely = best_log_probs.topk(min(count, available)).indices
        return cls(vocabulary_size, torch.cat([likely, ids_tensor(needed)]))

    def restrict(self, table: Table) -> Table:
        """The table with the rows of our tokens alone."""
        if self.is_whole:
            return table
        if table not in self._tables:
            bias = None if table.bias is None else table.bias[self.ids]
            self._tables[table] = Table(table.rows[self.ids], bias)
        return self._tables[table]

    def taken(self, values: Tensor) -> Tensor:
        """From values whose last axis spans the vocabulary to those of our columns."""
        return values if self.is_whole else values[..., self.ids]


@dataclass
class Draft:
    """A batch of soft sequences, which is what a constraint's differentiable loss gets.

    Attributes:
        weights: [sequence, position, column], summing to 1 over the columns. Gradients are taken through these.
        support: The token that each column stands for.
        lengths: How many positions of each sequence are no padding.
        noise: The item's random numbers, for a loss that needs some.
        columns: [sequence, position], given where the weights are one-hot. Embeddings are then looked up, and only
            their gradients take a product with the whole table.
        logits: The distribution that the weights stand for, if it is known.
        allowed: [sequence, position, column]: the tokens that COLD's top-k filter lets through.

    Example:
        The expected number of times that token 2 occurs, in a sequence of one position and one of padding:

        >>> weights = torch.tensor([[[0.5, 0.25, 0.25], [0, 0, 1]]], device=device())
        >>> draft = Draft(weights, Support(3), lengths=[1], noise=Noise(0))
        >>> (draft.weights[..., 2] * draft.present).sum(1).tolist()
        [0.25]
    """

    weights: Tensor
    support: Support
    lengths: Sequence[int]
    noise: Noise
    columns: Tensor | None = None
    logits: Tensor | None = None
    allowed: Tensor | None = None

    @cached_property
    def present(self) -> Tensor:
        """[sequence, position]: false in the padding."""
        return torch.arange(self.weights.shape[1], device=device()) < ids_tensor(self.lengths)[:, None]

    @cached_property
    def log_probabilities(self) -> Tensor:
        """[sequence, position, column], from the logits if there are any."""
        if self.logits is not None:
            return self.logits.log_softmax(-1)
        # Smoothed, so that a token which a one-hot row lacks has a gradient.
        return (self.weights + _SMOOTHING).log()

    @cached_property
    def filtered_log_probabilities(self) -> Tensor:
        """The log-probabilities among the allowed tokens alone."""
        if self.allowed is None or self.logits is None:
            return self.log_probabilities
        return self.logits.where(self.allowed, -torch.inf).log_softmax(-1)

    def embedded(self, table: Table) -> Tensor:
        """[sequence, position, width]: the weighted mean of the table's rows."""
        restricted = self.support.restrict(table)
        if self.columns is not None:
            embeddings: Tensor = _Lookup.apply(self.weights, self.columns, restricted)
        else:
            embeddings = restricted.mixture(self.weights.to(restricted.rows.dtype))
        return embeddings

    def sequences(self, table: Table) -> list[Tensor]:
        """Each sequence's [position, width] embeddings, without padding."""
        return [row[:length] for row, length in zip(self.embedded(table), self.lengths, strict=True)]


def framed(before: Tensor, sequences: Sequence[Tensor], after: Tensor) -> tuple[Tensor, Tensor]:
    """Each sequence's embeddings between two fixed ones, padded at the end, and which positions are no padding."""
    rows = [torch.cat([before, row, after]) for row in sequences]
    return pad_sequence(rows, batch_first=True), attention_mask(rows)


class _Lookup(torch.autograd.Function):
    """The product of one-hot weights and a table: a look-up forward, and a matrix product backward."""

    @staticmethod
    def forward(context: Any, weights: Tensor, columns: Tensor, table: Table) -> Tensor:
        context.table = table
        return table.rows[columns]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.table.scores(gradient.contiguous()), None, None


def one_hot(columns: Tensor, like: Tensor) -> Tensor:
    """A tensor of the shape and type of `like`, with a 1 in each row's column."""
    return torch.zeros_like(like).scatter_(-1, columns[..., None], 1)
