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

# It stands for the prompt in a chat template, and occurs in no template's own text.
_PLACEHOLDER = "\x00text\x00"
_LONGEST_IF_UNSTATED = 4096
_DECODER_START_TOKENS = ("decoder_start_token_id", "forced_bos_token_id")
_SPECIAL_TOKENS = ("bos_token_id", "eos_token_id", *_DECODER_START_TOKENS)


class Tokenization:
    """How a model's prompts and outputs become tokens."""

    def __init__(self, tokenizer: Any, config: Any, *, chats: bool) -> None:
        self.tokenizer = tokenizer
        self.is_encoder_decoder = bool(config.is_encoder_decoder)
        # Whether prompts are put in the chat template.
        self.chats = chats and not self.is_encoder_decoder and bool(tokenizer.chat_template)
        self.end: int = tokenizer.eos_token_id
        self.start: int = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id

    @property
    def padding_side(self) -> str:
        """A causal model goes on from the last position, so its padding stands before the prompt."""
        return "right" if self.is_encoder_decoder else "left"

    def ids(self, text: str) -> list[int]:
        """The tokens of a user's text, in which the names of special tokens are only text."""
        return list(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    def continuation(self, text: str) -> list[int]:
        """The tokens of a text as it stands after the prompt. A plain causal model puts a space between the two."""
        if not text:
            return []
        if self.is_encoder_decoder or self.chats:
            return self.ids(text)
        return self.ids(f" {text}")

    def word(self, word: str) -> list[int]:
        """The tokens of a word as it stands within a sentence."""
        return self.ids(f"a {word}")[len(self.ids("a")) :]

    def text(self, ids: Sequence[int]) -> str:
        """The text of some tokens, without the special ones."""
        return str(self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False))

    def last_character(self, ids: Sequence[int]) -> int:
        """The index of the last character of the tokens' text, or 0 if there is none."""
        return max(len(self.text(ids)) - 1, 0)

    def prompt_ids(self, template: str, **parts: str) -> list[int]:
        """A whole prompt's tokens: the filled template within the frame."""
        before, after = self.frame
        return before + self.template_ids(template, **parts) + after

    def template_ids(self, template: str, **parts: str) -> list[int]:
        """The tokens of a filled template. Its {end} is the end token, but an {end} within a part is only text."""
        first, *others = template.split("{end}")
        tokens = self.ids(fill(first, **parts))
        for segment in others:
            tokens += [self.end, *self.ids(fill(segment, **parts))]
        return tokens

    def reversed_prompt(self, right_context: str) -> list[int]:
        """What a right-to-left model has read when it comes to the end of the output."""
        return [self.start, *reversed(self.continuation(right_context))]

    @cached_property
    def frame(self) -> tuple[list[int], list[int]]:
        """The tokens that go before and after a prompt."""
        if self.is_encoder_decoder:
            return special_tokens_around(self.tokenizer)
        if not self.chats:
            return [self.start], []
        chat = chat_prompt(self.tokenizer, _PLACEHOLDER)
        before, after = self.tokenizer(chat.split(_PLACEHOLDER), add_special_tokens=False)["input_ids"]
        return before, after

    @cached_property
    def token_texts(self) -> list[str]:
        """Each token's text, with any space that it puts before itself."""
        # Some tokenizers drop the space at the start of a text, so each token is decoded after a word.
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
        for token, text in enumerate(self.token_texts):
            word = text[1:]
            if text.startswith(" ") and word.isalpha() and word.islower():
                forms[simplemma.lemmatize(word, "en")].append(token)
        return dict(forms)


