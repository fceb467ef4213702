from django.db import transaction

from annotation.models import Campaign, Criterion, Pool, Scale
from evalhub.benchmarks.models import Benchmark
from evalhub.wording import listed
from metrics.errors import InputError


def check_pool_name(name: str) -> None:
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise InputError("A campaign or pool needs a name of up to 200 printable characters.")


def find_pool(benchmark: Benchmark, name: str) -> Pool:
    if not (pool := benchmark.pools.filter(name=name).first()):
        names = listed([pool.name for pool in benchmark.pools.all()]) or "none"
        raise InputError(f"There is no campaign or pool {name!r}. The pools are: {names}.")
    return pool


def campaign_of(pool: Pool) -> Campaign | None:
    return getattr(pool, "campaign", None)


def is_race(pool: Pool) -> bool:
    return bool((campaign := campaign_of(pool)) and campaign.design.goal == "find-best")


def can_standardise(criterion: Criterion) -> bool:
    """A race's later raters meet only the best systems, and standardising would pull those down to the middle."""
    return criterion.scale == Scale.BOUNDED and not is_race(criterion.pool)


@transaction.atomic
def merge_pool(benchmark: Benchmark, name: str, into: str | None) -> None:
    """Let a pool's ratings count in another's columns. None separates it again; no rating is changed either way."""
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    pool, target = find_pool(benchmark, name), find_pool(benchmark, into) if into else None
    if target:
        if pool == target:
            raise InputError("A pool cannot be merged into itself.")
        if target.merged_into or pool.merged.exists():
            raise InputError("Merge pools directly into one that is not itself merged.")
        if any(is_race(either) for either in (pool, target)):
            raise InputError("A find-best campaign chose what to rate from its own ratings, so it cannot be merged.")
        theirs = {c.name: c for c in Criterion.objects.filter(pool__in=[target, *target.merged.all()])}
        for own in pool.criteria.all():
            other = theirs.get(own.name, own)
            if (own.scale_name, own.higher_is_better) != (other.scale_name, other.higher_is_better):
                raise InputError(
                    f"The pools rate {own.name} on different scales or in different directions ({own.scale_name} and "
                    f"{other.scale_name}). If a file did not use its whole scale, import it again and state the scale."
                )
    pool.merged_into = target
    pool.save()
