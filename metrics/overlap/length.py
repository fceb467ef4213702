from typing import Literal

import numpy as np

from metrics.arrays import Ints
from metrics.base import Metric, Options
from metrics.batch import Batch
from metrics.overlap.words import words


class LengthOptions(Options):
    unit: Literal["words", "characters"] = "words"
    """Words are runs of letters and digits; in scripts without spaces, characters."""


class Length(Metric[LengthOptions]):
    """The mean length of an output. Neither direction is better, so it has no ranks."""

    name = "length"
    title = "Length"
    options_type = LengthOptions
    needs = None
    higher_is_better = None
    decimals = 1

    def statistics(self, batch: Batch) -> Ints:
        by_word = self.options.unit == "words"
        lengths = batch.shared(words).lengths if by_word else np.array([len(text) for text in batch.texts])
        return np.asarray(batch.of_outputs(lengths))[..., None]
