"""A prompt that has been read once, and the ways to go on from it."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import torch
from torch import Tensor
from transformers import EncoderDecoderCache, LogitsProcessorList, TopPLogitsWarper, TypicalLogitsWarper
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
from transformers.modeling_outputs import BaseModelOutput

from generators.runtime.drafts import Draft, Noise, Table, framed, ids_tensor, padded
from generators.runtime.writer import Writer
from generators.texts import Stop, end_of
from metrics.errors import InputError

# The index of each sequence's last position, in [sequence, position] states.
LAST = (slice(None), slice(-1, None))
# From [sequence, token] logits to each sequence's next token.
Choose = Callable[[Tensor], Tensor]
_SCORED_AT_ONCE = 16


def expand_cache(cache: Any, rows: int) -> Any:
    """A key/value cache of one sequence as one of several, with nothing copied and the original left as it is."""
    # transformers offers only a repeat that copies, so this sets the attributes of its caches directly.
    cache = copy(cache)
    if isinstance(cache, EncoderDecoderCache):
        cache.self_attention_cache = expand_cache(cache.self_attention_cache, rows)
        cache.cross_attention_cache = expand_cache(cache.cross_attention_cache, rows)
        return cache
    cache.layers = [copy(layer) for layer in cache.layers]
    for layer in cache.layers:
        layer.keys = layer.keys.expand(rows, -1, -1, -1)
        layer.values = layer.values.expand(rows, -1, -1, -1)
    return cache


def _can_expand(cache: Any) -> bool:
    """Whether it holds keys and values alone, and no recurrent state."""
    if cache is None:
        return False
    if isinstance(cache, EncoderDecoderCache):
        return _can_expand(cache.self_attention_cache)
    return all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in cache.layers)


class Context:
    """A model that has read a prompt, and can score what follows without reading it again.

    `room` is the most tokens that will follow. A surprisal is a negative log-probability, in nats.
    """

    @torch.no_grad()
    def __init__(self, writer: Writer, prompt: Sequence[int], room: int) -> None:
        writer.check_room(len(prompt), room)
        if len(prompt) <= writer.steady_length < len(prompt) + room:
            raise InputError(
                f"The model {writer.checkpoint.name!r} changes its positions after {writer.steady_length:,} tokens, "
                "which this generator cannot follow within one output. Shorten the text, or lower max_tokens."
            )
        self.writer = writer
        self.prompt = list(prompt)
        self._encoded: Tensor | None = None
        decoder_input = prompt
        if writer.is_encoder_decoder:
            self._encoded = writer.model.get_encoder()(ids_tensor([prompt]))[0]
            decoder_input = writer.decoder_start
        output = writer.run(ids_tensor([decoder_input]), LAST, **self.encoder_states(rows=1))
        self.cache: Any = getattr(output, "cache", None)
        if not _can_expand(self.cache):
            raise InputError(
                f"The model {writer.checkpoint.name!r} keeps its past in a form that this generator cannot branch "
                "from. Choose another model, or ordinary decoding such as greedy or nucleus."
            )
        # The logits of the first token after the prompt.
        self.first_logits: Tensor = output.logits[0, 0].float()

    def encoder_states(self, rows: int) -> dict[str, Any]:
        """The arguments that give an encoder-decoder its encoded prompt. A causal model needs none."""
        if self._encoded is None:
            return {}
        return {"encoder_outputs": BaseModelOutput(self._encoded.expand(rows, -1, -1))}

    def logits(self, inputs: Tensor, wanted: Any = slice(None), table: Table | None = None) -> Tensor:
        """The predictions after each of the [sequence, position] tokens or embeddings. See `Writer.run`."""
        rows = len(inputs)
        past = {"cache": expand_cache(self.cache, rows), **self.encoder_states(rows)}
        logits: Tensor = self.writer.run(inputs, wanted, table, **past).logits
        return logits.float()

    def predictions(self, inputs: Tensor) -> Tensor:
        """The logits of each position, and of the one after the last."""
        first = self.first_logits.expand(len(inputs), 1, -1)
        return torch.cat([first, self.logits(inputs)], dim=1)

    @torch.no_grad()
    def surprisals(self, rows: Sequence[Sequence[int]], last: int | None = None) -> list[Tensor]:
        """The surprisal of each row's tokens, or of so many of its `last`. No row may be empty."""
        surprisals = []
        for start in range(0, len(rows), _SCORED_AT_ONCE):
            surprisals += self._batch_surprisals(rows[start : start + _SCORED_AT_ONCE], last)
        return surprisals

    def _batch_surprisals(self, batch: Sequence[Sequence[int]], last: int | None) -> list[Tensor]:
        tokens = padded(batch)
        spans = [range(len(row)) for row in batch]
        if last:
            spans = [span[-last:] for span in spans]
        # This is right for position 0. The later positions that are asked for are overwritten below.
        log_probs = self.first_logits.log_softmax(-1)[tokens]
        later = [(row, position) for row, span in enumerate(spans) for position in span if position > 0]
        if later:
            rows, positions = ids_tensor(later).T
            logits = self.logits(tokens[:, :-1], wanted=(rows, positions - 1)).flatten(0, -2)
            log_probs[rows, positions] = logits.log_softmax(-1)[range(len(later)), tokens[rows, positions]]
        return [-row[span.start : span.stop] for row, span in zip(log_probs, spans, strict=True)]

    def surprisal_after(self, sequences: Sequence[Tensor], following: Sequence[int]) -> Tensor:
        """The total surprisal of the same `following` tokens after each of some [position, width] embeddings."""
        embeddings = self.writer.inputs.rows
        inputs, _ = framed(embeddings[:0], sequences, embeddings[ids_tensor(following[:-1])])
        # The state at a position predicts the token after it.
        positions = ids_tensor([range(len(row) - 1, len(row) - 1 + len(following)) for row in sequences])
        rows = ids_tensor(range(len(sequences)))[:, None]
        log_probs = self.logits(inputs, wanted=(rows, positions)).log_softmax(-1)
        return -log_probs[:, range(len(following)), following].sum(1)

    def soft_surprisal(self, draft: Draft, *, ends: bool) -> Tensor:
        """Each soft sequence's -Σ_t y_t · log p(· | y_<t). With `ends`, the end token after it is included."""
        log_probs = self.predictions(draft.embedded(self.writer.inputs)).log_softmax(-1)
        by_position = (draft.weights * draft.support.taken(log_probs[:, :-1])).sum(-1)
        surprisals = -(by_position * draft.present).sum(-1)
        if not ends:
            return surprisals
        end_log_probs = log_probs[..., self.writer.end].gather(1, ids_tensor(draft.lengths)[:, None])
        return surprisals - end_log_probs[:, 0]


