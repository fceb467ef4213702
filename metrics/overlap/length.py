"""The length of outputs, which is the trivial baseline for every other metric."""

from typing import Literal

import numpy as np

from metrics.arrays import Ints
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.overlap.words import words


class LengthOptions(Options):
    """How length is measured."""

    unit: Literal["words", "characters"] = "words"
    """What is counted. A word is a run of letters and digits, or one character in a script without spaces."""


class Length(Metric[LengthOptions]):
    """The mean length of an output. Neither direction is better, so it has no ranks."""

    name = "length"
    title = "Length"
    options_type = LengthOptions
    needs = None
    higher_is_better = None
    decimals = 1

    def statistics(self, batch: Batch) -> Ints:
        if self.options.unit == "words":
            lengths = batch.shared(words).lengths
        else:
            lengths = np.array([len(text) for text in batch.texts])
        return np.asarray(batch.of_outputs(lengths))[..., None]
