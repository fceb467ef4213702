from django.db import transaction

from annotation.models import Criterion, Pool
from evalhub.benchmarks.models import Benchmark
from metrics.errors import InputError


def check_pool_name(name: str) -> None:
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise InputError("A campaign or pool needs a name of up to 200 printable characters.")


def find_pool(benchmark: Benchmark, name: str) -> Pool:
    if not (pool := benchmark.pools.filter(name=name).first()):
        raise InputError(f"There is no pool {name!r}.")
    return pool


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
