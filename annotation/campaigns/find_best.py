"""A find-best campaign: its stored ratings, put to the race of metrics/stats/race/steering.py."""

import math
from dataclasses import dataclass

import numpy as np

from annotation.campaigns.schedule import depths_of, draft_screens, store_screens
from annotation.models import Campaign, Criterion, Schedule
from annotation.results.judgments import item_means, load_ratings
from evalhub.benchmarks.models import System
from evalhub.scoring.models import MetricColumn, Score
from metrics.arrays import Floats
from metrics.stats.race import Race


@dataclass
class RaceState:
    """The systems still standing, in the order of the race's rows, and what they race on."""

    systems: list[System]
    criterion: Criterion
    race: Race


def race_state(campaign: Campaign, schedule: Schedule) -> RaceState:
    """The race as the stored ratings have it now."""
    systems = list(campaign.systems.filter(withdrawn=False))
    depths = depths_of(schedule)
    criterion = Criterion.objects.get(pk=campaign.criterion_keys[campaign.design.rubrics[0].name])
    begun = schedule.positions[: max(depths.values(), default=0)]
    scores = item_means(load_ratings([criterion]), systems, max(begun, default=0) + 1).per_item[:, begun]
    merits = scores if criterion.higher_is_better else -scores
    reached = np.array([depths.get(system.pk, 0) for system in systems], int)
    race = Race(merits, reached, len(schedule.positions), _covariate(campaign, systems))
    return RaceState(systems, criterion, race)


def _covariate(campaign: Campaign, systems: list[System]) -> Floats | None:
    if not campaign.design.covariate:
        return None
    # The rater's page keeps its campaign in memory, and the column may have been renamed since.
    name = Campaign.objects.values_list("settings", flat=True).get(pk=campaign.pk)["covariate"]
    signature = MetricColumn.objects.filter(benchmark__pools=campaign.pool_id, name=name).values("signature")
    values = dict(Score.objects.filter(system__in=systems, signature__in=signature).values_list("system", "value"))
    return np.array([values.get(system.pk) for system in systems], float)


def add_round(campaign: Campaign) -> bool:
    """Give the contenders more items, if the budget allows and it would help. The campaign must be locked."""
    schedule = Schedule.objects.get(campaign=campaign)
    affordable = _screens_left_in_budget(campaign, schedule)
    if affordable <= 0:
        return False
    state = race_state(campaign, schedule)
    wanted = state.race.next_depths(stop_when_settled=schedule.stop_when_settled)
    before = depths_of(schedule)
    after = before | {system.pk: int(depth) for system, depth in zip(state.systems, wanted, strict=True)}
    draft = draft_screens(campaign.design, schedule.positions, before, after, campaign)
    # The last round is cut to the budget, from its furthest items back.
    while len(draft.screens) > affordable:
        growing = [system for system in after if after[system] > before.get(system, 0)]
        furthest = max(growing, key=lambda system: after[system])
        after[furthest] -= 1
        draft = draft_screens(campaign.design, schedule.positions, before, after, campaign)
    store_screens(campaign, schedule, after, draft)
    return after != before


def _screens_left_in_budget(campaign: Campaign, schedule: Schedule) -> float:
    if schedule.budget is None:
        return math.inf
    return schedule.budget // campaign.design.raters_per_output - campaign.screens.count()
