"""Opening, changing and closing campaigns."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, QuerySet

from annotation.campaigns.find_best import add_round
from annotation.campaigns.schedule import depths_of, draft_screens, shelve_screens, store_screens
from annotation.campaigns.selection import check_contexts, check_system, select
from annotation.design import Design
from annotation.models import Assignment, Campaign, Criterion, Pool, Scale, Schedule, State
from annotation.screens.queries import lock
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.texts import SystemFinder
from evalhub.common.wording import counted, listed
from metrics.errors import InputError


@transaction.atomic
def create_campaign(benchmark: Benchmark, design: Design) -> Campaign:
    """Open a campaign, with its pool, its criteria and its first screens."""
    # The lock keeps uploads and corrections out meanwhile.
    Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    selection = select(benchmark, design)
    protocol = design.rating_protocol
    pool = Pool.objects.create(benchmark=benchmark, name=design.name, standardised=protocol.standardised)
    scale = Scale.COMPARISONS if protocol.compares else Scale.BOUNDED
    for rubric in design.rubrics:
        low, high = protocol.ends(rubric)
        Criterion.objects.create(pool=pool, name=rubric.name, scale=scale, low=low, high=high)
    campaign = Campaign.objects.create(pool=pool, settings=design.frozen())
    schedule = Schedule.objects.create(
        campaign=campaign,
        positions=selection.positions,
        budget=design.budget,
        stop_when_settled=design.stop_when_settled,
    )
    _schedule_systems(campaign, schedule, selection.systems)
    return campaign


def _schedule_systems(campaign: Campaign, schedule: Schedule, systems: Sequence[System]) -> None:
    campaign.systems.add(*systems)
    if campaign.design.is_race:
        add_round(campaign)
        return
    before = depths_of(schedule)
    after = before | {system.pk: len(schedule.positions) for system in systems}
    draft = draft_screens(campaign.design, schedule.positions, before, after, campaign)
    store_screens(campaign, schedule, after, draft)


@transaction.atomic
def change_campaign(
    campaign: Campaign,
    *,
    state: str | None = None,
    add_systems: Sequence[str] = (),
    budget: int | None = None,
    stop_when_settled: bool | None = None,
) -> None:
    """Make the changes that are given, or none if one is refused. `add_systems` has labels."""
    campaign.state = lock(campaign).state
    schedule = Schedule.objects.get(campaign=campaign)
    if budget is not None or stop_when_settled is not None:
        _change_stopping(campaign, schedule, budget, stop_when_settled)
    if state:
        _change_state(campaign, schedule, state)
    finder = SystemFinder(campaign.pool.benchmark)
    for label in add_systems:
        _add_system(campaign, schedule, finder.labelled(label))


def _change_stopping(
    campaign: Campaign, schedule: Schedule, budget: int | None, stop_when_settled: bool | None
) -> None:
    if not campaign.design.is_race:
        raise InputError("Only a find-best campaign has a budget and stops early.")
    if budget:
        planned = campaign.screens.count() * campaign.design.raters_per_output
        if budget < planned:
            raise InputError(
                f"The budget must cover the {planned:,} ratings already planned. To stop now, close the campaign."
            )
        schedule.budget = budget
    if stop_when_settled is not None:
        schedule.stop_when_settled = stop_when_settled
    schedule.save(update_fields=["budget", "stop_when_settled"])


def _change_state(campaign: Campaign, schedule: Schedule, state: str) -> None:
    # A closed campaign does not keep the fields that it shows from being deleted.
    if campaign.state == State.CLOSED and state != State.CLOSED:
        check_contexts(campaign.pool.benchmark, campaign.design, schedule.positions)
    campaign.state = state
    campaign.save(update_fields=["state"])


def _add_system(campaign: Campaign, schedule: Schedule, system: System) -> None:
    if system.pk in depths_of(schedule):
        return
    check_system(campaign.design, system)
    lacking = set(schedule.positions) - set(system.outputs.values_list("position", flat=True))
    if lacking:
        raise InputError(f"{system.label} lacks {counted(len(lacking), 'item')} that the others are rated on.")
    _schedule_systems(campaign, schedule, [system])
    schedule.refresh_from_db()


def follow_withdrawals(benchmark: Benchmark) -> None:
    """Shelve the screens of systems that have been withdrawn, and bring back those of restored ones."""
    for campaign in campaigns_of(benchmark):
        lock(campaign)
        shelve_screens(campaign)


def campaigns_of(benchmark: Benchmark) -> QuerySet[Campaign]:
    """In any state, newest first."""
    return Campaign.objects.filter(pool__benchmark=benchmark).select_related("pool__benchmark")


def find_campaign(benchmark: Benchmark, name: str) -> Campaign:
    """A refusal lists the names that there are."""
    campaign = campaigns_of(benchmark).filter(pool__name=name).first()
    if not campaign:
        names = listed([campaign.pool.name for campaign in campaigns_of(benchmark)]) or "none"
        raise InputError(f"There is no campaign {name!r}. The campaigns are: {names}.")
    return campaign


def rating_links(benchmark: Benchmark) -> list[tuple[str, str]]:
    """The name and the path of each open campaign that takes raters by its link."""
    found = campaigns_of(benchmark).filter(state=State.OPEN)
    return [(each.pool.name, each.rater_path) for each in found if each.design.platform == "link"]


def has_open_campaign(benchmark: Benchmark) -> bool:
    """A paused one counts too, since its raters must stay blind."""
    return campaigns_of(benchmark).exclude(state=State.CLOSED).exists()


@dataclass
class Progress:
    """How many of a campaign's slots are filled, and by how many raters."""

    finished: int
    # In a find-best campaign: so far.
    wanted: int
    raters: int


def counted_answers(campaign: Campaign) -> QuerySet[Assignment]:
    """The work and the checks that were answered by raters who are not excluded."""
    return Assignment.objects.filter(rater__pool=campaign.pool_id, rater__excluded=False, finished__isnull=False)


def progress_of(campaign: Campaign) -> Progress:
    """Shelved screens do not count, and neither does a late answer to a screen that was already full."""
    slots = campaign.design.raters_per_output
    by_screen = counted_answers(campaign).filter(screen__shelved=False).values("screen").annotate(raters=Count("pk"))
    return Progress(
        finished=sum(min(raters, slots) for raters in by_screen.values_list("raters", flat=True)),
        wanted=campaign.screens.filter(shelved=False).count() * slots,
        raters=campaign.pool.raters.filter(excluded=False, visits__answered__gt=0).distinct().count(),
    )


def open_demo_campaign(benchmark: Benchmark) -> None:
    """So that a new user can rate something at once."""
    instructions = "Each text is an attempt to rewrite an informal message in a formal style."
    design = Design(name="first-ratings", criteria=["fluency", "coherence", "formality"], instructions=instructions)
    create_campaign(benchmark, design)
