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

LAST = (slice(None), slice(-1, None))
# From [sequence, token] logits to each sequence's next token.
Choose = Callable[[Tensor], Tensor]
_SCORED_AT_ONCE = 16


def spread(cache: Any, rows: int) -> Any:
    """A cache of one sequence as one of several, with nothing copied and the original left as it is."""
    cache = copy(cache)
    if isinstance(cache, EncoderDecoderCache):
        cache.self_attention_cache = spread(cache.self_attention_cache, rows)
        cache.cross_attention_cache = spread(cache.cross_attention_cache, rows)
        return cache
    cache.layers = [copy(layer) for layer in cache.layers]
    for layer in cache.layers:
        layer.keys, layer.values = layer.keys.expand(rows, -1, -1, -1), layer.values.expand(rows, -1, -1, -1)
    return cache


def _can_spread(cache: Any) -> bool:
    """Whether it holds keys and values alone, and no recurrent state."""
    if isinstance(cache, EncoderDecoderCache):
        return _can_spread(cache.self_attention_cache)
    return cache is not None and all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in cache.layers)


class Context:
    @torch.no_grad()
    def __init__(self, writer: Writer, prompt: Sequence[int], room: int) -> None:
        writer.check_room(len(prompt), room)
        if len(prompt) <= writer.steady_length < len(prompt) + room:
            raise InputError(
                f"The model {writer.checkpoint.name!r} changes its positions after {writer.steady_length:,} tokens, "
                "which this generator cannot follow within one output. Shorten the text, or lower max_tokens."
            )
        self.writer, self.prompt = writer, list(prompt)
        self._encoded = writer.model.get_encoder()(ids_tensor([prompt]))[0] if writer.encodes else None
        read = writer.run(ids_tensor([writer.opening if writer.encodes else prompt]), LAST, **self.encoder_states(1))
        self.cache: Any = getattr(read, "cache", None)
        if not _can_spread(self.cache):
            raise InputError(
                f"The model {writer.checkpoint.name!r} keeps its past in a form that this generator cannot branch "
                "from. Choose another model, or ordinary decoding such as greedy or nucleus."
            )
        # Of the first token.
        self.first: Tensor = read.logits[0, 0].float()

    def encoder_states(self, rows: int) -> dict[str, Any]:
        return {} if self._encoded is None else {"encoder_outputs": BaseModelOutput(self._encoded.expand(rows, -1, -1))}

    def logits(self, inputs: Tensor, wanted: Any = slice(None), table: Table | None = None) -> Tensor:
        """The predictions after each of the [sequence, position] tokens or embeddings."""
        past = {"cache": spread(self.cache, len(inputs)), **self.encoder_states(len(inputs))}
        return self.writer.run(inputs, wanted, table, **past).logits.float()  # type: ignore[no-any-return]

    def predictions(self, inputs: Tensor) -> Tensor:
        """The logits of each position, and of the one after the last."""
        return torch.cat([self.first.expand(len(inputs), 1, -1), self.logits(inputs)], 1)

    @torch.no_grad()
    def surprisals(self, rows: Sequence[Sequence[int]], last: int | None = None) -> list[Tensor]:
        """The negative log-probability of each row's tokens, or of so many of its last. No row may be empty."""
        results = []
        for start in range(0, len(rows), _SCORED_AT_ONCE):
            batch = rows[start : start + _SCORED_AT_ONCE]
            tokens, spans = padded(batch), [range(len(row))[-(last or len(row)) :] for row in batch]
            table = self.first.log_softmax(-1)[tokens]
            if later := [(row, at) for row, span in enumerate(spans) for at in span if at]:
                chosen, places = ids_tensor(later).T
                logs = self.logits(tokens[:, :-1], (chosen, places - 1)).flatten(0, -2).log_softmax(-1)
                table[chosen, places] = logs[range(len(later)), tokens[chosen, places]]
            results += [-row[span.start : span.stop] for row, span in zip(table, spans, strict=True)]
        return results

    def surprisal_after(self, sequences: Sequence[Tensor], following: Sequence[int]) -> Tensor:
        """The negative log-likelihood of the same tokens after each of some [position, width] embeddings."""
        rows = self.writer.inputs.rows
        inputs, _ = framed(rows[:0], sequences, rows[ids_tensor(following[:-1])])
        places = ids_tensor([range(len(row) - 1, len(row) + len(following) - 1) for row in sequences])
        logs = self.logits(inputs, (ids_tensor(range(len(sequences)))[:, None], places)).log_softmax(-1)
        return -logs[:, range(len(following)), following].sum(1)

    def soft_surprisal(self, draft: Draft, *, ends: bool) -> Tensor:
        """Each sequence's negative log-likelihood. With `ends`, that of the end token after it is included."""
        logs = self.predictions(draft.embedded(self.writer.inputs)).log_softmax(-1)
        totals = ((draft.weights * draft.support.taken(logs[:, :-1])).sum(-1) * draft.present).sum(-1)
        return -totals - logs[..., self.writer.end].gather(1, ids_tensor(draft.lengths)[:, None])[:, 0] * ends


