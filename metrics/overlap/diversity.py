"""How much a system repeats itself, across its outputs and within each."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from metrics.arrays import Floats, Ints, divide_or_zero
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.overlap.ngrams import Bags, ngram_bags, ngram_totals
from metrics.overlap.tokens import Tokens
from metrics.overlap.words import words


def output_words(batch: Batch) -> Tokens:
    """The words of the outputs alone, run by run."""
    tokens: Tokens = batch.shared(words)
    return tokens.of_texts(batch.first_output, len(batch.texts))


def words_by_run(batch: Batch) -> list[Tokens]:
    """The words of each run's outputs."""
    tokens = output_words(batch)
    return [tokens.of_texts(run * batch.items, (run + 1) * batch.items) for run in range(batch.runs)]


def _bags_of_order(tokens: Tokens, order: int) -> Bags:
    *_, longest = ngram_bags(tokens, order)
    return longest


def _percentage(distinct: Floats, total: Floats) -> Floats:
    """NaN where there is no n-gram at all."""
    return 100 * distinct / np.where(total > 0, total, np.nan)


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
        """[run, item, (its share of the run's distinct n-grams, its n-grams, its own distinct n-grams)]."""
        rows = []
        for tokens in words_by_run(batch):
            bags = _bags_of_order(tokens, self.order)
            # Each occurrence holds an equal share of its n-gram, so the shares add up to the distinct count.
            occurrences = np.bincount(bags.ngrams, weights=bags.counts)
            shares = np.bincount(bags.texts, weights=bags.counts / occurrences[bags.ngrams], minlength=batch.items)
            totals = ngram_totals(tokens, self.order)[:, -1]
            rows.append(np.column_stack([shares, totals, bags.sizes]))
        return np.stack(rows)

    def item_values(self, statistics: Floats) -> Floats:
        """An output's distinct n-grams among its own."""
        return _percentage(statistics[..., 2], statistics[..., 1])

    def aggregate(self, means: Floats, items: Ints | int) -> Floats:
        """The distinct n-grams among those of all the outputs."""
        return _percentage(means[..., 0], means[..., 1])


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
    """What counts as a repeat."""

    order: int = Field(4, ge=1, le=9)
    """The number of words in the n-grams that are checked for repeats."""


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
        repeated = totals - _bags_of_order(tokens, self.options.order).sizes
        return 100 * divide_or_zero(repeated, totals).reshape(batch.runs, batch.items, 1)
