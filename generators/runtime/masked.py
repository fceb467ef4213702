"""A masked language model, as the proposal and the fluency term of Mix and Match."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM

from generators.runtime.drafts import Table, ids_tensor
from generators.runtime.writer import replace_head, surroundings
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import load_model, longest_input, size_of
from metrics.neural.runtime.tokenizing import load_tokenizer

_BATCH_TOKENS = 2048


class MaskedModel:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model, self.tokenizer = load_model(AutoModelForMaskedLM, checkpoint), load_tokenizer(checkpoint)
        self.size, self.longest = size_of(self.model), longest_input(self.tokenizer, self.model)
        self.mask: int = self.tokenizer.mask_token_id
        self.frame = surroundings(self.tokenizer)
        layer = self.model.get_output_embeddings()
        self.outputs = Table(layer.weight.data, layer.bias)
        self.barred = torch.arange(len(layer.weight), device=layer.weight.device) >= len(self.tokenizer)
        self.barred[self.tokenizer.all_special_ids] = True
        replace_head(self.model, nn.Identity())
        speed_up(self.model)

    def ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    @torch.no_grad()
    def states(self, sequences: Sequence[Sequence[int]], positions: Sequence[int]) -> Tensor:
        """What the output layer would get at one position of each of some equally long sequences."""
        tokens, size = ids_tensor(sequences), max(_BATCH_TOKENS // len(sequences[0]), 1)
        return torch.cat(list(map(self._states, tokens.split(size), ids_tensor(positions).split(size))))

    def _states(self, tokens: Tensor, positions: Tensor) -> Tensor:
        def keep(module: nn.Module, inputs: object, outputs: dict[str, Tensor]) -> None:
            outputs["last_hidden_state"] = outputs["last_hidden_state"][range(len(tokens)), positions]

        with self.model.base_model.register_forward_hook(keep):
            return self.model(tokens).logits  # type: ignore[no-any-return]

    def logits_of(self, states: Tensor, tokens: Sequence[int]) -> Tensor:
        """One token's logit for each state."""
        ids, table = ids_tensor(tokens), self.outputs
        return (states.float() * table.rows[ids]).sum(-1) + (0 if table.bias is None else table.bias[ids])
