"""A causal transformer whose tokens are nodes, with the blocks of GPT-2.

The layers' names are the keys of the weights that `learning` keeps on disk.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEAD_WIDTH = 32
_INITIAL_DEVIATION = 0.02


class _Block(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        # The projection to queries, keys and values.
        self.attending = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        # Attention's output projection.
        self.mixed = nn.Linear(width, width)
        # The feed-forward network.
        ffn_out = nn.Linear(4 * width, width)
        ffn_in = nn.Linear(width, 4 * width)
        self.feeding = nn.Sequential(nn.LayerNorm(width), ffn_in, nn.GELU(), ffn_out)
        # As in GPT-2, the layers that add to the residual stream start smaller in a deeper model.
        for layer in (self.mixed, ffn_out):
            nn.init.normal_(layer.weight, std=_INITIAL_DEVIATION / (2 * depth) ** 0.5)
            nn.init.zeros_(layer.bias)

    def forward(self, states: Tensor, cache: Tensor | None, start: int) -> Tensor:
        # [(queries, keys, values), walk, head, position, width]
        projected = self.attending(states).unflatten(-1, (3, -1, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        queries = projected[0]
        keys_and_values = projected[1:]
        if cache is not None:
            end = start + states.shape[1]
            cache[:, :, :, start:end] = keys_and_values
            keys_and_values = cache[:, :, :, :end]
        attended = functional.scaled_dot_product_attention(
            queries, keys_and_values[0], keys_and_values[1], is_causal=start == 0
        )
        states = states + self.mixed(attended.transpose(1, 2).flatten(2))
        output: Tensor = states + self.feeding(states)
        return output


class WalkModel(nn.Module):
    """A next node's logit is the product of the last state with that node's embedding, plus its bias."""

    def __init__(self, nodes: int, layers: int, width: int, length: int) -> None:
        super().__init__()
        self.nodes = nn.Parameter(_INITIAL_DEVIATION * torch.randn(nodes, width))
        self.positions = nn.Parameter(_INITIAL_DEVIATION * torch.randn(length, width))
        self.bias = nn.Parameter(torch.zeros(nodes))
        self.blocks = nn.ModuleList(_Block(width, layers) for _ in range(layers))
        # The final normalisation.
        self.last = nn.LayerNorm(width)

    def new_cache(self, walks: int) -> Tensor:
        """Room for [layer, (keys, values), walk, head, position, width]."""
        length, width = self.positions.shape
        return self.nodes.new_empty(len(self.blocks), 2, walks, width // _HEAD_WIDTH, length, _HEAD_WIDTH)

    def forward(self, walks: Tensor, cache: Tensor | None = None, start: int = 0) -> Tensor:
        """[walk, position, width] states. After `start` positions that are in the cache, it takes one at a time."""
        states = functional.embedding(walks, self.nodes) + self.positions[start : start + walks.shape[1]]
        for layer, block in enumerate(self.blocks):
            states = block(states, None if cache is None else cache[layer], start)
        normalised: Tensor = self.last(states)
        return normalised
