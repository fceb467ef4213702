"""METEOR with the parameters of Lavie and Agarwal (2007) and NLTK's greedy alignment, on exact and stem matches."""

from typing import Any

import numpy as np

from metrics.arrays import Floats, Ints
from metrics.base import Metric, Options, ratio
from metrics.batch import Batch
from metrics.jit import kernel
from metrics.overlap.sacre import TokenizerName, tokenised, tokenizer_for
from metrics.overlap.stems import stemmer_language, stems

_ALPHA, _BETA, _GAMMA = 0.9, 3, 0.5


class MeteorOptions(Options):
    tokenize: TokenizerName = "auto"
    """sacrebleu's tokenizer. `auto` follows the language."""


class Meteor(Metric[MeteorOptions]):
    """Recall-weighted matches of words and stems, less a penalty for their disorder. It uses no synonyms."""

    name = "meteor"
    title = "METEOR"
    highest = 100
    options_type = MeteorOptions
    libraries = ("sacrebleu", "PyStemmer")

    def settings(self) -> dict[str, Any]:
        return {
            "variant": "nltk-exact+stem",
            "synonyms": False,
            "tok": tokenizer_for(self.options.tokenize, self.facts.language),
            "snowball": stemmer_language(self.facts.language),
        }

    def statistics(self, batch: Batch) -> Floats:
        tokens = batch.shared(tokenised, tokenizer_for(self.options.tokenize, self.facts.language), True)
        stages = np.stack([tokens.ids, tokens.rewritten(stems(tokens.vocabulary, self.facts.language)).ids])
        matches, chunks = _align(stages, tokens.offsets, tokens.vocabulary_size, batch.first_reference, batch.runs)
        length, reference_length = batch.paired(tokens.lengths)
        mean = ratio(matches, _ALPHA * reference_length + (1 - _ALPHA) * length)
        scores = 100 * mean * (1 - _GAMMA * ratio(chunks, matches) ** _BETA)
        return np.asarray(batch.over_references(np.maximum, scores))[..., None]


@kernel
def _align(stages: Ints, offsets: Ints, vocabulary_size: int, first_reference: Ints, runs: int) -> tuple[Ints, Ints]:
    """Matches and chunks as [run, reference]. From the end, each word takes the last free word that equals it."""
    items, references = len(first_reference) - 1, first_reference[-1]
    matches, chunks = np.zeros((runs, references), np.int64), np.zeros((runs, references), np.int64)
    # The free places of each word form a linked stack.
    top, below = np.full(vocabulary_size, -1, np.int64), np.empty(stages.shape[1], np.int64)
    partner = np.empty(stages.shape[1], np.int64)
    for item in range(items):
        for reference in range(first_reference[item], first_reference[item + 1]):
            first, last = offsets[reference], offsets[reference + 1]
            for run in range(runs):
                start, stop = offsets[references + run * items + item], offsets[references + run * items + item + 1]
                partner[first:last] = -1
                partner[start:stop] = -1
                for stage in range(len(stages)):
                    ids = stages[stage]
                    for place in range(first, last):
                        if partner[place] < 0:
                            below[place], top[ids[place]] = top[ids[place]], place
                    for at in range(stop - 1, start - 1, -1):
                        free = top[ids[at]]
                        if partner[at] < 0 and free >= 0:
                            partner[at], partner[free], top[ids[at]] = free, at, below[free]
                    for place in range(first, last):
                        top[ids[place]] = -1
                for at in range(start, stop):
                    if partner[at] >= 0:
                        matches[run, reference] += 1
                        chunks[run, reference] += (
                            at == start or partner[at - 1] < 0 or partner[at - 1] + 1 != partner[at]
                        )
    return matches, chunks
