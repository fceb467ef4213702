"""What the corrections of pools and criteria share: counting judgments, and following the columns' names."""

from collections import Counter
from collections.abc import Callable, Iterable
from copy import deepcopy

from django.db.models import Count, QuerySet

from annotation.models import Criterion, Preference, Rating
from annotation.results.columns import ColumnContent, criteria_with_ratings, name_columns
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.columns import HUMAN_PREFIX
from evalhub.benchmarks.corrections.events import ColumnChanged, ColumnsRenamed, Effect, consequences
from evalhub.common.wording import counted, in_words


def judgment_effects(ratings: QuerySet[Rating], preferences: QuerySet[Preference]) -> list[Effect]:
    """Deleting these, with a line for each pool and criterion."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for noun, rows in (("rating", ratings), ("preference", preferences)):
        grouped = rows.values_list("criterion__pool__name", "criterion__name").annotate(Count("pk")).order_by()
        for pool, criterion, count in grouped:
            counts[pool, criterion, noun] += count
    effects = [
        Effect(f"{counted(count, noun)} of {criterion}, in {pool}.")
        for (pool, criterion, noun), count in sorted(counts.items())
    ]
    if not effects:
        effects.append(Effect("No ratings."))
    return [*effects, Effect("", ratings.delete), Effect("", preferences.delete)]


def column_effects(access: Access, change: Callable[[list[Criterion]], Iterable[Criterion]]) -> list[Effect]:
    """What becomes of the human columns. `change` gets copies of the criteria, and returns them as they will be."""
    criteria = criteria_with_ratings(access.benchmark)
    before = name_columns(criteria)
    after = name_columns(change(deepcopy(criteria)))
    heirs = _heirs(before, after)

    effects = []
    for name, heir in heirs.items():
        if heir is None:
            effects.append(Effect(f"The column {HUMAN_PREFIX}{name} goes."))
        elif heir != name:
            effects.append(Effect(f"The column {HUMAN_PREFIX}{name} becomes {HUMAN_PREFIX}{heir}."))
        if heir and _pools(after[heir]) != _pools(before[name]):
            pools = in_words([criterion.pool.name for criterion in after[heir].criteria])
            effects.append(Effect(f"The column {HUMAN_PREFIX}{heir} then holds the ratings of {pools}."))
            effects += consequences(access, ColumnChanged(HUMAN_PREFIX + name))
    effects += [Effect(f"There is a new column {HUMAN_PREFIX}{name}.") for name in after if name not in heirs.values()]

    renamed: dict[str, str | None] = {}
    for name, heir in heirs.items():
        if heir != name:
            renamed[HUMAN_PREFIX + name] = HUMAN_PREFIX + heir if heir else None
    if renamed:
        effects += consequences(access, ColumnsRenamed(renamed))
    return effects


def _heirs(before: dict[str, ColumnContent], after: dict[str, ColumnContent]) -> dict[str, str | None]:
    """For each column's name, that of the column which continues it, or None. No column continues two."""
    heirs: dict[str, str | None] = {}
    for name, content in before.items():
        unclaimed = [other for other in after if other not in heirs.values()]
        heirs[name] = next((other for other in unclaimed if _continues(after[other], content)), None)
    return heirs


def _pools(content: ColumnContent) -> set[int]:
    return {criterion.pool_id for criterion in content.criteria}


def _continues(later: ColumnContent, earlier: ColumnContent) -> bool:
    return later.standardised == earlier.standardised and not set(later.criteria).isdisjoint(earlier.criteria)


def without_pools(criteria: Iterable[Criterion], pools: set[int]) -> list[Criterion]:
    """Pools that were merged into one of those stand alone again."""
    kept = [criterion for criterion in criteria if criterion.pool_id not in pools]
    for criterion in kept:
        if criterion.pool.merged_into_id in pools:
            criterion.pool.merged_into = None
    return kept


def criteria_deletion_effects(
    access: Access, gone: list[Criterion], change: Callable[[Criterion], None] = lambda criterion: None
) -> list[Effect]:
    """Imported criteria go, and so does a pool that has no others. `change` edits the copies of those that stay."""
    pools = {criterion.pool for criterion in gone}
    emptied = [pool for pool in pools if set(pool.criteria.all()) <= set(gone)]

    def afterwards(criteria: list[Criterion]) -> list[Criterion]:
        kept = without_pools([each for each in criteria if each not in gone], {pool.pk for pool in emptied})
        for criterion in kept:
            change(criterion)
        return kept

    effects = column_effects(access, afterwards)
    effects.append(Effect("", Criterion.objects.filter(pk__in=[criterion.pk for criterion in gone]).delete))
    for pool in sorted(emptied, key=lambda pool: pool.name):
        effects.append(Effect(f"The pool {pool.name} goes, since it holds nothing else.", pool.delete))
    return effects
