"""Where a campaign stands, for its page, the API and the command alike."""

from dataclasses import asdict
from typing import Any

from annotation.campaigns.find_best import field_of
from annotation.campaigns.lifecycle import progress_of
from annotation.models import Campaign, Schedule
from annotation.rating.crowd import entry_query
from metrics.stats.floats import or_none


def describe(campaign: Campaign, site: str) -> dict[str, Any]:
    link = site.rstrip("/") + campaign.rater_path + entry_query(campaign.design)
    fields = {"id": campaign.pk, "name": campaign.pool.name, "state": campaign.state, "link": link}
    systems = [system.label for system in campaign.systems.filter(withdrawn=False)]
    race = _race(campaign) if campaign.design.goal == "find-best" else None
    return fields | asdict(progress_of(campaign)) | {"systems": systems, "race": race}


def _race(campaign: Campaign) -> dict[str, Any]:
    schedule = Schedule.objects.get(campaign=campaign)
    field = field_of(campaign, schedule)
    outlook, counts = field.race.outlook(), field.race.counts
    if outlook is None:
        advice = "Every system needs a few ratings before anything can be said."
    else:
        leader = field.systems[outlook.leader].label
        advice = (
            f"{leader} leads, with a chance of about {outlook.chances[outlook.leader]:.0%} of being the best. Choosing "
            f"it now gives up an expected {outlook.shortfall:.2g} points of {campaign.design.rubrics[0].name}. "
        ) + (
            "More ratings would change little."
            if outlook.settled
            else f"Rating all that is left would win back about {outlook.gain:.2g}."
        )
    if schedule.budget and schedule.budget - progress_of(campaign).finished < campaign.design.raters_per_output:
        advice += " The budget is spent: raise it to go on."
    return {
        "advice": advice,
        "leader": outlook and field.systems[outlook.leader].label,
        "settled": bool(outlook and outlook.settled),
        "expected_shortfall": outlook and or_none(outlook.shortfall),
        "budget": schedule.budget,
        "stop_when_settled": schedule.stop_when_settled,
        "systems": {
            system.label: {"items": int(counts[row]), "chance": outlook and float(outlook.chances[row])}
            for row, system in enumerate(field.systems)
        },
    }
