"""chrF and chrF++ (Popović 2015, 2017), as sacrebleu computes them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from sacrebleu.metrics import CHRF

from metrics.arrays import Floats, Ints, divide_or_zero
from metrics.base import Options
from metrics.batch import Batch
from metrics.overlap.ngrams import ngram_matches, ngram_totals
from metrics.overlap.sacre import SacreMetric
from metrics.overlap.tokens import Tokens, characters, split

# An order's statistics are its n-grams in the output, those in the reference, and the matches.
_STATISTICS_PER_ORDER = 3


class ChrfOptions(Options):
    """The options that sacrebleu's chrF has too."""

    lowercase: bool = False
    """Ignore the difference between upper and lower case."""
    order: int = Field(6, ge=1, le=12)
    """The number of characters in the longest n-gram that is counted."""
    beta: int = Field(2, ge=1, le=10)
    """Recall weighs this many times as much as precision."""


def _cased(texts: Sequence[str], *, lowercase: bool) -> Sequence[str]:
    return [text.lower() for text in texts] if lowercase else texts


def _characters(texts: Sequence[str], *, lowercase: bool) -> Tokens:
    return characters(_cased(texts, lowercase=lowercase))


def _ngram_statistics(tokens: Tokens, batch: Batch, order: int) -> Ints:
    """[run, reference, (output n-grams, reference n-grams, matches) for each order]."""
    matches = ngram_matches(tokens, batch, order)
    totals, reference_totals = batch.paired(ngram_totals(tokens, order))
    # As in sacrebleu, an order that is longer than the reference does not count for the output either.
    totals = np.where(reference_totals > 0, totals, 0)
    rows = np.stack(np.broadcast_arrays(totals, reference_totals, matches), axis=-1)
    return rows.reshape(*matches.shape[:2], -1)


class Chrf(SacreMetric[ChrfOptions]):
    """The F-score of character n-grams against the best reference."""

    name = "chrf"
    title = "chrF"
    highest = 100
    options_type = ChrfOptions
    # The longest word n-gram that counts beside the characters'.
    word_order: ClassVar[int] = 0

    def create_counterpart(self) -> CHRF:
        return CHRF(
            char_order=self.options.order,
            word_order=self.word_order,
            beta=self.options.beta,
            lowercase=self.options.lowercase,
        )

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"beta": self.options.beta}

    def statistics(self, batch: Batch) -> Ints:
        """Each order's statistics against the best reference: those of characters, then those of words."""
        character_tokens = batch.shared(_characters, lowercase=self.options.lowercase)
        rows = _ngram_statistics(character_tokens, batch, self.options.order)
        if self.word_order:
            rows = np.dstack([rows, _ngram_statistics(self._words(batch), batch, self.word_order)])
        if batch.has_one_reference_each:
            return rows
        best: Ints = batch.at_best_reference(self.item_values(rows.astype(float)), rows)
        return best

    def _words(self, batch: Batch) -> Tokens:
        """Split at spaces, with a punctuation mark at a word's end or start as a word of its own."""
        words = split(_cased(batch.texts, lowercase=self.options.lowercase))
        # Private in sacrebleu: chrF++ has no tokenizer but this method.
        split_off_punctuation = self.counterpart._remove_punctuation
        return words.rewritten(
            [word if word.isalnum() else " ".join(split_off_punctuation(word)) for word in words.vocabulary]
        )

    def item_values(self, statistics: Floats) -> Floats:
        """The F-score of precision and recall, each averaged over the orders that both texts have."""
        # Summed order by order, as sacrebleu does: rounding decides between references that tie.
        precision_sum = np.zeros(statistics.shape[:-1])
        recall_sum = np.zeros_like(precision_sum)
        orders = np.zeros_like(precision_sum)
        for column in range(0, statistics.shape[-1], _STATISTICS_PER_ORDER):
            in_output = statistics[..., column]
            in_reference = statistics[..., column + 1]
            matches = statistics[..., column + 2]
            precision_sum += divide_or_zero(matches, in_output)
            recall_sum += divide_or_zero(matches, in_reference)
            orders += in_output > 0
        precision = divide_or_zero(precision_sum, orders)
        recall = divide_or_zero(recall_sum, orders)
        weight = self.options.beta**2
        return 100 * divide_or_zero((1 + weight) * precision * recall, weight * precision + recall)


class ChrfPlusPlus(Chrf):
    """chrF with word unigrams and bigrams added."""

    name = "chrf++"
    title = "chrF++"
    word_order = 2