class Continuations:
    """Sequences that grow from one context, a step at a time."""

    def __init__(self, context: Context, rows: int) -> None:
        self._context = context
        self._cache = expand_cache(context.cache, rows)
        # [sequence, token], for the next position.
        self.logits = context.first_logits.expand(rows, -1)

    @torch.no_grad()
    def feed(self, inputs: Tensor) -> None:
        """Append [sequence, position] tokens, or their embeddings."""
        past = {"cache": self._cache, **self._context.encoder_states(len(inputs))}
        self.logits = self._context.writer.run(inputs, LAST, **past).logits[:, 0].float()

    def feed_softly(self, weights: Tensor) -> None:
        """Append one soft token to each sequence: the mean embedding under [sequence, token] weights."""
        table = self._context.writer.inputs
        embeddings = table.mixture(weights.to(table.rows.dtype))
        self.feed(embeddings[:, None])

    def finish(
        self,
        choose: Choose,
        max_tokens: int,
        stop: Stop,
        begun: Sequence[Sequence[int]] = (),
        *,
        greedy_first: bool = False,
    ) -> list[list[int]]:
        """Grow each sequence to its end, and return its tokens.

        `begun` are the tokens already fed, within which no sentence ends.
        With `greedy_first`, the first sequence takes the likeliest tokens whatever `choose` says.
        """
        writer = self._context.writer
        sequences = [list(tokens) for tokens in begun] if begun else [[] for _ in self.logits]
        earliest_ends = [writer.last_character(tokens) for tokens in sequences]
        # For each row of the cache, the sequence that it holds.
        growing = list(range(len(sequences)))
        if stop != "end" and not begun:
            self.logits = self.logits.masked_fill(writer.blank, -torch.inf)

        for length in range(len(sequences[0]) + 1, max_tokens + 1):
            tokens = choose(self.logits)
            if greedy_first and growing[0] == 0:
                tokens[0] = self.logits[0].argmax()
            unfinished_rows = []
            for row, (sequence, token) in enumerate(zip(growing, tokens.tolist(), strict=True)):
                if token in writer.ends:
                    continue
                sequences[sequence].append(token)
                if end_of(writer.text(sequences[sequence]), stop, earliest_ends[sequence]) is None:
                    unfinished_rows.append(row)
            if not unfinished_rows or length == max_tokens:
                break
            if len(unfinished_rows) < len(growing):
                self._cache.batch_select_indices(ids_tensor(unfinished_rows))
                growing = [growing[row] for row in unfinished_rows]
            self.feed(tokens[unfinished_rows, None])
        return sequences


def sampler(noise: Noise, temperature: float = 1, top_k: int = 0, top_p: float = 1, typical_p: float = 1) -> Choose:
    """Sampling under transformers' filters, with the item's own random numbers."""
    filters = LogitsProcessorList()
    if top_p < 1:
        filters.append(TopPLogitsWarper(top_p))
    if typical_p < 1:
        filters.append(TypicalLogitsWarper(typical_p))

    def draw(logits: Tensor) -> Tensor:
        return noise.choice(filters(None, logits / temperature))

    def choose(logits: Tensor) -> Tensor:
        if not 0 < top_k < logits.shape[1]:
            return draw(logits)
        top_logits, top_tokens = logits.topk(top_k)
        return top_tokens.gather(1, draw(top_logits)[:, None])[:, 0]

    return choose


def likeliest(logits: Tensor) -> Tensor:
    """The choice of greedy decoding."""
    return logits.argmax(-1)


def greedy_tokens(context: Context, max_tokens: int, stop: Stop) -> list[int]:
    """What greedy decoding writes after the prompt."""
    (tokens,) = Continuations(context, rows=1).finish(likeliest, max_tokens, stop)
    return tokens
