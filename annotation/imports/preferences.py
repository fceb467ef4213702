"""Choices between two outputs that were collected elsewhere."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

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
from annotation.models import Criterion, Pool, Preference, Scale
from annotation.protocols.comparisons import TIE
from annotation.results.people import NOBODY
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.stored_keys import item_keys
from evalhub.common.bulk import insert_rows
from evalhub.common.controls import option_aside
from evalhub.common.wording import counted
from evalhub.readers import NO_MAPPING, ColumnMapping, PreferenceRow, read_preferences
from metrics.errors import InputError

_PREVIEW_HEADER = ["Criterion", "Preferences", "Ties", "Raters"]


class _Question(NamedTuple):
    """One rater's meeting with two outputs, on one criterion. The output with the lower key comes first."""

    criterion: str
    # None for a tie of identical texts.
    rater: str | None
    first: int
    second: int


class _Choice(NamedTuple):
    row: PreferenceRow
    # The first output's share of the win.
    score: float


# A rater may have met a question several times. The scores are sorted.
_Scores = dict[_Question, list[float]]
_Choices = dict[_Question, list[_Choice]]


def plan_preferences(
    benchmark: Benchmark, file: Path, *, pool: str = "", replace: bool = False, mapping: ColumnMapping = NO_MAPPING
) -> Plan:
    """A choice that is stored with another winner is refused, unless it may `replace` that one."""
    rows, notes, facts = read_preferences(file, *item_keys(benchmark), mapping=mapping)
    matcher = Matcher(benchmark, file.name, facts.digests)
    choices = _match_outputs(matcher, rows, file.name)
    given = {question: sorted(choice.score for choice in repeats) for question, repeats in choices.items()}
    criteria = list(dict.fromkeys(question.criterion for question in given))
    target = _pool_for(benchmark, pool.strip(), file, given)
    stored = _stored(target)
    added = {question: choices[question] for question in given if stored.get(question) != given[question]}
    replaced = added.keys() & stored.keys()
    if replaced and not replace:
        line = min(choices[question][0].row.line for question in replaced)
        raise InputError(
            f"{file.name}, line {line}: this rater's choice between these outputs is stored with another winner. "
            f"Import into another pool{option_aside('--pool')}, or choose to replace it{option_aside('--replace')}."
        )

    exclusions = new_exclusions(target, facts.exclusions)
    preview = [_preview_row(criterion, given) for criterion in criteria]
    if not added and not exclusions:
        return Plan("These preferences are already stored. Nothing changes.", None, _PREVIEW_HEADER, preview, notes)

    def store() -> Benchmark:
        _store(target, criteria, added, replaced)
        store_exclusions(target, exclusions)
        return benchmark

    added_count = sum(len(repeats) for repeats in added.values())
    summary = f"{counted(added_count, 'new preference')} in the pool {target.name}."
    warnings = [*matcher.warnings, *_second_copies(target, given, stored), *exclusion_notes(exclusions)]
    return Plan(summary, store, _PREVIEW_HEADER, preview, notes, warnings)


def _match_outputs(matcher: Matcher, rows: list[PreferenceRow], file: str) -> _Choices:
    choices: _Choices = defaultdict(list)
    for row in rows:
        output_a = matcher.output(row.line, row.systems[0], row.position, row.samples[0])
        output_b = matcher.output(row.line, row.systems[1], row.position, row.samples[1])
        if output_a == output_b:
            raise InputError(f"{file}, line {row.line}: an output is compared with itself.")
        criterion = matcher.criterion(row.line, row.criterion)
        rater = None if row.rater == NOBODY and row.shared else row.rater
        if output_a < output_b:
            choices[_Question(criterion, rater, output_a, output_b)].append(_Choice(row, row.score))
        else:
            choices[_Question(criterion, rater, output_b, output_a)].append(_Choice(row, 1 - row.score))
    return choices


def _pool_for(benchmark: Benchmark, name: str, file: Path, given: _Scores) -> Pool:
    """With no name given, the same file under another name finds the pool that it went into."""
    if not name:
        for pool in benchmark.pools.filter(campaign=None):
            if given.items() <= _stored(pool).items():
                return pool
    return named_pool(benchmark, name or default_pool_name(file), compares=True)


def _stored(pool: Pool) -> _Scores:
    stored: _Scores = {}
    rows = Preference.objects.filter(criterion__pool__in=[pool.pk]).order_by("score")
    fields = ("criterion__name", "rater__key", "first", "second", "score")
    for criterion, rater, first, second, score in rows.values_list(*fields):
        stored.setdefault(_Question(criterion, rater, first, second), []).append(score)
    return stored


def _preview_row(criterion: str, given: _Scores) -> list[str]:
    questions = [question for question in given if question.criterion == criterion]
    scores = [score for question in questions for score in given[question]]
    raters = {question.rater for question in questions if question.rater is not None}
    return [criterion, f"{len(scores):,}", f"{scores.count(TIE):,}", f"{len(raters):,}"]


def _second_copies(pool: Pool, given: _Scores, stored: _Scores) -> list[str]:
    def is_stored_as(name: str, other: str) -> bool:
        own = (question for question in given if question.criterion == name)
        return all(stored.get(question._replace(criterion=other)) == given[question] for question in own)

    new = {question.criterion for question in given}
    old = {question.criterion for question in stored}
    return [
        second_copy_warning(name, other, pool)
        for name in sorted(new - old)
        for other in sorted(old - new)
        if is_stored_as(name, other)
    ]


def _store(pool: Pool, names: list[str], added: _Choices, replaced: set[_Question]) -> None:
    raters = store_raters(pool, {question.rater for question in added if question.rater is not None})

    def rater_key(question: _Question) -> int | None:
        return None if question.rater is None else raters[question.rater]

    criteria = {name: _changed_criterion(pool, name) for name in names}
    for question in replaced:
        preferences = criteria[question.criterion].preferences
        preferences.filter(rater=rater_key(question), first=question.first, second=question.second).delete()
    rows = (
        (criteria[question.criterion].pk, rater_key(question), question.first, question.second, score, row.shared)
        for question, repeats in added.items()
        for row, score in repeats
    )
    insert_rows(Preference, ["criterion_id", "rater_id", "first_id", "second_id", "score", "shared"], rows)


def _changed_criterion(pool: Pool, name: str) -> Criterion:
    """Stored if it is new, and with its next revision."""
    defaults = {"scale": Scale.COMPARISONS, "low": 0, "high": 100, "first_rated": timezone.now()}
    criterion, _ = Criterion.objects.get_or_create(pool=pool, name=name, defaults=defaults)
    criterion.revision += 1
    criterion.save()
    return criterion
