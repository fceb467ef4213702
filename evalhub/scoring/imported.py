"""The stored form of scores that were computed elsewhere."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Final

import numpy as np

from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.controls import option_aside
from evalhub.readers.strays import find_strays
from evalhub.scoring.models import MetricColumn, Score
from metrics.arrays import Floats
from metrics.base import Scores
from metrics.stats.floats import present

# One system's scores, by the item's position.
Cells = Mapping[int | None, float]
# The key among them of a score that was stated for the whole system.
WHOLE_SYSTEM: Final = None
_FEWEST_DIGITS = 3
# Within these, two numbers differ only by the arithmetic that gave them.
_RELATIVE_TOLERANCE = 1e-6
_ABSOLUTE_TOLERANCE = 1e-12


def keep_outliers_advice() -> str:
    """Completes "If it is real, ..."."""
    return f"choose to keep outliers{option_aside('--keep-outliers')}"


def imported_signature(metric: str) -> str:
    """Nothing is known of such scores but their name."""
    return f"imported|name:{metric}"


def _is_mean(stated: float, cells: Cells) -> bool:
    """Whether it is the items' mean, perhaps rounded. Two digits could agree by chance."""
    values = [value for position, value in cells.items() if position is not None]
    if not values:
        return False
    written = Decimal(repr(stated)).as_tuple()
    tolerance = max(_RELATIVE_TOLERANCE * abs(stated), _ABSOLUTE_TOLERANCE)
    if len(written.digits) >= _FEWEST_DIGITS:
        half_of_last_digit = 0.5 * 10.0 ** int(written.exponent)
        tolerance = max(tolerance, half_of_last_digit)
    return bool(abs(np.mean(values) - stated) <= tolerance)


def without_stated_mean(cells: Cells) -> Cells:
    """A stated score has no interval, so one that is only the items' mean is left to be worked out."""
    if WHOLE_SYSTEM in cells and _is_mean(cells[WHOLE_SYSTEM], cells):
        return {position: value for position, value in cells.items() if position is not None}
    return cells


def cells_of(score: Score | None) -> Cells:
    """A stored score, in the shape in which it was imported."""
    if not score:
        return {}
    values = score.item_values()
    positions = np.flatnonzero(present(values))
    cells: dict[int | None, float] = dict(zip(positions.tolist(), values[positions].tolist(), strict=True))
    if score.value is not None and not present(score.item_statistics()).any():
        cells[WHOLE_SYSTEM] = score.value
    return cells


def usual_scores(column: MetricColumn) -> Floats:
    """The items' stored scores, without any outliers that were kept."""
    scores = column.scores().only("per_item") if column.pk else []
    stored = np.concatenate([np.zeros(0), *(score.item_values() for score in scores)])
    stored = stored[present(stored)]
    if len(stored) == 0:
        return stored
    outliers = find_strays(stored, long_tail=True)
    return stored[~np.isin(stored, outliers)]


def store_cells(column: MetricColumn, system: System, cells: Cells, older: Score | None = None) -> None:
    """They take the place of the system's stored ones. Where some come from an `older` score, its date is kept."""
    column.scores().filter(system=system).delete()
    if not cells:
        return
    per_item = np.full(column.benchmark.item_count, np.nan)
    for position, value in cells.items():
        if position is not None:
            per_item[position] = value
    if WHOLE_SYSTEM in cells:
        value = cells[WHOLE_SYSTEM]
        # It need not be the items' mean, so resampling them says nothing about it.
        statistics = np.full((len(per_item), 1), np.nan)
    else:
        value = float(np.nanmean(per_item))
        statistics = per_item[:, None]
    score = Score.of(system, Scores(value, column.signature, per_item, statistics, None), libraries={})
    score.save()
    if older:
        Score.objects.filter(pk=score.pk).update(created=older.created)


def outdated_systems(benchmark: Benchmark, column: MetricColumn, digest: str | None = None) -> set[int]:
    """The keys of the systems whose scores were imported under other references than today's, or than `digest`."""
    if not column.is_imported or not column.uses_references:
        return set()
    versions = list(benchmark.reference_versions.order_by("number"))
    digest = digest or versions[-1].digest
    outdated = set()
    for system, imported_at in column.scores().values_list("system", "created"):
        earlier = [version for version in versions if version.created <= imported_at]
        if not earlier:
            continue
        current_then = earlier[-1]
        if current_then.reference_count and current_then.digest != digest:
            outdated.add(system)
    return outdated
