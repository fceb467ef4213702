"""Predictions for token sequences that change little from one call to the next."""

from typing import Any

import torch
from torch import Tensor

from generators.runtime.context import Context, spread
from generators.runtime.drafts import Support, ids_tensor
from metrics.neural.runtime.architectures import shares_prefixes

Prefix = tuple[int, ...]


class PrefixCache:
    """Computes each distinct prefix once, and keeps it for as long as some sequence starts with it.

    The prefixes' last tokens run as one row, in which each sees only the prompt and its own past.
    """

    def __init__(self, context: Context, support: Support) -> None:
        self._context, self._table = context, support.of(context.writer.outputs)
        self._cache = spread(context.cache, 1)
        self._slots: dict[Prefix, int] = {(): 0}
        self._logits = support.taken(context.first)[None]

    @torch.no_grad()
    def __call__(self, tokens: Tensor) -> Tensor:
        """[sequence, position, column]: the logits of each position, given the tokens before it."""
        if not shares_prefixes(self._context.writer.model.config):
            later = self._context.logits(tokens, table=self._table)[:, :-1]
            return torch.cat([self._logits.expand(len(tokens), 1, -1), later], 1)
        paths = [[tuple(row[:length]) for length in range(len(row))] for row in tokens.tolist()]
        needed = dict.fromkeys(prefix for path in paths for prefix in path)
        if new := [prefix for prefix in needed if prefix not in self._slots]:
            self._read([prefix for prefix in needed if prefix in self._slots], new)
        return self._logits[ids_tensor([[self._slots[prefix] for prefix in path] for path in paths])]

    def _read(self, kept: list[Prefix], new: list[Prefix]) -> None:
        # The empty prefix, in slot 0, stands for the prompt's last token.
        writer, offset = self._context.writer, len(self._context.prompt) - 1
        old = ids_tensor([self._slots[prefix] for prefix in kept])
        places = torch.cat([ids_tensor(range(offset)), offset + old])
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys.index_select(2, places), layer.values.index_select(2, places)
        self._slots = {prefix: slot for slot, prefix in enumerate(kept + new)}
        seen = [(row, self._slots[p[:length]]) for row, p in enumerate(new) for length in range(len(p) + 1)]
        rows, slots = ids_tensor(seen).T
        mask = writer.inputs.rows.new_full((len(new), offset + len(self._slots)), -torch.inf)
        mask[:, :offset] = mask[rows, offset + slots] = 0
        inputs: dict[str, Any] = {
            "attention_mask": mask[None, None],
            "position_ids": ids_tensor([[offset + len(prefix) for prefix in new]]),
            "cache": self._cache,
        }
        logits = writer.run(ids_tensor([[prefix[-1] for prefix in new]]), table=self._table, **inputs).logits
        self._logits = torch.cat([self._logits[old], logits[0].float()])
