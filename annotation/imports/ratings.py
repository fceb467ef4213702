"""Ratings that were collected elsewhere."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from django.utils import timezone

from annotation.corrections.effects import column_effects
from annotation.imports.matching import (
    Matcher,
    exclusion_notes,
    named_pool,
    new_exclusions,
    second_copy_warning,
    store_exclusions,
    store_raters,
)
from annotation.imports.scales import StatedScale, fit_scale, parse_scale
from annotation.models import Criterion, Pool, Rating, Scale
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.events import Effect, run_actions, sentences_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.stored_keys import item_keys
from evalhub.common.bulk import insert_rows
from evalhub.common.wording import counted
from evalhub.readers import RatingRow, RatingRows, read_ratings
from evalhub.readers.strays import parse_missing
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
    # How many of those go because they stand for a missing rating.
    missing: int = 0


def plan_ratings(
    benchmark: Benchmark,
    file: Path,
    *,
    pool: str = "",
    scale: str = "",
    missing: str = "",
    lower_is_better: bool | None = None,
    replace: bool = False,
) -> Plan:
    """A scale or direction that is not given is taken from the file. `missing` lists numbers that are no ratings."""
    stated = parse_scale(scale)
    codes = parse_missing(missing)
    read = _read(benchmark, file, codes)
    matcher = Matcher(benchmark, file.name, read.facts.digests)
    by_criterion = _match_outputs(matcher, read.rows)
    target = _pool_for(benchmark, pool.strip(), file, by_criterion)
    existing = {criterion.name: criterion for criterion in target.criteria.all()} if target.pk else {}
    changes, preview = [], []
    warnings = [*matcher.warnings, *_second_copies(target, by_criterion, existing)]
    reread = []
    for name, rows in by_criterion.items():
        criterion = existing.get(name) or Criterion(
            name=name, declared=False, low=0, high=0, first_rated=timezone.now()
        )
        before = _reading(criterion)
        change, kept = _compare(criterion, rows, replace, codes, file.name)
        every_row = [row for repeats in rows.values() for row in repeats]
        spelling = every_row[0].criterion
        is_lower = read.facts.lower_is_better.get(spelling) if lower_is_better is None else lower_is_better
        if is_lower is not None:
            criterion.higher_is_better = not is_lower
        own_scale = stated or _scale_in_file(read, every_row[0], file.name)
        warnings += fit_scale(criterion, every_row, kept, own_scale, file.name)
        if change.missing:
            warnings.append(f"This removes {counted(change.missing, f'stored {name} rating')}, as missing.")
        if criterion.pk and before != _reading(criterion):
            reread.append(criterion)
            warnings.append(
                f"The pool's {name} ratings, stored ones too, change from {before} to {_reading(criterion)}."
            )
        if change.added or change.removed or before != _reading(criterion):
            changes.append(change)
        counts = len(every_row), len({output for _, output in rows}), len({rater for rater, _ in rows})
        use = "averaged" if criterion.scale == Scale.BOUNDED else "ranked"
        better = "higher" if criterion.higher_is_better else "lower"
        preview.append([name, *(f"{count:,}" for count in counts), f"{criterion.scale_description}, {use}", better])

    header = ["Criterion", "Ratings", "Outputs", "Raters", "Scale", "Better"]
    exclusions = new_exclusions(target, read.facts.exclusions)
    warnings += exclusion_notes(exclusions)
    if not changes and not exclusions:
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
    if not target.pk:
        target.standardised = read.facts.standardised
    added = sum(len(repeats) for change in changes for repeats in change.added.values())
    summary = f"{counted(added, 'new rating')} in the pool {target.name}."
    effects = _column_effects(benchmark, reread)
    warnings += sentences_of(effects)

    def store() -> Benchmark:
        run_actions(effects)
        return _store(target, changes, exclusions)

    return Plan(summary, store, header, preview, read.notes, warnings)


def _column_effects(benchmark: Benchmark, reread: list[Criterion]) -> list[Effect]:
    """Merged pools share a column only while they agree on its scale and direction, which these criteria change."""
    changed = {criterion.pk: criterion for criterion in reread}
    return column_effects(Access(benchmark), lambda criteria: [changed.get(each.pk, each) for each in criteria])


def _second_copies(pool: Pool, by_criterion: dict[str, _Rows], existing: dict[str, Criterion]) -> list[str]:
    return [
        second_copy_warning(name, other, pool)
        for name in sorted(by_criterion.keys() - existing.keys())
        for other in sorted(existing.keys() - by_criterion.keys())
        if _holds(existing[other], by_criterion[name])
    ]


def _holds(criterion: Criterion, rows: _Rows) -> bool:
    stored = _stored(criterion)
    return all(_same(stored[key], repeats) for key, repeats in rows.items())


def _read(benchmark: Benchmark, file: Path, codes: set[float]) -> RatingRows:
    read = read_ratings(file, *item_keys(benchmark))
    real = [row for row in read.rows if row.score not in codes]
    if not real:
        raise InputError(f"{file.name}: every rating is one of the numbers that stand for a missing one.")
    if skipped := len(read.rows) - len(real):
        read.notes.append(f"{file.name}: Skipped {counted(skipped, 'rating')} whose number stands for a missing one.")
    read.rows = real
    return read


def _scale_in_file(read: RatingRows, row: RatingRow, file: str) -> StatedScale | None:
    try:
        return parse_scale(read.facts.scales.get(row.criterion, ""))
    except InputError as error:
        raise InputError(f'{file}, line {row.line}, "rating_scale": {error}') from None


def _reading(criterion: Criterion) -> str:
    return f'"{criterion.scale_description}, {"higher" if criterion.higher_is_better else "lower"} is better"'


def _match_outputs(matcher: Matcher, rows: list[RatingRow]) -> dict[str, _Rows]:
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
        if len(criteria) == len(by_criterion) and all(_holds(each, by_criterion[each.name]) for each in criteria):
            return pool
    return named_pool(benchmark, name or file.stem, compares=False)


def _compare(
    criterion: Criterion, rows: _Rows, replace: bool, codes: set[float], file: str
) -> tuple[_Change, list[float]]:
    """What the rows change, and the stored scores that they leave alone."""
    stored, change = _stored(criterion), _Change(criterion)
    if replace and codes:
        change.removed = [pk for old in stored.values() for score, pk in old if score in codes]
        change.missing = len(change.removed)
        stored = {key: [(score, pk) for score, pk in old if score not in codes] for key, old in stored.items()}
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


def _store(pool: Pool, changes: list[_Change], exclusions: dict[str, str]) -> Benchmark:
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
    store_exclusions(pool, exclusions)
    return pool.benchmark