class Walk:
    """Sequences that grow from one context, a step at a time."""

    def __init__(self, context: Context, rows: int) -> None:
        self._context, self._cache = context, spread(context.cache, rows)
        # [sequence, token], for the next position.
        self.logits = context.first.expand(rows, -1)

    @torch.no_grad()
    def feed(self, inputs: Tensor) -> None:
        """[sequence, position] tokens, or their embeddings."""
        past = {"cache": self._cache, **self._context.encoder_states(len(inputs))}
        self.logits = self._context.writer.run(inputs, LAST, **past).logits[:, 0].float()

    def feed_softly(self, weights: Tensor) -> None:
        table = self._context.writer.inputs
        self.feed(table.mixture(weights.to(table.rows.dtype))[:, None])

    def finish(
        self, choose: Choose, longest: int, stop: Stop, begun: Sequence[Sequence[int]] = (), greedy_first: bool = False
    ) -> list[list[int]]:
        """Each sequence's tokens, up to its end. `begun` are those already fed, within which no sentence ends."""
        writer = self._context.writer
        rows = [list(row) for row in begun] or [[] for _ in self.logits]
        earliest = [max(len(writer.text(row)) - 1, 0) for row in rows]
        growing = list(range(len(rows)))
        if stop != "end" and not begun:
            self.logits = self.logits.masked_fill(writer.blank, -torch.inf)
        for remaining in reversed(range(longest - len(rows[0]))):
            tokens, kept = choose(self.logits), []
            if greedy_first and growing[0] == 0:
                tokens[0] = self.logits[0].argmax()
            for place, (row, token) in enumerate(zip(growing, tokens.tolist(), strict=True)):
                if token not in writer.ends:
                    rows[row].append(token)
                    if end_of(writer.text(rows[row]), stop, earliest[row]) is None:
                        kept.append(place)
            if not kept or not remaining:
                break
            if len(kept) < len(growing):
                self._cache.batch_select_indices(ids_tensor(kept))
                growing = [growing[place] for place in kept]
            self.feed(tokens[kept, None])
        return rows


def sampler(noise: Noise, temperature: float = 1, top_k: int = 0, top_p: float = 1, typical_p: float = 1) -> Choose:
    """transformers' filters, with the item's own random numbers."""
    filters: list[Any] = [TopPLogitsWarper(top_p)] if top_p < 1 else []
    filters += [TypicalLogitsWarper(typical_p)] if typical_p < 1 else []

    def choose(logits: Tensor) -> Tensor:
        kept, tokens = logits.topk(top_k) if 0 < top_k < logits.shape[1] else (logits, None)
        drawn = noise.choice(LogitsProcessorList(filters)(None, kept / temperature))
        return drawn if tokens is None else tokens.gather(1, drawn[:, None])[:, 0]

    return choose


def likeliest(logits: Tensor) -> Tensor:
    return logits.argmax(-1)
