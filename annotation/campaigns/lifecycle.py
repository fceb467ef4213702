"""Opening, changing and closing campaigns."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, QuerySet

from annotation.campaigns.design import Design
from annotation.campaigns.find_best import add_round
from annotation.campaigns.schedule import depths_of, draft_tasks, draw_positions, shelve_tasks, store_tasks
from annotation.models import Assignment, Campaign, Criterion, Pool, Scale, Schedule, State
from annotation.rating.queries import lock
from annotation.rating.screens import contexts_of
from annotation.results.pools import check_pool_name
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.storing import carry_out
from evalhub.benchmarks.texts import SystemFinder
from evalhub.common.wording import counted, listed
from evalhub.jobs.control import wake_worker
from evalhub.kinds.text.add_outputs import plan_reference_system
from metrics.errors import InputError
from metrics.stats.race import FIRST_ITEMS

_PROBED_ITEMS = 200


@dataclass
class Cast:
    systems: list[System]
    positions: list[int]


def cast_of(benchmark: Benchmark, design: Design) -> Cast:
    """The systems and items of a design, which is checked against the benchmark. It may store a reference system."""
    check_pool_name(design.name)
    if benchmark.pools.filter(name=design.name).exists():
        raise InputError(f"There is already a campaign or pool named {design.name!r}.")
    named = map(SystemFinder(benchmark).labelled, design.systems or ())
    systems = {*(benchmark.systems.filter(withdrawn=False) if design.systems is None else named)}
    systems |= {_reference_system(benchmark)} if design.include_reference else set()
    if len(systems) < (fewest := 2 if design.asking.compares or design.goal == "find-best" else 1):
        raise InputError(f"Choose at least {counted(fewest, 'system')}.")
    if design.protocol == "best-worst" and len(systems) < 3:
        raise InputError("Best and worst needs at least 3 systems. For two, choose pairwise.")
    for system in systems:
        _check_system(design, system)
    if design.covariate and not benchmark.columns.filter(name=design.covariate).exists():
        known = listed([column.name for column in benchmark.columns.all()])
        raise InputError(f"There is no metric column {design.covariate!r}. The columns are: {known}.")
    if design.budget and design.budget < (least := FIRST_ITEMS * len(systems) * design.raters_per_output):
        raise InputError(f"The budget must cover a first look at every system, which takes {least:,} ratings.")
    positions = draw_positions(design, list(systems))
    _check_contexts(benchmark, design, positions)
    return Cast(sorted(systems, key=lambda system: system.pk), positions)


def _check_contexts(benchmark: Benchmark, design: Design, positions: list[int]) -> None:
    contexts = contexts_of(benchmark.pk, design, positions[:_PROBED_ITEMS]).values()
    for part in design.contexts:
        if not any(context[part] for context in contexts):
            fields = listed(list(benchmark.items.get(position=positions[0]).fields)) or "none"
            fix = "Choose criteria that do without it."
            if part in ("left", "right"):
                fix = f"Set {part}_field to the field that has it. The fields are: {fields}."
            raise InputError(f"A criterion shows the context {part!r}, but the items have no such text. {fix}")


def _check_system(design: Design, system: System) -> None:
    if system.withdrawn:
        raise InputError(f"{system.label} is withdrawn. Restore it first.")
    if system.is_reference and "reference" in design.contexts:
        raise InputError(f"{system.label} cannot be rated blind while the reference is shown as context.")


def _reference_system(benchmark: Benchmark) -> System:
    if not (sets := benchmark.current_references().set_names):
        raise InputError("This benchmark has no references to include.")
    jobs = carry_out(benchmark, lambda: plan_reference_system(benchmark, sets[0])).jobs
    transaction.on_commit(lambda: wake_worker(jobs))
    return benchmark.systems.filter(name=sets[0], is_reference=True).latest("version")


@transaction.atomic
def create_campaign(benchmark: Benchmark, design: Design) -> Campaign:
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    cast, asking = cast_of(benchmark, design), design.asking
    pool = Pool.objects.create(benchmark=benchmark, name=design.name, standardised=asking.name in ("slider", "esa"))
    for rubric in design.rubrics:
        low, high = asking.ends(rubric)
        scale = Scale.COMPARISONS if asking.compares else Scale.BOUNDED
        Criterion.objects.create(pool=pool, name=rubric.name, scale=scale, low=low, high=high)
    campaign = Campaign.objects.create(pool=pool, settings=design.frozen())
    limits = {"budget": design.budget, "stop_when_settled": design.stop_when_settled}
    _enter(campaign, Schedule.objects.create(campaign=campaign, positions=cast.positions, **limits), cast.systems)
    return campaign


def _enter(campaign: Campaign, schedule: Schedule, systems: Sequence[System]) -> None:
    campaign.systems.add(*systems)
    if campaign.design.goal == "find-best":
        add_round(campaign)
    else:
        before = depths_of(schedule)
        after = before | {system.pk: len(schedule.positions) for system in systems}
        store_tasks(
            campaign, schedule, after, draft_tasks(campaign.design, schedule.positions, before, after, campaign)
        )


@transaction.atomic
def change_campaign(
    campaign: Campaign,
    *,
    state: str | None = None,
    add_systems: Sequence[str] = (),
    budget: int | None = None,
    stop_when_settled: bool | None = None,
) -> None:
    campaign.state = lock(campaign).state
    schedule = Schedule.objects.get(campaign=campaign)
    if budget is not None or stop_when_settled is not None:
        if campaign.design.goal != "find-best":
            raise InputError("Only a find-best campaign has a budget and stops early.")
        if budget and budget < (given := campaign.tasks.count() * campaign.design.raters_per_output):
            raise InputError(
                f"The budget must cover the {given:,} ratings already planned. To stop now, close the campaign."
            )
        schedule.budget = budget or schedule.budget
        schedule.stop_when_settled = schedule.stop_when_settled if stop_when_settled is None else stop_when_settled
        schedule.save(update_fields=["budget", "stop_when_settled"])
    if state:
        # A closed campaign does not keep the fields that it shows from being deleted.
        if campaign.state == "closed" and state != "closed":
            _check_contexts(campaign.pool.benchmark, campaign.design, schedule.positions)
        campaign.state = state
        campaign.save(update_fields=["state"])
    for system in map(SystemFinder(campaign.pool.benchmark).labelled, add_systems):
        if str(system.pk) not in schedule.depths:
            _check_system(campaign.design, system)
            if lacking := set(schedule.positions) - set(system.outputs.values_list("position", flat=True)):
                raise InputError(f"{system.label} lacks {counted(len(lacking), 'item')} that the others are rated on.")
            _enter(campaign, schedule, [system])
            schedule.refresh_from_db()


def follow_withdrawals(benchmark: Benchmark) -> None:
    for campaign in campaigns_of(benchmark):
        lock(campaign)
        shelve_tasks(campaign)


def campaigns_of(benchmark: Benchmark) -> QuerySet[Campaign]:
    return Campaign.objects.filter(pool__benchmark=benchmark).select_related("pool__benchmark")


def find_campaign(benchmark: Benchmark, name: str) -> Campaign:
    if not (campaign := campaigns_of(benchmark).filter(pool__name=name).first()):
        names = listed([campaign.pool.name for campaign in campaigns_of(benchmark)]) or "none"
        raise InputError(f"There is no campaign {name!r}. The campaigns are: {names}.")
    return campaign


def rating_links(benchmark: Benchmark) -> list[tuple[str, str]]:
    found = campaigns_of(benchmark).filter(state=State.OPEN)
    return [(each.pool.name, each.rater_path) for each in found if each.design.platform == "link"]


def has_open_campaign(benchmark: Benchmark) -> bool:
    return campaigns_of(benchmark).exclude(state=State.CLOSED).exists()


@dataclass
class Progress:
    finished: int
    # In a find-best campaign: so far.
    wanted: int
    raters: int


def progress_of(campaign: Campaign) -> Progress:
    slots = campaign.design.raters_per_output
    answered = Assignment.objects.filter(rater__pool=campaign.pool_id, rater__excluded=False, finished__isnull=False)
    counts = (
        answered.filter(task__shelved=False)
        .values("task")
        .annotate(raters=Count("pk"))
        .values_list("raters", flat=True)
    )
    raters = campaign.pool.raters.filter(excluded=False, visits__answered__gt=0).distinct().count()
    return Progress(
        sum(min(count, slots) for count in counts), campaign.tasks.filter(shelved=False).count() * slots, raters
    )


def open_demo_campaign(benchmark: Benchmark) -> None:
    instructions = "Each text is an attempt to rewrite an informal message in a formal style."
    design = Design(name="first-ratings", criteria=["fluency", "coherence", "formality"], instructions=instructions)
    create_campaign(benchmark, design)
