"""Translation edit rate (Snover et al. 2006), as sacrebleu computes it."""

from typing import Any

import numpy as np
from sacrebleu.metrics import TER

from metrics.arrays import Flags, Floats, Ints, divide_or_zero
from metrics.base import Options
from metrics.batch import Batch
from metrics.language import UNSPACED
from metrics.overlap.edits import edit_counts
from metrics.overlap.sacre import SacreMetric, forget_texts, tokenised
from metrics.overlap.tokens import Tokens


class TerOptions(Options):
    """The options that sacrebleu's TER has, and two of ours: `characters` and `beam`."""

    case_sensitive: bool = False
    """Count a change of case as an edit."""
    normalized: bool | None = None
    """Split punctuation from words. If it is unset, this is done only for Chinese."""
    asian_support: bool | None = None
    """With `normalized`, split Chinese characters too. If it is unset, this is done only for Chinese."""
    no_punct: bool = False
    """Remove punctuation before counting edits."""
    characters: bool | None = None
    """Edit characters instead of words. If it is unset, this is done for Japanese, Thai and the like."""
    beam: bool = True
    """Align words only within 25 places of the diagonal, as sacrebleu does. That can overstate a long text's edits."""


class Ter(SacreMetric[TerOptions]):
    """The insertions, deletions, substitutions and moves that turn an output into a reference, per 100 words."""

    name = "ter"
    title = "TER"
    options_type = TerOptions
    higher_is_better = False
    batch_characters = 200_000

    def create_counterpart(self) -> TER:
        options = self.options
        chinese = self.facts.language == "zh"
        return TER(
            normalized=chinese if options.normalized is None else options.normalized,
            asian_support=chinese if options.asian_support is None else options.asian_support,
            no_punct=options.no_punct,
            case_sensitive=options.case_sensitive,
        )

    @property
    def _by_character(self) -> bool:
        if self.options.characters is None:
            # Tercom can split Chinese, but no other script without spaces.
            return self.facts.language in UNSPACED - {"zh"} and not self.options.asian_support
        return self.options.characters

    def settings(self) -> dict[str, Any]:
        settings = super().settings()
        if self._by_character:
            settings["unit"] = "char"
        if not self.options.beam:
            settings["beam"] = False
        return settings

    def _tokens(self, batch: Batch) -> Tokens:
        texts = batch.texts
        ter = self.counterpart
        if ter.normalized or ter.no_punct:
            texts = [ter.tokenizer(text.rstrip()) for text in texts]
            # sacrebleu tokenises references twice, and the second pass can change them.
            texts[: batch.first_output] = [ter.tokenizer(text) for text in texts[: batch.first_output]]
            forget_texts(type(ter.tokenizer))
        tokenizer = "char" if self._by_character else "none"
        return tokenised(texts, tokenizer, lowercase=not self.options.case_sensitive)

    def statistics(self, batch: Batch) -> Floats:
        """[run, item, (the fewest edits to any reference, the references' mean length)]."""
        tokens = self._tokens(batch)
        with_beam, without_beam, limited = edit_counts(tokens.ids, tokens.offsets, batch.first_reference, batch.runs)
        _, reference_lengths = batch.paired(tokens.lengths)
        mean_lengths = batch.mean_over_references(reference_lengths)

        def rows(edits: Ints) -> Floats:
            fewest = batch.over_references(np.minimum, edits)
            return np.dstack(np.broadcast_arrays(fewest, mean_lengths))

        beamed = rows(with_beam)
        unbeamed = rows(without_beam)
        self._remark(batch, beamed, unbeamed, batch.over_references(np.logical_or, limited))
        return beamed if self.options.beam else unbeamed

    def _remark(self, batch: Batch, beamed: Floats, unbeamed: Floats, limited: Flags) -> None:
        """Flag the outputs whose TER the beam changed, or may have."""
        remarks = batch.remarks[self]
        scored = self.scorable(batch)
        for index in np.flatnonzero(scored & limited).tolist():
            remarks.flags["too long to drop the beam"].add(index)
        if not self.options.beam:
            return
        changed = scored & (beamed[..., 0] != unbeamed[..., 0])
        for index, rate in zip(np.flatnonzero(changed).tolist(), self.item_values(unbeamed[changed]), strict=True):
            remarks.flags["changed by the beam"].add(index)
            remarks.explanations[index] = f"sacrebleu's beam changed this TER. With ter.beam=false it is {rate:.2f}."

    def item_values(self, statistics: Floats) -> Floats:
        edits = statistics[..., 0]
        length = statistics[..., 1]
        # As in sacrebleu, any output scores 100 against a reference with no words, unless it has none either.
        return 100 * np.where(length == 0, edits > 0, divide_or_zero(edits, length))
