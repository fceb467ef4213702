"""Sentence embeddings, as sentence-transformers computes them from a model's settings."""

from collections.abc import Callable, Sequence
from pickle import UnpicklingError

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import normalizers
from torch import Tensor, nn

from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.encoders import Encoder
from metrics.neural.runtime.loading import device, longest_input
from metrics.neural.runtime.packed import Encoded
from metrics.neural.sentence_settings import Dense, LayerNorm, PoolingMode, Step, sentence_settings

# From [token, width] states, and each token's position counted from 1, to one vector.
_POOLS: dict[PoolingMode, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda states, positions: states[0],
    "lasttoken": lambda states, positions: states[-1],
    "max": lambda states, positions: states.amax(0),
    "mean": lambda states, positions: states.mean(0),
    "mean_sqrt_len_tokens": lambda states, positions: states.sum(0) / len(states) ** 0.5,
    "weightedmean": lambda states, positions: positions @ states / positions.sum(),
}


# The attributes of these two modules are keys in the weights that sentence-transformers stores.


class _Dense(nn.Module):
    def __init__(self, settings: Dense) -> None:
        super().__init__()
        self.linear = nn.Linear(settings.in_features, settings.out_features, settings.bias)
        self.activation = getattr(nn, settings.activation_function.rpartition(".")[2])()
        self.residual: nn.Module | None = None
        if settings.use_residual and settings.in_features == settings.out_features:
            self.residual = nn.Identity()
        elif settings.use_residual:
            self.residual = nn.Linear(settings.in_features, settings.out_features, bias=False)

    def forward(self, vector: Tensor) -> Tensor:
        output: Tensor = self.activation(self.linear(vector))
        return output if self.residual is None else output + self.residual(vector)


class _LayerNorm(nn.Module):
    def __init__(self, settings: LayerNorm) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(settings.dimension)

    def forward(self, vector: Tensor) -> Tensor:
        output: Tensor = self.norm(vector)
        return output


def _stored_weights(checkpoint: Checkpoint, folder: str) -> dict[str, Tensor]:
    """The weights in either format. There are none if the folder has no such file."""
    if path := checkpoint.file(f"{folder}/model.safetensors"):
        return load_file(path)
    if path := checkpoint.file(f"{folder}/pytorch_model.bin"):
        weights: dict[str, Tensor] = torch.load(path, "cpu", weights_only=True)
        return weights
    return {}


def _load_step(checkpoint: Checkpoint, folder: str, settings: Step) -> Callable[[Tensor], Tensor]:
    if not isinstance(settings, Dense | LayerNorm):
        return lambda vector: nn.functional.normalize(vector, dim=-1)
    module = _Dense(settings) if isinstance(settings, Dense) else _LayerNorm(settings)
    try:
        module.load_state_dict(_stored_weights(checkpoint, folder))
    except (RuntimeError, EOFError, SafetensorError, UnpicklingError):
        raise checkpoint.unreadable(f"weights file in {folder}") from None
    return module.requires_grad_(False).to(device())


class SentenceEncoder(Encoder):
    """An encoder with its model's prompt, pooling and later steps."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._settings = sentence_settings(checkpoint)
        super().__init__(checkpoint)
        reading = self._settings.reading
        prompt = self._settings.prompt
        if reading.max_seq_length:
            self.tokenizer.model_max_length = reading.max_seq_length
            self.longest = longest_input(self.tokenizer, self.model)
        if reading.do_lower_case:
            self._lower_case()
        self._steps = [_load_step(checkpoint, folder, step) for folder, step in self._settings.steps.items()]
        self.prompt_ids: list[int] = self.tokenizer(prompt, add_special_tokens=False)["input_ids"]
        # How many of a text's first tokens the pooling leaves out.
        self._unpooled = 0
        if prompt and not self._settings.pooling.include_prompt:
            # The library counts the tokens of the prompt alone, with any that open a text.
            alone = self.encode([prompt])[0].ids
            self._unpooled = len(alone) - 1 if alone[-1] in self.tokenizer.all_special_ids else len(alone)

    def _lower_case(self) -> None:
        if not self.tokenizer.is_fast:
            self.tokenizer.do_lower_case = True
            return
        backend = self.tokenizer.backend_tokenizer
        own_steps = [] if backend.normalizer is None else [backend.normalizer]
        backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own_steps])

    def tokens(self, texts: Sequence[str]) -> list[Encoded]:
        """The texts after the model's prompt, cut to its length."""
        # Some tokenizers would give an empty text no token at all.
        return self.encode([self._settings.prompt + (text.strip() or " ") for text in texts])

    def embedding(self, states: Tensor) -> Tensor:
        """The sentence's vector, from its [token, width] states, which include those of the prompt."""
        pooled = states[self._unpooled :]
        if not len(pooled):
            pooled = torch.zeros_like(states[:1])
        positions = self._unpooled + 1 + torch.arange(len(pooled), dtype=states.dtype, device=states.device)
        vector = torch.cat([_POOLS[mode](pooled, positions) for mode in self._settings.pooling.modes])
        for step in self._steps:
            vector = step(vector)
        return vector[: self._settings.dimensions]
