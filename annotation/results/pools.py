"""Finding a pool of raters, and telling what kind it is."""

from annotation.models import LONGEST_NAME, Campaign, Criterion, Pool, Scale
from evalhub.benchmarks.models import Benchmark
from evalhub.common.wording import listed
from metrics.errors import InputError


def check_pool_name(name: str) -> None:
    """Refuse a name that is empty, too long or not printable."""
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise InputError(f"A campaign or pool needs a name of up to {LONGEST_NAME} printable characters.")


def check_new_pool_name(benchmark: Benchmark, name: str) -> None:
    """Also refuse a name that is taken."""
    check_pool_name(name)
    if benchmark.pools.filter(name=name).exists():
        raise InputError(f"There is already a campaign or pool named {name!r}.")


def find_pool(benchmark: Benchmark, name: str) -> Pool:
    """A refusal lists the names that there are."""
    pool = benchmark.pools.filter(name=name).first()
    if not pool:
        names = listed([pool.name for pool in benchmark.pools.all()]) or "none"
        raise InputError(f"There is no campaign or pool {name!r}. The pools are: {names}.")
    return pool


def campaign_of(pool: Pool) -> Campaign | None:
    """None for an imported pool."""
    return getattr(pool, "campaign", None)


def is_race(pool: Pool) -> bool:
    """Whether it is the pool of a find-best campaign."""
    campaign = campaign_of(pool)
    return campaign is not None and campaign.design.is_race


def can_standardise(criterion: Criterion) -> bool:
    """A race's later raters meet only the best systems, and standardising would pull those down to the middle."""
    return criterion.scale == Scale.BOUNDED and not is_race(criterion.pool)
