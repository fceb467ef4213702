"""BLEU (Papineni et al. 2002), as sacrebleu computes it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field
from sacrebleu.metrics import BLEU

from metrics.arrays import Floats, Ints, divide_or_zero
from metrics.base import Options
from metrics.batch import Batch
from metrics.overlap.ngrams import ngram_matches, ngram_totals
from metrics.overlap.sacre import SacreMetric, TokenizerName, tokenised, tokenizer_for
from metrics.overlap.tokens import Tokens

_USUAL_ORDER = 4
# A reference's length takes the low bits of an integer, under its distance from the output's.
_LENGTH_BITS = 32
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1


class BleuOptions(Options):
    """The options that sacrebleu's BLEU has too."""

    tokenize: TokenizerName = "auto"
    """The sacrebleu tokenizer that splits texts into words. `auto` follows the language."""
    lowercase: bool = False
    """Ignore the difference between upper and lower case."""
    order: int = Field(_USUAL_ORDER, ge=1, le=9)
    """The number of words in the longest n-gram that is counted."""
    smooth: Literal["exp", "none"] = "exp"
    """What an order with no match counts for: `exp` credits a fraction of a match, and `none` makes the score 0."""


def bleu_formula(statistics: Floats, *, smooth: bool, effective_order: bool) -> Floats:
    """BLEU of [..., (output length, reference length, matches by order, totals by order)].

    With `effective_order`, orders that are longer than the output do not count, so a short text can reach 100.
    """
    length = statistics[..., 0]
    reference_length = statistics[..., 1]
    matches, totals = np.split(statistics[..., 2:], 2, axis=-1)
    counted = totals > 0 if effective_order else np.ones_like(totals, bool)
    credited = matches
    if smooth:
        # Method 3 of Chen and Cherry (2014): the k-th order with no match counts 1 / 2^k matches.
        credited = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    with np.errstate(divide="ignore"):
        log_precisions = np.log(np.where(counted, divide_or_zero(credited, totals), 1))
    mean_log_precision = divide_or_zero(log_precisions.sum(axis=-1), counted.sum(axis=-1))
    log_brevity_penalty = np.minimum(0, 1 - divide_or_zero(reference_length, length))
    scores = 100 * np.exp(log_brevity_penalty + mean_log_precision)
    # With no word in common the score is 0, whatever the smoothing.
    return np.where(matches[..., 0] == 0, 0, scores)


@dataclass(frozen=True)
class CorpusBleu:
    """BLEU as a function of mean statistics. It also tells its intervals that long matches can be rare events."""

    smooth: bool

    def __call__(self, means: Floats, items: Ints | int) -> Floats:
        # Smoothing credits a fraction of one match, so it needs the sums.
        return bleu_formula(means * np.expand_dims(items, -1), smooth=self.smooth, effective_order=False)

    def unseen_margins(self, means: Floats, items: Ints) -> Floats:
        """[end, system]: how far the matches that a test set happens to lack could lower and raise the scores."""
        scores = self(means, items)
        lengths = means[:, :2]
        matches, totals = np.split(means[:, 2:], 2, axis=1)
        # Where an order has no match, the score is the smoothing's alone, and the true one may be 0.
        unmatched = (matches == 0).any(axis=1)
        downwards = np.where(unmatched, scores, 0)
        # A weak system's long matches come from its few good outputs, so one more output might have matched in full.
        # Where none was seen, three might have: the rule of three (Hanley and Lippman-Hand 1983).
        unseen_share = np.minimum(np.where(unmatched, 3, 1) / items, 1)
        more_matches = matches + unseen_share[:, None] * (totals - matches)
        upwards = self(np.hstack([lengths, more_matches, totals]), items) - scores
        return np.stack([downwards, upwards])


def _closest_reference_length(tokens: Tokens, batch: Batch) -> Ints:
    """[run, item]. Of two references that are equally close to the output's length, the shorter counts."""
    length, reference_length = batch.paired(tokens.lengths)
    distance = np.abs(length - reference_length)
    closest = batch.over_references(np.minimum, (distance << _LENGTH_BITS) | reference_length)
    return np.asarray(closest & _LENGTH_MASK)


class Bleu(SacreMetric[BleuOptions]):
    """The share of an output's word n-grams found in a reference, with a penalty for being short."""

    name = "bleu"
    title = "BLEU"
    highest = 100
    options_type = BleuOptions

    def create_counterpart(self) -> BLEU:
        return BLEU(
            lowercase=self.options.lowercase,
            tokenize=tokenizer_for(self.options.tokenize, self.facts.language),
            smooth_method=self.options.smooth,
            max_ngram_order=self.options.order,
        )

    def settings(self) -> dict[str, Any]:
        settings = super().settings()
        # sacrebleu's signature leaves the order out.
        if self.options.order != _USUAL_ORDER:
            settings["order"] = self.options.order
        return settings

    def statistics(self, batch: Batch) -> Ints:
        """[run, item, (output length, reference length, matches by order, totals by order)]."""
        tokenizer = tokenizer_for(self.options.tokenize, self.facts.language)
        tokens = batch.shared(tokenised, tokenizer, lowercase=self.options.lowercase)
        matches = ngram_matches(tokens, batch, self.options.order, pooled=True)
        totals = batch.of_outputs(ngram_totals(tokens, self.options.order))
        length = totals[..., 0]
        return np.dstack([length, _closest_reference_length(tokens, batch), matches, totals])

    @property
    def aggregate(self) -> CorpusBleu:
        """An object in place of the method, so that intervals can ask it for `unseen_margins` too."""
        return CorpusBleu(smooth=self.options.smooth == "exp")

    def item_values(self, statistics: Floats) -> Floats:
        """Sentence BLEU, as sacrebleu's `sentence_bleu` gives it."""
        return bleu_formula(statistics, smooth=self.options.smooth == "exp", effective_order=True)