def special_tokens_around(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The special tokens that a tokenizer puts before and after a text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids = encoded["input_ids"]
    in_text = [position for position, special in enumerate(encoded["special_tokens_mask"]) if not special]
    return ids[: in_text[0]], ids[in_text[-1] + 1 :]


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

    @contextmanager
    def limited_to(self, wanted: Any, table: Table) -> Iterator[None]:
        whole_table = self.table
        self.wanted = wanted
        self.table = table
        try:
            yield
        finally:
            self.wanted = slice(None)
            self.table = whole_table

    def forward(self, states: Tensor) -> Tensor:
        logits: Tensor = self.table.scores(states[self.wanted].contiguous())
        return logits


def replace_head(model: Any, head: nn.Module) -> None:
    """Put a module in place of the model's output layer, whatever that layer is called."""
    old_head = model.get_output_embeddings()
    name = next(name for name, module in model.named_modules() if module is old_head)
    model.set_submodule(name, head)


@contextmanager
def stand_in_tokens(model: Any, embeddings: Tensor) -> Iterator[Tensor]:
    """Tokens for which the model, within this block, looks up the given embeddings.

    Unlike `inputs_embeds`, this keeps whatever a model does to its embeddings after looking them up.
    """
    with model.get_input_embeddings().register_forward_hook(lambda *_: embeddings):
        yield torch.zeros(embeddings.shape[:2], dtype=torch.long, device=device())


class Writer(Tokenization):
    """The language model that a generator writes with, and its tokenizer.

    A constraint's `soft` gets it, to learn which tokens to ask for: see `word`, `continuation` and `matching`.

    Args:
        checkpoint: A causal or encoder-decoder model.
        chats: Whether to put prompts in the model's chat template, if it has one.

    Attributes:
        inputs: The embedding of each token.
        outputs: The output layer, with a row for each token.
        ends: Every token that ends a text.
        decoder_start: The tokens with which an encoder-decoder's output begins.
    """

    def __init__(self, checkpoint: Checkpoint, chats: bool) -> None:
        config = pretrained(AutoConfig, checkpoint)
        refuse_masked(checkpoint, config)
        super().__init__(load_tokenizer(checkpoint), config, chats=chats)
        self.checkpoint = checkpoint
        self.model = load_model(AutoModelForSeq2SeqLM if self.is_encoder_decoder else AutoModelForCausalLM, checkpoint)
        # Gradients need a transposed copy of the weights.
        self.size = 2 * size_of(self.model)
        self.longest = stated_length(config) if stated_length(config) < UNLIMITED else _LONGEST_IF_UNSTATED
        self.steady_length = steady_length(config)

        # Only the special tokens are kept: a checkpoint's own sampling settings and penalties would apply unseen.
        special = {name: getattr(self.model.generation_config, name, None) for name in _SPECIAL_TOKENS}
        stated_ends = ids_tensor(special["eos_token_id"] or []).flatten().tolist()
        self.ends = {self.end, *stated_ends}
        special |= {"eos_token_id": sorted(self.ends), "pad_token_id": self.end}
        self.model.generation_config = GenerationConfig(**special)
        start_tokens = [special[name] for name in _DECODER_START_TOKENS]
        self.decoder_start = [token for token in start_tokens if token is not None]

        output_layer = self.model.get_output_embeddings()
        self.outputs = Table(output_layer.weight.data, output_layer.bias)
        self.inputs = self._input_table()
        self._head = _Head(self.outputs)
        self._matches: dict[str, Tensor] = {}
        replace_head(self.model, self._head)
        speed_up(self.model, few_rows=True)

    @property
    def _decoder(self) -> Any:
        return self.model.get_decoder() if self.is_encoder_decoder else self.model

    def _input_table(self) -> Table:
        layer = self._decoder.get_input_embeddings()
        rows = layer.weight.data
        # Some embedding layers scale their rows.
        if type(layer) is not nn.Embedding:
            rows = layer(torch.arange(len(rows), device=device()))
        is_tied = rows.is_set_to(self.outputs.rows) and self.outputs.bias is None
        return self.outputs if is_tied else Table(rows)

    def matching(self, pattern: str) -> Tensor:
        """A flag for each token: whether its text has a match of this regular expression, or it has no text."""
        if pattern not in self._matches:
            flags = [not text or bool(re.search(pattern, text)) for text in self.token_texts]
            rows_without_token = len(self.outputs.rows) - len(flags)
            self._matches[pattern] = ids_tensor(flags + [True] * rows_without_token).bool()
        return self._matches[pattern]

    @property
    def blank(self) -> Tensor:
        """Flags the tokens that cannot begin a line or a sentence."""
        return self.matching(r"\n")

    def until_end(self, ids: Sequence[int]) -> tuple[int, ...]:
        """The tokens before the first end token."""
        return tuple(takewhile(lambda token: token not in self.ends, ids))

    def check_room(self, prompt: int, output: int) -> None:
        """Refuse a prompt and an output of these lengths if the model cannot take them."""
        needed = max(prompt, output) if self.is_encoder_decoder else prompt + output
        if needed > self.longest:
            raise InputError(
                f"The model {self.checkpoint.name!r} takes {self.longest:,} tokens. The prompt has {prompt:,}, "
                f"and the output may have {output:,}. Shorten the text, or lower max_tokens."
            )

    def run(self, inputs: Tensor, wanted: Any = slice(None), table: Table | None = None, **others: Any) -> Any:
        """The model's output for [sequence, position] tokens, or for their embeddings.

        Only the `wanted` index of the states gets logits, for the tokens in `table`. The `others` go to the model.
        """
        argument = "decoder_input_ids" if self.is_encoder_decoder else "input_ids"
        with ExitStack() as stack:
            if inputs.is_floating_point():
                inputs = stack.enter_context(stand_in_tokens(self._decoder, inputs))
            stack.enter_context(self._head.limited_to(wanted, table or self.outputs))
            return self.model(**{argument: inputs}, use_cache=True, **others)
