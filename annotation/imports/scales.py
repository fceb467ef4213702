"""Which scale imported ratings are on."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.models import Criterion, Scale
from annotation.results.pools import is_race
from evalhub.readers import RatingRow
from evalhub.readers.numbers import size_problem
from evalhub.readers.strays import refuse_strays
from metrics.errors import InputError

# No common rating scale goes higher. Penalties, which are negative, have no such bound and are meant to be averaged.
_HIGHEST_USUAL = 100
_NUMBER = r"\s*(-?\d+(?:\.\d+)?)\s*"
_OBSERVED = " as observed"
_RACE = " by find-best"


@dataclass(frozen=True)
class StatedScale:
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
    return _spelled_ends(low, high) + _OBSERVED


def _spelled_ends(low: float, high: float) -> str:
    return " to ".join(np.format_float_positional(float(end), trim="-") for end in (low, high))


def parse_scale(text: str) -> StatedScale | None:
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
    if match := re.fullmatch(f"{_NUMBER}(?:to|:|-|\\.\\.){_NUMBER}", text.removesuffix(_OBSERVED)):
        low, high = float(match[1]), float(match[2])
        if problem := size_problem(low) or size_problem(high):
            raise InputError(f"At an end of the scale, {problem}")
        if low < high or (low == high and not declared):
            return StatedScale(Scale.BOUNDED, (low, high), declared)
    raise InputError(f"{text!r} is not a scale. Give its ends, such as 1:5 or 0:100, or relative, or unbounded.")


def fit_scale(
    criterion: Criterion, rows: Sequence[RatingRow], kept: Sequence[float], stated: StatedScale | None, file: str
) -> list[str]:
    """Set a criterion's scale for new rows and the stored scores that stay. Returns warnings."""
    scores = np.array([*(row.score for row in rows), *kept])
    if stated and stated.declared:
        criterion.scale, criterion.declared = stated.scale, True
        criterion.low, criterion.high = stated.bounds or (scores.min(), scores.max())
    if criterion.declared:
        if criterion.scale == Scale.BOUNDED and (scores.min() < criterion.low or scores.max() > criterion.high):
            row = next((row for row in rows if not criterion.low <= row.score <= criterion.high), None)
            culprit = f"{file}, line {row.line}: {row.score:g}" if row else "A stored rating"
            raise InputError(
                f"{culprit} is off the scale of {criterion.name}, {criterion.scale_name}. "
                "If it stands for a missing rating, say so (--missing)."
            )
        return []

    known = stated.bounds if stated and stated.bounds else ()
    if not known or scores.min() < known[0] or scores.max() > known[1]:
        counts_errors = not criterion.higher_is_better and scores.min() == 0
        remedy = "state the scale (--scale)"
        refuse_strays(file, criterion.name, rows, kept, long_tail=counts_errors, if_real=remedy)
    criterion.low, criterion.high = min([scores.min(), *known]), max([scores.max(), *known])
    criterion.scale = Scale.BOUNDED
    top, warnings = max(rows, key=lambda row: row.score), []
    if criterion.high > _HIGHEST_USUAL:
        screens = Counter((row.rater, row.position) for row in rows)
        side_by_side = sum(size for size in screens.values() if size > 1) > len(rows) / 2
        criterion.scale = Scale.RELATIVE if side_by_side else Scale.UNBOUNDED
        warnings.append(
            f"{criterion.name} reaches {criterion.high:g}, so it is taken as {criterion.scale}: its ratings are "
            "ranked, not averaged. If its scale has ends, state them (--scale)."
        )
    elif len(scores) >= 100 and top.score > 3 * np.percentile(scores, 99, method="lower") > 0:
        warnings.append(f"{file}, line {top.line}: {top.score:g} is far above the other {criterion.name} ratings.")
    return warnings


def narrow_scale(criterion: Criterion, low: float, high: float) -> None:
    """For a scale that was taken from the ratings, once only those within these ends are left."""
    criterion.low = low
    criterion.high = high
    if high <= _HIGHEST_USUAL:
        criterion.scale = Scale.BOUNDED
