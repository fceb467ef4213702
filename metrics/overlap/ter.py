"""Translation edit rate (Snover et al. 2006), as sacrebleu computes it."""

from typing import Any

import numpy as np
from sacrebleu.metrics import TER

from metrics.arrays import Floats
from metrics.base import Options, ratio
from metrics.batch import Batch
from metrics.language import UNSPACED
from metrics.overlap.edits import edit_counts
from metrics.overlap.sacre import SacreMetric, forget_texts, tokenised
from metrics.overlap.tokens import Tokens


class TerOptions(Options):
    case_sensitive: bool = False
    """Count a change of case as an edit."""
    normalized: bool | None = None
    """Split punctuation from words. Unset: only for Chinese."""
    asian_support: bool | None = None
    """With `normalized`, split Chinese characters too. Unset: only for Chinese."""
    no_punct: bool = False
    """Remove punctuation."""
    characters: bool | None = None
    """Edit characters instead of words. Unset: for Japanese, Thai and other scripts that Tercom cannot split."""


class Ter(SacreMetric[TerOptions]):
    """The insertions, deletions, substitutions and moves that turn an output into a reference, per 100 words."""

    name = "ter"
    title = "TER"
    options_type = TerOptions
    higher_is_better = False
    batch_characters = 200_000

    def create_counterpart(self) -> TER:
        options, chinese = self.options, self.facts.language == "zh"
        return TER(
            normalized=chinese if options.normalized is None else options.normalized,
            asian_support=chinese if options.asian_support is None else options.asian_support,
            no_punct=options.no_punct,
            case_sensitive=options.case_sensitive,
        )

    @property
    def _by_character(self) -> bool:
        if self.options.characters is None:
            return self.facts.language in UNSPACED - {"zh"} and not self.options.asian_support
        return self.options.characters

    def settings(self) -> dict[str, Any]:
        return super().settings() | ({"unit": "char"} if self._by_character else {})

    def _tokens(self, batch: Batch) -> Tokens:
        texts, ter = batch.texts, self.counterpart
        if ter.normalized or ter.no_punct:
            texts = [ter.tokenizer(text.rstrip()) for text in texts]
            # sacrebleu tokenises references twice, and the second pass can change them.
            texts[: batch.first_output] = map(ter.tokenizer, texts[: batch.first_output])
            forget_texts(type(ter.tokenizer))
        return tokenised(texts, "char" if self._by_character else "none", not self.options.case_sensitive)

    def statistics(self, batch: Batch) -> Floats:
        tokens = self._tokens(batch)
        edits = edit_counts(tokens.ids, tokens.offsets, batch.first_reference, batch.runs)
        lengths = batch.over_references(np.add, batch.paired(tokens.lengths)[1]) / batch.reference_counts
        return np.dstack(np.broadcast_arrays(batch.over_references(np.minimum, edits), lengths))

    def item_values(self, statistics: Floats) -> Floats:
        edits, length = statistics[..., 0], statistics[..., 1]
        return 100 * np.where(length == 0, edits > 0, ratio(edits, length))
