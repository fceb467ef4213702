"""Attention in which every row of a batch has its own cache, of its own length."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.architectures import stated_length, steady_length

ATTENTION = "evalhub_own_caches"
# NumPy has no bfloat16, so the kernel takes the bits.
_BITS = {torch.float32: torch.int32, torch.bfloat16: torch.int16}
_LAYER_TYPES = {"full_attention", "sliding_attention", "chunked_attention"}
# The arguments that plain attention can do without, within the widest window. Any other, such as Gemma 2's cap on
# the scores, is left to the model's own function.
_PLAIN_ARGUMENTS = {"scaling", "dropout", "sliding_window", "position_ids", "use_cache", "is_causal"}


def refuse_other_attention(checkpoint: Checkpoint, model: Any) -> None:
    """Our caches hold keys and values of one width, and no state of a convolution or a recurrence."""
    config = model.config.get_text_config()
    layer_types = getattr(config, "layer_types", None) or ()
    has_other_layers = not _LAYER_TYPES.issuperset(layer_types)
    values_have_own_width = hasattr(config, "v_head_dim")
    if not model.is_backend_compatible() or has_other_layers or values_have_own_width:
        raise InputError(f"The model {checkpoint.name!r} has its own kind of attention. Choose another.")


def widest_window(config: Any) -> int:
    """Up to this many tokens, each sees all that stand before it."""
    limits = [stated_length(config), steady_length(config)]
    for name in ("sliding_window", "attention_chunk_size"):
        local_limit = getattr(config.get_text_config(), name, None)
        if local_limit:
            limits.append(local_limit)
    return min(limits)


class Cache:
    """The keys and values of one row, for its first `length` positions."""

    def __init__(self) -> None:
        self.length = 0
        # By layer: [(keys, values), head, position, width].
        self.layers: dict[int, Tensor] = {}


# The rows' caches, and the window. They are not arguments, since GPT-2 hands no further ones on to its attention.
_current: ContextVar[tuple[Sequence[Cache], int]] = ContextVar("caches")


@contextmanager
def extending(caches: Sequence[Cache], window: int, count: int) -> Iterator[None]:
    """A block for one call of the model, which adds `count` positions to each cache.

    That is one new position for each row, or the first positions of a single row.
    """
    token = _current.set((caches, window))
    try:
        yield
    finally:
        _current.reset(token)
    for cache in caches:
        cache.length += count


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _attend_one_position(queries: Any, cache_bits: Any, length: int, outputs: Any) -> None:
    """Add softmax(q·Kᵀ)·V to each head's output. The queries are already scaled.

    torch's kernel is made for many queries, and takes several times as long for one.
    """
    heads, width = queries.shape
    # A bfloat16 is the upper half of a float32.
    shift = 32 - 8 * cache_bits.itemsize
    scores = np.empty(length, np.float32)
    for head in range(heads):
        # Several heads of queries may share one of keys and values.
        shared_head = head * cache_bits.shape[1] // heads
        keys = cache_bits[0, shared_head]
        values = cache_bits[1, shared_head]
        query = queries[head]
        output = outputs[head]
        for position in range(length):
            score = np.float32(0)
            for column in range(width):
                score += query[column] * np.int32(keys[position, column] << shift).view(np.float32)
            scores[position] = score
        weights = np.exp(scores - scores.max())
        weights /= weights.sum()
        for position in range(length):
            weight = weights[position]
            for column in range(width):
                output[column] += weight * np.int32(values[position, column] << shift).view(np.float32)


def _attend_as_model_does(layer: Any, query: Tensor, keys: Tensor, values: Tensor, others: dict[str, Any]) -> Tensor:
    new_positions = query.shape[2]
    length = keys.shape[2]
    causal_mask = query.new_full((1, 1, new_positions, length), -torch.inf).triu(length - new_positions + 1)
    # Each model's module in transformers defines this function, though it is no part of the public interface.
    attend = vars(inspect.getmodule(layer))["eager_attention_forward"]
    attended: Tensor = attend(layer, query, keys, values, causal_mask, **others)[0]
    return attended.transpose(1, 2)


def _attend(layer: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **others: Any) -> tuple[Tensor, None]:
    """transformers calls this with [row, head, position, width] tensors. Rows with no cache only fill the batch."""
    caches, window = _current.get()
    new_positions = query.shape[2]
    new_entries = torch.stack([key, value], dim=1)
    scale = others.get("scaling") or query.shape[3] ** -0.5
    scaled_query = (query.float() * scale).contiguous()
    is_plain = all(argument is None for name, argument in others.items() if name not in _PLAIN_ARGUMENTS)
    attended = query.new_zeros(query.shape, dtype=torch.float32)

    for row, cache in enumerate(caches):
        if layer.layer_idx not in cache.layers:
            cache.layers[layer.layer_idx] = key.new_empty(2, key.shape[1], window, key.shape[3])
        entries = cache.layers[layer.layer_idx]
        length = cache.length + new_positions
        entries[:, :, cache.length : length] = new_entries[row]
        if is_plain and new_positions == 1 and entries.is_cpu and entries.dtype in _BITS:
            bits = entries.view(_BITS[entries.dtype]).numpy()
            _attend_one_position(scaled_query[row, :, 0].numpy(), bits, length, attended[row, :, 0].numpy())
            continue
        keys, values = entries[:, None, :, :length]
        if is_plain:
            attended[row] = functional.scaled_dot_product_attention(
                query[row, None], keys, values, is_causal=new_positions > 1, scale=scale, enable_gqa=True
            )[0]
        else:
            attended[row] = _attend_as_model_does(layer, query[row, None], keys, values, others)[0]
    return attended.to(query.dtype).transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attend)
