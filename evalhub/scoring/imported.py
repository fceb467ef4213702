"""The stored form of scores that were computed elsewhere."""

from collections.abc import Mapping
from decimal import Decimal

import numpy as np

from evalhub.benchmarks.models import Benchmark, System
from evalhub.readers.strays import find_strays
from evalhub.scoring.models import MetricColumn, Score
from metrics.arrays import Floats
from metrics.base import Scores
from metrics.stats.floats import present

# One system's scores, by the item's position. Under None stands a score that was stated for the whole system.
Cells = Mapping[int | None, float]
_FEWEST_DIGITS = 3
KEEP_OUTLIERS = "choose to keep outliers (--keep-outliers)"


def imported_signature(metric: str) -> str:
    return f"imported|name:{metric}"


def _is_mean(stated: float, cells: Cells) -> bool:
    """Whether it is the items' mean, perhaps rounded. Two digits could agree by chance."""
    values = [value for position, value in cells.items() if position is not None]
    if not values:
        return False
    written = Decimal(repr(stated)).as_tuple()
    rounding = 0.5 * 10.0 ** int(written.exponent) if len(written.digits) >= _FEWEST_DIGITS else 0
    return bool(abs(np.mean(values) - stated) <= max(rounding, 1e-6 * abs(stated), 1e-12))


def without_stated_mean(cells: Cells) -> Cells:
    """A stated score has no interval, so one that is only the items' mean is left to be worked out."""
    if None in cells and _is_mean(cells[None], cells):
        return {position: value for position, value in cells.items() if position is not None}
    return cells


def cells_of(score: Score | None) -> Cells:
    if not score:
        return {}
    values = score.item_values()
    positions = np.flatnonzero(present(values))
    cells: dict[int | None, float] = dict(zip(positions.tolist(), values[positions].tolist(), strict=True))
    if score.value is not None and not present(score.item_statistics()).any():
        cells[None] = score.value
    return cells


def usual_scores(column: MetricColumn) -> Floats:
    """The items' stored scores, without any outliers that were kept."""
    scores = column.scores().only("per_item") if column.pk else []
    stored = np.concatenate([np.zeros(0), *(score.item_values() for score in scores)])
    stored = stored[present(stored)]
    return stored[~np.isin(stored, find_strays(stored, long_tail=True))] if len(stored) else stored


def store_cells(column: MetricColumn, system: System, cells: Cells, older: Score | None = None) -> None:
    """They take the place of the system's stored ones. Where some come from an `older` score, its date is kept."""
    column.scores().filter(system=system).delete()
    if not cells:
        return
    per_item = np.full(column.benchmark.item_count, np.nan)
    for position, value in cells.items():
        if position is not None:
            per_item[position] = value
    if None in cells:
        # It need not be the items' mean, so resampling them says nothing about it.
        scores = Scores(cells[None], column.signature, per_item, np.full((len(per_item), 1), np.nan), None)
    else:
        scores = Scores(float(np.nanmean(per_item)), column.signature, per_item, per_item[:, None], None)
    score = Score.of(system, scores, {})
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
    for system, imported in column.scores().values_list("system", "created"):
        earlier = [version for version in versions if version.created <= imported]
        if earlier and earlier[-1].reference_count and earlier[-1].digest != digest:
            outdated.add(system)
    return outdated
