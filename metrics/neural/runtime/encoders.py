"""Encoders and classifiers, run in batches of similar length."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.architectures import ignores_padding
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import device, load_model, longest_input, pretrained, size_of
from metrics.neural.runtime.packed import Encoded, PackedEncoder, can_pack
from metrics.neural.runtime.tokenizing import load_tokenizer
from metrics.neural.trained import config_of

# On a processor, a batch's states should stay in its cache.
_BATCH_TOKENS = {"cpu": 3072}
_ACCELERATOR_BATCH_TOKENS = 16_384
# On a processor, a smaller batch costs less than padding.
_LEAST_FILL = 0.9


class _Key(NamedTuple):
    """All that a text's result depends on."""

    ids: tuple[int, ...]
    types: tuple[int, ...]


class TextModel:
    """A loaded model that reads whole texts, and its tokenizer. `size` is in bytes, and `longest` in tokens."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.size = size_of(model)
        self.longest = longest_input(tokenizer, model)
        self.pad_id: int | None = getattr(model.config.get_text_config(), "pad_token_id", None)
        self.packed = PackedEncoder(model.base_model) if can_pack(model.config) else None
        if not self.packed:
            speed_up(model)

    def encode(self, texts: Sequence[str], seconds: Sequence[str] | None = None) -> list[Encoded]:
        """Texts, or pairs, cut to the model's length."""
        if not texts:
            return []
        sides = [list(texts)] if seconds is None else [list(texts), list(seconds)]
        whole = self.tokenizer(*sides)
        encoded = []
        for index, ids in enumerate(whole["input_ids"]):
            if len(ids) <= self.longest:
                encoded.append(_row_of(whole, index, truncated=False))
            else:
                alone = [[side[index]] for side in sides]
                shortened = self.tokenizer(*alone, truncation=True, max_length=self.longest)
                encoded.append(_row_of(shortened, 0, truncated=True))
        return encoded

    @torch.inference_mode()
    def each(self, texts: Sequence[Encoded], run: Callable[[list[Encoded]], Sequence[Tensor] | Tensor]) -> list[Tensor]:
        """Run each distinct text once, and return the results on the processor, in the order given."""
        keys = [_Key(tuple(text.ids), tuple(text.types or ())) for text in texts]
        text_of = dict(zip(keys, texts, strict=True))
        longest_first = sorted(text_of, key=lambda key: -len(key.ids))
        results: dict[_Key, Tensor] = {}
        start = 0
        while start < len(longest_first):
            batch = self._next_batch(longest_first, start)
            rows = run([text_of[key] for key in batch])
            for key, row in zip(batch, rows, strict=True):
                results[key] = row.float().cpu()
            start += len(batch)
        return [results[key] for key in keys]

    def _next_batch(self, longest_first: list[_Key], start: int) -> list[_Key]:
        """As many texts from `start` on as fit the device, and are near enough in length."""
        longest = max(len(longest_first[start].ids), 1)
        budget = _BATCH_TOKENS.get(device().type, _ACCELERATOR_BATCH_TOKENS)
        batch = longest_first[start : start + max(budget // longest, 1)]
        if not ignores_padding(self.model.config):
            return [key for key in batch if len(key.ids) == longest]
        if not self.packed and device().type == "cpu":
            return [key for key in batch if len(key.ids) >= int(_LEAST_FILL * longest)]
        return batch

    def padded(self, batch: Sequence[Encoded]) -> dict[str, Tensor]:
        """The model's arguments for a batch, with each text padded at its end."""

        def pad(rows: list[list[int]], value: int = 0) -> Tensor:
            tensors = [torch.tensor(row) for row in rows]
            return pad_sequence(tensors, batch_first=True, padding_value=value).to(device())

        inputs = {
            "input_ids": pad([text.ids for text in batch], self.pad_id or 0),
            "attention_mask": pad([[1] * len(text.ids) for text in batch]),
        }
        if batch[0].types:
            inputs["token_type_ids"] = pad([text.types or [] for text in batch])
        return inputs


def _row_of(tokenised: Any, index: int, *, truncated: bool) -> Encoded:
    """One text of what a tokenizer returned."""
    types = tokenised["token_type_ids"][index] if "token_type_ids" in tokenised else None
    return Encoded(tokenised["input_ids"][index], types, truncated)


def _keep_layers(checkpoint: Checkpoint, config: Any, layers: int) -> None:
    """Change the configuration, so that only the first layers are loaded and run."""
    text = config if config.is_encoder_decoder else config.get_text_config()
    count_name = "encoder_layers" if hasattr(text, "encoder_layers") else "num_hidden_layers"
    count = getattr(text, count_name)
    if layers > count:
        raise InputError(f"The model {checkpoint.name!r} has only {count} layers.")
    setattr(text, count_name, layers)
    # Longformer has a window for each layer.
    if isinstance(getattr(text, "attention_window", None), list):
        text.attention_window = text.attention_window[:layers]


class Encoder(TextModel):
    """Token states after `layers` layers, or after all."""

    def __init__(self, checkpoint: Checkpoint, layers: int | None = None) -> None:
        config = pretrained(AutoConfig, checkpoint)
        if layers is not None:
            _keep_layers(checkpoint, config, layers)
        model = load_model(AutoModel, checkpoint, unused=("pooler", "decoder"), config=config)
        super().__init__(model.encoder if config.is_encoder_decoder else model, load_tokenizer(checkpoint))

    def states(
        self, texts: Sequence[Encoded], keep: Callable[[Tensor], Tensor] = lambda states: states
    ) -> list[Tensor]:
        """`keep` of each text's [token, width] states."""

        def run(batch: list[Encoded]) -> list[Tensor]:
            lengths = [len(text.ids) for text in batch]
            if self.packed:
                return [keep(states.float()) for states in self.packed(batch).split(lengths)]
            rows = self.model(**self.padded(batch)).last_hidden_state
            return [keep(row[:length].float()) for row, length in zip(rows, lengths, strict=True)]

        return self.each(texts, run)


class Classifier(TextModel):
    """A model with a head that gives logits for a whole text or pair."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(*self.load(checkpoint))
        self.name = checkpoint.name

    def load(self, checkpoint: Checkpoint) -> tuple[Any, Any]:
        """The model and its tokenizer."""
        return load_model(AutoModelForSequenceClassification, checkpoint), load_tokenizer(checkpoint)

    def logits(self, texts: Sequence[Encoded]) -> Tensor:
        """The logits as [text, label], in double precision."""
        rows = self.each(texts, self._packed_logits if self.packed else self._library_logits)
        return torch.stack(rows).double() if rows else torch.zeros(0, self.model.config.num_labels)

    def _library_logits(self, batch: list[Encoded]) -> Tensor:
        # A causal model finds the end of a text by its padding token, and BART by counting end tokens.
        config = self.model.config
        uneven = config.is_encoder_decoder and len({text.ids.count(config.eos_token_id) for text in batch}) > 1
        one_by_one = self.pad_id is None or uneven
        groups = [[text] for text in batch] if one_by_one else [batch]
        return torch.cat([self.model(**self.padded(group)).logits for group in groups])

    def _packed_logits(self, batch: list[Encoded]) -> Any:
        assert self.packed
        model = self.model
        # Each head reads only the first token's state. It gets a sequence of that token alone.
        first = self.packed(batch, first_only=True)[:, None]
        if model.config.model_type == "distilbert":
            return model.classifier(model.pre_classifier(first[:, 0]).relu())
        pooler = model.base_model.pooler
        return model.classifier(pooler(first) if pooler else first)

    def label_index(self, *wanted: str) -> int:
        """The first of those labels that the model has. Models of one family differ in the order of their labels."""
        labels = {name.lower(): int(index) for index, name in self.model.config.id2label.items()}
        for name in wanted:
            if name.lower() in labels:
                return labels[name.lower()]
        problem = f"has no label {wanted[0]!r}" if wanted[0] else "has several labels"
        raise InputError(
            f"The model {self.name!r} {problem}. Choose one of: {', '.join(self.model.config.id2label.values())}."
        )


def label_log_probabilities(logits: Tensor, checkpoint: Checkpoint) -> Tensor:
    """[text, label]. The labels of a multi-label model do not exclude each other."""
    problem_type = config_of(checkpoint).get("problem_type")
    if problem_type == "regression" or logits.shape[1] == 1:
        raise InputError(f"The model {checkpoint.name!r} gives numbers, and this use needs a probability.")
    if problem_type == "multi_label_classification":
        return torch.nn.functional.logsigmoid(logits)
    return logits.log_softmax(-1)
