"""Ratings that were collected elsewhere."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from django.utils import timezone

from annotation.imports.matching import Matcher, named_pool, store_raters
from annotation.imports.scales import fit_scale, parse_scale
from annotation.models import Criterion, Pool, Rating, Scale
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.readers import RatingRow, read_ratings
from evalhub.benchmarks.texts import item_ids
from evalhub.bulk import insert_rows
from evalhub.wording import counted
from metrics.errors import InputError

# A rater and an output. A rater who met an output twice has two rows for it.
_Key = tuple[str, int]
_Rows = dict[_Key, list[RatingRow]]
_DELETED_AT_ONCE = 10_000


@dataclass
class _Change:
    criterion: Criterion
    added: _Rows = field(default_factory=dict)
    removed: list[int] = field(default_factory=list)


def plan_ratings(
    benchmark: Benchmark,
    file: Path,
    *,
    pool: str = "",
    scale: str = "",
    lower_is_better: bool | None = None,
    replace: bool = False,
) -> Plan:
    stated, read = parse_scale(scale), read_ratings(file, item_ids(benchmark))
    by_criterion = _match_outputs(benchmark, read.rows, file.name)
    target = _pool_for(benchmark, pool.strip(), file, by_criterion)
    existing = {criterion.name: criterion for criterion in target.criteria.all()} if target.pk else {}
    changes, preview, warnings = [], [], []
    for name, rows in by_criterion.items():
        criterion = existing.get(name) or Criterion(
            name=name, declared=False, low=0, high=0, first_rated=timezone.now()
        )
        before = _reading(criterion)
        change, kept = _compare(criterion, rows, replace, file.name)
        every_row = [row for repeats in rows.values() for row in repeats]
        warnings += fit_scale(criterion, every_row, kept, stated, file.name)
        if lower_is_better is not None:
            criterion.higher_is_better = not lower_is_better
        if criterion.pk and before != _reading(criterion):
            warnings.append(
                f"The pool's {name} ratings, stored ones too, change from {before} to {_reading(criterion)}."
            )
        if change.added or before != _reading(criterion):
            changes.append(change)
        counts = len(every_row), len({output for _, output in rows}), len({rater for rater, _ in rows})
        use = "averaged" if criterion.scale == Scale.BOUNDED else "ranked"
        better = "higher" if criterion.higher_is_better else "lower"
        preview.append([name, *(f"{count:,}" for count in counts), f"{criterion.scale_description}, {use}", better])

    header = ["Criterion", "Ratings", "Outputs", "Raters", "Scale", "Better"]
    if not changes:
        return Plan("These ratings are already stored. Nothing changes.", None, header, preview, read.notes)
    if target.pk and not pool.strip() and any(change.added for change in changes):
        warnings.append(
            f"These join the ratings already in the pool {target.name}. Other raters need another (--pool)."
        )
    if not target.pk and (rival := benchmark.pools.filter(criteria__name__in=by_criterion).first()):
        warnings.append(
            f"This is a new pool, with columns of its own beside those of {rival.name}. "
            "To add to a pool or correct it, give its name (--pool)."
        )
    added = sum(len(repeats) for change in changes for repeats in change.added.values())
    summary = f"{counted(added, 'new rating')} in the pool {target.name}."
    return Plan(summary, lambda: _store(target, changes), header, preview, read.notes, warnings)


def _reading(criterion: Criterion) -> str:
    return f'"{criterion.scale_description}, {"higher" if criterion.higher_is_better else "lower"} is better"'


def _match_outputs(benchmark: Benchmark, rows: list[RatingRow], file: str) -> dict[str, _Rows]:
    matcher = Matcher(benchmark, file)
    by_criterion: dict[str, _Rows] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        output = matcher.output(row.line, row.system, row.position, row.sample)
        by_criterion[matcher.criterion(row.line, row.criterion)][row.rater, output].append(row)
    return by_criterion


def _stored(criterion: Criterion) -> dict[_Key, list[tuple[float, int]]]:
    stored: dict[_Key, list[tuple[float, int]]] = defaultdict(list)
    if criterion.pk:
        for rater, output, score, pk in criterion.ratings.values_list("rater__key", "output", "score", "pk"):
            stored[rater, output].append((score, pk))
    return stored


def _same(old: list[tuple[float, int]], new: list[RatingRow]) -> bool:
    return sorted(score for score, _ in old) == sorted(row.score for row in new)


def _pool_for(benchmark: Benchmark, name: str, file: Path, by_criterion: dict[str, _Rows]) -> Pool:
    """With no name given: the pool that already holds these very ratings, or else one named after the file."""
    for pool in () if name else benchmark.pools.filter(campaign=None):
        criteria = list(pool.criteria.filter(name__in=by_criterion))
        if len(criteria) == len(by_criterion) and all(
            _same(stored[key], rows)
            for criterion, stored in ((criterion, _stored(criterion)) for criterion in criteria)
            for key, rows in by_criterion[criterion.name].items()
        ):
            return pool
    return named_pool(benchmark, name or file.stem, compares=False)


def _compare(criterion: Criterion, rows: _Rows, replace: bool, file: str) -> tuple[_Change, list[float]]:
    """What the rows change, and the stored scores that they leave alone."""
    stored, change = _stored(criterion), _Change(criterion)
    for key, repeats in rows.items():
        old = stored.pop(key, [])
        if _same(old, repeats):
            continue
        if old and not replace:
            raise InputError(
                f"{file}, line {repeats[0].line}: this rater's {criterion.name} rating of this output is stored "
                "with another score. Import into another pool (--pool), or choose to replace it (--replace)."
            )
        change.added[key] = repeats
        change.removed += [pk for _, pk in old]
    return change, [score for ratings in stored.values() for score, _ in ratings]


def _store(pool: Pool, changes: list[_Change]) -> Benchmark:
    raters = store_raters(pool, {rater for change in changes for rater, _ in change.added})
    for change in changes:
        criterion = change.criterion
        criterion.pool = pool
        criterion.revision += 1
        criterion.save()
        for start in range(0, len(change.removed), _DELETED_AT_ONCE):
            Rating.objects.filter(pk__in=change.removed[start : start + _DELETED_AT_ONCE]).delete()
        rows = (
            (criterion.pk, raters[rater], output, row.score, row.shared)
            for (rater, output), repeats in change.added.items()
            for row in repeats
        )
        insert_rows(Rating, ["criterion_id", "rater_id", "output_id", "score", "shared"], rows)
    return pool.benchmark
