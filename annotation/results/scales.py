"""A criterion's scale as text, which users state, exports write and imports read."""

import re
from dataclasses import dataclass

import numpy as np

from annotation.models import Criterion, Scale
from annotation.results.pools import is_race
from evalhub.readers.numbers import size_problem
from metrics.errors import InputError

# No common rating scale goes higher. Penalties, which are negative, have no such bound and are meant to be averaged.
HIGHEST_USUAL = 100
_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_ENDS = re.compile(rf"{_NUMBER}(?:to|:|-|\.\.){_NUMBER}")
_OBSERVED = " as observed"
_RACE = " by find-best"


@dataclass(frozen=True)
class StatedScale:
    """A scale as a user or a file gives it."""

    scale: Scale
    bounds: tuple[float, float] | None = None
    # False where the bounds are only those of ratings that are known to be real.
    declared: bool = True


def spelled_scale(criterion: Criterion) -> str:
    """As an export gives it, and `parse_scale` reads it."""
    if criterion.scale != Scale.BOUNDED:
        return criterion.scale
    if not criterion.declared:
        return observed_scale(criterion.low, criterion.high)
    ends = _spelled_ends(criterion.low, criterion.high)
    return ends + _RACE if is_race(criterion.pool) else ends


def observed_scale(low: float, high: float) -> str:
    """The spelling of a scale whose ends are only those of its ratings."""
    return _spelled_ends(low, high) + _OBSERVED


def _spelled_ends(low: float, high: float) -> str:
    return " to ".join(np.format_float_positional(float(end), trim="-") for end in (low, high))


def parse_scale(text: str) -> StatedScale | None:
    """Such as 1:5, 0 to 100, relative or unbounded. None for an empty text."""
    text = text.strip().lower()
    if not text:
        return None
    if text in (Scale.RELATIVE, Scale.UNBOUNDED):
        return StatedScale(Scale(text))
    if text.endswith(_RACE):
        raise InputError(
            "These ratings are from a find-best campaign, whose systems met different items, so their plain means "
            "would mislead. An archive keeps its scores. To average them all the same, state the scale (--scale)."
        )
    declared = not text.endswith(_OBSERVED)
    if match := _ENDS.fullmatch(text.removesuffix(_OBSERVED)):
        low = float(match[1])
        high = float(match[2])
        if problem := size_problem(low) or size_problem(high):
            raise InputError(f"At an end of the scale, {problem}")
        if low < high or (low == high and not declared):
            return StatedScale(Scale.BOUNDED, (low, high), declared)
    raise InputError(f"{text!r} is not a scale. Give its ends, such as 1:5 or 0:100, or relative, or unbounded.")


def narrow_scale(criterion: Criterion, low: float, high: float) -> None:
    """For a scale that was taken from the ratings, once only those within these ends are left."""
    criterion.low = low
    criterion.high = high
    if high <= HIGHEST_USUAL:
        criterion.scale = Scale.BOUNDED
