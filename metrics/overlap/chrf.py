"""chrF and chrF++ (Popović 2015, 2017), as sacrebleu computes them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from sacrebleu.metrics import CHRF

from metrics.arrays import Floats, Ints
from metrics.base import Options, ratio
from metrics.batch import Batch
from metrics.overlap.ngrams import ngram_matches, ngram_totals
from metrics.overlap.sacre import SacreMetric
from metrics.overlap.tokens import Tokens, characters, split


class ChrfOptions(Options):
    lowercase: bool = False
    """Ignore case."""
    order: int = Field(6, ge=1, le=12)
    """The longest character n-gram."""
    beta: int = Field(2, ge=1, le=10)
    """How many times as much recall weighs as precision."""


def _cased(texts: Sequence[str], lowercase: bool) -> Sequence[str]:
    return [text.lower() for text in texts] if lowercase else texts


def _characters(texts: Sequence[str], lowercase: bool) -> Tokens:
    return characters(_cased(texts, lowercase))


def _rows(tokens: Tokens, batch: Batch, order: int) -> Ints:
    """[run, reference, (output n-grams, reference n-grams, matches) for each order]."""
    matches = ngram_matches(tokens, batch, order)
    totals, reference_totals = batch.paired(ngram_totals(tokens, order))
    rows = np.stack(np.broadcast_arrays(totals * (reference_totals > 0), reference_totals, matches), axis=-1)
    return rows.reshape(*matches.shape[:2], -1)


class Chrf(SacreMetric[ChrfOptions]):
    """The F-score of character n-grams against the best reference."""

    name = "chrf"
    title = "chrF"
    highest = 100
    options_type = ChrfOptions
    word_order: ClassVar[int] = 0

    def create_counterpart(self) -> CHRF:
        options = self.options
        return CHRF(options.order, self.word_order, options.beta, options.lowercase)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"beta": self.options.beta}

    def statistics(self, batch: Batch) -> Ints:
        rows = _rows(batch.shared(_characters, self.options.lowercase), batch, self.options.order)
        if self.word_order:
            words = split(_cased(batch.texts, self.options.lowercase))
            peel = self.counterpart._remove_punctuation
            peeled = words.rewritten([word if word.isalnum() else " ".join(peel(word)) for word in words.vocabulary])
            rows = np.dstack([rows, _rows(peeled, batch, self.word_order)])
        if batch.first_output == batch.items:
            return rows
        best: Ints = batch.at_best_reference(self.item_values(rows.astype(float)), rows)
        return best

    def item_values(self, statistics: Floats) -> Floats:
        # Summed order by order, as sacrebleu does: rounding decides between references that tie.
        precision, recall, orders = np.zeros((3, *statistics.shape[:-1]))
        for column in range(0, statistics.shape[-1], 3):
            output, reference, matches = (statistics[..., column + part] for part in range(3))
            precision += ratio(matches, output)
            recall += ratio(matches, reference)
            orders += output > 0
        precision, recall, weight = ratio(precision, orders), ratio(recall, orders), self.options.beta**2
        return 100 * ratio((1 + weight) * precision * recall, weight * precision + recall)


class ChrfPlusPlus(Chrf):
    """chrF with word unigrams and bigrams added."""

    name = "chrf++"
    title = "chrF++"
    word_order = 2
