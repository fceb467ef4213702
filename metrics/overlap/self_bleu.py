"""Self-BLEU (Zhu et al. 2018) in linear time."""

from typing import Any

import numpy as np
from pydantic import Field

from metrics.arrays import Flags, Floats, Ints
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.overlap.bleu import bleu_formula
from metrics.overlap.diversity import words_by_run
from metrics.overlap.ngrams import Bags, ngram_bags, ngram_totals


class SelfBleuOptions(Options):
    """The options of the BLEU that outputs are compared by."""

    order: int = Field(4, ge=1, le=9)
    """The number of words in the longest n-gram that is counted."""


def _matches_in_others(bags: Bags) -> Floats:
    """Each text's clipped matches with all the others as its references.

    Clipping needs only each n-gram's two highest counts: a text that alone has the highest gets the second.
    """
    highest = np.zeros(bags.ngrams.max(initial=0) + 1, bags.counts.dtype)
    second = np.zeros_like(highest)
    np.maximum.at(highest, bags.ngrams, bags.counts)
    on_top = bags.counts == highest[bags.ngrams]
    np.maximum.at(second, bags.ngrams[~on_top], bags.counts[~on_top])
    alone = on_top & (np.bincount(bags.ngrams, weights=on_top)[bags.ngrams] == 1)
    clipped = np.where(alone, second[bags.ngrams], bags.counts)
    return np.bincount(bags.texts, weights=clipped, minlength=len(bags.offsets) - 1).astype(float)


def _closest_other_length(lengths: Ints, present: Flags) -> Floats:
    """For each output that is present, the nearest length of another, and the shorter of two that are as near."""
    order = np.flatnonzero(present)[np.argsort(lengths[present])]
    padded = np.concatenate([[-np.inf], lengths[order], [np.inf]])
    shorter, own, longer = padded[:-2], padded[1:-1], padded[2:]
    closest = np.zeros(len(lengths))
    closest[order] = np.where(own - shorter <= longer - own, shorter, longer)
    return closest


class SelfBleu(Metric[SelfBleuOptions]):
    """Each output's BLEU against the system's outputs for all other items. Lower is more varied."""

    name = "self_bleu"
    title = "Self-BLEU"
    highest = 100
    options_type = SelfBleuOptions
    needs = None
    higher_is_better = False
    whole_corpus = True

    def settings(self) -> dict[str, Any]:
        return {"tok": "words", "smooth": "exp", "eff": True, **super().settings()}

    def statistics(self, batch: Batch) -> Floats:
        scores = np.full((batch.runs, batch.items, 1), np.nan)
        for run, tokens in enumerate(words_by_run(batch)):
            present = batch.present[run]
            if present.sum() < 2:
                continue
            closest = _closest_other_length(tokens.lengths, present)
            matches = [_matches_in_others(bags) for bags in ngram_bags(tokens, self.options.order)]
            totals = ngram_totals(tokens, self.options.order)
            rows = np.column_stack([tokens.lengths, closest, *matches, totals])
            scores[run, :, 0] = bleu_formula(rows, smooth=True, effective_order=True)
        return scores
