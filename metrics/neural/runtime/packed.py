"""BERT-like encoders run with no padding: a batch is one long row of tokens, which only attention takes apart."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from metrics.neural.runtime.linear import FastLinear


class _LayerPaths(NamedTuple):
    """Where a family's layer keeps each of its modules.

    These are internals of transformers, but also the keys of every published checkpoint's weights.
    """

    query: str
    key: str
    value: str
    out_proj: str
    attention_norm: str
    ffn_in: str
    ffn_out: str
    ffn_norm: str


_BERT = _LayerPaths(
    query="attention.self.query",
    key="attention.self.key",
    value="attention.self.value",
    out_proj="attention.output.dense",
    attention_norm="attention.output.LayerNorm",
    ffn_in="intermediate.dense",
    ffn_out="output.dense",
    ffn_norm="output.LayerNorm",
)
_DISTILBERT = _LayerPaths(
    query="attention.q_lin",
    key="attention.k_lin",
    value="attention.v_lin",
    out_proj="attention.out_lin",
    attention_norm="sa_layer_norm",
    ffn_in="ffn.lin1",
    ffn_out="ffn.lin2",
    ffn_norm="output_layer_norm",
)
_MPNET = _LayerPaths(
    query="attention.attn.q",
    key="attention.attn.k",
    value="attention.attn.v",
    out_proj="attention.attn.o",
    attention_norm="attention.LayerNorm",
    ffn_in="intermediate.dense",
    ffn_out="output.dense",
    ffn_norm="output.LayerNorm",
)
_LAYER_PATHS = {
    "bert": _BERT,
    "roberta": _BERT,
    "xlm-roberta": _BERT,
    "camembert": _BERT,
    "bleurt": _BERT,
    "distilbert": _DISTILBERT,
    "mpnet": _MPNET,
}


class Encoded(NamedTuple):
    """A text or a pair as a model's tokens, cut to its length if need be."""

    ids: list[int]
    # Which text of a pair each token is from, for the models that are told.
    types: list[int] | None = None
    truncated: bool = False


def can_pack(config: Any) -> bool:
    """Whether the model's layers compute just what ours do."""
    if config.model_type not in _LAYER_PATHS:
        return False
    activation = config.activation if config.model_type == "distilbert" else config.hidden_act
    is_causal = getattr(config, "is_decoder", False) or getattr(config, "is_causal", False)
    return activation == "gelu" and not is_causal


class _Stretch(NamedTuple):
    """Consecutive texts of one length, which can attend as one batch."""

    texts: int
    length: int


class _Layer:
    """A transformer layer that normalises after each residual sum, as BERT's does."""

    def __init__(self, layer: torch.nn.Module, paths: _LayerPaths, heads: int) -> None:
        def module(path: str) -> Any:
            return layer.get_submodule(path)

        self.heads = heads
        self.qkv_proj = FastLinear.of(module(paths.query), module(paths.key), module(paths.value))
        self.out_proj = FastLinear.of(module(paths.out_proj))
        self.attention_norm = module(paths.attention_norm)
        self.ffn_in = FastLinear.of(module(paths.ffn_in))
        self.ffn_out = FastLinear.of(module(paths.ffn_out))
        self.ffn_norm = module(paths.ffn_norm)

    def __call__(self, states: Tensor, stretches: list[_Stretch], bias: Tensor | None, *, first_only: bool) -> Tensor:
        """The next [token, width] states, or only those of each text's first token. `bias` is added to attention."""
        sizes = [stretch.texts * stretch.length for stretch in stretches]
        attended = []
        for projected, stretch in zip(self.qkv_proj(states).split(sizes), stretches, strict=True):
            attended.append(self._attend(projected, stretch, bias, first_only=first_only))
        if first_only:
            parts = zip(states.split(sizes), stretches, strict=True)
            states = torch.cat([part[:: stretch.length] for part, stretch in parts])
        states = self.attention_norm(self.out_proj(torch.cat(attended)).add_(states))
        hidden = self.ffn_in(states, gelu=True)
        output: Tensor = self.ffn_norm(self.ffn_out(hidden).add_(states))
        return output

    def _attend(self, projected: Tensor, stretch: _Stretch, bias: Tensor | None, *, first_only: bool) -> Tensor:
        # Each is [text, head, token, width of a head].
        query, key, value = projected.view(stretch.texts, stretch.length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        queries = 1 if first_only else stretch.length
        mask = None if bias is None else bias[:, :, :queries, : stretch.length]
        attended = functional.scaled_dot_product_attention(query[:, :, :queries], key, value, mask)
        return attended.transpose(1, 2).reshape(stretch.texts * queries, -1)


class PackedEncoder:
    """Takes over a model's layers, which leaves the model with its embeddings and head."""

    def __init__(self, base: Any) -> None:
        is_distilbert = base.config.model_type == "distilbert"
        stack = base.transformer if is_distilbert else base.encoder
        paths = _LAYER_PATHS[base.config.model_type]
        self._embeddings = base.embeddings
        self._takes_token_types = not is_distilbert
        # Internals of the models' classes: only MPNet has the first, and only BLEURT the second.
        self._position_bias = getattr(stack, "compute_position_bias", lambda states: None)
        self._projection = getattr(stack, "embedding_projection", torch.nn.Identity())
        self._layers = [_Layer(layer, paths, base.config.num_attention_heads) for layer in stack.layer]
        # Ours hold copies of the weights, so the model's own can be freed.
        del stack.layer

    def __call__(self, batch: Sequence[Encoded], *, first_only: bool = False) -> Tensor:
        """The last states of all tokens in a row; or of each text's first, which spares most of the last layer."""
        device = self._embeddings.word_embeddings.weight.device
        embedded = []
        stretches = []
        for length, group in groupby(batch, key=lambda text: len(text.ids)):
            texts = list(group)
            inputs = {"input_ids": torch.tensor([text.ids for text in texts], device=device)}
            if self._takes_token_types and texts[0].types:
                inputs["token_type_ids"] = torch.tensor([text.types for text in texts], device=device)
            embedded.append(self._embeddings(**inputs).flatten(0, 1))
            stretches.append(_Stretch(len(texts), length))
        states: Tensor = self._projection(torch.cat(embedded))
        longest = max(stretch.length for stretch in stretches)
        bias = self._position_bias(states[None, :longest])
        for layer in self._layers:
            states = layer(states, stretches, bias, first_only=first_only and layer is self._layers[-1])
        return states
