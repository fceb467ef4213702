"""METEOR with the parameters of Lavie and Agarwal (2007) and NLTK's greedy alignment, on exact and stem matches."""

from typing import Any

import numpy as np

from metrics.arrays import Floats, Ints, divide_or_zero
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.jit import kernel
from metrics.overlap.sacre import TokenizerName, tokenised, tokenizer_for
from metrics.overlap.stems import stemmer_language, stems

# The weight of recall against precision, and the fragmentation penalty's exponent and greatest value.
_ALPHA = 0.9
_BETA = 3
_GAMMA = 0.5
# In place of a word's position.
_NONE = -1


class MeteorOptions(Options):
    """How texts become the words that METEOR aligns."""

    tokenize: TokenizerName = "auto"
    """The sacrebleu tokenizer that splits texts into words. `auto` follows the language."""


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
        tokenizer = tokenizer_for(self.options.tokenize, self.facts.language)
        tokens = batch.shared(tokenised, tokenizer, lowercase=True)
        stemmed = tokens.rewritten(stems(tokens.vocabulary, self.facts.language))
        stages = np.stack([tokens.ids, stemmed.ids])
        matches, chunks = _align(stages, tokens.offsets, tokens.vocabulary_size, batch.first_reference, batch.runs)
        length, reference_length = batch.paired(tokens.lengths)
        f_mean = divide_or_zero(matches, _ALPHA * reference_length + (1 - _ALPHA) * length)
        penalty = _GAMMA * divide_or_zero(chunks, matches) ** _BETA
        scores = 100 * f_mean * (1 - penalty)
        return np.asarray(batch.over_references(np.maximum, scores))[..., None]


@kernel
def _align(stages: Ints, offsets: Ints, vocabulary_size: int, first_reference: Ints, runs: int) -> tuple[Ints, Ints]:
    """Matches and chunks as [run, reference]. `stages` is [stage, token]: the words' ids, then their stems'.

    In each stage, from the output's end, each word that has no partner takes the last free word that equals it.
    """
    items = len(first_reference) - 1
    references = first_reference[-1]
    matches = np.zeros((runs, references), np.int64)
    chunks = np.zeros((runs, references), np.int64)
    # The free positions of each word in the reference form a linked stack.
    top = np.full(vocabulary_size, _NONE, np.int64)
    below = np.empty(stages.shape[1], np.int64)
    partner = np.empty(stages.shape[1], np.int64)
    for item in range(items):
        for reference in range(first_reference[item], first_reference[item + 1]):
            reference_start, reference_stop = offsets[reference], offsets[reference + 1]
            for run in range(runs):
                output = references + run * items + item
                start, stop = offsets[output], offsets[output + 1]
                partner[reference_start:reference_stop] = _NONE
                partner[start:stop] = _NONE

                for stage in range(len(stages)):
                    ids = stages[stage]
                    # Stack the reference's free words.
                    for position in range(reference_start, reference_stop):
                        if partner[position] == _NONE:
                            below[position] = top[ids[position]]
                            top[ids[position]] = position
                    # Hand them out to the output's.
                    for position in range(stop - 1, start - 1, -1):
                        free = top[ids[position]]
                        if partner[position] == _NONE and free >= 0:
                            partner[position] = free
                            partner[free] = position
                            top[ids[position]] = below[free]
                    # Empty the stacks.
                    for position in range(reference_start, reference_stop):
                        top[ids[position]] = _NONE

                # A chunk is a stretch of matches that are neighbours in both texts.
                for position in range(start, stop):
                    if partner[position] >= 0:
                        matches[run, reference] += 1
                        chunks[run, reference] += (
                            position == start
                            or partner[position - 1] == _NONE
                            or partner[position - 1] + 1 != partner[position]
                        )
    return matches, chunks
