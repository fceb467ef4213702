"""A masked language model, as the proposal and the fluency term of Mix and Match."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM

from generators.runtime.drafts import Table, ids_tensor
from generators.runtime.writer import replace_head, special_tokens_around
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import load_model, longest_input, size_of
from metrics.neural.runtime.tokenizing import load_tokenizer

_BATCH_TOKENS = 2048


class MaskedModel:
    """Its output layer is kept apart, since the energy needs only one token's logit at each position."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model = load_model(AutoModelForMaskedLM, checkpoint)
        self.tokenizer = load_tokenizer(checkpoint)
        self.size = size_of(self.model)
        self.longest = longest_input(self.tokenizer, self.model)
        self.mask: int = self.tokenizer.mask_token_id
        self.frame = special_tokens_around(self.tokenizer)
        output_layer = self.model.get_output_embeddings()
        self.outputs = Table(output_layer.weight.data, output_layer.bias)
        # Never proposed: the special tokens, and rows that the tokenizer has no token for.
        rows = torch.arange(len(output_layer.weight), device=output_layer.weight.device)
        self.barred = rows >= len(self.tokenizer)
        self.barred[self.tokenizer.all_special_ids] = True
        replace_head(self.model, nn.Identity())
        speed_up(self.model)

    def ids(self, text: str) -> list[int]:
        """The tokens of a user's text, in which the names of special tokens are only text."""
        return list(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    @torch.no_grad()
    def states(self, sequences: Sequence[Sequence[int]], positions: Sequence[int]) -> Tensor:
        """What the output layer would get at one position of each of some equally long sequences."""
        batch_size = max(_BATCH_TOKENS // len(sequences[0]), 1)
        batches = zip(ids_tensor(sequences).split(batch_size), ids_tensor(positions).split(batch_size), strict=True)
        return torch.cat([self._batch_states(tokens, wanted) for tokens, wanted in batches])

    def _batch_states(self, tokens: Tensor, positions: Tensor) -> Tensor:
        def keep_positions(module: nn.Module, inputs: object, outputs: dict[str, Tensor]) -> None:
            outputs["last_hidden_state"] = outputs["last_hidden_state"][range(len(tokens)), positions]

        with self.model.base_model.register_forward_hook(keep_positions):
            # With the identity as its output layer, the model's "logits" are that layer's input.
            states: Tensor = self.model(tokens).logits
        return states

    def logits_of(self, states: Tensor, tokens: Sequence[int]) -> Tensor:
        """One token's logit for each state."""
        ids = ids_tensor(tokens)
        logits = (states.float() * self.outputs.rows[ids]).sum(-1)
        return logits if self.outputs.bias is None else logits + self.outputs.bias[ids]
