"""Ratings that were collected elsewhere."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

from annotation.corrections.effects import column_effects
from annotation.imports.matching import (
    Matcher,
    default_pool_name,
    exclusion_notes,
    named_pool,
    new_exclusions,
    second_copy_warning,
    store_exclusions,
    store_raters,
)
from annotation.imports.published import leave_out_references, misplaced_span_warnings
from annotation.imports.scales import fit_scale
from annotation.models import Criterion, Pool, Rating, Scale
from annotation.results.scales import StatedScale, parse_scale
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.events import Effect, run_actions, sentences_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.stored_keys import item_keys
from evalhub.common.bulk import insert_rows
from evalhub.common.controls import option_aside
from evalhub.common.wording import better_end, counted
from evalhub.readers import NO_MAPPING, ColumnMapping, RatingRow, RatingRows, read_ratings
from evalhub.readers.strays import parse_missing
from metrics.errors import InputError

# A rater and an output. A rater who met an output twice has two rows for it.
_Key = tuple[str, int]
_Rows = dict[_Key, list[RatingRow]]
_DELETED_AT_ONCE = 10_000
_PREVIEW_HEADER = ["Criterion", "Ratings", "Outputs", "Raters", "Scale", "Better"]


class _StoredRating(NamedTuple):
    score: float
    pk: int


@dataclass
class _Change:
    """What a file does to one criterion."""

    criterion: Criterion
    added: _Rows = field(default_factory=dict)
    removed: list[int] = field(default_factory=list)
    # How many of those go because they stand for a missing rating.
    missing: int = 0
    # The stored scores that stay, beside those that the file repeats.
    kept: list[float] = field(default_factory=list)
    # Whether the criterion's scale or direction changes.
    rescaled: bool = False
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Options:
    """What the user said about the file."""

    scale: StatedScale | None
    missing_codes: set[float]
    lower_is_better: bool | None
    replace: bool


def plan_ratings(
    benchmark: Benchmark,
    file: Path,
    *,
    pool: str = "",
    scale: str = "",
    missing: str = "",
    lower_is_better: bool | None = None,
    replace: bool = False,
    mapping: ColumnMapping = NO_MAPPING,
) -> Plan:
    """A scale or direction that is not given is taken from the file. `missing` lists numbers that are no ratings."""
    options = _Options(parse_scale(scale), parse_missing(missing), lower_is_better, replace)
    read = _read(benchmark, file, options.missing_codes, mapping)
    reference_warnings = leave_out_references(benchmark, read)
    matcher = Matcher(benchmark, file.name, read.facts.digests)
    by_criterion = _match_outputs(matcher, read.rows)
    target = _pool_for(benchmark, pool.strip(), file, by_criterion)
    existing = {criterion.name: criterion for criterion in target.criteria.all()} if target.pk else {}

    warnings = [*matcher.warnings, *_second_copies(target, by_criterion, existing)]
    warnings += reference_warnings + misplaced_span_warnings(matcher, read.rows, file.name)
    changes = []
    preview = []
    for name, rows in by_criterion.items():
        criterion = existing.get(name) or _new_criterion(name)
        change = _plan_criterion(criterion, rows, read, options, file.name)
        warnings += change.warnings
        if change.added or change.removed or change.rescaled:
            changes.append(change)
        preview.append(_preview_row(criterion, rows))
    exclusions = new_exclusions(target, read.facts.exclusions)
    if not changes and not exclusions:
        return Plan("These ratings are already stored. Nothing changes.", None, _PREVIEW_HEADER, preview, read.notes)

    added = sum(len(repeats) for change in changes for repeats in change.added.values())
    warnings += exclusion_notes(exclusions)
    if not target.pk:
        target.standardised = read.facts.standardised
        warnings += _new_pool_warnings(benchmark, list(by_criterion))
    elif added and not pool.strip():
        warnings.append(
            f"These join the ratings already in the pool {target.name}. "
            f"Other raters need another{option_aside('--pool')}."
        )
    rescaled = [change.criterion for change in changes if change.rescaled and change.criterion.pk]
    effects = _column_effects(benchmark, rescaled)
    warnings += sentences_of(effects)

    def store() -> Benchmark:
        run_actions(effects)
        return _store(target, changes, exclusions)

    summary = f"{counted(added, 'new rating')} in the pool {target.name}."
    return Plan(summary, store, _PREVIEW_HEADER, preview, read.notes, warnings)


def _new_criterion(name: str) -> Criterion:
    """Its scale is yet to be fitted."""
    return Criterion(name=name, declared=False, low=0, high=0, first_rated=timezone.now())


def _plan_criterion(criterion: Criterion, rows: _Rows, read: RatingRows, options: _Options, file: str) -> _Change:
    """It sets the criterion's scale and direction, but stores nothing."""
    before = _reading(criterion)
    change = _compare(criterion, rows, options, file)
    every_row = [row for repeats in rows.values() for row in repeats]
    lower_is_better = options.lower_is_better
    if lower_is_better is None:
        lower_is_better = read.facts.lower_is_better.get(every_row[0].criterion)
    if lower_is_better is not None:
        criterion.higher_is_better = not lower_is_better
    stated = options.scale or _scale_in_file(read, every_row[0], file)
    change.warnings = fit_scale(criterion, every_row, change.kept, stated, file)
    if change.missing:
        removed = counted(change.missing, f"stored {criterion.name} rating")
        change.warnings.append(f"This removes {removed}, as missing.")
    after = _reading(criterion)
    change.rescaled = before != after
    if change.rescaled and criterion.pk:
        change.warnings.append(
            f"The pool's {criterion.name} ratings, stored ones too, change from {before} to {after}."
        )
    return change


