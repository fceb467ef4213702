"""A causal transformer whose tokens are nodes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEAD_WIDTH = 32


class _Block(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.attending = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mixed, last = nn.Linear(width, width), nn.Linear(4 * width, width)
        self.feeding = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), last)
        for layer in (self.mixed, last):
            nn.init.normal_(layer.weight, std=0.02 / (2 * depth) ** 0.5)
            nn.init.zeros_(layer.bias)

    def forward(self, states: Tensor, cache: Tensor | None, start: int) -> Any:
        parts = self.attending(states).unflatten(-1, (3, -1, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        queries, memory = parts[0], parts[1:]
        if cache is not None:
            cache[:, :, :, start : start + states.shape[1]] = memory
            memory = cache[:, :, :, : start + states.shape[1]]
        read = functional.scaled_dot_product_attention(queries, memory[0], memory[1], is_causal=not start)
        states = states + self.mixed(read.transpose(1, 2).flatten(2))
        return states + self.feeding(states)


class WalkModel(nn.Module):
    """A next node's logit is the product of the last state with that node's embedding, plus its bias."""

    def __init__(self, nodes: int, layers: int, width: int, length: int, dropout: float = 0) -> None:
        super().__init__()
        self.nodes = nn.Parameter(0.02 * torch.randn(nodes, width))
        self.positions = nn.Parameter(0.02 * torch.randn(length, width))
        self.bias, self.dropout = nn.Parameter(torch.zeros(nodes)), nn.Dropout(dropout)
        self.blocks, self.last = nn.ModuleList(_Block(width, layers) for _ in range(layers)), nn.LayerNorm(width)

    def new_cache(self, walks: int) -> Tensor:
        length, width = self.positions.shape
        return self.nodes.new_empty(len(self.blocks), 2, walks, width // _HEAD_WIDTH, length, _HEAD_WIDTH)

    def forward(self, walks: Tensor, cache: Tensor | None = None, start: int = 0) -> Any:
        """[walk, position, width]. After `start` positions that are in the cache, it takes one at a time."""
        states = self.dropout(functional.embedding(walks, self.nodes) + self.positions[start : start + walks.shape[1]])
        for at, block in enumerate(self.blocks):
            states = block(states, None if cache is None else cache[at], start)
        return self.last(states)
