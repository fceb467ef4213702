"""Choices between two outputs that were collected elsewhere."""

from collections import defaultdict
from pathlib import Path

from django.utils import timezone

from annotation.imports.matching import (
    NOBODY,
    Matcher,
    exclusion_notes,
    named_pool,
    new_exclusions,
    second_copy_warning,
    store_exclusions,
    store_raters,
)
from annotation.models import Criterion, Pool, Preference, Scale
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.stored_keys import item_keys
from evalhub.common.bulk import insert_rows
from evalhub.common.wording import counted
from evalhub.readers import PreferenceRow, read_preferences
from metrics.errors import InputError

# A criterion, a rater and two outputs; and the outcomes each time that the rater met them.
# A tie of identical texts has no rater.
_Key = tuple[str, str | None, int, int]
_Choices = dict[_Key, list[float]]


def plan_preferences(benchmark: Benchmark, file: Path, *, pool: str = "", replace: bool = False) -> Plan:
    rows, notes, facts = read_preferences(file, *item_keys(benchmark))
    matcher = Matcher(benchmark, file.name, facts.digests)
    repeats: dict[_Key, list[tuple[PreferenceRow, float]]] = defaultdict(list)
    for row in rows:
        a, b = (matcher.output(row.line, row.systems[side], row.position, row.samples[side]) for side in (0, 1))
        if a == b:
            raise InputError(f"{file.name}, line {row.line}: an output is compared with itself.")
        rater = None if row.rater == NOBODY and row.shared else row.rater
        key = matcher.criterion(row.line, row.criterion), rater, min(a, b), max(a, b)
        repeats[key].append((row, row.score if a < b else 1 - row.score))
    given: _Choices = {key: sorted(score for _, score in met) for key, met in repeats.items()}

    # With no name given, the same file under another name finds the pool that it went into.
    holders = (known for known in benchmark.pools.filter(campaign=None) if given.items() <= _stored(known).items())
    holder = None if pool.strip() else next(holders, None)
    target = holder or named_pool(benchmark, pool.strip() or file.stem, compares=True)
    stored, names = _stored(target), list(dict.fromkeys(key[0] for key in given))
    added = {key: scores for key, scores in given.items() if stored.get(key) != scores}
    if (changed := added.keys() & stored.keys()) and not replace:
        raise InputError(
            f"{file.name}, line {min(repeats[key][0][0].line for key in changed)}: this rater's choice between "
            "these outputs is stored with another winner. "
            "Import into another pool (--pool), or choose to replace it (--replace)."
        )

    exclusions = new_exclusions(target, facts.exclusions)

    def store() -> Benchmark:
        raters: dict[str | None, int | None] = {None: None}
        raters.update(store_raters(target, {key[1] for key in added if key[1] is not None}).items())
        criteria = {}
        for name in names:
            fresh = {"scale": Scale.COMPARISONS, "low": 0, "high": 100, "first_rated": timezone.now()}
            criteria[name] = criterion = Criterion.objects.get_or_create(pool=target, name=name, defaults=fresh)[0]
            criterion.revision += 1
            criterion.save()
        for name, rater, first, second in changed:
            criteria[name].preferences.filter(rater=raters[rater], first=first, second=second).delete()
        new = (
            (criteria[key[0]].pk, raters[key[1]], *key[2:], score, row.shared)
            for key in added
            for row, score in repeats[key]
        )
        insert_rows(Preference, ["criterion_id", "rater_id", "first_id", "second_id", "score", "shared"], new)
        store_exclusions(target, exclusions)
        return benchmark

    preview = []
    for name in names:
        own = {key: scores for key, scores in given.items() if key[0] == name}
        scores = [score for met in own.values() for score in met]
        counts = len(scores), scores.count(0.5), len({key[1] for key in own} - {None})
        preview.append([name, *(f"{count:,}" for count in counts)])
    header = ["Criterion", "Preferences", "Ties", "Raters"]
    if not added and not exclusions:
        return Plan("These preferences are already stored. Nothing changes.", None, header, preview, notes)
    summary = f"{counted(sum(map(len, added.values())), 'new preference')} in the pool {target.name}."
    warnings = [*matcher.warnings, *_second_copies(target, given, stored), *exclusion_notes(exclusions)]
    return Plan(summary, store, header, preview, notes, warnings)


def _second_copies(pool: Pool, given: _Choices, stored: _Choices) -> list[str]:
    new = {key[0] for key in given}
    old = {key[0] for key in stored}
    return [
        second_copy_warning(name, other, pool)
        for name in sorted(new - old)
        for other in sorted(old - new)
        if all(stored.get((other, *key[1:])) == scores for key, scores in given.items() if key[0] == name)
    ]


def _stored(pool: Pool) -> _Choices:
    stored: _Choices = defaultdict(list)
    rows = Preference.objects.filter(criterion__pool__in=[pool.pk]).order_by("score")
    for name, rater, first, second, score in rows.values_list(
        "criterion__name", "rater__key", "first", "second", "score"
    ):
        stored[name, rater, first, second].append(score)
    return dict(stored)
