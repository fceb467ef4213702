"""Causal language models, with every prefix that sequences share computed once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, DynamicCache

from metrics.neural.checkpoints import Checkpoint
from metrics.neural.runtime.architectures import refuse_masked, shares_prefixes
from metrics.neural.runtime.linear import speed_up
from metrics.neural.runtime.loading import device, load_model, longest_input, size_of
from metrics.neural.runtime.tokenizing import load_tokenizer

T = TypeVar("T")
# A pack is closed once it has this many tokens to compute.
_PACK_TOKENS = 512
# A sequence's mask takes memory by the square of its length, whatever the model allows.
_LONGEST = 8192


class Query(NamedTuple):
    """A sequence to run."""

    ids: tuple[int, ...]
    # The predictions made from this position on are wanted.
    first: int


class _Piece(NamedTuple):
    query: Query
    # How many of its tokens the query before has computed.
    shared: int

    @property
    def new_tokens(self) -> tuple[int, ...]:
        """The tokens that are left to compute."""
        return self.query.ids[self.shared :]


class _Row(NamedTuple):
    """A pack laid out as one sequence, which follows the tokens in the cache."""

    tokens: list[int]
    # Each token's position in its own query.
    positions: list[int]
    # [new token, cached or new token]: True where the first may not attend to the second.
    masked: Tensor
    # The new tokens whose predictions are wanted.
    wanted: list[int]
    # Where the last query's tokens stand among the cached and the new ones.
    last_query: list[int]


def _common_prefix_length(first: Sequence[int], second: Sequence[int]) -> int:
    for length, (ours, theirs) in enumerate(zip(first, second, strict=False)):
        if ours != theirs:
            return length
    return min(len(first), len(second))


def _lay_out(pack: list[_Piece], cached: int) -> _Row:
    """A row in which each token sees only its own query's past."""
    new = sum(len(piece.new_tokens) for piece in pack)
    masked = torch.ones(new, cached + new, dtype=torch.bool)
    # Where the current query's tokens stand among the cached and the new ones.
    path = list(range(cached))
    tokens: list[int] = []
    positions: list[int] = []
    wanted: list[int] = []
    for piece in pack:
        query, shared = piece
        start = len(tokens)
        stop = start + len(piece.new_tokens)
        # A token sees the shared prefix, and its own piece up to itself.
        masked[start:stop, path[:shared]] = False
        masked[start:stop, cached + start : cached + stop].triu_(1)
        path[shared:] = range(cached + start, cached + stop)
        tokens += piece.new_tokens
        positions += range(shared, len(query.ids))
        wanted += range(start + query.first - shared, stop)
    return _Row(tokens, positions, masked, wanted, last_query=path)


class LanguageModel:
    """A loaded model and its tokenizer. `size` is in bytes, and `longest` in tokens."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model = load_model(AutoModelForCausalLM, checkpoint)
        self.tokenizer = load_tokenizer(checkpoint)
        refuse_masked(checkpoint, self.model.config)
        self.size = size_of(self.model)
        self.longest = min(longest_input(self.tokenizer, self.model), _LONGEST)
        self._shares = shares_prefixes(self.model.config)
        speed_up(self.model.base_model)

    def ids(self, text: str) -> list[int]:
        """A user's text, in which the names of special tokens are only text."""
        return list(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    @torch.inference_mode()
    def read(self, queries: Sequence[Query], keep: Callable[[Query, Tensor], T]) -> list[T]:
        """`keep(query, log-probabilities)` for each query; these are [position from `first` on, next token]."""
        results: dict[Query, T] = {}
        cache = DynamicCache()
        for pack in self._packs(sorted(set(queries))):
            for piece, logits in zip(pack, self._forward(pack, cache), strict=True):
                results[piece.query] = keep(piece.query, logits.float().log_softmax(-1))
        return [results[query] for query in queries]

    def _packs(self, queries: list[Query]) -> Iterator[list[_Piece]]:
        """The queries in groups that run together. Sorted, each query shares the most with the one before it."""
        if not self._shares:
            for query in queries:
                yield [_Piece(query, shared=0)]
            return
        pack: list[_Piece] = []
        previous: tuple[int, ...] = ()
        for query in queries:
            # A position whose prediction is wanted is always computed anew.
            pack.append(_Piece(query, _common_prefix_length(previous, query.ids[: query.first])))
            previous = query.ids
            if sum(len(piece.new_tokens) for piece in pack) >= _PACK_TOKENS:
                yield pack
                pack = []
        if pack:
            yield pack

    def _forward(self, pack: list[_Piece], cache: Any) -> Sequence[Tensor]:
        """Each query's wanted logits. Afterwards the cache holds the last query, for the next pack to share."""
        row = _lay_out(pack, cache.get_seq_length())
        inputs: dict[str, Any] = {"input_ids": torch.tensor([row.tokens], device=device()), "use_cache": self._shares}
        if self._shares:
            mask = torch.zeros(row.masked.shape, dtype=self.model.dtype).masked_fill_(row.masked, -torch.inf)
            inputs["attention_mask"] = mask[None, None].to(device())
            inputs["position_ids"] = torch.tensor([row.positions], device=device())
            inputs["cache"] = cache

        def keep_wanted(head: torch.nn.Module, arguments: tuple[Tensor, ...]) -> Tensor:
            return arguments[0][:, row.wanted]

        # Only the wanted states reach the vocabulary, and the model still applies whatever it does to its logits.
        with self.model.get_output_embeddings().register_forward_pre_hook(keep_wanted):
            logits = self.model(**inputs).logits[0]
        # Internal to transformers: a cache has no method that keeps chosen positions.
        for layer in cache.layers:
            layer.keys = layer.keys[:, :, row.last_query]
            layer.values = layer.values[:, :, row.last_query]
        by_query: Sequence[Tensor] = logits.split([len(query.ids) - query.first for query, _ in pack])
        return by_query

    def log_likelihoods(self, pairs: Sequence[tuple[list[int], list[int]]]) -> list[float]:
        """log p(text | context) for (context, text) pairs, which together must be shorter than `longest`."""
        start = self.tokenizer.bos_token_id
        if start is None:
            start = self.tokenizer.eos_token_id

        def total(query: Query, predictions: Tensor) -> float:
            targets = list(query.ids[query.first + 1 :])
            return float(predictions[range(len(targets)), targets].double().sum())

        return self.read([Query((start, *context, *text), len(context)) for context, text in pairs], total)
