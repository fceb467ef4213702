"""Where a campaign stands, for its page, the API and the command alike."""

import math
from dataclasses import asdict
from typing import TypedDict

from pydantic import JsonValue

from annotation.campaigns.advice import Entrant, RaceStatus, guidance, verdict
from annotation.campaigns.crowd import entry_query
from annotation.campaigns.find_best import race_state
from annotation.campaigns.lifecycle import progress_of
from annotation.models import Campaign, Criterion, Schedule
from annotation.results.columns import rated_criteria
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.columns import HUMAN_PREFIX
from evalhub.reports.board import Board
from evalhub.reports.systems.standings import Standing, row_order, standings


class SystemInRace(TypedDict):
    """What the steering model knows of one system."""

    items: int
    chance: float | None


class RaceDocument(TypedDict):
    """Where a find-best campaign stands. docs/campaigns.md explains the keys."""

    advice: str
    verdict: str
    guidance: str
    leader: str | None
    could_be_best: list[str]
    # The leaderboard's cells, each with its system, items and ranks.
    standings: list[dict[str, JsonValue]]
    settled: bool
    expected_shortfall: float | None
    budget: int | None
    stop_when_settled: bool
    systems: dict[str, SystemInRace]


class CampaignDocument(TypedDict):
    """A campaign's JSON. The API's CampaignOut explains the keys."""

    id: int
    name: str
    state: str
    link: str
    finished: int
    wanted: int
    raters: int
    systems: list[str]
    race: RaceDocument | None


def describe(campaign: Campaign, site: str) -> CampaignDocument:
    """For members, who may see every score. `site` is the server's address."""
    progress = progress_of(campaign)
    return CampaignDocument(
        id=campaign.pk,
        name=campaign.pool.name,
        state=campaign.state,
        link=site.rstrip("/") + campaign.rater_path + entry_query(campaign.design),
        finished=progress.finished,
        wanted=progress.wanted,
        raters=progress.raters,
        systems=[system.label for system in campaign.systems.filter(withdrawn=False)],
        race=_race(campaign) if campaign.design.is_race else None,
    )


def race_status(campaign: Campaign, schedule: Schedule) -> RaceStatus:
    """The leaderboard's standings on the first criterion, beside the steering model's forecast."""
    state = race_state(campaign, schedule)
    outlook = state.race.outlook()
    counts = state.race.counts
    board = Board(Access(campaign.pool.benchmark))
    standing = _standing_of(state.criterion, board)
    cells = dict(zip(board.systems, standing.cells, strict=True)) if standing else {}
    entrants = {
        system: Entrant(
            label=system.label,
            items=int(counts[row]),
            cell=cells.get(system),
            chance=float(outlook.chances[row]) if outlook else None,
            shortfall=float(outlook.shortfalls[row]) if outlook else None,
        )
        for row, system in enumerate(state.systems)
    }
    in_order = [board.systems[row] for row in row_order(board, standing)]
    budget_left = schedule.budget - progress_of(campaign).finished if schedule.budget else math.inf
    return RaceStatus(
        criterion=state.criterion.name,
        entrants=[entrants[system] for system in in_order if system in entrants],
        gain=outlook.gain if outlook else None,
        settled=bool(outlook and outlook.settled),
        stop_when_settled=schedule.stop_when_settled,
        all_rated=bool(len(counts) and counts.min() == state.race.items),
        budget_spent=budget_left < campaign.design.raters_per_output,
    )


def _standing_of(criterion: Criterion, board: Board) -> Standing | None:
    """Another pool may have the criterion's plain name, so its column is found by what it holds."""
    for name, criteria in rated_criteria(board.access.benchmark).items():
        if criterion in criteria:
            return next(iter(standings(board, [board.column(HUMAN_PREFIX + name)])), None)
    return None


def _race(campaign: Campaign) -> RaceDocument:
    schedule = Schedule.objects.get(campaign=campaign)
    status = race_status(campaign, schedule)
    leader = status.leader
    on_the_best = verdict(status)
    on_going_on = guidance(status)
    return {
        "advice": f"{on_the_best} {on_going_on}",
        "verdict": on_the_best,
        "guidance": on_going_on,
        "leader": leader.label if leader else None,
        "could_be_best": [entrant.label for entrant in status.contenders],
        "standings": [
            {"system": entrant.label, "items": entrant.items, "ranks": entrant.cell.ranks, **asdict(entrant.cell)}
            for entrant in status.entrants
            if entrant.cell
        ],
        "settled": status.settled,
        "expected_shortfall": leader.shortfall if leader else None,
        "budget": schedule.budget,
        "stop_when_settled": schedule.stop_when_settled,
        "systems": {entrant.label: {"items": entrant.items, "chance": entrant.chance} for entrant in status.entrants},
    }
