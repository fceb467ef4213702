"""Setting up and closing campaigns."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import QuerySet

from annotation.models import Assignment, Campaign, Criterion, Pool, Task
from annotation.pools import check_pool_name
from evalhub.benchmarks.models import Benchmark, Output, System
from evalhub.bulk import insert_rows
from metrics.errors import InputError
from metrics.rubrics import RUBRICS

MOST_RATERS_PER_OUTPUT = 100


@transaction.atomic
def create_campaign(
    benchmark: Benchmark,
    *,
    name: str,
    systems: Sequence[System],
    criteria: Sequence[str],
    item_count: int | None = None,
    raters_per_output: int = 1,
    show_source: bool = False,
    instructions: str = "",
    seed: int = 0,
) -> Campaign:
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    check_pool_name(name := name.strip())
    if benchmark.pools.filter(name=name).exists():
        raise InputError(f"There is already a campaign or pool named {name!r}.")
    if not systems or not criteria:
        raise InputError("Choose at least one system and one criterion.")
    for unknown in set(criteria) - RUBRICS.keys():
        raise InputError(f"There is no criterion {unknown!r}. The criteria are {', '.join(RUBRICS)}.")
    screens = _draw_outputs(systems, item_count, random.Random(seed))
    pool = Pool.objects.create(benchmark=benchmark, name=name)
    rubrics = [RUBRICS[criterion] for criterion in dict.fromkeys(criteria)]
    for rubric in rubrics:
        Criterion.objects.create(pool=pool, name=rubric.name, low=1, high=len(rubric.anchors), rubric=asdict(rubric))
    campaign = Campaign.objects.create(
        pool=pool,
        instructions=instructions,
        show_source=show_source or any(rubric.context for rubric in rubrics),
        raters_per_output=raters_per_output,
        item_count=len(screens),
        seed=seed,
    )
    campaign.systems.set(systems)
    rows = ((campaign.pk, output, 0) for outputs in screens for output in outputs)
    insert_rows(Task, ["campaign_id", "output_id", "taken"], rows)
    return campaign


def _draw_outputs(systems: Sequence[System], items: int | None, rng: random.Random) -> list[list[int]]:
    """Outputs item by item, so that systems have met the same items whenever rating stops. Both orders are random."""
    by_item: dict[int, list[int]] = {}
    covering: dict[int, set[int]] = {}
    outputs = Output.objects.filter(system__in=systems).order_by("pk")
    for pk, position, system in outputs.values_list("pk", "position", "system"):
        by_item.setdefault(position, []).append(pk)
        covering.setdefault(position, set()).add(system)
    shared = sorted(position for position, covered in covering.items() if len(covered) == len(set(systems)))
    if not shared:
        raise InputError("These systems have no item in common.")
    positions = rng.sample(shared, min(items or len(shared), len(shared)))
    return [rng.sample(by_item[position], len(by_item[position])) for position in positions]


def campaigns_of(benchmark: Benchmark) -> QuerySet[Campaign]:
    return Campaign.objects.filter(pool__benchmark=benchmark).select_related("pool__benchmark")


def set_open(campaign: Campaign, is_open: bool) -> None:
    campaign.is_open = is_open
    campaign.save(update_fields=["is_open"])


def has_open_campaign(benchmark: Benchmark) -> bool:
    return campaigns_of(benchmark).filter(is_open=True).exists()


@dataclass
class Progress:
    finished: int
    wanted: int
    raters: int


def progress_of(campaign: Campaign) -> Progress:
    finished = Assignment.objects.filter(rater__pool=campaign.pool, finished__isnull=False)
    wanted = campaign.tasks.count() * campaign.raters_per_output
    return Progress(finished.count(), wanted, finished.values("rater").distinct().count())


def open_demo_campaign(benchmark: Benchmark) -> None:
    create_campaign(
        benchmark,
        name="first-ratings",
        systems=list(benchmark.systems.all()),
        criteria=["fluency", "coherence", "formality"],
        instructions="Each text is an attempt to rewrite an informal message in a formal style.",
    )