def _preview_row(criterion: Criterion, rows: _Rows) -> list[str]:
    ratings = sum(len(repeats) for repeats in rows.values())
    outputs = len({output for _, output in rows})
    raters = len({rater for rater, _ in rows})
    use = "averaged" if criterion.scale == Scale.BOUNDED else "ranked"
    scale = f"{criterion.scale_description}, {use}"
    return [
        criterion.name,
        f"{ratings:,}",
        f"{outputs:,}",
        f"{raters:,}",
        scale,
        better_end(criterion.higher_is_better),
    ]


def _new_pool_warnings(benchmark: Benchmark, criteria: list[str]) -> list[str]:
    other = benchmark.pools.filter(criteria__name__in=criteria).first()
    if not other:
        return []
    return [
        f"This is a new pool, with columns of its own beside those of {other.name}. "
        f"To add to a pool or correct it, give its name{option_aside('--pool')}."
    ]


def _column_effects(benchmark: Benchmark, rescaled: list[Criterion]) -> list[Effect]:
    """Merged pools share a column only while they agree on its scale and direction, which these criteria change."""
    changed = {criterion.pk: criterion for criterion in rescaled}
    return column_effects(Access(benchmark), lambda criteria: [changed.get(each.pk, each) for each in criteria])


def _second_copies(pool: Pool, by_criterion: dict[str, _Rows], existing: dict[str, Criterion]) -> list[str]:
    return [
        second_copy_warning(name, other, pool)
        for name in sorted(by_criterion.keys() - existing.keys())
        for other in sorted(existing.keys() - by_criterion.keys())
        if _holds(existing[other], by_criterion[name])
    ]


def _holds(criterion: Criterion, rows: _Rows) -> bool:
    """Whether all these rows are stored under that criterion."""
    stored = _stored(criterion)
    return all(_same(stored[key], repeats) for key, repeats in rows.items())


def _read(benchmark: Benchmark, file: Path, codes: set[float], mapping: ColumnMapping) -> RatingRows:
    """Without the rows whose number stands for a missing rating."""
    read = read_ratings(file, *item_keys(benchmark), mapping=mapping)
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
    """Its scale and direction, in quotation marks."""
    return f'"{criterion.scale_description}, {better_end(criterion.higher_is_better)} is better"'


def _match_outputs(matcher: Matcher, rows: list[RatingRow]) -> dict[str, _Rows]:
    by_criterion: dict[str, _Rows] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        output = matcher.output(row.line, row.system, row.position, row.sample)
        by_criterion[matcher.criterion(row.line, row.criterion)][row.rater, output].append(row)
    return by_criterion


def _stored(criterion: Criterion) -> dict[_Key, list[_StoredRating]]:
    stored: dict[_Key, list[_StoredRating]] = defaultdict(list)
    if criterion.pk:
        for rater, output, score, pk in criterion.ratings.values_list("rater__key", "output", "score", "pk"):
            stored[rater, output].append(_StoredRating(score, pk))
    return stored


def _same(old: list[_StoredRating], new: list[RatingRow]) -> bool:
    return sorted(rating.score for rating in old) == sorted(row.score for row in new)


def _pool_for(benchmark: Benchmark, name: str, file: Path, by_criterion: dict[str, _Rows]) -> Pool:
    """With no name given: the pool that already holds these very ratings, or else one named after the file."""
    if not name:
        for pool in benchmark.pools.filter(campaign=None):
            criteria = list(pool.criteria.filter(name__in=by_criterion))
            if len(criteria) == len(by_criterion) and all(_holds(each, by_criterion[each.name]) for each in criteria):
                return pool
    return named_pool(benchmark, name or default_pool_name(file), compares=False)


def _compare(criterion: Criterion, rows: _Rows, options: _Options, file: str) -> _Change:
    """What the rows add and replace, and the stored scores that they leave alone."""
    stored = _stored(criterion)
    change = _Change(criterion)
    if options.replace and options.missing_codes:
        for key, old in stored.items():
            change.removed += [rating.pk for rating in old if rating.score in options.missing_codes]
            stored[key] = [rating for rating in old if rating.score not in options.missing_codes]
        change.missing = len(change.removed)
    for key, repeats in rows.items():
        old = stored.pop(key, [])
        if _same(old, repeats):
            continue
        if old and not options.replace:
            raise InputError(
                f"{file}, line {repeats[0].line}: this rater's {criterion.name} rating of this output is stored "
                f"with another score. Import into another pool{option_aside('--pool')}, "
                f"or choose to replace it{option_aside('--replace')}."
            )
        change.added[key] = repeats
        change.removed += [rating.pk for rating in old]
    change.kept = [rating.score for ratings in stored.values() for rating in ratings]
    return change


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
            (criterion.pk, raters[rater], output, row.score, row.shared, row.spans)
            for (rater, output), repeats in change.added.items()
            for row in repeats
        )
        insert_rows(Rating, ["criterion_id", "rater_id", "output_id", "score", "shared", "spans"], rows)
    store_exclusions(pool, exclusions)
    return pool.benchmark
