"""Predictions for token sequences that change little from one call to the next."""

from typing import Any

import torch
from torch import Tensor

from generators.runtime.context import Context, expand_cache
from generators.runtime.drafts import Support, ids_tensor
from metrics.neural.runtime.architectures import shares_prefixes

Prefix = tuple[int, ...]


class PrefixCache:
    """Computes each distinct prefix once, and keeps it for as long as some sequence starts with it.

    The prefixes' last tokens run as one row, in which each sees only the prompt and its own past.
    """

    def __init__(self, context: Context, support: Support) -> None:
        self._context = context
        self._table = support.restrict(context.writer.outputs)
        self._cache = expand_cache(context.cache, 1)
        # Each known prefix's slot, in the key/value cache and in `_logits`.
        # The empty prefix, in slot 0, stands for the prompt's last token.
        self._slots: dict[Prefix, int] = {(): 0}
        self._logits = support.taken(context.first_logits)[None]

    @torch.no_grad()
    def __call__(self, tokens: Tensor) -> Tensor:
        """[sequence, position, column]: the logits of each position, given the tokens before it."""
        if not shares_prefixes(self._context.writer.model.config):
            first = self._logits.expand(len(tokens), 1, -1)
            later = self._context.logits(tokens, table=self._table)[:, :-1]
            return torch.cat([first, later], dim=1)

        prefixes_by_row = [_proper_prefixes(row) for row in tokens.tolist()]
        needed = dict.fromkeys(prefix for prefixes in prefixes_by_row for prefix in prefixes)
        new = [prefix for prefix in needed if prefix not in self._slots]
        if new:
            self._keep_only([prefix for prefix in needed if prefix in self._slots])
            self._add(new)
        slots = [[self._slots[prefix] for prefix in prefixes] for prefixes in prefixes_by_row]
        return self._logits[ids_tensor(slots)]

    @property
    def _offset(self) -> int:
        """Where slot 0 stands in the key/value cache."""
        return len(self._context.prompt) - 1

    def _keep_only(self, prefixes: list[Prefix]) -> None:
        old_slots = ids_tensor([self._slots[prefix] for prefix in prefixes])
        kept = torch.cat([ids_tensor(range(self._offset)), self._offset + old_slots])
        # transformers has no method that drops positions from the middle of a cache, so this sets its tensors.
        for layer in self._cache.layers:
            layer.keys = layer.keys.index_select(2, kept)
            layer.values = layer.values.index_select(2, kept)
        self._logits = self._logits[old_slots]
        self._slots = {prefix: slot for slot, prefix in enumerate(prefixes)}

    def _add(self, prefixes: list[Prefix]) -> None:
        for prefix in prefixes:
            self._slots[prefix] = len(self._slots)
        inputs: dict[str, Any] = {
            "attention_mask": self._tree_mask(prefixes)[None, None],
            "position_ids": ids_tensor([[self._offset + len(prefix) for prefix in prefixes]]),
            "cache": self._cache,
        }
        last_tokens = ids_tensor([[prefix[-1] for prefix in prefixes]])
        logits = self._context.writer.run(last_tokens, table=self._table, **inputs).logits
        self._logits = torch.cat([self._logits, logits[0].float()])

    def _tree_mask(self, prefixes: list[Prefix]) -> Tensor:
        """An additive attention mask, under which each prefix sees the prompt, its own prefixes and itself."""
        visible = []
        for row, prefix in enumerate(prefixes):
            visible += [(row, self._slots[prefix[:length]]) for length in range(len(prefix) + 1)]
        rows, slots = ids_tensor(visible).T
        shape = (len(prefixes), self._offset + len(self._slots))
        mask = self._context.writer.inputs.rows.new_full(shape, -torch.inf)
        mask[:, : self._offset] = 0
        mask[rows, self._offset + slots] = 0
        return mask


def _proper_prefixes(tokens: list[int]) -> list[Prefix]:
    return [tuple(tokens[:length]) for length in range(len(tokens))]
