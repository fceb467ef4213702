"""Names for the array types that the library passes around, and small operations on arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def divide_or_zero(numerator: Ints | Floats, denominator: Ints | Floats) -> Floats:
    """The quotient, with 0 where the denominator is 0, as the overlap metrics define precision and recall."""
    return np.true_divide(numerator, np.where(denominator == 0, np.inf, denominator))


def offsets_of(lengths: Ints | Sequence[int]) -> Ints:
    """Where each of consecutive parts with those lengths starts, followed by where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
