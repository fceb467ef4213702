"""ROUGE F-scores (Lin 2004): rouge-score's on ASCII text, with the same rules extended to every script."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

import numpy as np

from metrics.arrays import Floats, Ints, divide_or_zero
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.extras import require_extra
from metrics.overlap.lcs import lcs_lengths, union_lcs_hits
from metrics.overlap.ngrams import ngram_matches
from metrics.overlap.sentences import sentence_starts
from metrics.overlap.tokens import Words
from metrics.overlap.words import words

# rouge-score leaves shorter words as they are.
_SHORTEST_STEMMED = 4


class RougeOptions(Options):
    """The options of every ROUGE variant."""

    stem: bool = False
    """Apply the Porter stemmer to words of four letters or more, as rouge-score's `use_stemmer` does."""
    references: Literal["best", "mean"] = "best"
    """With several references, take the best score or their mean."""


class RougeLsumOptions(RougeOptions):
    """ROUGE's options, and how sentences are found."""

    sentences: Literal["auto", "lines"] = "auto"
    """`lines` splits only at line breaks, as rouge-score does. `auto` splits a text that has none at punctuation."""


RougeOptionsT = TypeVar("RougeOptionsT", bound=RougeOptions)


def _stemmed(texts: Sequence[str]) -> Words:
    require_extra("languages", "ROUGE's option stem")
    # Importing nltk takes a second, and rouge-score's stems are those of its variant of the algorithm.
    from nltk.stem.porter import PorterStemmer

    tokens = words(texts)
    stem = PorterStemmer().stem
    return tokens.rewritten([stem(word) if len(word) >= _SHORTEST_STEMMED else word for word in tokens.vocabulary])


class Rouge(Metric[RougeOptionsT]):
    """The F-score of the units that an output shares with a reference. A variant says how they are counted."""

    options_type = RougeOptions
    # The number of words in a unit.
    unit_length = 1

    @abstractmethod
    def hits(self, tokens: Words, batch: Batch) -> Ints:
        """[run, reference]: how many units the output and the reference share."""

    def settings(self) -> dict[str, Any]:
        settings = super().settings()
        several_references = settings.pop("references")
        return {"measure": "f1", "tok": "words", "multi": several_references, **settings}

    def statistics(self, batch: Batch) -> Floats:
        tokens = batch.shared(_stemmed if self.options.stem else words)
        units, reference_units = batch.paired(np.maximum(tokens.lengths - self.unit_length + 1, 0))
        # F1 is 2PR / (P + R), which is twice the hits over the units of both texts.
        scores = divide_or_zero(100 * 2 * self.hits(tokens, batch), units + reference_units)
        if self.options.references == "mean":
            return batch.mean_over_references(scores)[..., None]
        return np.asarray(batch.over_references(np.maximum, scores))[..., None]


class Rouge1(Rouge[RougeOptions]):
    """The F-score of words shared with a reference."""

    name = "rouge1"
    title = "ROUGE-1"
    highest = 100

    def hits(self, tokens: Words, batch: Batch) -> Ints:
        return ngram_matches(tokens, batch, self.unit_length)[..., -1]


class Rouge2(Rouge1):
    """The F-score of word pairs shared with a reference."""

    name = "rouge2"
    title = "ROUGE-2"
    unit_length = 2


class RougeL(Rouge[RougeOptions]):
    """The F-score of the longest sequence of words that a reference has in the same order."""

    name = "rougeL"
    title = "ROUGE-L"
    highest = 100

    def hits(self, tokens: Words, batch: Batch) -> Ints:
        return lcs_lengths(tokens.ids, tokens.offsets, tokens.vocabulary_size, batch.first_reference, batch.runs)


class RougeLsum(Rouge[RougeLsumOptions]):
    """ROUGE-L sentence by sentence, so that the order of the sentences does not count."""

    name = "rougeLsum"
    title = "ROUGE-Lsum"
    highest = 100
    options_type = RougeLsumOptions

    def hits(self, tokens: Words, batch: Batch) -> Ints:
        # Stemming keeps the words' positions, but not the punctuation between them.
        unstemmed = batch.shared(words)
        starts, first_sentence = sentence_starts(unstemmed, by_punctuation=self.options.sentences == "auto")
        return union_lcs_hits(
            tokens.ids,
            tokens.offsets,
            tokens.vocabulary_size,
            starts,
            first_sentence,
            batch.first_reference,
            batch.runs,
        )
