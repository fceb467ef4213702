"""A causal, chat or encoder-decoder model that takes tokens or soft embeddings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import takewhile
from typing import Any

import simplemma
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig

from generators.runtime.drafts import Table, ids_tensor
from generators.texts import fill
from metrics.errors import InputError
from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.architectures import UNLIMITED, refuse_masked, stated_length, steady_length
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import device, load_model, pretrained, size_of
from metrics.neural.runtime.tokenizing import chat_prompt, load_tokenizer

_PLACE = "\x00text\x00"
_LONGEST_IF_UNSTATED = 4096
_SPECIAL_TOKENS = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")


class Spelling:
    """How a model's prompts and outputs become tokens."""

    def __init__(self, tokenizer: Any, config: Any, *, chats: bool) -> None:
        self.tokenizer, self.encodes = tokenizer, bool(config.is_encoder_decoder)
        self.chats = chats and not self.encodes and bool(tokenizer.chat_template)
        self.end: int = tokenizer.eos_token_id
        self.start: int = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id

    def ids(self, text: str) -> list[int]:
        """A user's text, in which the names of special tokens are only text."""
        return list(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    def continuation(self, text: str) -> list[int]:
        """A text as it stands after other text."""
        return self.ids(text if self.encodes or self.chats else f" {text}") if text else []

    def word(self, word: str) -> list[int]:
        """As it stands within a sentence."""
        return self.ids(f"a {word}")[len(self.ids("a")) :]

    def text(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def filled(self, template: str, **parts: str) -> list[int]:
        """A whole prompt's tokens."""
        before, after = self.frame
        return before + self.spelled(template, **parts) + after

    def spelled(self, template: str, **parts: str) -> list[int]:
        pieces = [fill(piece, **parts) for piece in template.split("{end}")]
        return [token for piece in pieces for token in (self.end, *self.ids(piece))][1:]

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens that go around a prompt."""
        if self.encodes:
            return surroundings(self.tokenizer)
        if not self.chats:
            return [self.start], []
        chat = chat_prompt(self.tokenizer, _PLACE)
        before, after = self.tokenizer(chat.split(_PLACE), add_special_tokens=False)["input_ids"]
        return before, after

    @cached_property
    def pieces(self) -> list[str]:
        """Each token's text, with any space that it puts before itself."""
        anchor = self.ids("a")
        decoded = self.tokenizer.batch_decode(
            [[*anchor, token] for token in range(len(self.tokenizer))],
            skip_special_tokens=True,
            clean_up_tokenization_spaces=False,
        )
        return [text[text.find("a") + 1 :] for text in decoded]

    @cached_property
    def inflections(self) -> dict[str, list[int]]:
        """For each English lemma, the tokens that are forms of it."""
        forms = defaultdict(list)
        for token, piece in enumerate(self.pieces):
            if piece[:1] == " " and piece[1:].isalpha() and piece.islower():
                forms[simplemma.lemmatize(piece[1:], "en")].append(token)
        return dict(forms)


def surroundings(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The special tokens that a tokenizer puts before and after a text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


class _Head(nn.Module):
    """An output layer that can be limited to some positions and some tokens."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.table = table
        self.wanted: Any = slice(None)

    @property
    def weight(self) -> Tensor:
        """Some models ask their output layer for its precision."""
        return self.table.rows

    def forward(self, states: Tensor) -> Any:
        return self.table.scores(states[self.wanted].contiguous())


def replace_head(model: Any, head: nn.Module) -> None:
    old = model.get_output_embeddings()
    model.set_submodule(next(name for name, module in model.named_modules() if module is old), head)


@contextmanager
def reading(model: Any, embeddings: Tensor) -> Iterator[Tensor]:
    """Stand-in tokens, for which the model looks up these embeddings.

    Unlike `inputs_embeds`, this keeps whatever a model does to its embeddings after looking them up.
    """
    with model.get_input_embeddings().register_forward_hook(lambda *_: embeddings):
        yield torch.zeros(embeddings.shape[:2], dtype=torch.long, device=device())


class Writer(Spelling):
    def __init__(self, checkpoint: Checkpoint, chats: bool) -> None:
        config = pretrained(AutoConfig, checkpoint)
        refuse_masked(checkpoint, config)
        super().__init__(load_tokenizer(checkpoint), config, chats=chats)
        model = load_model(AutoModelForSeq2SeqLM if self.encodes else AutoModelForCausalLM, checkpoint)
        self.model, self.checkpoint = model, checkpoint
        # Gradients need a transposed copy of the weights.
        self.size = 2 * size_of(model)
        self.longest = stated_length(config) if stated_length(config) < UNLIMITED else _LONGEST_IF_UNSTATED
        self.steady_length = steady_length(config)
        # A checkpoint's own sampling settings and penalties would apply unseen.
        special = {name: getattr(model.generation_config, name, None) for name in _SPECIAL_TOKENS}
        self.ends = {self.end, *ids_tensor(special["eos_token_id"] or []).flatten().tolist()}
        special |= {"eos_token_id": sorted(self.ends), "pad_token_id": self.end}
        model.generation_config = GenerationConfig(**special)
        self.opening = [token for name in _SPECIAL_TOKENS[2:] if (token := special[name]) is not None]

        layer = model.get_output_embeddings()
        self.outputs = Table(layer.weight.data, layer.bias)
        self._head = _Head(self.outputs)
        embedding = (model.get_decoder() if self.encodes else model).get_input_embeddings()
        # Some embedding layers scale their rows.
        rows = embedding.weight.data
        rows = rows if type(embedding) is nn.Embedding else embedding(torch.arange(len(rows), device=device()))
        self.inputs = self.outputs if rows.is_set_to(self.outputs.rows) and layer.bias is None else Table(rows)
        self._matches: dict[str, Tensor] = {}
        replace_head(model, self._head)
        speed_up(model, few_rows=True)

    def matching(self, pattern: str) -> Tensor:
        """Flags the tokens whose text has the pattern, and those with no text."""
        if pattern not in self._matches:
            flags = [not piece or bool(re.search(pattern, piece)) for piece in self.pieces]
            self._matches[pattern] = ids_tensor(flags + [True] * (len(self.outputs.rows) - len(flags))).bool()
        return self._matches[pattern]

    @property
    def blank(self) -> Tensor:
        """The tokens that cannot begin a line or a sentence."""
        return self.matching(r"\n")

    def until_end(self, ids: Sequence[int]) -> tuple[int, ...]:
        return tuple(takewhile(lambda token: token not in self.ends, ids))

    def check_room(self, prompt: int, output: int) -> None:
        if (max(prompt, output) if self.encodes else prompt + output) > self.longest:
            raise InputError(
                f"The model {self.checkpoint.name!r} takes {self.longest:,} tokens. The prompt has {prompt:,}, "
                f"and the output may have {output:,}. Shorten the text, or lower max_tokens."
            )

    def run(self, inputs: Tensor, wanted: Any = slice(None), table: Table | None = None, **others: Any) -> Any:
        """The model's output for [sequence, position] tokens, or for their embeddings.

        Only the `wanted` index of the states gets logits, for the tokens in `table`.
        """
        with ExitStack() as undo:
            if inputs.is_floating_point():
                inputs = undo.enter_context(reading(self.model.get_decoder() if self.encodes else self.model, inputs))
            undo.callback(vars(self._head).update, wanted=slice(None), table=self.outputs)
            self._head.wanted, self._head.table = wanted, table or self.outputs
            return self.model(
                **{"decoder_input_ids" if self.encodes else "input_ids": inputs}, use_cache=True, **others
            )
