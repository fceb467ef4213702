from annotation.models import Campaign, Criterion, Pool, Scale
from evalhub.benchmarks.models import Benchmark
from evalhub.common.wording import listed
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
