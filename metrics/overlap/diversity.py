"""How much a system repeats itself, across its outputs and within each."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from metrics.arrays import Floats, Ints
from metrics.base import Metric, Options, ratio
from metrics.batch import Batch
from metrics.overlap.ngrams import Bags, ngram_bags, ngram_totals
from metrics.overlap.tokens import Tokens
from metrics.overlap.words import words


def output_words(batch: Batch) -> Tokens:
    """The words of the outputs alone, run by run."""
    tokens = batch.shared(words)
    offsets = tokens.offsets[batch.first_output :]
    return Tokens(tokens.ids[offsets[0] :], offsets - offsets[0])


def words_by_run(batch: Batch) -> list[Tokens]:
    tokens = output_words(batch)
    runs = (tokens.offsets[run * batch.items : (run + 1) * batch.items + 1] for run in range(batch.runs))
    return [Tokens(tokens.ids[offsets[0] : offsets[-1]], offsets - offsets[0]) for offsets in runs]


def _bags(tokens: Tokens, order: int) -> Bags:
    *_, longest = ngram_bags(tokens, order)
    return longest


class Distinct1(Metric[Options]):
    """Distinct words as a percentage of all the words in a system's outputs (Li et al. 2016)."""

    name = "distinct1"
    title = "Distinct-1"
    highest = 100
    needs = None
    whole_corpus = True
    order: ClassVar[int] = 1

    def settings(self) -> dict[str, Any]:
        return {"tok": "words", "over": "all-outputs"}

    def statistics(self, batch: Batch) -> Floats:
        rows = []
        for tokens in words_by_run(batch):
            bags = _bags(tokens, self.order)
            # Each occurrence holds an equal share of its n-gram, so the shares add up to the distinct count.
            shares = bags.counts / np.bincount(bags.ngrams, bags.counts)[bags.ngrams]
            totals = ngram_totals(tokens, self.order)[:, -1]
            rows.append(np.column_stack([np.bincount(bags.texts, shares, batch.items), totals, np.diff(bags.offsets)]))
        return np.stack(rows)

    def item_values(self, statistics: Floats) -> Floats:
        """An output's distinct n-grams among its own."""
        return 100 * statistics[..., 2] / np.where(statistics[..., 1] > 0, statistics[..., 1], np.nan)

    def aggregate(self, means: Floats, items: Ints | int) -> Floats:
        return self.item_values(means[..., ::-1])


class Distinct2(Distinct1):
    """Distinct word pairs as a percentage of all the pairs in a system's outputs."""

    name = "distinct2"
    title = "Distinct-2"
    order = 2


class Distinct3(Distinct1):
    """Distinct word triples as a percentage of all the triples in a system's outputs."""

    name = "distinct3"
    title = "Distinct-3"
    order = 3


class RepetitionOptions(Options):
    order: int = Field(4, ge=1, le=9)
    """The length of the n-grams."""


class Repetition(Metric[RepetitionOptions]):
    """The percentage of an output's n-grams that it has already used (seq-rep-n of Welleck et al. 2020)."""

    name = "repetition"
    title = "Repetition"
    highest = 100
    options_type = RepetitionOptions
    needs = None
    higher_is_better = False

    def settings(self) -> dict[str, Any]:
        return {"tok": "words", **super().settings()}

    def statistics(self, batch: Batch) -> Floats:
        tokens = output_words(batch)
        totals = ngram_totals(tokens, self.options.order)[:, -1]
        repeated = totals - np.diff(_bags(tokens, self.options.order).offsets)
        return 100 * ratio(repeated, totals).reshape(batch.runs, batch.items, 1)
