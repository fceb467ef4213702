"""Which scale imported ratings are on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from annotation.models import Criterion, Scale
from annotation.results.scales import HIGHEST_USUAL, StatedScale
from evalhub.common.controls import option_aside
from evalhub.readers import RatingRow
from evalhub.readers.strays import refuse_strays
from metrics.arrays import Floats
from metrics.errors import InputError

# Among at least so many ratings, one that is so many times their 99th percentile gets a warning.
_ENOUGH_FOR_OUTLIERS = 100
_OUTLIER_FACTOR = 3


def fit_scale(
    criterion: Criterion, rows: Sequence[RatingRow], kept: Sequence[float], stated: StatedScale | None, file: str
) -> list[str]:
    """Set a criterion's scale for new rows and the stored scores that stay. Returns warnings."""
    scores = np.array([*(row.score for row in rows), *kept])
    if stated and stated.declared:
        criterion.scale = stated.scale
        criterion.declared = True
        criterion.low, criterion.high = stated.bounds or (scores.min(), scores.max())
    if criterion.declared:
        _check_on_scale(criterion, rows, scores, file)
        return []

    known_ends = stated.bounds if stated and stated.bounds else ()
    if not known_ends or scores.min() < known_ends[0] or scores.max() > known_ends[1]:
        counts_errors = not criterion.higher_is_better and scores.min() == 0
        remedy = f"state the scale{option_aside('--scale')}"
        refuse_strays(file, criterion.name, rows, kept, long_tail=counts_errors, if_real=remedy)
    criterion.low = min([scores.min(), *known_ends])
    criterion.high = max([scores.max(), *known_ends])
    if criterion.high <= HIGHEST_USUAL:
        criterion.scale = Scale.BOUNDED
        return _outlier_warnings(criterion, rows, scores, file)
    criterion.scale = Scale.RELATIVE if _mostly_side_by_side(rows) else Scale.UNBOUNDED
    return [
        f"{criterion.name} reaches {criterion.high:g}, so it is taken as {criterion.scale}: its ratings are "
        f"ranked, not averaged. If its scale has ends, state them{option_aside('--scale')}."
    ]


def _check_on_scale(criterion: Criterion, rows: Sequence[RatingRow], scores: Floats, file: str) -> None:
    if criterion.scale != Scale.BOUNDED or (criterion.low <= scores.min() and scores.max() <= criterion.high):
        return
    row = next((row for row in rows if not criterion.low <= row.score <= criterion.high), None)
    culprit = f"{file}, line {row.line}: {row.score:g}" if row else "A stored rating"
    raise InputError(
        f"{culprit} is off the scale of {criterion.name}, {criterion.scale_name}. "
        f"If it stands for a missing rating, say so{option_aside('--missing')}."
    )


def _mostly_side_by_side(rows: Sequence[RatingRow]) -> bool:
    """Whether most ratings come with another of the same item by the same rater."""
    counts = Counter((row.rater, row.position) for row in rows)
    return sum(count for count in counts.values() if count > 1) > len(rows) / 2


def _outlier_warnings(criterion: Criterion, rows: Sequence[RatingRow], scores: Floats, file: str) -> list[str]:
    if len(scores) < _ENOUGH_FOR_OUTLIERS:
        return []
    top = max(rows, key=lambda row: row.score)
    limit = _OUTLIER_FACTOR * np.percentile(scores, 99, method="lower")
    if 0 < limit < top.score:
        return [f"{file}, line {top.line}: {top.score:g} is far above the other {criterion.name} ratings."]
    return []
